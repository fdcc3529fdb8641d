"""How a job is timed, and how omicsieve and its peers are set side by side."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from types import ModuleType
from typing import Any, NamedTuple

# A job is repeated until it has run this long, at least once after its warm-up.
# bench/peers/timing.R follows the same rule.
SECONDS_A_JOB = 1.0


class MissingPeerError(Exception):
    """The peer is not installed."""


class Timing(NamedTuple):
    seconds: float
    answer: Any

    def scaled(self, factor: float) -> "Timing":
        """The time of ``factor`` such jobs, for a peer too slow to run on all of them."""
        return Timing(self.seconds * factor, self.answer)


class Agreement(NamedTuple):
    """Whether our answer is as good as the peer's, and the figures that say so, in a few words."""

    holds: bool
    evidence: str


@dataclass(frozen=True)
class Comparison:
    """One job, on the same inputs for everyone, on one thread.

    ``target`` is the speed-up wanted over each peer, or a mapping with one for each.
    ``agree`` takes our answer and then a peer's.
    """

    work: str
    target: float | Mapping[str, float]
    ours: Callable[[], Timing]
    peers: Mapping[str, Callable[[], Timing]]
    agree: Callable[[Any, Any], Agreement]


def measure(job: Callable[[], Any], warm_up: Callable[[], Any] | None = None) -> Timing:
    """The median time of ``job``. A slow job passes a small ``warm_up`` in place of a full one."""
    (warm_up or job)()
    times: list[float] = []
    spent = 0.0
    while spent < SECONDS_A_JOB:
        start = perf_counter()
        answer = job()
        times.append(perf_counter() - start)
        spent += times[-1]
    return Timing(median(times), answer)


def import_peer(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise MissingPeerError(name) from error


def duration(seconds: float) -> str:
    """Three significant digits in a fitting unit."""
    for unit, size in [("h", 3600), ("s", 1), ("ms", 1e-3), ("µs", 1e-6)]:
        if seconds >= size or unit == "µs":
            break
    return f"{float(f'{seconds / size:.3g}'):,g} {unit}"
