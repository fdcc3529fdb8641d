"""False hits of a composite scan when the one gene that drives the outcome was not measured.

The outcome is ESR1 plus noise of half its size, in 200 breast tumours. The scan tests all pairs of
24 genes, drawn from the 300 that correlate most with ESR1.
"""

import numpy as np

import omicsieve as osv
from bench.studies.common import parser, print_table
from bench.studies.scan_data import standard


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=100)
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("this study needs --data")
    table = osv.read_matrix(arguments.data / "expression/tcga_brca_expr.csv.gz")
    table = table.fillna(table.median())
    near = table.corrwith(table["ESR1"]).abs().nlargest(301).index[1:]

    def row(background: str | None) -> list[str]:
        rng, false = np.random.default_rng(arguments.seed), 0
        for _ in range(arguments.runs):
            tumours = table.iloc[rng.permutation(len(table))[:200]]
            y = standard(tumours["ESR1"].to_numpy()) + 0.5 * rng.standard_normal(200)
            genes = tumours[rng.choice(near, 24, replace=False)].to_numpy()
            choices = {"background": background, "details": 0, "n_jobs": arguments.jobs}
            result = osv.scan(y, [genes], test="composite", order=2, **choices)
            false += result.significant["bonferroni"] > 0
        return [f"`{background}`", f"{false} of {arguments.runs}"]

    print_table(["`background`", "Scans with a hit, without ESR1"], map(row, ("auto", None)))


if __name__ == "__main__":
    main()
