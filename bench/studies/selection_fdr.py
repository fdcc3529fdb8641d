"""The FDR of the default `select`, with simulated outcomes on simulated and on real genes."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from bench.studies.common import parser, print_table
from bench.studies.selection_data import (
    STRONG,
    WEAK,
    Simulator,
    generators,
    real_matrix,
    selector,
    simulate,
    with_error,
)
from omicsieve.simulate import selection as designs

RARE_SHARE = 0.12
LARGE_MATRICES = ("breast", "wide colon")  # They get a quarter of the runs.


class Cell(NamedTuple):
    matrix: str
    genes: int
    size: tuple[int, int] = STRONG
    layout: Literal["scattered", "modules"] = "scattered"
    family: str = "continuous"  # Or "binary", "survival" or "rare binary".
    fdr: float = 0.1

    @property
    def effects(self) -> str:
        if self.genes == 0:
            return "none"
        strength = "strong" if self.size == STRONG else "weak"
        return f"{self.genes} {strength}" + (f", {self.layout}" if self.genes > 1 else "")

    def simulator(self, folder: Path) -> Simulator:
        def make(random: np.random.Generator) -> designs.SelectionData:
            rare = self.family == "rare binary"
            study = designs.plant_effects(
                *real_matrix(folder, self.matrix),
                genes=self.genes,
                size=self.size,
                layout=self.layout,
                family="continuous" if rare else self.family,
                rng=random,
            )
            if rare:
                return replace(study, y=study.y > np.quantile(study.y, 1 - RARE_SHARE))
            return study

        return make


CELLS = [
    Cell("prostate", 30),
    Cell("prostate", 30, fdr=0.2),
    Cell("prostate", 30, layout="modules", fdr=0.05),
    Cell("prostate", 8, family="survival"),
    Cell("prostate", 3, WEAK, family="binary", fdr=0.2),
    Cell("prostate", 1),
    Cell("prostate", 0, family="rare binary"),
    Cell("colon", 30),
    Cell("colon", 30, layout="modules"),
    Cell("colon", 30, WEAK, "modules", fdr=0.2),
    Cell("colon", 30, layout="modules", family="binary"),
    Cell("colon", 8, WEAK),
    Cell("colon", 3),
    Cell("colon", 1),
    Cell("colon", 0, family="survival", fdr=0.05),
    Cell("HIV", 30, WEAK, fdr=0.2),
    Cell("HIV", 8, family="binary"),
    Cell("HIV", 0, family="survival"),
    Cell("HIV", 0, family="rare binary"),
    Cell("genotypes", 30),
    Cell("genotypes", 3, family="binary"),
    Cell("genotypes", 0, fdr=0.2),
    Cell("counts", 30, fdr=0.05),
    Cell("counts", 3, family="survival"),
    Cell("counts", 0, family="rare binary"),
    Cell("unlogged prostate", 30),
    Cell("unlogged prostate", 8, family="binary"),
    Cell("copy number", 3),
    Cell("breast", 30, WEAK, "modules"),
    Cell("wide colon", 8),
]

DESIGNS = {
    "none": designs.null_outcome,
    "8 genes": designs.eight_genes,
    "half of 6 modules": designs.half_modules,
}


def rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    cases: list[tuple[list[object], Simulator, float]] = [
        (["the paper's, 200×440", name, "continuous"], lambda rng, f=design: f(rng=rng), 0.1)
        for name, design in DESIGNS.items()
    ]
    for cell in CELLS if arguments.data else []:
        words: list[object] = [cell.matrix, cell.effects, cell.family]
        cases.append((words, cell.simulator(arguments.data), cell.fdr))
    for words, simulator, fdr in cases:
        label = " ".join(map(str, [*words, fdr]))
        runs = arguments.runs // 4 if words[0] in LARGE_MATRICES else arguments.runs
        if label.startswith(tuple(arguments.genes)):
            randoms = generators(arguments.seed, label, runs)
            false, found = simulate(simulator, selector(arguments.jobs, fdr=fdr), randoms)
            power = "" if words[1] == "none" else f"{found.mean():.2f}"
            yield [*words, runs, fdr, with_error(false), power]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=200)
    options.add_argument("--genes", nargs="+", default=[""], help="only rows that start so")
    header = ["Genes", "Effects", "Outcome", "Runs", "Target", "FDR (SE)", "Power"]
    print_table(header, rows(options.parse_args()))


if __name__ == "__main__":
    main()
