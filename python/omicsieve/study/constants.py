"""The constants of the checked study. See docs/methods/study.md.

``python -m bench.studies.checked_study`` measures those of profiles and of missing features. The
others decide how an input is read or when it is refused.
"""

# Sizes.
MIN_SAMPLES = 5  # and one more for each covariate column
MIN_GROUP = 3  # the fewest cases, controls, events or members of a class
MAX_CLASSES = 50  # above any set of subtypes; more labels are ids or free text

# Outcomes and covariates.
RANK_TOLERANCE = 1e-7  # a column with less of its spread to itself is a combination of others
MAX_NUMBERED_LEVELS = 10  # more distinct numbers are a measurement, and not categories
CODE_HEAP = 3  # a code for "missing" among the values is this many times as frequent as any other
BLANK_EXCESS = 0.5  # in the share of blank times between statuses, as a time to death has it

# Columns that are no measurement.
MIN_COUNTER = 10  # rows, below which counts may rise by one by chance
SAME_RANKS = 0.99  # the rank correlation that rounding leaves between two copies of a column

# Near-identical profiles.
PROBE_ROWS = 64  # enough samples to tell a feature's spread, and whether it is discrete
MIN_DISTINCT = 8  # copy-number calls have 5 values
MIN_PROFILE = 20  # with fewer features, strangers are alike by chance
MAX_PROFILE = 1000  # distances are then within about 2%, and more features only cost time
MAX_PROFILE_SAMPLES = 20_000  # the search takes time with the square of the samples
CLIP = 4  # standard deviations, so that no one feature decides a distance
SEGMENT_CORRELATION = 0.95  # most features have such a copy only in copy number and linkage blocks
SHARED_COMPONENTS = 8  # room for batches, tissues and subtypes; fewer clusters are not subjects
POWER_STEPS = 2  # the components need only be found roughly
MAX_REPEATS = 24  # samples a subject; a larger cluster is a subtype or a batch
BACKGROUND = 5  # strangers after the last repeat, against which a gap is judged
GAP_FDRS = (0.01, 0.25)  # where repeats are rare; and where common, as a miss then costs more
COMMON_GAP = 0.2  # of the samples, with a wide gap at one rank; chance gives a few
GAP_RATIO = 0.95  # a narrower gap means that under a tenth of the variance is shared
FEW_REPEATS = 6  # larger groups count only in a study that mostly consists of groups
MIN_TWIN_GROUPS = 3  # one or two groups may be outliers
NEGLIGIBLE_REPEATS = 0.05  # repeats a sample, which bounds the inflation of a test's variance

# Missing features.
MISSINGNESS_LEVEL = 0.01  # for the test of whether missingness follows the outcome
PARTNER_LEVEL = 0.05  # Bonferroni over candidates: a chance partner could pass on its association
PARTNERS = 8  # features that predict a missing value
PARTNER_POOL = 25_000  # features searched together; the search takes time with the square
DONORS = 5  # on each side of the predicted value, as is usual in predictive mean matching
SWEEPS = 10  # of the chained equations, as is usual
BATCHES = 16  # features are redrawn in this many turns, so partners seldom move together

# Kinship.
KINSHIP_ROUNDING = 1e-3  # of the diagonal, as a file with three decimals has it
DOSAGE_BLUR = 0.1  # most imputed dosages are this close to a whole number
MIN_ALLELE_FREQUENCY = 0.01  # rarer variants give very noisy relationships
MIN_VARIANTS = 200  # relationships have a standard error of at least 1/√variants
MAX_VARIANTS = 100_000  # evenly spaced; more are mostly in linkage with these
