"""Time and peak memory at genome scale, on all cores: `python -m bench.scale`."""

import argparse
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from time import perf_counter

import omicsieve as osv
from bench import inputs, machine
from bench.speed.harness import duration
from bench.studies.common import print_table


def selection(genes: int, true_genes: int) -> tuple[float, str]:
    values = inputs.transcriptome(1000, genes)
    y, edges = inputs.outcome(values, true_genes), inputs.network(genes, 50 * genes)
    start = perf_counter()
    result = osv.select(values, y, edges)
    return perf_counter() - start, f"{len(result.selected)} genes"


def scan(genes: tuple[int, int, int]) -> tuple[float, str]:
    arguments = inputs.null_scan(genes)
    start = perf_counter()
    result = osv.scan(*arguments)
    return perf_counter() - start, f"least p {result.table['p'].min():.0e}"


JOBS: dict[str, Callable[[], tuple[float, str]]] = {
    "select, 1,000×2,000, 100,000 edges, 30 true genes": partial(selection, 2000, 30),
    "select, 1,000×20,000, a million edges, 30 true genes": partial(selection, 20_000, 30),
    "select, 1,000×2,000, 100,000 edges, null outcome": partial(selection, 2000, 0),
    "select, 1,000×20,000, a million edges, null outcome": partial(selection, 20_000, 0),
    "scan, 10⁸ null triplets, n = 108": partial(scan, (464, 464, 464)),
    "scan, 10⁹ null triplets, n = 108": partial(scan, (1000, 1000, 1000)),
}


def row(name: str) -> list[str]:
    seconds, found = JOBS[name]()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return [name, duration(seconds), f"{peak / 1e9:.2f} GB", found]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only the rows whose name holds this text")
    names = [name for name in JOBS if parser.parse_args().match in name]
    print(machine.describe_hardware())
    # A process a row, so that each has its own peak. It includes the inputs.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        print_table(["Work", "Time", "Peak memory", "Found"], pool.map(row, names))
