"""The level of the interaction and composite tests, with effects of lower order present.

The effects are those of the tested genes themselves. ``interaction_tail`` measures the far tail.
"""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any
from zlib import crc32

import numpy as np
from scipy import special, stats

import omicsieve as osv
from bench.studies.common import mean_and_error, parser, print_table
from bench.studies.level import Cohort, read_cohorts
from bench.studies.rare_events import Array
from bench.studies.scan_data import standard
from omicsieve.simulate import omics_views

Generator = np.random.Generator

LEVELS = np.array([0.05, 0.01])
SIZES = {"main": 0.5, "pair": 0.3}  # noise SD, log odds or log hazard


def score_of(view: Array) -> Array:
    return standard(standard(view).sum(axis=1))


def same_place(cohort: Cohort, n: int, rng: Generator) -> list[Array]:
    """The genes at one random place in each layer, on a random subset of the samples."""
    samples = rng.permutation(len(cohort[0][0]))[:n]
    place = rng.integers(min(map(len, cohort)))
    return [layer[place][samples] for layer in cohort]


def simulated(n: int, rng: Generator) -> list[Array]:
    return omics_views(n, correlation=0.5, rng=rng)


def with_outliers(n: int, rng: Generator) -> list[Array]:
    snps, *others = simulated(n, rng)
    return [snps, *(view + 8 * (np.arange(n) < n / 20)[:, None] for view in others)]


def rare_variants(n: int, rng: Generator) -> list[Array]:
    genes = [1.0 * rng.binomial(2, rng.uniform(0.002, 0.02, 15), (n, 15)) for _ in range(2)]
    return [*genes, rng.normal(size=(n, 1))]


def curved(score: Array) -> Array:
    return 1.5 * standard(np.tanh(2 * score) + 0.5 * score**2)


def rising(score: Array) -> Array:
    return np.sqrt(1 + score**2)


def stepped(score: Array) -> Array:
    return 4.4 * (score > 0.5)


@dataclass(frozen=True)
class Design:
    """How the genes and the outcome are drawn."""

    genes: Callable[[int, Generator], list[Array]] = simulated
    shape: Callable[[Array], Array] = np.positive  # of the main effects
    noise: Any = stats.norm
    spread: Callable[[Array], Array] = np.ones_like  # the noise's SD, from the second gene
    outliers: bool = False  # 5% of the outcomes are moved up by 8 SD
    case_share: float | None = None
    event_share: float | None = None

    def mean(self, scores: list[Array], order: int) -> Array:
        pairs = [a * b for a, b in combinations(scores, 2)] if order == 3 else []
        return SIZES["main"] * sum(map(self.shape, scores)) + SIZES["pair"] * sum(pairs)

    def outcome(self, scores: list[Array], order: int, rng: Generator) -> Any:
        """With every effect of these genes whose order is below ``order``."""
        mean, n = self.mean(scores, order), len(scores[0])
        if (share := self.case_share or self.event_share) is None:
            noise = self.spread(scores[1]) * self.noise.rvs(size=n, random_state=rng)
            return mean + noise + 8 * self.outliers * (np.arange(n) < n / 20)
        shifted = np.linspace(-12, 6, 400)[:, None] + mean
        odds = shifted[np.searchsorted(special.expit(shifted).mean(axis=1), share)]
        if self.case_share:
            return 1.0 * (rng.random(n) < special.expit(odds))
        death, end = rng.exponential(np.exp(-odds)), rng.exponential(size=n)
        return np.minimum(death, end), 1.0 * (death < end)


OUTCOMES = {
    "Linear effects": Design(),
    "Curved effects": Design(shape=curved),
    "Stepped effects": Design(shape=stepped),
    "t₃ noise": Design(noise=stats.t(3, scale=3**-0.5)),
    "Log-normal noise": Design(noise=stats.lognorm(1)),
    "Outliers in y": Design(outliers=True),
    "Variance 1 + x²": Design(spread=rising),
    "Balanced cases": Design(case_share=0.5),
    "15% cases": Design(case_share=0.15),
    "Survival": Design(event_share=0.35),
}


def p_value(design: Design, order: int, n: int, rng: Generator) -> float:
    """Of one random tuple. Untestable ones are drawn again."""
    while True:
        views = design.genes(n, rng)
        views = [views[k] for k in (range(3) if order == 3 else rng.permutation(3)[:2])]
        y = design.outcome([score_of(view) for view in views], order, rng)
        if np.isfinite(p := osv.kernel_test(y, views, subjects=False, n_jobs=1).composite_p):
            return p


def designs(cohorts: Mapping[str, Cohort]) -> dict[str, Design]:
    named = {
        "Simulated": Design(),
        "Outliers in the omics and y": Design(with_outliers, outliers=True),
        "Rare variants": Design(rare_variants),
        "Rare variants, variance 1 + x²": Design(rare_variants, spread=rising),
        "Rare variants, log-normal noise": Design(rare_variants, noise=stats.lognorm(1)),
    }
    if cohorts:
        tumours = partial(same_place, cohorts["Tumour triplets"])
        named |= {f"Tumours: {name}": replace(one, genes=tumours) for name, one in OUTCOMES.items()}
        snps, expression = cohorts["Genotypes with unlogged expression"]
        people = partial(same_place, [snps, expression, expression[::-1]])
        named["Genotypes and expression"] = Design(people)
    return named


def row(name: str, design: Design, n: int, arguments: argparse.Namespace) -> list[object]:
    cells = []
    for order in arguments.orders:
        rng = np.random.default_rng([arguments.seed, crc32(name.encode()), n, order])
        p = np.array([p_value(design, order, n, rng) for _ in range(arguments.runs)])
        rates = (p[:, None] <= LEVELS) / LEVELS
        cells += ["{:.2f} ± {:.2f}".format(*mean_and_error(at)) for at in np.transpose(rates)]
    return [name, n, *cells]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=400, help="for each cell")
    options.add_argument("--samples", type=int, nargs="+", default=[200])
    options.add_argument("--orders", type=int, nargs="+", default=[2, 3], choices=[2, 3])
    options.add_argument("--match", nargs="+", default=[""], help="only rows that end so")
    arguments = options.parse_args()
    cohorts = read_cohorts(arguments.data) if arguments.data else {}
    kinds = {2: "Pair", 3: "Triplet"}
    print_table(
        ["Data", "n", *(f"{kinds[k]}, {level:g}" for k in arguments.orders for level in LEVELS)],
        (
            row(name, design, n, arguments)
            for name, design in designs(cohorts).items()
            for n in arguments.samples
            if name.endswith(tuple(arguments.match))
        ),
    )


if __name__ == "__main__":
    main()
