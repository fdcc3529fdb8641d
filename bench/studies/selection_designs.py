"""The FDR and power of `select` on studies that are not tidy, with real genes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import omicsieve as osv
from bench.studies.common import parser, print_table
from bench.studies.scan_data import standard
from bench.studies.selection_data import STRONG, generators, real_matrix, with_error
from omicsieve.simulate import false_discovery_proportion, plant_effects, power

Array = NDArray[np.float64]
Random = np.random.Generator
Case = tuple[dict[str, Any], list[Any]]  # The arguments of select, and the true genes.


def planted(genes: Array, count: int, random: Random) -> tuple[Array, list[Any]]:
    study = plant_effects(genes, genes=count, size=STRONG, rng=random)
    return np.array(study.y), study.truth


def skewed(genes: Array, random: Random) -> Case:
    """Log-normal outcome, 8 genes."""
    y, truth = planted(genes, 8, random)
    return {"X": genes, "y": np.exp(standard(y))}, truth


def outliers(genes: Array, random: Random) -> Case:
    """Three outcomes off by 8 SD, 8 genes."""
    y, truth = planted(genes, 8, random)
    y[random.choice(len(y), 3, replace=False)] += 8 * y.std() * random.choice([-1, 1], 3)
    return {"X": genes, "y": y}, truth


def noisy_site(genes: Array, random: Random) -> Case:
    """One site of three is noisier in the outcome and in half of the genes; no gene."""
    site = random.integers(3, size=len(genes))
    noisy = np.outer(site == 0, random.random(genes.shape[1]) < 0.5)
    y = random.standard_normal(len(genes)) * np.where(site == 0, 4, 1)
    covariates = np.column_stack([site == 1, site == 2]).astype(float)
    return {"X": genes * np.where(noisy, 2.5, 1), "y": y, "covariates": covariates}, []


def risky_subgroup(genes: Array, random: Random) -> Case:
    """Nearly all cases lie in a subgroup whose genes vary more; no gene."""
    inside = random.random(len(genes)) < 0.25
    wider = np.outer(inside, random.random(genes.shape[1]) < 0.3)
    cases = random.random(len(genes)) < np.where(inside, 0.5, 0.02)
    return {"X": genes * np.where(wider, 2, 1), "y": cases, "covariates": 1.0 * inside}, []


def curved_age(genes: Array, random: Random) -> Case:
    """Age acts on the outcome and on 20 genes in a curve; no gene."""
    age = random.uniform(30, 85, len(genes))
    curve = standard((age - 55) ** 2)
    loadings = random.permutation(genes.shape[1]) < 20
    y = curve + random.standard_normal(len(genes))
    return {"X": genes + np.outer(curve, loadings), "y": y, "covariates": age}, []


def repeats(genes: Array, random: Random) -> Case:
    """One to three samples a person, unannounced; no gene."""
    people = np.repeat(np.arange(120), random.integers(1, 4, 120))
    values = genes[people] + 0.3 * random.standard_normal((len(people), genes.shape[1]))
    return {"X": values, "y": random.standard_normal(120)[people]}, []


def pairs(genes: Array, random: Random) -> Case:
    """Tumour and normal of 100 people, given as subjects; 5 genes."""
    people, tumour = np.arange(200) // 2, np.arange(200) % 2
    values = genes[people] + 0.5 * random.standard_normal((200, genes.shape[1]))
    truth = random.choice(genes.shape[1], 5, replace=False)
    values[:, truth] += 0.5 * tumour[:, None]
    return {"X": values, "y": tumour, "subjects": people}, list(truth)


def threshold(genes: Array, random: Random) -> Case:
    """Cases are the top 30% of one of 12 like genes, which are off in half of the samples."""
    shape = (len(genes), 12)
    family = np.maximum(
        2.5 * random.standard_normal((len(genes), 1)) + random.normal(size=shape), 0
    )
    values = np.column_stack([family + 0.1 * random.normal(size=shape), genes])
    return {"X": values, "y": values[:, 0] > np.quantile(values[:, 0], 0.7)}, [0]


def three_classes(genes: Array, random: Random) -> Case:
    """Three classes, with two genes each."""
    truth = random.choice(genes.shape[1], (3, 2), replace=False)
    utilities = 1.5 * genes[:, truth].sum(axis=2) + random.gumbel(size=(len(genes), 3))
    return {"X": genes, "y": utilities.argmax(axis=1), "family": "multiclass"}, list(truth.ravel())


DESIGNS: list[Callable[[Array, Random], Case]] = [
    skewed,
    outliers,
    noisy_site,
    risky_subgroup,
    curved_age,
    repeats,
    pairs,
    threshold,
    three_classes,
]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=400)
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("this study needs --data")
    genes = standard(real_matrix(arguments.data, "prostate")[0].to_numpy())

    def rows() -> Iterator[list[object]]:
        for design in DESIGNS:
            scores = []
            for random in generators(arguments.seed, design.__name__, arguments.runs):
                inputs, truth = design(genes, random)
                found = osv.select(**inputs, rng=random, n_jobs=arguments.jobs).selected
                scores.append((false_discovery_proportion(found, truth), power(found, truth)))
            false, true = np.transpose(scores)
            yield [
                str(design.__doc__).rstrip("."),
                len(false),
                with_error(false),
                f"{true.mean():.2f}" * bool(truth),
            ]

    print_table(["Design", "Runs", "FDR (SE)", "Power"], rows())


if __name__ == "__main__":
    main()
