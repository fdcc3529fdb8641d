"""The power of `select`: on the paper's designs, with wrong networks, and with other options."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from bench.studies.common import parser, print_table
from bench.studies.selection_data import (
    Selector,
    Simulator,
    generators,
    real_matrix,
    selector,
    simulate,
    with_error,
)
from omicsieve.selection.network import match_network
from omicsieve.simulate.selection import SelectionData, paper_design, plant_effects

Rows = Iterator[list[object]]

OPTIONS: list[dict[str, Any]] = [
    {"aggregation": "evalue"},
    {"aggregation": "quantile"},
    {"aggregation": "single"},
    {"covariance": "ledoit_wolf"},
]


def rewired(ends: Any, genes: int, random: np.random.Generator) -> Any:
    """Half of the edges join two random genes instead."""
    wrong = random.permutation(ends.shape[1]) < ends.shape[1] / 2
    return np.where(wrong, random.integers(genes, size=ends.shape), ends)


def relabelled(ends: Any, genes: int, random: np.random.Generator, share: float) -> Any:
    """A share of the genes trade places at random."""
    places, moved = np.arange(genes), random.permutation(genes)[: round(share * genes)]
    places[np.sort(moved)] = moved
    return places[ends]


FAULTS = {
    "half of the edges rewired": rewired,
    "half of the genes shuffled": partial(relabelled, share=0.5),
    "all genes shuffled": partial(relabelled, share=1),
}


def with_fault(select: Selector, fault: Callable[..., Any]) -> Selector:
    def run(study: SelectionData, random: np.random.Generator) -> Any:
        genes = study.X.shape[1]
        edges = sparse.triu(match_network(study.network, study.X.columns).adjacency)
        ends = fault(np.array([edges.row, edges.col]), genes, random.spawn(1)[0])
        network = sparse.csr_array((edges.data, tuple(ends)), shape=(genes, genes)).sign()
        return select(replace(study, network=network), random)

    return run


def simulators(arguments: argparse.Namespace) -> dict[str, Simulator]:
    found: dict[str, Simulator] = {"the paper's, 200×440": lambda random: paper_design(rng=random)}
    if arguments.data:
        colon = real_matrix(arguments.data, "colon")
        found["colon, weak modules"] = lambda rng: plant_effects(*colon, layout="modules", rng=rng)
    return found


def paper_rows(arguments: argparse.Namespace) -> Rows:
    for samples, modules in (100, 10), (200, 40), (300, 60):
        label = f"{samples}×{11 * modules}"
        results = simulate(
            lambda random, shape=(samples, modules): paper_design(*shape, rng=random),
            selector(arguments.jobs),
            generators(arguments.seed, label, arguments.runs),
        )
        yield [label, arguments.runs, *map(with_error, results)]


def network_rows(arguments: argparse.Namespace) -> Rows:
    default = selector(arguments.jobs)
    selectors = {"none": selector(arguments.jobs, network=None), "right": default}
    selectors |= {name: with_fault(default, fault) for name, fault in FAULTS.items()}
    for label, simulator in simulators(arguments).items():
        powers = {}
        for name, select in selectors.items():
            randoms = generators(arguments.seed, label, arguments.runs)
            false, powers[name] = simulate(simulator, select, randoms)
            gain = "" if name == "none" else with_error(powers[name] - powers["none"])
            yield [label, name, with_error(false), with_error(powers[name]), gain]


def option_rows(arguments: argparse.Namespace) -> Rows:
    for label, simulator in simulators(arguments).items():
        for options in OPTIONS:
            randoms = generators(arguments.seed, label, arguments.runs)
            results = simulate(simulator, selector(arguments.jobs, **options), randoms)
            shown = ", ".join(f'`{name}="{value}"`' for name, value in options.items())
            yield [label, shown, *map(with_error, results)]


TABLES = {
    "paper": (["Design", "Runs", "FDR (SE)", "Power (SE)"], paper_rows),
    "networks": (["Design", "Network", "FDR (SE)", "Power (SE)", "Gain over none"], network_rows),
    "options": (["Design", "Option", "FDR (SE)", "Power (SE)"], option_rows),
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("tables", nargs="+", choices=TABLES)
    options.add_argument("--runs", type=int, default=100)
    arguments = options.parse_args()
    for name in arguments.tables:
        header, rows = TABLES[name]
        print_table(header, rows(arguments))


if __name__ == "__main__":
    main()
