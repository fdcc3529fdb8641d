"""The overall test's level in the far tail, for outcomes that need more than a straight-line model.

The genes are real. Each outcome is drawn afresh from a model in which covariates that the genes
follow drive the risk, the censoring or the variance, or in which the samples are siblings.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from zlib import crc32

import numpy as np

import omicsieve as osv
from bench.studies.common import mean_and_error, parser, print_table
from bench.studies.level import Cohort, Generator, read_cohorts
from bench.studies.rare_events import Array, sampled_rates, stand_in

LEVELS = (0.05, 1e-3, 1e-5)
TUPLES, OUTCOMES = 50, 40_000
ALWAYS_RUN = 25  # The stand-ins know the true model and not the fitted one, so they rank less well.


@dataclass
class Outcomes:
    """Many outcomes of one study: residuals under the true model, and each one's arguments."""

    residuals: Array
    arguments: Callable[[int], dict[str, Any]]
    has_own_variances: bool = False


def subsample(cohort: Cohort, n: int, rng: Generator) -> Cohort:
    samples = rng.permutation(len(cohort[0][0]))[:n]
    return [[gene[samples] for gene in layer] for layer in cohort]


def components(cohort: Cohort, count: int = 2) -> Array:
    """The leading principal components of all the features, with unit variance."""
    table = np.hstack([gene for layer in cohort for gene in layer])[:, :2000]
    table = (table - table.mean(axis=0)) / (table.std(axis=0) + 1e-9)
    return np.linalg.eigh(table @ table.T)[1][:, : -count - 1 : -1] * np.sqrt(len(table))


def off_design(residuals: Array, covariates: Array, weights: Array) -> Array:
    design = np.c_[np.ones(len(covariates)), covariates]
    weighted = weights[:, None] * design
    return residuals - residuals @ design @ np.linalg.solve(design.T @ weighted, weighted.T)


def survival(
    risk: float, censoring: float, censored: float, cohort: Cohort, rng: Generator
) -> Outcomes:
    """Log hazard ratios for one SD of the first component; `censored` is the odds of censoring."""
    covariates = components(cohort)
    shape = (OUTCOMES, len(covariates))
    hazards = np.exp(risk * covariates.sum(axis=1) / np.sqrt(2))
    deaths = rng.exponential(size=shape) / hazards
    ends = rng.exponential(size=shape) / (censored * np.exp(censoring * covariates[:, 0]))
    times, events = np.minimum(deaths, ends), deaths <= ends
    residuals = off_design(events - hazards * times, covariates, events.mean(axis=0))
    return Outcomes(
        residuals, lambda k: {"y": (times[k], events[k]), "covariates": covariates}, True
    )


def cases(effect: float, intercept: float, cohort: Cohort, rng: Generator) -> Outcomes:
    covariates = components(cohort)
    chances = 1 / (1 + np.exp(-intercept - effect * covariates[:, 0]))
    y = 1.0 * (rng.random((OUTCOMES, len(chances))) < chances)
    y[:, [chances.argmax(), chances.argmin()]] = 1, 0  # never a constant outcome
    residuals = off_design(y - chances, covariates, chances * (1 - chances))
    return Outcomes(residuals, lambda k: {"y": y[k], "covariates": covariates}, True)


def unequal_variances(cohort: Cohort, rng: Generator) -> Outcomes:
    """The top quarter in the first component has twice the standard deviation."""
    first = components(cohort)[:, :1]
    group = 1.0 * (first > np.quantile(first, 0.75))
    deviations = 1 + group[:, 0]
    y = rng.standard_normal((OUTCOMES, len(group))) * deviations
    residuals = off_design(y / deviations**2, group, deviations**-2)
    return Outcomes(residuals, lambda k: {"y": y[k], "covariates": group})


def related(relationship: Array, option: dict, binary: bool, rng: Generator) -> Outcomes:
    """Half of the variance follows the relationship matrix; a binary outcome is its top 30%."""
    covariance = (relationship + np.eye(len(relationship))) / 2
    y = rng.standard_normal((OUTCOMES, len(covariance))) @ np.linalg.cholesky(covariance).T
    if binary:
        y = 1.0 * (y > 0.52)
        covariance = np.corrcoef(y[:10_000].T) * (relationship > 0)
    precision = np.linalg.inv(covariance)
    totals = precision.sum(axis=0)
    residuals = y @ (precision - np.outer(totals, totals) / totals.sum())
    return Outcomes(residuals, lambda k: {"y": y[k], **option}, binary)


def families(cohort: Cohort, n: int, size: int, share: float, rng: Generator) -> Cohort:
    """Real profiles, mixed so that the members of a family correlate at `share`."""
    people = rng.permutation(len(cohort[0][0]))
    own, common = people[:n], np.repeat(people[n : n + n // size], size)
    mix = np.sqrt([1 - share, share])
    return [[mix[0] * gene[own] + mix[1] * gene[common] for gene in layer] for layer in cohort]


def children(cohort: Cohort, n: int, size: int, rng: Generator) -> Cohort:
    """Siblings, each with one of two haplotypes of a gene from each of two real parents."""
    parents = rng.permutation(len(cohort[0][0]))[: 2 * (n // size)].reshape(2, -1)
    genes = []
    for gene in cohort[0]:
        # The phase is unknown, so all of a person's single alleles go on one haplotype.
        haplotypes = np.stack([np.floor(gene / 2), np.ceil(gene / 2)])
        genes.append(haplotypes[rng.integers(2, size=(2, n)), parents.repeat(size, 1)].sum(axis=0))
    return [genes]


Study = tuple[Cohort, Outcomes]


def unrelated(outcomes: Callable, cohort: Cohort, n: int, rng: Generator) -> Study:
    cohort = subsample(cohort, n, rng)
    return cohort, outcomes(cohort, rng)


def siblings(binary: bool, cohort: Cohort, n: int, rng: Generator) -> Study:
    kinship = np.kron(np.eye(n // 4), (1 + np.eye(4)) / 2)
    is_genotypes = len(cohort) == 1
    cohort = children(cohort, n, 4, rng) if is_genotypes else families(cohort, n, 4, 0.4, rng)
    return cohort, related(kinship, {"kinship": kinship}, binary, rng)


def repeated(cohort: Cohort, n: int, rng: Generator) -> Study:
    subjects = np.arange(n) // 2
    same = 1.0 * (subjects[:, None] == subjects)
    return families(cohort, n, 2, 0.8, rng), related(same, {"subjects": subjects}, False, rng)


DESIGNS: dict[str, Callable[[Cohort, int, Generator], Study]] = {
    "Survival, 50% events": partial(unrelated, partial(survival, 0.5, 0, 1)),
    "Survival, 20% events": partial(unrelated, partial(survival, 0.5, 0, 4)),
    "Survival, censoring follows a covariate": partial(unrelated, partial(survival, 0.5, -1.2, 1)),
    "Cases follow a covariate": partial(unrelated, partial(cases, 1.5, -1.5)),
    "Variance follows a covariate": partial(unrelated, unequal_variances),
    "Siblings": partial(siblings, False),
    "Siblings, 30% cases": partial(siblings, True),
    "Two samples a subject": repeated,
}


def batch_rates(study: Study, rng: Generator) -> Array:
    cohort, outcomes = study
    genes = [[layer[rng.integers(len(layer))] for layer in cohort] for _ in range(TUPLES)]
    scores = outcomes.residuals.astype(np.float32)
    scores /= np.linalg.norm(scores, axis=1, keepdims=True)
    powers = np.stack([scores, scores * scores])
    stand_ins = np.array([stand_in(g, powers, not outcomes.has_own_variances) for g in genes])

    def p_value(gene: int, outcome: int) -> float:
        arguments = {"subjects": False} | outcomes.arguments(outcome)
        return osv.kernel_test(views=genes[gene], **arguments, n_jobs=1).overall_p

    return sampled_rates(stand_ins, p_value, LEVELS, ALWAYS_RUN, rng)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--match", default="", help="only rows whose name holds this")
    options.add_argument("--batches", type=int, default=12)
    arguments = options.parse_args()
    if not arguments.data:
        options.error("this study needs --data")
    cohorts = read_cohorts(arguments.data)
    cells = [
        (design, name, n)
        for design in DESIGNS
        for name, n in [("Tumour triplets", 108), ("Tumour triplets", 200), ("Genotypes", 200)]
        if arguments.match in f"{design}, {name}, {n}"
    ]

    def row(design: str, name: str, n: int) -> list[object]:
        rng = np.random.default_rng([arguments.seed, crc32(f"{design}{name}".encode()), n])
        studies = (DESIGNS[design](cohorts[name], n, rng) for _ in range(arguments.batches))
        rates = np.transpose([batch_rates(study, rng) for study in studies])
        return [design, name, n, *("{:.2f} ± {:.2f}".format(*mean_and_error(at)) for at in rates)]

    print(f"{arguments.batches * TUPLES * OUTCOMES:,} null tests a row")
    print_table(["Outcome", "Genes", "n", *map("{:g}".format, LEVELS)], (row(*c) for c in cells))


if __name__ == "__main__":
    main()
