"""The Grace-AKO paper's 12 settings and its wrong network: its methods beside the default."""

from collections.abc import Callable, Hashable, Iterator
from itertools import product

import numpy as np

import omicsieve as osv
from bench.studies.common import mean_and_error, parser, print_table
from omicsieve.selection.grace import PAPER_GRID, Floats
from omicsieve.simulate import SelectionData, modified_fdp, paper_design, power, wrong_network

FDR = 0.1
# The ends of the paper's ranges, and two more values of l1: 16 points in place of 3,800.
COARSE_GRID = {
    "l1": PAPER_GRID["l1"][::6],
    "l_graph": PAPER_GRID["l_graph"][[0, -1]],
    "l2": PAPER_GRID["l2"][[0, -1]],
}

Method = Callable[[SelectionData, int], list[Hashable]]


def methods(grid: dict[str, Floats], jobs: int | None) -> dict[str, Method]:
    def grace(data: SelectionData, seed: int) -> list[Hashable]:
        model = osv.GraceCV(
            grid["l1"], grid["l_graph"], grid["l2"], network=data.network, rng=seed, n_jobs=jobs
        )
        return list(data.X.columns[model.fit(data.X, data.y).get_support()])

    def selector(**options: object) -> Method:
        settings: dict = {"fdr": FDR, "n_jobs": jobs} | options
        return lambda data, seed: (
            osv.select(data.X, data.y, data.network, rng=seed, **settings).selected
        )

    paper = {"method": "paper", "penalties": grid}
    return {
        "Grace": grace,
        "Grace-KO": selector(**paper, aggregation="single"),
        "Grace-AKO, offset 0": selector(**paper, quantile=0.1, offset=0),
        "Grace-AKO, offset 1": selector(**paper),
        "Default": selector(),
    }


def rows(chosen: dict[str, Method], runs: int, seed: int) -> Iterator[list[str]]:
    settings = [(paper_design, *size) for size in product((100, 200, 300), (10, 20, 40, 60))]
    for place, (design, samples, modules) in enumerate([*settings, (wrong_network, 100, 10)]):
        scores = np.empty((len(chosen), 3, runs))
        for run in range(runs):
            random = np.random.default_rng([seed, place, run])
            data, draw_seed = design(samples, modules, rng=random), int(random.integers(2**32))
            for score, method in zip(scores, chosen.values(), strict=True):
                found = method(data, draw_seed)
                error = modified_fdp(found, data.truth, FDR)
                score[:, run] = error, power(found, data.truth), len(found)
        cells = [
            "{:.3f} ({:.3f}) / {:.2f} / {:.0f}".format(
                *mean_and_error(errors), powers.mean(), counts.mean()
            )
            for errors, powers, counts in scores
        ]
        yield [
            f"{samples} × {11 * modules}" + ", wrong network" * (design is wrong_network),
            *cells,
        ]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--runs", type=int, default=30, help="studies a setting")
    arguments.add_argument("--full-grid", action="store_true", help="all 3,800 penalties: hours")
    arguments.add_argument("--match", default="", help="only the methods whose name holds this")
    options = arguments.parse_args()
    every = methods(PAPER_GRID if options.full_grid else COARSE_GRID, options.jobs)
    chosen = {name: method for name, method in every.items() if options.match in name}
    print(f"mFDR (standard error) / power / genes selected, at {FDR}, over {options.runs} runs")
    print_table(["Samples × genes", *chosen], rows(chosen, options.runs, options.seed))


if __name__ == "__main__":
    main()
