"""Whether the composite scan keeps the hits that pass Bonferroni, against testing every tuple.

The screen grows stricter with the size of a scan. So a few real genes, around a planted
interaction, are padded with constant ones to a billion triplets or 2 × 10⁸ pairs: the scan then
screens them as it would in one of that size, and the cut is Bonferroni's for that size.
"""

import re
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path

import numpy as np

import omicsieve as osv
from bench.studies import scan_data
from bench.studies.common import parser, print_table
from bench.studies.scan_data import Array, Genes

PADDED = {2: 14_000, 3: 1000}
REAL = {2: 6, 3: 4}
QUIET = {"test": "composite", "details": 0, "sample": 0, "subjects": False}


def cohorts(data: Path, rng: np.random.Generator) -> dict[str, list[Genes]]:
    tumours, expression = scan_data.chromosome_17(data), scan_data.breast(data)
    snps = scan_data.genotypes(data)
    windows = [snps[:, start : start + 200] for start in range(0, 26_000, 200)]
    return {
        "Tumour triplets": tumours,
        "Tumour pairs": tumours[1:],
        "Triplets of 1 to 5 transcripts": [
            scan_data.random_genes(expression, 150, rng) for _ in "abc"
        ],
        "SNP pairs": [scan_data.singles(snps[:, :13_000:4]), scan_data.singles(snps[:, 13_000::4])],
        "Pairs of 200 SNPs": [windows[:65], windows[65:]],
    }


def neighbourhood(layer: Genes, count: int, rng: np.random.Generator) -> Genes:
    """A gene, those most like it, and as many others."""
    scores = np.column_stack([scan_data.score(gene) for gene in layer])
    likeness = np.abs(scores.T @ scores[:, rng.integers(len(layer))])
    ranked = np.argsort(-likeness)
    chosen = [*ranked[: count // 2], *rng.choice(ranked[count // 2 :], count // 2, replace=False)]
    return [layer[k] for k in chosen]


def planted(layers: list[Genes], shape: str, rng: np.random.Generator) -> Array:
    """An interaction near the limit of detection, in half of the runs beside main effects."""
    scores = [scan_data.score(layer[0]) for layer in layers]
    signal, n = scan_data.product(scores, shape), len(scores[0])
    parts = (part for size in range(len(scores)) for part in combinations(scores, size))
    lower = np.column_stack([np.prod([np.ones(n), *part], axis=0) for part in parts])
    beyond = np.linalg.norm(signal - lower @ np.linalg.lstsq(lower, signal)[0])
    mains = (scores[0] + scan_data.score(layers[-1][-1])) * rng.choice([0, 0.7])
    # The test needs a stronger curve than a line or a step.
    size = rng.uniform(4, 8) * len(scores) * (1.5 if shape == "curved" else 1)
    return size * signal / max(beyond, n**0.5 / 4) + mains


def padded(genes: Genes, size: int) -> osv.Layer:
    """The added genes all share one column of zeros."""
    values = np.hstack([*genes, np.zeros((len(genes[0]), 1))])
    owners = np.repeat(range(len(genes)), [gene.shape[1] for gene in genes]).tolist()
    padding = [(len(owners), gene) for gene in range(len(genes), size)]
    return osv.Layer(values, [*enumerate(owners), *padding])


def hits(result: osv.ScanResult, cut: float) -> set[tuple[int, ...]]:
    table = result.table[result.table["p"] <= cut].filter(like="gene_")
    return set(table.itertuples(index=False, name=None))


def one_run(
    cohort: list[Genes], shape: str, family: str, rng: np.random.Generator, **options: object
) -> list[int]:
    """The hits that are due and kept, and whether a loss went without the flag."""
    order = len(cohort)
    real = [neighbourhood(layer, REAL[order], rng) for layer in cohort]
    y = scan_data.outcome(planted(real, shape, rng), family, rng)
    cut = 0.05 / PADDED[order] ** order
    due = hits(osv.scan(y, list(map(scan_data.as_layer, real)), max_p=cut, **QUIET, **options), cut)
    if not due:
        return [0, 0, 0]
    scanned = osv.scan(y, [padded(layer, PADDED[order]) for layer in real], **QUIET, **options)
    kept = len(due & hits(scanned, cut))
    return [len(due), kept, kept < len(due) and not scanned.shortlist_too_short]


def rows(data: Path, runs: int, seed: int, match: str, **options: object) -> Iterator[list[object]]:
    rng, totals = np.random.default_rng(seed), np.zeros(3, int)
    for (name, cohort), shape in product(cohorts(data, rng).items(), scan_data.SHAPES):
        if not re.search(match, f"{name} {shape}"):
            continue
        counts = [
            np.sum([one_run(cohort, shape, family, rng, **options) for _ in range(runs)], axis=0)
            for family in scan_data.FAMILIES
        ]
        totals += np.sum(counts, axis=0)
        yield [name, shape, *(f"{kept} of {due}" for due, kept, _ in counts)]
    due, kept, silent = totals
    yield [
        "All",
        "",
        f"{kept:,} of {due:,}",
        f"{kept / due:.1%}",
        f"{silent} losses without the flag",
    ]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=10, help="for each cell")
    options.add_argument("--match", default="", help="only the rows that fit this pattern")
    options.add_argument("--no-background", action="store_true")
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("this study needs --data")
    choices = {"n_jobs": arguments.jobs, "background": None if arguments.no_background else "auto"}
    print_table(
        ["Data", "Interaction", *map(str.capitalize, scan_data.FAMILIES)],
        rows(arguments.data, arguments.runs, arguments.seed, arguments.match, **choices),
    )


if __name__ == "__main__":
    main()
