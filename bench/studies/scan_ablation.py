"""What the constants of the scan and of the null model earn, by switching each off in turn.

Each row runs the same data sets with and without the change, and counts the runs that go wrong.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from zlib import crc32

import numpy as np

from bench.studies import ablation, designs, lost_interactions, scan_data, unmeasured_cause
from bench.studies.common import mean_and_error, print_table
from bench.studies.scan_data import Array

HEADERS = ["scan/constants.hpp", "study/constants.hpp"]

LOST = "A hit is lost: "
HIDDEN = "A hit: stand-ins for ESR1"
# A constant, its other value, and the designs in which it should matter.
VARIANTS: list[tuple[str, float, list[str]]] = [
    ("kLeastPriority", 0.9, [LOST + "continuous"]),
    ("kMainDirections", 1, [LOST + "continuous", LOST + "binary", LOST + "survival"]),
    ("kLowerSignal", 1e-3, [LOST + "continuous"]),
    ("kLowerSignal", 1e6, [LOST + "continuous", LOST + "binary", LOST + "survival"]),
    ("kGateEvidence", 1, [LOST + "continuous"]),
    ("kScoreShortfall", 1, [LOST + "binary", LOST + "survival"]),
    ("kSupported", 1e9, [HIDDEN]),
    ("kMostComponents", 0, [HIDDEN]),
    ("kUnknownColumns", 1, [HIDDEN]),
    ("kMostBatches", 0, ["12 numbered batches"]),
    ("kMostKnots", 0, ["Wavy age", "V-shaped age"]),
    ("kLeastStepSamples", 1e9, ["A step at one age"]),
    ("kVarianceLevel", 0, ["A noisy subtype, t₅ errors", "Noise that rises with age"]),
]

GoesWrong = Callable[[np.random.Generator], bool]


def cases(data: Path) -> dict[str, GoesWrong]:
    cohorts = lost_interactions.cohorts(data, np.random.default_rng(0))

    def loses(family: str) -> GoesWrong:
        def run(rng: np.random.Generator) -> bool:
            cohort = cohorts[rng.choice(["Tumour triplets", "Tumour pairs", "SNP pairs"])]
            shape = rng.choice(list(scan_data.SHAPES))
            due, kept, _ = lost_interactions.one_run(cohort, shape, family, rng, n_jobs=1)
            return kept < due

        return run

    def errs(name: str) -> GoesWrong:
        return lambda rng: designs.errs(designs.DESIGNS[name](rng, data), 0)

    return {
        **{LOST + family: loses(family) for family in scan_data.FAMILIES},
        HIDDEN: partial(unmeasured_cause.has_hit, data, unmeasured_cause.Design("ESR1"), n_jobs=1),
        **{name: errs(name) for name in designs.DESIGNS},
    }


def rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    goes_wrong = cases(arguments.data)

    def measure(label: str) -> Array:
        seeds = ([arguments.seed, crc32(label.encode()), run] for run in range(arguments.runs))
        return np.array([goes_wrong[label](np.random.default_rng(seed)) for seed in seeds], float)

    as_built = cache(measure)
    for name, value, labels in VARIANTS:
        for label in labels if name in arguments.constants else []:
            with ablation.changed(name, value):
                changed = measure(label)
            change = "{:+.3f} ({:.3f})".format(*mean_and_error(changed - as_built(label)))
            design = (
                f"False hit: {label[0].lower()}{label[1:]}" if label in designs.DESIGNS else label
            )
            yield [f"`{name}` = {value:g}", design, f"{as_built(label).mean():.3f}", change]


def main() -> None:
    names = list(dict.fromkeys(name for name, *_ in VARIANTS))
    arguments = ablation.parse_options(__doc__, names, runs=200)
    ablation.enter_copy(arguments.build, ablation.switched_sources(HEADERS, names), names)
    print_table(["Change", "Design", "Share of runs as built", "Change"], rows(arguments))


if __name__ == "__main__":
    main()
