"""Whether the overall scan's screens lose hits, against testing every triplet in full."""

from collections.abc import Iterator

import numpy as np

import omicsieve as osv
from bench.studies.common import parser, print_table
from bench.studies.level import Cohort, read_cohorts
from bench.studies.rare_events import Array
from bench.studies.scan_data import as_layer
from omicsieve.simulate import layer_effects, omics_views

# Genes in each layer, by the number of samples. From 250 samples the scan has one more screen.
GENES = {108: 12, 300: 7}
RANKS = (1, 10, 100, 300)
COLUMNS = ("Robust", "20% cases", "Classical", "Paper")


def cohorts_of(
    real: dict[str, Cohort], n: int, rng: np.random.Generator
) -> Iterator[tuple[str, Cohort]]:
    """Outliers are in the first five samples."""
    snps, methylation, expression = map(
        list, zip(*(omics_views(n, rng=rng) for _ in range(GENES[n])), strict=True)
    )
    rare = [rng.binomial(2, rng.uniform(0.002, 0.02, 20), (n, 20)) for _ in range(GENES[n])]
    shift = 8 * (np.arange(n) < 5)[:, None]
    yield "Rare variants in two layers", [rare, rare[::-1], expression]
    yield (
        "Outliers",
        [snps, [gene + shift for gene in methylation], [gene + shift for gene in expression]],
    )
    for name, cohort in real.items():
        if len(cohort) > 1:
            samples = rng.permutation(len(cohort[0][0]))[:n]
            count = round(GENES[n] ** (3 / len(cohort)))
            chosen = [rng.permutation(len(layer))[:count] for layer in cohort]
            yield (
                name,
                [
                    [layer[k][samples] for k in genes]
                    for layer, genes in zip(cohort, chosen, strict=True)
                ],
            )


def lost_and_due(
    y: Array, cohort: Cohort, covariates: Array, choices: dict[str, str], jobs: int | None
) -> Array:
    layers = [as_layer(genes) for genes in cohort]

    def p_values(max_p: float, top: int | None) -> Array:
        options = {"details": 0, "sample": 0, "n_jobs": jobs, **choices}
        return (
            osv.scan(y, layers, covariates, max_p=max_p, top=top, **options)
            .table["p"]
            .dropna()
            .to_numpy()
        )

    everything, counts = p_values(1, None), np.zeros(2, int)
    for rank in RANKS:
        # Just above a p-value, where that hit is the easiest to lose.
        max_p = min(everything[rank - 1] * (1 + 1e-9), 0.04)
        due = everything[everything <= max_p]
        counts += [len(due) - len(p_values(max_p, None)), len(due)]
    counts += [np.count_nonzero(p_values(1, 50) != everything[:50]), 50]
    return counts


def main() -> None:
    arguments = parser(__doc__).parse_args()
    rng = np.random.default_rng(arguments.seed)
    real = read_cohorts(arguments.data) if arguments.data else {}

    def row(name: str, cohort: Cohort, n: int, adjusted: bool) -> list[object]:
        omics = np.hstack([np.hstack(layer) for layer in cohort])
        omics = (omics - omics.mean(axis=0)) / (omics.std(axis=0) + 1e-12)
        covariates = np.linalg.svd(omics, False).U[:, :5] if adjusted else rng.normal(size=(n, 2))
        y = layer_effects([layer[0] for layer in cohort], (rng.uniform(0.5, 2), 0.3))
        y += rng.normal(size=n) + 8 * (np.arange(n) < 5) * (name == "Outliers")
        cases = (y > np.quantile(y, 0.8)).astype(float)
        runs = [(y, {}), (cases, {}), (y, {"method": "classical"}), (y, {"method": "paper"})]
        counts = (
            lost_and_due(outcome, cohort, covariates, choices, arguments.jobs)
            for outcome, choices in runs
        )
        label = "5 principal components" if adjusted else "2 independent"
        return [name, n, label, *(f"{lost} of {due:,}" for lost, due in counts)]

    print_table(
        ["Data", "n", "Covariates", *COLUMNS],
        (
            row(*named, n, adjusted)
            for n in GENES
            for named in cohorts_of(real, n, rng)
            for adjusted in (False, True)
        ),
    )


if __name__ == "__main__":
    main()
