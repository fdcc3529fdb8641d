"""One thread against two: `python -m bench.threads`."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from time import perf_counter

import omicsieve as osv
from bench import inputs, machine
from bench.speed.harness import duration
from bench.studies.common import print_table

Job = Callable[..., object]
SECONDS_A_ROW = 12
LEAST_PAIRS = 3


def jobs() -> Iterator[tuple[str, Job]]:
    paper = osv.simulate.paper_design(300, 60, rng=71)
    yield "select, 300×660", partial(osv.select, paper.X, paper.y, paper.network)
    wide = inputs.transcriptome(500, 5000)
    y = inputs.outcome(wide, 30)
    yield "select, 500×5,000", partial(osv.select, wide, y, inputs.network(5000, 50_000))
    yield (
        "GraceCV, 300×660",
        lambda n_jobs: osv.GraceCV(network=paper.network, n_jobs=n_jobs).fit(paper.X, paper.y),
    )
    yield "Overall scan, 100×53×61, n = 108", partial(osv.scan, *inputs.null_scan((100, 53, 61)))
    yield (
        "Overall scan, 200×200×200, n = 108",
        partial(osv.scan, *inputs.null_scan((200,) * 3), max_p=1e-6),
    )
    yield (
        "Composite scan, 20×20×20, n = 108",
        partial(osv.scan, *inputs.null_scan((20,) * 3), test="composite"),
    )
    dense = partial(osv.GaussianKnockoffs, covariance="ledoit_wolf", separation="maxent")
    yield "Dense knockoffs, 500×5,000", lambda n_jobs: dense(n_jobs=n_jobs).fit_transform(wide)


def seconds(job: Job, threads: int) -> float:
    start = perf_counter()
    job(n_jobs=threads)
    return perf_counter() - start


def row(name: str, job: Job) -> list[str]:
    """Times the two in turn, so that a drift in the machine's speed touches both alike."""
    pairs: list[tuple[float, float]] = []
    while len(pairs) < LEAST_PAIRS or sum(map(sum, pairs)) < SECONDS_A_ROW:
        pairs.append((seconds(job, 1), seconds(job, 2)))
    one, two = (median(times) for times in zip(*pairs, strict=True))
    return [name, duration(one), duration(two), f"{one / two:.2f}×"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only the rows whose name holds this text")
    match = parser.parse_args().match
    machine.restart_for_fair_timing()
    print(machine.describe_hardware())
    rows = (row(name, job) for name, job in jobs() if match in name)
    print_table(["Work", "1 thread", "2 threads", "Speed-up"], rows)
