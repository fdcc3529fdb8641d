"""The methods paragraph of a scan."""

from omicsieve._version import __version__
from omicsieve.association.scan.result import ScanResult
from omicsieve.messages import count
from omicsieve.report.citations import cite, model_sentences, study_words
from omicsieve.report.hits import knows_signals, tests_interactions, unit_of
from omicsieve.report.scan_wording import background_words

_KERNELS = {"ibs": "identity-by-state", "gaussian": "Gaussian"}
_FORMAT_1_VERSION = "0.1.0"


def _study(result: ScanResult) -> list[str]:
    options, layers = result.options, []
    for number, name in enumerate(result.layers, 1):
        genes = result.genes[result.genes["layer"] == number]
        kinds = [_KERNELS.get(kind, kind.replace("_", " ")) for kind in genes["kernel"].unique()]
        layers.append(f"{name} ({count(len(genes), 'gene')}, {' or '.join(kinds)} kernel)")
    who = study_words(
        options["outcome"], options["family"], result.n_samples, options["covariates"]
    )
    basis = "RobKMR" if options["method"] == "paper" else "a method that builds on RobKMR"
    version = __version__ if knows_signals(result) else _FORMAT_1_VERSION
    return [
        f"We tested {count(result.n_tests, unit_of(result))} against {who}, by kernel machine "
        f"regression {cite('kernel_machine')}, with {basis} {cite('robkmr')} in omicsieve "
        f"{version}.",
        f"The {'layers were' if len(layers) > 1 else 'layer was'} {'; '.join(layers)}.",
        *model_sentences(result.model),
    ]


def _question(result: ScanResult) -> str:
    if tests_interactions(result):
        return (
            "The composite test asked whether the product of all the genes' kernels explains "
            "variance beyond the genes' own kernels" + " and their pairs" * (result.order > 2) + "."
        )
    if result.options["test"] == "omnibus":
        return (
            "Each gene had a kernel score test, a burden test and a test of its single features, "
            f"which were joined by the Cauchy combination {cite('cauchy')}."
        )
    subject = "the kernels and their products explain"
    if result.order == 1:
        subject = "the gene's kernel explains"
    return f"The overall score test asked whether {subject} any variance."


def _robust_overall(result: ScanResult) -> str:
    weights, family = result.sample_weights["outcome_weight"], result.options["family"]
    residuals = {
        "binary": "The outcome entered through the residuals of a logistic regression",
        "multiclass": "Each class was tested against the rest, through logistic residuals",
        "survival": "The outcome entered through the martingale residuals of a Cox model",
    }.get(family, "The outcome's residuals were bounded by Hampel's function")
    if family == "continuous" and (weights == 1).all():
        residuals = "No residual of the outcome was far enough out to be bounded"
    elif dropped := int((weights == 0).sum()):
        residuals += f", which gave {count(dropped, 'sample')} no weight"
    return (
        f"{residuals}. P-values came from the statistic's spectrum, corrected by its permutation "
        "moments, in place of RobKMR's Satterthwaite approximation."
    )


def _robust_composite(result: ScanResult) -> str:
    if not knows_signals(result):
        return (
            "It was a score test on a REML fit, with allowances for outliers and unequal variances "
            "that RobKMR does not have."
        )
    model = {
        "binary": "a logistic mixed model",
        "survival": "a Cox model with random effects",
    }.get(
        result.options["family"],
        "a linear mixed model, with outlying residuals pulled in and a variance that may follow "
        "the genes",
    )
    return (
        "Where RobKMR has one score test with Satterthwaite's approximation, several were joined "
        f"by the Cauchy combination {cite('cauchy')}: of the product of the genes' first principal "
        "components, of the leading products of their kernels' eigenvectors, and of the product of "
        "their low-rank kernels. The effects of lower order, curves and steps included, were "
        f"fitted in {model}."
    )


def _test(result: ScanResult) -> list[str]:
    method, question = result.options["method"], _question(result)
    fitted = ["The other components were fitted by REML."] * tests_interactions(result)
    if method == "paper":
        published = (
            "As published, kernels were centred by kernelized iteratively reweighted least "
            "squares (KIRWLS), and p-values came from Satterthwaite's approximation, which "
            "overstates the significance of small ones."
        )
        return [question, *fitted, published]
    if method == "classical":
        plain = (
            "Unlike in RobKMR, kernels were centred at their means, no sample was down-weighted, "
            "and the p-values, which assume normal errors, came from the statistic's spectrum."
        )
        return [question, *fitted, plain]
    weights = (
        "In place of RobKMR's iterative reweighting (KIRWLS), features with long tails were "
        "log-transformed, and only samples far out in a gene lost weight in its kernel."
    )
    robust = _robust_composite if tests_interactions(result) else _robust_overall
    return [weights, question, robust(result)]


def _search(result: ScanResult) -> list[str]:
    sentences, unit = [], unit_of(result)
    if result.options.get("background"):
        sentences.append(
            "Unlike in RobKMR, every test was adjusted for a background chosen from the data by "
            f"forward selection and principal components: {background_words(result, 15)}."
            if len(result.background)
            else "A search for a background of strong genes and broad structure found none."
        )
        sentences.append(
            "Where the genes had broad structure, the products of its principal components were a "
            "random effect, which stood for causes that were not measured, and any normal noise "
            "could grow with a sample's distance from them."
        )
    sentences.append(
        f"P-values were adjusted for all {unit}s, whether or not a screen spared them the full "
        f"test, by Bonferroni and by Benjamini-Hochberg {cite('bh')}."
        if result.order > 1
        else f"P-values were adjusted by Bonferroni and by Benjamini-Hochberg {cite('bh')}."
    )
    if permutations := result.options["permutations"]:
        drawn = "outcomes drawn from the null model"
        sentences.append(
            f"Family-wise p-values came from the best test in each of {permutations:,} "
            f"{drawn if knows_signals(result) else 'permutations of the residuals'}."
        )
    if knows_signals(result):
        needs_all = result.order > 1 and not tests_interactions(result)
        sentences.append(
            "Distinct findings were chosen by forward selection with a Bonferroni stop at 0.05"
            + ", and a tuple counted only if each of its genes contributed" * needs_all
            + "."
        )
    if len(result.interactions):
        sentences.append(
            "An interaction's size is the coefficient of the product of its genes' standardized "
            "lead features, and its 95% interval does not allow for the search."
        )
    return sentences


def scan_sentences(result: ScanResult) -> list[str]:
    """What this scan did, and where that departs from RobKMR."""
    return [*_study(result), *_test(result), *_search(result)]
