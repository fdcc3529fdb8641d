"""The level of the interaction and composite tests, with effects of lower order present.

``python -m bench.studies.level`` prints these tables after those of the other tests.
"""

import argparse
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

import omicsieve as osv
from bench.studies.common import print_table
from omicsieve.simulate import layer_effects, omics_triplet

Array = NDArray[np.float64]
Generator = np.random.Generator
Cohort = list[list[Array]]  # for each layer, each gene's samples by features
Data = tuple[Array, list[Array], Array]  # y, views and covariates
Maker = Callable[[int, tuple[float, ...], Generator], Data]

LEVELS = (0.05, 0.01, 1e-3)
# Every data set is a new fit, whose cost grows with the cube of the samples.
RUNS = {50: 4000, 108: 3000, 500: 100}
EFFECTS = {"interaction": (0.5,), "composite": (0.5, 0.3)}
CORRELATION = 0.5
CASE_SHARE = 0.15


def simulated(options: dict, n: int, effects: tuple[float, ...], rng: Generator) -> Data:
    data = omics_triplet(n, rng=rng, **({"effects": effects, "correlation": CORRELATION} | options))
    return data.y, data.views, data.covariates


def unequal_variances(n: int, effects: tuple[float, ...], rng: Generator) -> Data:
    y, views, covariates = simulated({}, n, effects, rng)
    return y + views[2][:, 0] * rng.normal(size=n), views, covariates


def real(cohort: Cohort, binary: bool, n: int, effects: tuple[float, ...], rng: Generator) -> Data:
    """Genes at the same place in each layer, on a subset of the samples, with a simulated y."""
    samples = rng.permutation(len(cohort[0][0]))[:n]
    place = rng.integers(min(map(len, cohort)))
    views = [layer[place][samples] for layer in cohort]
    covariates = rng.normal(size=(len(samples), 2))
    y = 0.5 * covariates.sum(axis=1) + layer_effects(views, effects) + rng.normal(size=len(samples))
    return (y > np.quantile(y, 1 - CASE_SHARE)).astype(float) if binary else y, views, covariates


def designs(cohorts: Mapping[str, Cohort]) -> dict[str, Maker]:
    makers: dict[str, Maker] = {
        "No effects": partial(simulated, {"effects": ()}),
        "Independent layers": partial(simulated, {"correlation": 0}),
        "Normal errors": partial(simulated, {}),
        "t₃ errors": partial(simulated, {"scenario": "t3"}),
        "Outliers in y": partial(simulated, {"scenario": "y_outliers"}),
        "Outliers in the omics": partial(simulated, {"scenario": "omics_outliers"}),
        "Outliers in both": partial(simulated, {"scenario": "both"}),
        "Unequal variances": unequal_variances,
        "15% cases": partial(simulated, {"case_share": CASE_SHARE}),
    }
    if cohorts:
        snps, expression = cohorts["Genotypes with unlogged expression"]
        logged = [np.log1p(gene) for gene in expression]
        makers |= {
            "Tumour triplets": partial(real, cohorts["Tumour triplets"], False),
            "Tumour triplets, 15% cases": partial(real, cohorts["Tumour triplets"], True),
            "Genotypes and expression": partial(real, [snps, logged, logged[::-1]], False),
        }
    return makers


def null_p_values(kind: str, maker: Maker, n: int, runs: int, rng: Generator) -> Array:
    """Of the three-way product, or of each pair in turn. Untestable data sets are left out."""
    values = []
    for run in range(runs):
        views = (run % 3, (run + 1) % 3) if kind == "interaction" else ()
        values.append(osv.kernel_test(*maker(n, EFFECTS[kind], rng), n_jobs=1).test(kind, *views).p)
    return np.array(values)[~np.isnan(values)]


def over_nominal(p_values: Array) -> Iterator[str]:
    """With its standard error at the nominal rate; a dash where under 2 rejections are due."""
    for level in LEVELS:
        due = level * len(p_values)
        ratio = np.count_nonzero(p_values <= level) / due
        yield f"{ratio:.2f} ± {np.sqrt((1 - level) / due):.2f}" if due >= 2 else "–"


def rows(
    kind: str, cells: list[tuple[str, int, Maker]], arguments: argparse.Namespace
) -> Iterator[list[object]]:
    pooled: dict[int, list[Array]] = {}
    for name, n, maker in cells:
        rng = np.random.default_rng([arguments.seed, crc32(f"{kind} {name}".encode()), n])
        p_values = null_p_values(kind, maker, n, RUNS[n] * arguments.batches // 5, rng)
        pooled.setdefault(n, []).append(p_values)
        yield [name, n, f"{len(p_values):,}", *over_nominal(p_values)]
    for n, parts in pooled.items():
        if len(parts) > 1:
            p_values = np.concatenate(parts)
            yield ["All of these", n, f"{len(p_values):,}", *over_nominal(p_values)]


def report(arguments: argparse.Namespace, cohorts: Mapping[str, Cohort]) -> None:
    """Print a table for each of the two tests, of the rows that ``arguments.match`` picks."""
    for kind in EFFECTS:
        title = f"{kind.capitalize()} test"
        cells = [
            (name, n, maker)
            for name, maker in designs(cohorts).items()
            for n in RUNS
            if arguments.match in f"{title}: {name}, n = {n}."
        ]
        if cells:
            print(f"\n{title}")
            print_table(
                ["Data", "n", "Tests", *(f"{level:g}" for level in LEVELS)],
                rows(kind, cells, arguments),
            )
