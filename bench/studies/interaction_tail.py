"""The far tail of the composite test, counted in whole scans of real genes.

Three genes have main effects, and in a scan of triplets their pairs interact. Every hit is false.
Each scan has its own samples, genes and outcome.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd

import omicsieve as osv
from bench.studies.common import mean_and_error, parser, print_table
from bench.studies.component_level import OUTCOMES, Design, Generator, score_of
from bench.studies.scan_data import Array, as_layer

LEVELS = np.array([1e-5, 1e-6, 1e-7])
MOST_EXPECTED = 40  # hits in one scan; a level with more is not counted
SLACK = 10  # the list goes this far past the levels, so that the screen does not thin their hits


@dataclass(frozen=True)
class Source:
    """Tables of samples by features, each with its genes' columns, and how many genes to scan."""

    tables: list[Array]
    genes: list[list[list[int]]]
    count: int

    def draw(self, n: int, rng: Generator) -> list[list[Array]]:
        """A table that serves several layers gives each of them other genes."""
        samples = rng.permutation(len(self.tables[0]))[:n]
        places = rng.permutation(min(map(len, self.genes)))
        layers = []
        for table, genes in zip(self.tables, self.genes, strict=True):
            layers.append([table[np.ix_(samples, genes[place])] for place in places[: self.count]])
            places = np.roll(places, -self.count)
        return layers


def read_sources(data: Path) -> dict[str, Source]:
    def read(name: str) -> pd.DataFrame:
        table = osv.read_matrix(data / f"{name}.csv.gz").sort_index()
        return table.fillna(table.median())

    def singly(table: pd.DataFrame) -> list[list[int]]:
        return [[column] for column in range(table.shape[1])]

    folder = "multiomics/tcga_brca_chr17"
    tables = [read(f"{folder}/{name}") for name in ("copy_number", "methylation", "expression")]
    probes = pd.read_csv(data / folder / "methylation_map.csv.gz").groupby("gene", sort=False)
    cpgs = [list(tables[1].columns.get_indexer(names)) for _, names in probes["feature"]]
    breast = read("expression/tcga_brca_expr")
    layers = [table.to_numpy() for table in tables]
    return {
        "chr17 triplets": Source(layers, [singly(tables[0]), cpgs, singly(tables[2])], 150),
        "Expression triplets": Source([breast.to_numpy()] * 3, [singly(breast)] * 3, 250),
        "Expression pairs": Source([breast.to_numpy()] * 2, [singly(breast)] * 2, 1000),
    }


def one_scan(source: Source, design: Design, n: int, rng: Generator, jobs: int | None) -> Array:
    """The hits at each level over those expected, and whether any passes Bonferroni."""
    layers = source.draw(n, rng)
    scores = [score_of(genes[rng.integers(len(genes))]) for genes in (*layers, layers[0])[:3]]
    y = design.outcome(scores, len(layers), rng)
    expected = LEVELS * np.prod([len(genes) for genes in layers])
    counted = expected <= MOST_EXPECTED
    hits = osv.scan(
        y,
        [as_layer(genes) for genes in layers],
        test="composite",
        max_p=SLACK * LEVELS[counted].max(),
        subjects=False,
        details=0,
        sample=0,
        n_jobs=jobs,
    ).table
    ratios = (hits["p"].to_numpy()[:, None] <= LEVELS).sum(axis=0) / expected
    return np.r_[np.where(counted, ratios, np.nan), (hits["p_bonferroni"] <= 0.05).any()]


def cells(runs: list[Array]) -> list[str]:
    *ratios, families = np.transpose(runs)
    texts = [
        "" if np.isnan(at[0]) else "{:.2f} ± {:.2f}".format(*mean_and_error(at)) for at in ratios
    ]
    return [*texts, f"{families.sum():.0f} of {len(families)}"]


def rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    for genes, source in read_sources(arguments.data).items():
        pooled = []
        for outcome, design in OUTCOMES.items():
            name = f"{genes}: {outcome}"
            if any(part in name for part in arguments.match):
                rng = np.random.default_rng([arguments.seed, crc32(name.encode())])
                runs = [
                    one_scan(source, design, arguments.samples, rng, arguments.jobs)
                    for _ in range(arguments.scans)
                ]
                pooled += runs
                yield [genes, outcome, *cells(runs)]
        if len(pooled) > arguments.scans:
            yield [genes, "All", *cells(pooled)]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--scans", type=int, default=10, help="for each row")
    options.add_argument("--samples", type=int, default=200)
    options.add_argument("--match", nargs="+", default=[""], help="only rows with one of these")
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("this study needs --data")
    header = ["Genes", "Outcome", *(f"{level:g}" for level in LEVELS), "Scans with a hit"]
    print_table(header, rows(arguments))


if __name__ == "__main__":
    main()
