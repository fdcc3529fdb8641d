"""What each tuned constant of `select` earns, by switching it off or giving it another value."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import omicsieve as osv
from bench.studies import ablation
from bench.studies.common import mean_and_error, print_table
from bench.studies.selection_data import (
    STRONG,
    Selector,
    Simulator,
    generators,
    real_matrix,
    selector,
    simulate,
)
from bench.studies.selection_power import rewired, with_fault
from omicsieve.simulate.selection import SelectionData, half_modules, paper_design, plant_effects

HEADERS = ["selection/constants.hpp", "knockoffs/constants.hpp", "study/lead_gene_constants.hpp"]

# A constant, its other value, and the designs in which it should matter.
VARIANTS: list[tuple[str, float, list[str]]] = [
    ("kNearlyNormal", 0, ["8 skewed"]),
    ("kNearlyNormal", 1, ["30 strong"]),
    ("kChanceEntries", 0.1, ["30 weak"]),
    ("kChanceEntries", 0.9, ["30 weak"]),
    ("kSparseKurtosis", 1e9, ["AZT"]),
    ("kSparseLevel", 2, ["AZT"]),
    ("kCoherentRidge", 0.05, ["hubs"]),
    ("kCoherent", 1e9, ["hubs"]),
    ("kCoherent", 1, ["30 strong"]),
    ("kSmooth", 1, ["hubs"]),
    ("kSmoothPower", 1, ["hubs, rewired", "larger hubs, rewired"]),
    ("kLeastSupport", 1000, ["hubs", "30 in modules"]),
    ("kSupportPower", 1, ["30 in modules", "larger half modules"]),
    ("kNegligibleChance", 0, ["1 decisive"]),
    ("kMostForElasticNet", 1, ["30 weak"]),
    ("kFewKnockoffs", 10, ["8 weak"]),
    ("kManyGenes", 0, ["8 weak"]),
    ("kLoneMajority", 0.5, ["methylation, none"]),
    ("kRowsPerGene", 1000, ["linked"]),
    ("kModuleGenes", 2, ["hubs", "half modules"]),
    ("kLeastRowsPerGene", 5, ["RTV"]),
    ("kAdequate", -1, ["hubs"]),
    ("kAdequate", 1000, ["30 weak"]),
    ("kMostFactors", 0.5, ["30 weak"]),
    ("kDampedVariance", 1e9, ["30 weak"]),
    ("entropy_factor", 1, ["30 weak", "linked"]),
    ("kTiedShare", 2, ["markers, none"]),
    ("kRefits", 1, ["30 strong"]),
    ("kRefits", 6, ["30 weak"]),
    ("kRounds", 12, ["8 weak"]),
    ("kSweeps", 12, ["8 weak"]),
    ("kShortlistRoom", 6, ["8 weak"]),
    ("kFirstDraws", 15, ["8 weak"]),
    ("kDisagreement", 1000, ["30 weak"]),
    ("kPairsPerGene", 32, ["30 weak"]),
]
NAMES = [name for name, *_ in VARIANTS]


def switched_files() -> dict[str, str]:
    """The headers, and the one line that reads a public option's default."""
    files = {name: ablation.with_switches(name, NAMES) for name in HEADERS}
    model, option = "knockoffs/model.cpp", "options.entropy_factor"
    text = (ablation.SOURCE / "cpp/src" / model).read_text()
    switch = ablation.switch("entropy_factor", option)
    return files | {model: text.replace(f"= {option};", f"= {switch};")}


def drug_resistance(folder: Path, kind: str, drug: str) -> SelectionData:
    """A real outcome. A mutation counts as true if the database lists its position."""
    resistance = pd.read_csv(folder / f"hiv/{kind}_resistance.csv.gz", index_col=0)[drug].dropna()
    table = pd.read_csv(folder / f"hiv/{kind}_mutations.csv.gz", index_col=0).loc[resistance.index]
    table = table.loc[:, (table.sum() >= 3) & ~table.T.duplicated(keep=False)].astype(float)
    listed = pd.read_csv(folder / "hiv/tsm_later_list.csv").query(f"drug_class == '{kind}'")
    known = table.columns.str.extract(r"(\d+)")[0].astype(int).isin(listed["position"])
    return SelectionData(table, np.log(resistance), None, known.set_axis(table.columns) * 1.0)


def designs(arguments: argparse.Namespace) -> dict[str, tuple[Simulator, Selector, int]]:
    """Each with its runs. A real outcome needs fewer, and one without true genes more."""
    folder, runs, default = arguments.data, arguments.runs, selector(arguments.jobs)
    table, network = real_matrix(folder, "breast")
    breast = table.iloc[260:, 3::6].copy(), network[3::6][:, 3::6]
    probes = pd.read_csv(folder / "multiomics/tcga_brca_chr17/methylation.csv.gz", index_col=0)
    probes = probes.fillna(probes.mean()).iloc[250:]
    azt, rtv = drug_resistance(folder, "NRTI", "AZT"), drug_resistance(folder, "PI", "RTV")

    def planted(*matrix: object, **effects: object) -> Simulator:
        return lambda random: plant_effects(*matrix, **effects, rng=random)

    def hubs(random: np.random.Generator) -> SelectionData:
        return paper_design(90, 14, rng=random)

    def larger_hubs(random: np.random.Generator) -> SelectionData:
        return paper_design(150, 24, rng=random)

    def skewed(random: np.random.Generator) -> SelectionData:
        study = planted(*breast, genes=8, size=STRONG)(random)
        return replace(study, y=np.exp(study.y / np.std(study.y)))

    def decisive(random: np.random.Generator) -> SelectionData:
        study = planted(*breast, genes=1)(random)
        gene = study.X[study.truth[0]]
        return replace(study, y=gene > gene.median())

    def linked(random: np.random.Generator) -> SelectionData:
        """Stretches of 50 genes in which each correlates 0.9 with the next."""
        root = np.linalg.cholesky(0.9 ** np.abs(np.subtract.outer(range(50), range(50))))
        values = (random.standard_normal((600, 8, 50)) @ root.T).reshape(600, -1)
        return planted(values, genes=20, size=STRONG)(random)

    def rare(random: np.random.Generator) -> SelectionData:
        study = planted(random.random((200, 100)) < 0.02, genes=0)(random)
        return replace(study, y=study.y > np.quantile(study.y, 0.94))

    def markers(study: SelectionData, _: np.random.Generator) -> pd.Index:
        return osv.select(study.X, study.y, aggregation="single").markers.index

    return {
        "30 strong": (planted(*breast, size=STRONG), default, runs),
        "30 weak": (planted(*breast), default, runs),
        "30 in modules": (planted(*breast, layout="modules"), default, runs),
        "8 weak": (planted(*breast, genes=8), default, runs),
        "8 skewed": (skewed, default, runs),
        "1 decisive": (decisive, default, 2 * runs),
        "hubs": (hubs, default, runs),
        "hubs, rewired": (hubs, with_fault(default, rewired), runs),
        "larger hubs, rewired": (larger_hubs, with_fault(default, rewired), runs),
        "half modules": (lambda random: half_modules(100, 14, rng=random), default, runs),
        "larger half modules": (lambda random: half_modules(200, 24, rng=random), default, runs),
        "linked": (linked, default, runs),
        "AZT": (lambda _: azt, default, runs // 3),
        "RTV": (lambda _: rtv, default, runs // 3),
        "methylation, none": (planted(probes, genes=0), default, 5 * runs),
        "markers, none": (rare, markers, 5 * runs),
    }


def rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    cases = designs(arguments)

    def measure(label: str) -> NDArray[np.float64]:
        simulator, select, runs = cases[label]
        return simulate(simulator, select, generators(arguments.seed, label, runs))

    as_built = cache(measure)
    for name, value, labels in VARIANTS:
        for label in labels if name in arguments.constants else []:
            with ablation.changed(name, value):
                changed = measure(label)
            changes = map(mean_and_error, changed - as_built(label))
            yield [
                f"`{name}` = {value:g}",
                label,
                changed.shape[1],
                "{:.2f} / {:.2f}".format(*as_built(label).mean(axis=1)),
                *(f"{mean:+.3f} ({error:.3f})" for mean, error in changes),
            ]


def main() -> None:
    arguments = ablation.parse_options(__doc__, NAMES, runs=100)
    ablation.enter_copy(arguments.build, switched_files(), NAMES)
    header = ["Change", "Design", "Runs", "FDR / power as built", "FDR change", "Power change"]
    print_table(header, rows(arguments))


if __name__ == "__main__":
    main()
