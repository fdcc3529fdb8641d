"""The level of the interaction and composite tests, with effects of lower order present.

``python -m bench.studies.level`` prints these tables after those of the other tests. Each tuple of
genes gets many outcomes, of which a few are tested, chosen as in ``rare_events``.
"""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from zlib import crc32

import numpy as np

import omicsieve as osv
from bench.studies.common import mean_and_error, print_table
from bench.studies.rare_events import Array, normal_scores, sampled_rates
from omicsieve.association.overall import gene_kernel
from omicsieve.simulate import layer_effects, omics_views

Generator = np.random.Generator
Cohort = list[list[Array]]  # for each layer, each gene's samples by features

LEVELS = (0.05, 1e-3)
EFFECTS = {"interaction": (0.5,), "composite": (0.5, 0.3)}
OUTCOMES = 500  # for each tuple of genes
# For each n, the tuples in a batch and the top ranks that are all tested.
EFFORT = {50: (200, 300), 108: (200, 150), 500: (30, 28)}


def simulated(n: int, rng: Generator, correlation: float = 0.5) -> list[Array]:
    return omics_views(n, correlation=correlation, rng=rng)


def same_place(cohort: Cohort, n: int, rng: Generator) -> list[Array]:
    """The genes at one random place in each layer, on a random subset of the samples."""
    samples = rng.permutation(len(cohort[0][0]))[:n]
    place = rng.integers(min(map(len, cohort)))
    return [layer[place][samples] for layer in cohort]


def curved(views: list[Array]) -> list[Array]:
    snps, cpgs, transcript = views
    return [snps * np.cos(snps), cpgs * np.sin(cpgs), np.tanh(2 * transcript) + 0.3 * transcript**2]


@dataclass(frozen=True)
class Design:
    """How the genes and the outcome are drawn. Outliers are 5% of the samples, moved by 8 SD."""

    genes: Callable[[int, Generator], list[Array]] = simulated
    shape: Callable[[list[Array]], list[Array]] = list
    has_effects: bool = True
    heavy_tails: bool = False
    unequal_variances: bool = False
    y_outliers: bool = False
    omics_outliers: bool = False
    case_share: float | None = None

    def draw(
        self, n: int, effects: tuple[float, ...], rng: Generator
    ) -> tuple[list[Array], Array, Array]:
        """The views, two covariates, and an outcome in each row."""
        views = self.genes(n, rng)
        size = OUTCOMES, len(views[0])
        covariates = rng.normal(size=(size[1], 2))
        y = rng.standard_t(3, size) / np.sqrt(3) if self.heavy_tails else rng.normal(size=size)
        if self.unequal_variances:
            y *= np.sqrt(1 + views[2][:, 0] ** 2)
        y += 0.5 * covariates.sum(axis=1)
        y += layer_effects(self.shape(views), effects if self.has_effects else ())
        shifts = 8.0 * (np.arange(size[1]) < int(0.05 * size[1] + 0.5))
        y += self.y_outliers * shifts
        if self.omics_outliers:
            views[1:] = [view + shifts[:, None] for view in views[1:]]
        if self.case_share:
            y = (y > np.quantile(y, 1 - self.case_share, axis=1, keepdims=True)).astype(float)
        return views, covariates, y


def designs(cohorts: Mapping[str, Cohort]) -> dict[str, Design]:
    independent = partial(simulated, correlation=0)
    named = {
        "No effects": Design(has_effects=False),
        "Independent layers": Design(independent),
        "Normal errors": Design(),
        "t₃ errors": Design(heavy_tails=True),
        "Outliers in y": Design(y_outliers=True),
        "Outliers in the omics": Design(omics_outliers=True),
        "Outliers in both": Design(y_outliers=True, omics_outliers=True),
        "Unequal variances": Design(unequal_variances=True),
        "Curved effects": Design(shape=curved),
        "15% cases": Design(case_share=0.15),
        "Balanced cases": Design(case_share=0.5),
        "Balanced cases, independent layers": Design(independent, case_share=0.5),
    }
    if cohorts:
        tumours = partial(same_place, cohorts["Tumour triplets"])
        snps, expression = cohorts["Genotypes with unlogged expression"]
        logged = [np.log1p(gene) for gene in expression]
        named |= {
            "Tumour triplets": Design(tumours),
            "Tumour triplets, 15% cases": Design(tumours, case_share=0.15),
            "Genotypes and expression": Design(partial(same_place, [snps, logged, logged[::-1]])),
        }
    return named


def lower_orders(kernels: list[Array], order: int) -> Array:
    first, second, third = kernels
    return first + second + third + (order == 3) * (first * second + third * (first + second))


def stand_in(views: list[Array], covariates: Array, y: Array, tested: tuple[int, ...]) -> Array:
    """Normal scores of the statistic with guessed variance components, for each row of ``y``."""
    genes = [gene_kernel(view) for view in views]
    kept = np.min([gene.sample_weights for gene in genes], axis=0) > 0
    kernels = [gene.values[np.ix_(kept, kept)] for gene in genes]
    trend = lower_orders([gene_kernel(view[kept], "linear").values for view in views], len(tested))
    trend = trend @ trend
    design, y = np.c_[np.ones(len(trend)), covariates[kept]], y[:, kept]
    kernel = np.prod([kernels[layer] for layer in tested], axis=0)
    sizes = kernel.diagonal() / kernel.diagonal().mean()
    weights = (1 + sizes * (len(trend) > 300)) ** -0.5
    kernel *= np.outer(weights, weights)

    mean = y.mean(axis=0)
    if np.isin(y[0], (0, 1)).all():
        chances = 0.9 * mean + 0.1 * mean.mean()
        noise = 1 / (chances * (1 - chances))
        y = np.log(chances / (1 - chances)) + (y - chances) * noise
    else:
        noise = np.full(len(mean), 2.0)
        y = mean + np.clip(y - mean, -2.75, 2.75)
    others = 0.3 * lower_orders(kernels, len(tested)) + 5 * trend / trend.diagonal().mean()
    projection = np.linalg.inv(np.diag(noise) + others + 100 * design @ design.T)
    precisions = projection.diagonal()
    # Outliers are the samples whose mean is far from what the others predict.
    for _ in range(2):
        errors = projection @ y.mean(axis=0) / precisions
        far = (errors > 5) & (noise == 2)
        y[:, far] = (y.mean(axis=0) - errors)[far] + 1.5
    residuals = y @ projection
    shares = np.einsum("ij,ij->i", projection @ kernel, projection) / precisions
    squares = np.square(residuals)
    statistic = np.einsum("ij,ij->i", residuals @ kernel, residuals)
    statistic -= squares @ (shares / precisions)
    return normal_scores(statistic / (squares @ (shares * noise)))


def batch_rates(design: Design, kind: str, n: int, rng: Generator) -> Array:
    """Of the three-way product, or of each pair in turn. Untestable genes are drawn again."""
    tuples, always_run = EFFORT[n]
    cases, scores = [], []
    while len(cases) < tuples:
        views, covariates, y = design.draw(n, EFFECTS[kind], rng)
        if all(np.ptp(view, axis=0).any() for view in views):
            tested = (
                ((0, 1), (0, 2), (1, 2))[len(cases) % 3] if kind == "interaction" else (0, 1, 2)
            )
            cases.append((views, covariates, y, tested))
            scores.append(stand_in(*cases[-1]))

    def p_value(case: int, outcome: int) -> float:
        views, covariates, y, tested = cases[case]
        return osv.kernel_test(y[outcome], views, covariates, n_jobs=1).test(kind, *tested).p

    return sampled_rates(np.array(scores), p_value, LEVELS, always_run, rng)


def row(
    name: str, design: Design, kind: str, n: int, arguments: argparse.Namespace
) -> list[object]:
    rng = np.random.default_rng([arguments.seed, crc32(f"{kind} {name}".encode()), n])
    rates = [batch_rates(design, kind, n, rng) for _ in range(arguments.batches)]
    return [name, n, *("{:.2f} ± {:.2f}".format(*mean_and_error(at)) for at in np.transpose(rates))]


def report(arguments: argparse.Namespace, cohorts: Mapping[str, Cohort]) -> None:
    """Print a table for each of the two tests, of the rows that ``arguments.match`` picks."""
    for kind in EFFECTS:
        title = f"{kind.capitalize()} test"
        cells = [
            (name, design, kind, n)
            for name, design in designs(cohorts).items()
            for n in EFFORT
            if arguments.match in f"{title}: {name}, n = {n}."
        ]
        if cells:
            print(f"\n{title}")
            print_table(
                ["Data", "n", *(f"{level:g}" for level in LEVELS)],
                (row(*cell, arguments) for cell in cells),
            )
