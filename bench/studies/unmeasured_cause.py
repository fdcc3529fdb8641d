"""Hits of a composite scan when the one gene that drives the outcome was not measured.

The outcome is one gene plus noise of half its size, in 200 breast tumours. The scan tests all pairs
of some other genes: drawn from all, or from the 300 that correlate most with the cause.
"""

import numpy as np
import pandas as pd

import omicsieve as osv
from bench.studies import scan_data
from bench.studies.common import parser, print_table
from bench.studies.scan_data import Array

SAMPLES = 200
ALIKE, HUBS = 300, 300
# The causes to draw from; the genes to draw from, by their likeness to the cause; how many to draw;
# and whether the cause is made additive in them.
DESIGNS = [
    ("Any gene", ALIKE, 24, False),
    ("A hub", ALIKE, 24, False),
    ("ESR1", None, 500, False),
    ("ESR1", ALIKE, 24, False),
    ("ESR1", ALIKE, 24, True),
]


def made_additive(cause: Array, genes: Array, rng: np.random.Generator) -> Array:
    """What the genes' lines leave gets random signs, so it keeps its size and loses its mean."""
    lines = np.c_[np.ones(len(genes)), genes]
    fitted = lines @ np.linalg.lstsq(lines, cause)[0]
    return fitted + (cause - fitted) * rng.choice([-1, 1], len(cause))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=200)
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("this study needs --data")
    table = pd.read_csv(arguments.data / "expression/tcga_brca_expr.csv.gz", index_col=0)
    table = table.fillna(table.median())
    likeness = table.corr().abs()
    hubs = likeness.apply(lambda column: column.nlargest(ALIKE).mean()).nlargest(HUBS).index
    causes = {"Any gene": table.columns, "A hub": hubs, "ESR1": ["ESR1"]}

    def cell(
        kind: str, pool: int | None, count: int, is_additive: bool, background: str | None
    ) -> str:
        rng, scans = np.random.default_rng(arguments.seed), 0
        for _ in range(arguments.runs):
            name = rng.choice(causes[kind])
            cause = scan_data.standard(table[name].to_numpy())
            alike = likeness[name].drop(name).sort_values(ascending=False).index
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

    def row(kind: str, pool: int | None, count: int, is_additive: bool) -> list[str]:
        genes = f"{count} of {'the most alike' if pool else 'all'}"
        cells = [cell(kind, pool, count, is_additive, background) for background in ("auto", None)]
        return [kind + ", made additive" * is_additive, genes, *cells]

    print_table(
        ["Cause", "Genes", "Scans with a hit", "With `background=None`"],
        (row(*design) for design in DESIGNS),
    )


if __name__ == "__main__":
    main()
