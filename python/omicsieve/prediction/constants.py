"""The constants of docs/methods/signature.md.

``python -m bench.studies.signature`` measures what they give: the first group in its tables of
estimates, and the others in those of another platform.
"""

import numpy as np

# Tuning and measuring.
OUTER_FOLDS = 10  # Each trains on 90%, so the estimate is only slightly pessimistic.
INNER_FOLDS = 5  # They only choose the penalties, and take most of the time.
LEAST_SUBJECTS = 15  # With fewer, the inner folds hold one or two.
LEAST_GROUP = 5  # Subjects among the cases, the controls or the events: one for each inner fold.
# Multiples of one gene's curvature: nearly the lasso, and a ridge that spreads the weights.
L2_SHARES = np.array([0.003, 0.3])
L_GRAPH_SHARES = np.array([0, 0.2])  # Without the network, and with it.
# A standard normal prior on a standardized covariate's log odds or log hazard. Without it, a small
# batch that happens to have no case gets a probability of 0.
COVARIATE_RIDGE = 1.0
TOLERANCE = 1e-2  # Of the optimality conditions: a tenth of the step from one l1 to the next.
NORMAL_QUANTILE = 1.959964  # For 95% intervals.
# In cross-validation sample i helps to predict j, and j to predict i. Where there is no signal the
# two terms are alike, which doubles the variance; with signal the factor falls towards 1.
FOLD_DEPENDENCE = 2

# The panel.
STAND_INS = 200  # Genes kept because they follow a signature gene.
BYSTANDERS = 100  # Genes kept regardless of the outcome, so that any signature can tell a platform.
RIDGE_SHARES = np.geomspace(1e-3, 1e3, 19)  # Multiples of a gene's sum of squares.

# A new cohort.
LEAST_COHORT = 20  # Samples that give a gene's mean to a quarter of its standard deviation.
LEAST_VALUES = LEAST_COHORT // 2  # A gene with fewer values there counts as absent.
LEAST_RECOVERED = 0.1  # Of the score's variance. Below it the cohort is refused,
WELL_RECOVERED = 0.7  # and below this a warning says that predictions are weaker.
SAME_SAMPLE = 1e-3  # A mean squared difference of standardized genes that rounding may cause.
TELLING_GENES = 20  # Two patients never agree in so many measurements, whatever their ids.
MOST_CODES = 10  # Distinct values of calls, such as mutations, genotypes or copy numbers.
DISTANCE_MARGIN = 1.5  # The panel was chosen on the training samples, which thus lie too close.
CHANCE_EXPONENT = 7  # A chi-square passes its bound with probability exp(-7), one in a thousand.
HARMLESS_SHIFT = 0.05  # A mean squared shift of the genes, as a share of a sample's own scatter.
HARMLESS_LOG_SCALE = np.log(1.2)  # A gene's change of spread, beyond its standard error.
MOST_STRETCHED = 1 / 3  # The share of genes that may pass it: chance alone gives less.
# A typical gene's skewness falls by at least this much, and this factor, when it is logged.
UNLOGGED_SKEWNESS, UNLOGGED_FACTOR = 1.5, 4

# Its case mix.
SHARES = np.linspace(0, 1, 41)  # Finer than a cohort can tell apart.
SAME_MIX_PRIOR = 0.7  # Most cohorts are recruited as the training cohort was.
ONE_GROUP_PRIOR = 0.1  # Only cases, or only controls. The rest is spread evenly over SHARES.
BLURS = (0.15, 0.3, 0.5)  # Noise that a platform may add to the score, in standard deviations.
STRAY_DENSITY = 1e-3  # Keeps one outlying sample from deciding.
MOST_NOISE = 0.7  # The share of a gene's variance that a platform's noise may be.
LOG_SPREAD_ERROR = 0.07  # How far cohorts differ in the score's log spread, beyond chance.
# What an unknown mix may move predictions by, in standard deviations of the outcome.
MOST_DOUBT = 0.25
