"""Hits of a composite scan when the one gene that drives the outcome was not measured.

The outcome is one gene plus noise of half its size, in 200 breast tumours. The scan tests all pairs
of some other genes: drawn from all, or from the 300 that correlate most with the cause.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import omicsieve as osv
from bench.studies import scan_data
from bench.studies.common import parser, print_table
from bench.studies.scan_data import Array

SAMPLES = 200
ALIKE, HUBS = 300, 300


class Design(NamedTuple):
    cause: str
    pool: int | None = ALIKE  # the genes to draw from, by their likeness to the cause
    genes: int = 24
    is_additive: bool = False


DESIGNS = [
    Design("Any gene"),
    Design("A hub"),
    Design("ESR1", pool=None, genes=500),
    Design("ESR1"),
    Design("ESR1", is_additive=True),
]


def made_additive(cause: Array, genes: Array, rng: np.random.Generator) -> Array:
    """What the genes' lines leave gets random signs, so it keeps its size and loses its mean."""
    lines = np.c_[np.ones(len(genes)), genes]
    fitted = lines @ np.linalg.lstsq(lines, cause)[0]
    return fitted + (cause - fitted) * rng.choice([-1, 1], len(cause))


@cache
def tumours(data: Path) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """The genes, their likeness, and the causes of each kind."""
    table = pd.read_csv(data / "expression/tcga_brca_expr.csv.gz", index_col=0)
    table = table.fillna(table.median())
    likeness = table.corr().abs()
    hubs = likeness.apply(lambda column: column.nlargest(ALIKE).mean()).nlargest(HUBS).index
    return table, likeness, {"Any gene": table.columns, "A hub": hubs, "ESR1": ["ESR1"]}


def has_hit(data: Path, design: Design, rng: np.random.Generator, **options: Any) -> bool:
    table, likeness, causes = tumours(data)
    name = rng.choice(causes[design.cause])
    cause = scan_data.standard(table[name].to_numpy())
    alike = likeness[name].drop(name).sort_values(ascending=False).index
    genes = table[rng.choice(alike[: design.pool], design.genes, replace=False)].to_numpy()
    y = made_additive(cause, genes, rng) if design.is_additive else cause
    y, rows = y + 0.5 * rng.standard_normal(len(y)), rng.permutation(len(y))[:SAMPLES]
    options |= {"test": "composite", "order": 2, "details": 0, "sample": 0}
    return osv.scan(y[rows], [genes[rows]], **options).significant["bonferroni"] > 0


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=200)
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("this study needs --data")

    def cell(design: Design, background: str | None) -> str:
        rng = np.random.default_rng(arguments.seed)
        choices = {"background": background, "n_jobs": arguments.jobs}
        scans = sum(has_hit(arguments.data, design, rng, **choices) for _ in range(arguments.runs))
        return f"{scans} of {arguments.runs}"

    def row(design: Design) -> list[str]:
        genes = f"{design.genes} of {'the most alike' if design.pool else 'all'}"
        cause = design.cause + ", made additive" * design.is_additive
        return [cause, genes, cell(design, "auto"), cell(design, None)]

    print_table(
        ["Cause", "Genes", "Scans with a hit", "With `background=None`"],
        map(row, DESIGNS),
    )


if __name__ == "__main__":
    main()
