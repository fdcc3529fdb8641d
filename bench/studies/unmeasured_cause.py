"""Hits of a composite scan when the one gene that drives the outcome was not measured.

The outcome is ESR1 plus noise of half its size, in 200 breast tumours. The scan tests all pairs of
some other genes: drawn from all, or from the 300 that correlate most with ESR1.
"""

import numpy as np
import pandas as pd

import omicsieve as osv
from bench.studies import scan_data
from bench.studies.common import parser, print_table
from bench.studies.scan_data import Array

SAMPLES = 200
# The genes that a scan draws from, by their likeness to ESR1; how many it draws; and whether the
# cause is made additive in them.
DESIGNS = {
    "500 of all genes": (None, 500, False),
    "24 of the most alike": (300, 24, False),
    "The same, made additive": (300, 24, True),
}


def made_additive(cause: Array, genes: Array, rng: np.random.Generator) -> Array:
    """What the genes' lines leave gets random signs, so it keeps its size and loses its mean."""
    lines = np.c_[np.ones(len(genes)), genes]
    fitted = lines @ np.linalg.lstsq(lines, cause)[0]
    return fitted + (cause - fitted) * rng.choice([-1, 1], len(cause))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=100)
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("this study needs --data")
    table = pd.read_csv(arguments.data / "expression/tcga_brca_expr.csv.gz", index_col=0)
    table = table.fillna(table.median())
    alike = table.corrwith(table["ESR1"]).abs().sort_values(ascending=False).index[1:]
    cause = scan_data.standard(table["ESR1"].to_numpy())

    def cell(pool: int | None, count: int, is_additive: bool, background: str | None) -> str:
        rng, scans = np.random.default_rng(arguments.seed), 0
        for _ in range(arguments.runs):
            genes = table[rng.choice(alike[:pool], count, replace=False)].to_numpy()
            y = made_additive(cause, genes, rng) if is_additive else cause
            y, rows = y + 0.5 * rng.standard_normal(len(y)), rng.permutation(len(y))[:SAMPLES]
            choices = {
                "background": background,
                "details": 0,
                "sample": 0,
                "n_jobs": arguments.jobs,
            }
            result = osv.scan(y[rows], [genes[rows]], test="composite", order=2, **choices)
            scans += result.significant["bonferroni"] > 0
        return f"{scans} of {arguments.runs}"

    print_table(
        ["Genes", "Scans with a hit", "With `background=None`"],
        ([name, cell(*design, "auto"), cell(*design, None)] for name, design in DESIGNS.items()),
    )


if __name__ == "__main__":
    main()
