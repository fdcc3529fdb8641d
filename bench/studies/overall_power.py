"""The power of the default overall test against the classical one, at p = 0.001 and n = 108."""

from collections.abc import Callable

import numpy as np

import omicsieve as osv
from bench.studies.common import parser, print_table
from omicsieve.simulate import omics_triplet
from omicsieve.simulate.association import Triplet

Design = Callable[[np.random.Generator], Triplet]

SAMPLES = 108
LEVEL = 1e-3
EFFECTS = {
    "Main effects": (0.33, 0, 0),
    "All seven effects, equal": (0.28, 0.28, 0.28),
    "Mostly products": (0.1, 0.5, 0.5),
}


def subgroup(rng: np.random.Generator) -> Triplet:
    """15% of the samples lie 6 scaled MADs (6 SD) out in the transcript, and 2 SD higher in y."""
    data = omics_triplet(SAMPLES, rng=rng)
    members = np.arange(SAMPLES) < 0.15 * SAMPLES
    data.views[2][members] += 6
    data.y[members] += 2
    return data


def designs() -> dict[str, Design]:
    found: dict[str, Design] = {}
    for name, effects in EFFECTS.items():
        for label, scenario in [("clean", "gaussian"), ("5% outliers in y", "y_outliers")]:
            found[f"{name}, {label}"] = lambda rng, effects=effects, scenario=scenario: (
                omics_triplet(SAMPLES, effects, scenario=scenario, rng=rng)
            )
    return found | {"A subgroup of 15%": subgroup}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=4000)
    arguments = options.parse_args()
    rng = np.random.default_rng(arguments.seed)

    def row(name: str, design: Design) -> list[str]:
        found = np.zeros(2)
        for _ in range(arguments.runs):
            data = design(rng)
            for k, method in enumerate(("robust", "classical")):
                test = osv.kernel_test(data.y, data.views, data.covariates, method=method, n_jobs=1)
                found[k] += test.overall_p <= LEVEL
        robust, classical = found / arguments.runs
        return [name, f"{robust:.2f}", f"{classical:.2f}", f"{found[0] / max(found[1], 1):.2f}"]

    print_table(
        ["Data", "Robust", "Classical", "Ratio"], (row(*item) for item in designs().items())
    )


if __name__ == "__main__":
    main()
