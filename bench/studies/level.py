"""The level of every kernel test: how often it rejects a true null, over the nominal rate."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd

import omicsieve as osv
from bench.studies.common import mean_and_error, parser, print_table
from bench.studies.rare_events import Array, NullDesign, Outcome, batch_rates
from omicsieve.io import group_variants, read_genotypes
from omicsieve.simulate import omics_triplet, omics_views
from omicsieve.study.imputation import impute

Generator = np.random.Generator
Maker = Callable[[int, Generator], NullDesign]
Cell = tuple[str, int, Maker]
Cohort = list[list[Array]]  # for each layer, each gene's samples by features

SIZES = (50, 108, 500)
BATCHES = 5
SCENARIOS = {
    "Normal errors": {},
    "t₃ errors": {"scenario": "t3"},
    "Outliers in y": {"scenario": "y_outliers"},
    "Outliers in the omics": {"scenario": "omics_outliers"},
    "Outliers in both": {"scenario": "both"},
    "15% cases": {"case_share": 0.15},
    "Balanced cases": {"case_share": 0.5},
}
OUTCOMES: dict[str, Callable[[int, Generator], Array]] = {
    "normal y": lambda n, rng: rng.normal(size=n),
    "lognormal y": lambda n, rng: rng.lognormal(size=n),
    "15% cases": lambda n, rng: rng.permutation(n) < round(0.15 * n),
    "balanced cases": lambda n, rng: rng.permutation(n) < n // 2,
}


def simulated(options: dict, marginal: bool, n: int, rng: Generator) -> NullDesign:
    """Genes and outcomes come from separate draws, each with its outliers in the first rows."""

    def draw() -> tuple[Array, list[Array], Array, int]:
        data = omics_triplet(n, rng=rng, **options)
        order = np.argsort(~np.isin(np.arange(n), data.outliers), kind="stable")
        views = [view[order] for view in data.views]
        return data.y[order], views, data.covariates[order], len(data.outliers)

    def genes() -> list[Array]:
        views = draw()[1]
        return [views[rng.integers(len(views))]] if marginal else views

    return NullDesign(genes, lambda: draw()[::2], np.split(np.arange(n), [draw()[3]]))


def independent(
    genes: Callable[[int, Generator], list[Array]], outcome: str, n: int, rng: Generator
) -> NullDesign:
    def draw() -> Outcome:
        return OUTCOMES[outcome](n, rng).astype(float), rng.normal(size=(n, 2))

    return NullDesign(lambda: genes(n, rng), draw, [np.arange(n)])


def from_cohort(cohort: Cohort, n: int, rng: Generator) -> list[Array]:
    """A random gene of each layer, on a random subset of the samples."""
    samples = rng.permutation(len(cohort[0][0]))[:n]
    return [layer[rng.integers(len(layer))][samples] for layer in cohort]


def with_rare_variants(n: int, rng: Generator) -> list[Array]:
    return [rng.binomial(2, rng.uniform(0.002, 0.02, 30), (n, 30)), *omics_views(n, rng=rng)[1:]]


def confounded(cohort: Cohort, binary: bool, n: int, rng: Generator) -> NullDesign:
    """The outcome follows the first principal component of each layer, and they are covariates."""
    samples = rng.permutation(len(cohort[0][0]))[:n]
    cohort = [[gene[samples] for gene in layer] for layer in cohort]
    tables = [np.hstack(layer) for layer in cohort]
    scaled = [(table - table.mean(axis=0)) / table.std(axis=0) for table in tables]
    components = np.column_stack([np.linalg.svd(table, False).U[:, 0] for table in scaled])
    effect = components.sum(axis=1) / components.sum(axis=1).std()

    def outcome() -> Outcome:
        y = effect + rng.logistic(size=n)
        return (y > 2).astype(float) if binary else y, components

    return NullDesign(lambda: [layer[rng.integers(len(layer))] for layer in cohort], outcome, None)


def genes_of(table: pd.DataFrame, pairs: pd.DataFrame | None = None) -> list[Array]:
    values = impute(table.to_numpy(float))[0]
    if pairs is None:
        return list(values.T[:, :, None])
    genes = pairs.groupby("gene", sort=False)["feature"]
    return [values[:, table.columns.get_indexer(features)] for _, features in genes]


def read_cohorts(data: Path) -> dict[str, Cohort]:
    """The layers of a cohort list the same genes in the same order."""
    tumours, people = data / "multiomics/tcga_brca_chr17", data / "genotypes/geuvadis_chr22"
    copy_number, methylation, expression = (
        osv.read_matrix(tumours / f"{name}.csv.gz").sort_index()
        for name in ("copy_number", "methylation", "expression")
    )
    genotypes = read_genotypes(people / "geuvadis.bed")
    dosages = pd.DataFrame(genotypes.read(), genotypes.samples, genotypes.features)
    variants = group_variants(genotypes, people / "genes.tsv.gz")
    snps = genes_of(dosages, variants)
    counts = osv.read_matrix(people / "expression.csv.gz").loc[genotypes.samples]
    return {
        "Tumour triplets": [
            genes_of(copy_number),
            genes_of(methylation, pd.read_csv(tumours / "methylation_map.csv.gz")),
            genes_of(expression),
        ],
        "Genotypes": [snps],
        "Genotypes with unlogged expression": [snps, genes_of(counts[variants["gene"].unique()])],
    }


def simulated_cells(marginal: bool) -> Iterator[Cell]:
    for name, options in SCENARIOS.items():
        yield from ((name, n, partial(simulated, options, marginal)) for n in SIZES)


def further_cells() -> Iterator[Cell]:
    makers = {
        "Extreme sampling": partial(simulated, {"extremes": 0.3}, False),
        "Correlated layers": partial(simulated, {"correlation": 0.7}, False),
        "Rare variants, normal y": partial(independent, with_rare_variants, "normal y"),
        "Rare variants, 15% cases": partial(independent, with_rare_variants, "15% cases"),
        "Rare variants, balanced cases": partial(independent, with_rare_variants, "balanced cases"),
    }
    yield from ((name, n, maker) for name, maker in makers.items() for n in SIZES[:2])


def real_cells(cohorts: dict[str, Cohort]) -> Iterator[Cell]:
    for name, cohort in cohorts.items():
        for outcome in OUTCOMES:
            maker = partial(independent, partial(from_cohort, cohort), outcome)
            is_main = outcome != "lognormal y" and "expression" not in name
            sizes = (*SIZES[:2], len(cohort[0][0])) if is_main else SIZES[:2]
            yield from ((f"{name}, {outcome}", n, maker) for n in sizes)


def confounded_cells(cohort: Cohort) -> Iterator[Cell]:
    for name, binary in [("Continuous y", False), ("About 15% cases", True)]:
        yield from (
            (name, n, partial(confounded, cohort, binary)) for n in (108, len(cohort[0][0]))
        )


def report(
    title: str,
    cells: Iterator[Cell],
    levels: Sequence[float],
    size: tuple[int, int],
    arguments: argparse.Namespace,
) -> None:
    """One table. ``size`` is the tuples of genes and the outcomes of a batch."""
    chosen = [cell for cell in cells if arguments.match in f"{title}: {cell[0]}, n = {cell[1]}."]
    if not chosen:
        return

    def row(name: str, n: int, maker: Maker) -> list[object]:
        rng = np.random.default_rng([arguments.seed, crc32(name.encode()), n])
        rates = [batch_rates(maker(n, rng), levels, *size, rng) for _ in range(arguments.batches)]
        return [
            name,
            n,
            *("{:.2f} ± {:.2f}".format(*mean_and_error(at)) for at in np.transpose(rates)),
        ]

    print(f"\n{title} ({arguments.batches * size[0] * size[1]:,} null tests a row)")
    print_table(["Data", "n", *(f"{level:g}" for level in levels)], (row(*cell) for cell in chosen))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--match", default="", help="only rows whose table or name holds this")
    options.add_argument("--batches", type=int, default=BATCHES)
    arguments = options.parse_args()
    far, near, many, fewer = (0.05, 1e-3, 1e-5), (0.05, 1e-3), (40, 50_000), (20, 5_000)
    report("Overall test", simulated_cells(False), far, many, arguments)
    report("Overall test, further designs", further_cells(), far, many, arguments)
    cohorts = read_cohorts(arguments.data) if arguments.data else {}
    if cohorts:
        report("Overall test, real data", real_cells(cohorts), far, many, arguments)
        cells = confounded_cells(cohorts["Tumour triplets"])
        report("Overall test, confounded", cells, near, (80, 1_000), arguments)
    report("Marginal test", simulated_cells(True), near, fewer, arguments)
    if cohorts:
        alone = {"Tumour genes": [list(chain.from_iterable(cohorts["Tumour triplets"]))]}
        report("Marginal test, real data", real_cells(alone), near, fewer, arguments)


if __name__ == "__main__":
    main()
