"""`select` beside pyblip, ipss and knockpy, on the same simulated outcomes."""

import argparse
import contextlib
import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import omicsieve as osv
from bench.peers import knockpy, selectors
from bench.studies.common import parser, print_table
from bench.studies.scan_data import standard
from bench.studies.selection_data import STRONG, WEAK, generators, real_matrix, with_error
from omicsieve.simulate import plant_effects

Array = NDArray[np.float64]
Random = np.random.Generator
Groups = list[list[int]]
FDR = 0.1

# Each cell's genes, the sizes of its effects, its kind and its peer.
CELLS = {
    "8 weak": (8, WEAK, "continuous", "pyblip"),
    "30 weak": (30, WEAK, "continuous", "pyblip"),
    "8 strong, binary": (8, STRONG, "binary", "pyblip"),
    "30 strong": (30, STRONG, "continuous", "pyblip"),
    "8 weak, skewed": (8, WEAK, "skewed", "pyblip"),
    "3 V-shaped": (3, STRONG, "V-shaped", "ipss"),
    "AR(1), 20 strong": (20, STRONG, "chain", "knockpy"),
}


def chain(random: Random, samples: int = 300, genes: int = 200) -> Array:
    """Each gene has a correlation of 0.9 with the one before."""
    values = random.standard_normal((samples, genes))
    for gene in range(1, genes):
        values[:, gene] = 0.9 * values[:, gene - 1] + np.sqrt(1 - 0.9**2) * values[:, gene]
    return values


def simulate(cell: str, colon: Array, random: Random) -> tuple[Array, Array, set[Any]]:
    count, size, kind, _ = CELLS[cell]
    genes = chain(random) if kind == "chain" else colon
    study = plant_effects(
        np.abs(genes) if kind == "V-shaped" else genes,
        genes=count,
        size=size,
        family="binary" if kind == "binary" else "continuous",
        rng=random,
    )
    y = np.asarray(study.y, float)
    return genes, np.exp(standard(y)) if kind == "skewed" else y, set(study.truth)


def score(groups: Groups, truth: set[Any]) -> tuple[float, float, float]:
    """The share of groups with no true gene, that of true genes in a group, and the mean size."""
    members = [gene for group in groups for gene in group]
    false = sum(truth.isdisjoint(group) for group in groups) / max(len(groups), 1)
    found = len(truth.intersection(members)) / len(truth)
    return false, found, len(members) / len(groups) if groups else np.nan


def methods(peer: str, jobs: int | None) -> dict[str, Callable[[Array, Array, Random], Groups]]:
    def ours(groups: Any) -> Callable[..., Any]:
        return lambda x, y, random: list(
            osv.select(x, y, groups=groups, rng=random, n_jobs=jobs).selected_groups.values()
        )

    found = {"select": ours(None)}
    if peer == "pyblip":
        found["select, `groups=0.6`"] = ours(0.6)
        found["pyblip"] = lambda x, y, random: selectors.pyblip(x, y, FDR, random, 1)
        found["pyblip, groups"] = lambda x, y, random: selectors.pyblip(x, y, FDR, random, 25)
    elif peer == "ipss":
        found["ipss, boosting"] = lambda x, y, random: [[at] for at in selectors.ipss(x, y, FDR)]
    else:
        default = knockpy.DefaultFilter()
        found["knockpy"] = lambda x, y, random: [[at] for at in default(x, y, FDR, random)]
    return found


def rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    colon = standard(real_matrix(arguments.data, "colon")[0].to_numpy())
    for cell in arguments.cells:
        for name, method in methods(CELLS[cell][3], arguments.jobs).items():
            if name in arguments.skip:
                continue
            runs = arguments.runs if name.startswith("select") else arguments.peer_runs
            scores = []
            for random in generators(arguments.seed, cell, runs):
                genes, y, truth = simulate(cell, colon, random)
                with contextlib.redirect_stdout(io.StringIO()):
                    scores.append(score(method(genes, y, random), truth))
            if scores:
                false, found, sizes = np.transpose(scores)
                size = f"{np.nanmean(sizes):.1f}" if "groups" in name else ""
                shared = f"{found[: arguments.peer_runs or None].mean():.2f}"
                yield [cell, name, runs, with_error(false), with_error(found), shared, size]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=100)
    options.add_argument("--peer-runs", type=int, default=100, help="the first so many of them")
    options.add_argument("--cells", nargs="+", choices=CELLS, default=list(CELLS))
    options.add_argument("--skip", nargs="+", default=[], help="methods, as the table names them")
    header = [
        "Cell",
        "Method",
        "Runs",
        "FDR (SE)",
        "Power (SE)",
        "In the peer's runs",
        "Group size",
    ]
    print_table(header, rows(options.parse_args()))


if __name__ == "__main__":
    main()
