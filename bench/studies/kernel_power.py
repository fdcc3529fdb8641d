"""The RobKMR paper's power table and ROC areas, and planted products, for the three-way test."""

import argparse
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

import omicsieve as osv
from bench.studies.common import parser, print_table
from bench.studies.component_level import Design, score_of
from bench.studies.level import Cohort, read_cohorts
from bench.studies.pc_regression import COMPARATORS
from bench.studies.scan_data import standard
from omicsieve.simulate import omics_triplet, robkmr_triplet
from omicsieve.simulate.association import Triplet

Array = NDArray[np.float64]

METHODS = ("robust", "classical", "paper")
NAMES = [*METHODS, *COMPARATORS]
LEVEL = 0.05
DESIGNS = {"Paper": {}, "Standardized": {"standardized": True}}
ALPHAS = [(1, 1, 0), (1, 1, 1)]
OMICS_DESIGNS = {
    "Independent layers": {},
    "Correlated layers": {"correlation": 0.5},
    "Outliers in y": {"scenario": "y_outliers"},
    "Balanced cases": {"case_share": 0.5},
}
TABLE_RUNS = 400
CURVE_RUNS = {500: 100}  # of each of the null and the alternative
PLANTED_RUNS = 150
PLANTED = {
    "Linear, weak": (0.5, lambda a, b, c: a * b * c),
    "Linear": (0.7, lambda a, b, c: a * b * c),
    "Thresholds": (0.7, lambda a, b, c: np.sign(a * b * c)),
    "Curved in one gene": (1.0, lambda a, b, c: a * b * standard(np.abs(c))),
}


def composite_p(
    y: Array, views: list[Array], covariates: Array | None, method: str, jobs: int | None
) -> float:
    return osv.kernel_test(
        y, views, covariates, method=method, subjects=False, n_jobs=jobs
    ).composite_p


def p_values(data: Triplet, jobs: int | None) -> list[float]:
    ours = [composite_p(data.y, data.views, data.covariates, method, jobs) for method in METHODS]
    return ours + [test(data) for test in COMPARATORS.values()]


def power_rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    rng = np.random.default_rng([arguments.seed, 0])
    for design, options in DESIGNS.items():
        for alpha in ALPHAS:
            runs = range(round(TABLE_RUNS * arguments.effort))
            p = [
                p_values(robkmr_triplet(100, alpha, rng=rng, **options), arguments.jobs)
                for _ in runs
            ]
            rates = (np.array(p) <= LEVEL).mean(axis=0)
            yield [
                design,
                alpha,
                "power" if alpha[2] else "level",
                *(f"{rate:.2f}" for rate in rates),
            ]


def omics_rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    """SNPs, CpGs and a transcript with effects of lower order, without and with a three-way one."""
    rng = np.random.default_rng([arguments.seed, 1])
    for design, options in OMICS_DESIGNS.items():
        for size in (0, 0.6):
            runs = range(round(TABLE_RUNS * arguments.effort))
            drawn = (omics_triplet(108, (0.5, 0.3, size), rng=rng, **options) for _ in runs)
            rates = (np.array([p_values(data, arguments.jobs) for data in drawn]) <= LEVEL).mean(0)
            yield [design, "power" if size else "level", *(f"{rate:.2f}" for rate in rates)]


def curve_p_values(n: int, arguments: argparse.Namespace) -> Array:
    """Null and alternative, by runs, by methods. As in the paper α₁ = 1, and α₂ = α₃ is either 0
    or uniform on [0, 1]."""
    rng = np.random.default_rng([arguments.seed, n])

    def draw(size: float) -> list[float]:
        data = robkmr_triplet(n, (1, size, size), standardized=True, rng=rng)
        return p_values(data, arguments.jobs)

    runs = max(2, round(CURVE_RUNS[n] * arguments.effort))
    sizes = np.outer([0, 1], rng.uniform(0, 1, runs))
    return np.nan_to_num([[draw(size) for size in row] for row in sizes], nan=1)


def curve_rows(curves: dict[int, Array]) -> Iterator[list[object]]:
    for n, (null, alternative) in curves.items():
        area = ((1 + np.sign(null[:, None] - alternative)) / 2).mean(axis=(0, 1))
        measures = {
            "AUC": area,
            "level": (null <= LEVEL).mean(axis=0),
            "power": (alternative <= LEVEL).mean(axis=0),
        }
        for measure, values in measures.items():
            yield [n, f"{len(null)} + {len(null)}", measure, *(f"{value:.2f}" for value in values)]


def planted_product(
    cohort: Cohort, size: float, shape: Callable[..., Array], rng: np.random.Generator
) -> tuple[Array, list[Array]]:
    """Random genes of the three layers on 200 tumours, with effects of lower order as well."""
    samples = rng.permutation(len(cohort[0][0]))[:200]
    views = [layer[rng.integers(len(layer))][samples] for layer in cohort]
    scores = [score_of(view) for view in views]
    y = Design().mean(scores, 3) + size * standard(shape(*scores))
    return y + rng.normal(size=len(y)), views


def planted_rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    cohort = read_cohorts(arguments.data)["Tumour triplets"]
    rng = np.random.default_rng([arguments.seed, 2])
    for name, (size, shape) in PLANTED.items():
        p = []
        for _ in range(round(PLANTED_RUNS * arguments.effort)):
            y, views = planted_product(cohort, size, shape, rng)
            p.append([composite_p(y, views, None, one, arguments.jobs) for one in METHODS[:2]])
        yield [name, size, *(f"{rate:.2f}" for rate in np.mean(np.less_equal(p, 1e-6), axis=0))]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--effort", type=float, default=1, help="multiplies the number of runs")
    arguments = options.parse_args()
    print(f"Rejections at {LEVEL}, n = 100, {round(TABLE_RUNS * arguments.effort)} runs a row")
    print_table(["Design", "α", "Measure", *NAMES], power_rows(arguments))
    print_table(["Omics, n = 108", "Measure", *NAMES], omics_rows(arguments))
    curves = {n: curve_p_values(n, arguments) for n in CURVE_RUNS}
    print_table(["n", "Runs", "Measure", *NAMES], curve_rows(curves))
    if arguments.data:
        print_table(["Product", "Noise SD", *METHODS[:2]], planted_rows(arguments))


if __name__ == "__main__":
    main()
