"""Time omicsieve beside its peers, on the same inputs, and check that the answers agree."""

import argparse
import importlib
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from bench import machine
from bench.speed.harness import Agreement, Comparison, MissingPeerError, duration
from bench.studies.common import print_table

CASES = ["grace", "separation", "selection", "kernel_test", "scan", "reading"]


class Row(NamedTuple):
    work: str
    peer: str
    target: float
    ours: float
    theirs: float | None
    agreement: Agreement | None

    def cells(self) -> list[str]:
        if self.theirs is None or self.agreement is None:
            return [self.work, duration(self.ours), self.peer, "missing", "", "", ""]
        speed_up = self.theirs / self.ours
        return [
            self.work,
            duration(self.ours),
            self.peer,
            duration(self.theirs),
            f"{float(f'{speed_up:.3g}'):,g}×",
            f"{self.target:,.3g}×" if self.target < 1000 else f"{self.target:,.0f}×",
            ("" if self.agreement.holds else "DISAGREE: ") + self.agreement.evidence,
        ]


def compare(comparison: Comparison) -> Iterator[Row]:
    ours = comparison.ours()
    for peer, run in comparison.peers.items():
        targets = comparison.target
        target = targets[peer] if isinstance(targets, Mapping) else targets
        try:
            theirs = run()
        except MissingPeerError:
            yield Row(comparison.work, peer, target, ours.seconds, None, None)
        else:
            agreement = comparison.agree(ours.answer, theirs.answer)
            yield Row(comparison.work, peer, target, ours.seconds, theirs.seconds, agreement)


def plot(rows: list[Row], path: Path, caption: str) -> None:
    from matplotlib.figure import Figure

    timed = [(row, row.theirs / row.ours) for row in rows if row.theirs is not None]
    figure = Figure(figsize=(11, 1.8 + 0.3 * len(timed)), layout="constrained")
    axes = figure.subplots()
    places = range(len(timed))
    axes.barh(places, [speed_up - 1 for _, speed_up in timed], left=1, color="#2a6f97")
    axes.scatter([row.target for row, _ in timed], places, marker="|", c="#e07a1f", label="target")
    axes.set_yticks(places, [f"{row.work}: {row.peer}" for row, _ in timed], fontsize=8)
    axes.set(xscale="log", xlabel="Times faster than the peer, on one thread")
    axes.invert_yaxis()
    axes.legend()
    figure.supxlabel(caption, fontsize=7, wrap=True)
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--full", action="store_true", help="also run the slow peers and sizes")
    parser.add_argument("--match", default="", help="only the rows whose name holds this text")
    parser.add_argument("--plot", type=Path, default=Path("speed.png"))
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"unknown case: {', '.join(sorted(unknown))}")
    machine.restart_for_fair_timing()

    caption = f"{machine.describe_hardware()}\n{machine.describe_peers()}"
    print(caption)
    rows: list[Row] = []

    def measured() -> Iterator[list[str]]:
        for case in options.cases or CASES:
            module = importlib.import_module(f"bench.speed.{case}")
            for comparison in module.comparisons(options.full):
                for row in compare(comparison) if options.match in comparison.work else []:
                    rows.append(row)
                    yield row.cells()

    print_table(
        ["Work", "omicsieve", "Peer", "Its time", "Speed-up", "Target", "Answers"], measured()
    )
    plot(rows, options.plot, caption)
    print(f"\nPlot: {options.plot}")
    if any(row.agreement and not row.agreement.holds for row in rows):
        sys.exit("Some answers disagree.")


if __name__ == "__main__":
    main()
