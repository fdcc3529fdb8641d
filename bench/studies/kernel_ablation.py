"""What each tuned constant of the kernel tests earns, by switching it off or making it neutral.

Each row runs the same data sets with and without the change, in the design where it should matter.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

import omicsieve as osv
from bench.studies import ablation
from bench.studies.common import mean_and_error, print_table
from bench.studies.component_level import OUTCOMES, Design, Generator, same_place, score_of
from bench.studies.kernel_power import PLANTED, planted_product
from bench.studies.level import read_cohorts
from bench.studies.rare_events import Array
from omicsieve.simulate import omics_triplet

HEADERS = [
    f"{folder}/constants.hpp"
    for folder in ("association/overall", "association/component", "kernels")
]

# A constant, its other value, and the designs in which it should matter.
VARIANTS: list[tuple[str, float, list[str]]] = [
    ("kFarResidual", 1e9, ["Main effects, outliers in y", "Products, outliers in y"]),
    ("kClosingFrom", 0, ["Products"]),
    ("kClosedFrom", 1, ["Main effects, outliers in y"]),
    ("kSideFrom", -1e9, ["Products, outliers in y", "Products"]),
    ("kMostFarSize", 1e9, ["Main effects, outliers in y, one gross"]),
    ("kLayerWeight", 1, ["Main effects", "Products"]),
    ("kTrimmedLayerWeight", 1.25, ["Main effects, outliers in y", "Products, outliers in y"]),
    ("kNoWeightFrom", 1e9, ["Main effects, outliers in the omics"]),
    ("kFullWeightUntil", 0, ["Main effects"]),
    ("kLopsided", 1e9, ["Main effects, counts"]),
    ("kPullFrom", 1e9, ["Linear product, outliers in y"]),
    ("kVariancePrior", 1e-3, ["No product, variance 1 + x²"]),
    ("kGuardVariance", 1e-9, ["No product, a step in a correlated gene", "Linear product"]),
    ("kMostLeadWeight", 1e-9, ["Linear product"]),
    ("kSingleWeight", 1e-9, ["Curved product"]),
    ("kRefitFrom", 1e9, ["No product, log-normal noise", "Linear product"]),
]


class Case(NamedTuple):
    draw: Callable[[Generator], tuple[Any, list[Array], Array | None]]
    test: str
    level: float
    effort: float = 1  # multiplies the runs


def simulated(effects: tuple[float, ...], scenario: str = "gaussian", counts: bool = False) -> Case:
    def draw(rng: Generator) -> tuple[Any, list[Array], Array | None]:
        data = omics_triplet(108, effects, scenario=scenario, rng=rng)
        views = [data.views[0], *(np.exp(1.5 * view) for view in data.views[1:])]
        return data.y, views if counts else data.views, data.covariates

    return Case(draw, "overall_p", 1e-3)


def one_gross(rng: Generator) -> tuple[Array, list[Array], Array | None]:
    data = omics_triplet(108, (0.33, 0, 0), scenario="y_outliers", rng=rng)
    data.y[data.outliers[0]] += 100
    return data.y, data.views, data.covariates


def correlated_step(rng: Generator) -> tuple[Array, list[Array], None]:
    first, own = rng.normal(size=(2, 200, 1))
    y = rng.uniform(0.3, 2.2) * (first[:, 0] > 0.5) + rng.normal(size=200)
    return y, [first, 0.8 * first + 0.6 * own], None


def cases(data: Path) -> dict[str, Case]:
    cohort = read_cohorts(data)["Tumour triplets"]

    def product(name: str, outliers: bool = False) -> Case:
        def draw(rng: Generator) -> tuple[Any, list[Array], None]:
            y, views = planted_product(cohort, *PLANTED[name], rng)
            return y + 8 * outliers * (np.arange(len(y)) < len(y) / 20), views, None

        return Case(draw, "composite_p", 1e-6, 0.25)

    def no_product(design: Design) -> Case:
        design = replace(design, genes=partial(same_place, cohort))

        def draw(rng: Generator) -> tuple[Any, list[Array], None]:
            views = design.genes(200, rng)
            return design.outcome([score_of(view) for view in views], 3, rng), views, None

        return Case(draw, "composite_p", 0.01, 2)

    mains, products = (0.33, 0, 0), (0.1, 0.5, 0.5)
    return {
        "Main effects": simulated(mains),
        "Main effects, outliers in y": simulated(mains, "y_outliers"),
        "Main effects, outliers in y, one gross": Case(one_gross, "overall_p", 1e-3),
        "Main effects, counts": simulated(mains, counts=True),
        "Products": simulated(products),
        "Products, outliers in y": simulated(products, "y_outliers"),
        "Main effects, outliers in the omics": simulated(mains, "omics_outliers"),
        "Linear product": product("Linear"),
        "Linear product, outliers in y": product("Linear", outliers=True),
        "Curved product": product("Curved in one gene"),
        "No product, variance 1 + x²": no_product(OUTCOMES["Variance 1 + x²"]),
        "No product, a step in a correlated gene": Case(correlated_step, "composite_p", 0.01, 6),
        "No product, log-normal noise": no_product(OUTCOMES["Log-normal noise"]),
    }


def rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    designs = cases(arguments.data)

    @cache
    def data_sets(label: str) -> list[tuple[Any, list[Array], Array | None]]:
        rng = np.random.default_rng([arguments.seed, crc32(label.encode())])
        case = designs[label]
        return [case.draw(rng) for _ in range(round(case.effort * arguments.runs))]

    def measure(label: str) -> Array:
        tests = (osv.kernel_test(*one, subjects=False, n_jobs=1) for one in data_sets(label))
        p = np.array([getattr(test, designs[label].test) for test in tests])
        return 1.0 * (p <= designs[label].level)

    as_built = cache(measure)
    for name, value, labels in VARIANTS:
        for label in labels if name in arguments.constants else []:
            with ablation.changed(name, value):
                changed = measure(label)
            yield [
                f"`{name}` = {value:g}",
                label,
                f"{designs[label].level:g}",
                f"{as_built(label).mean():.3f}",
                "{:+.3f} ({:.3f})".format(*mean_and_error(changed - as_built(label))),
            ]


def main() -> None:
    names = [name for name, *_ in VARIANTS]
    arguments = ablation.parse_options(__doc__, names, runs=1000)
    ablation.enter_copy(arguments.build, ablation.switched_sources(HEADERS, names), names)
    print_table(["Change", "Design", "Level", "Rejections as built", "Change"], rows(arguments))


if __name__ == "__main__":
    main()
