"""Time and peak memory at genome scale, on all cores: `python -m bench.scale`."""

import argparse
import resource
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

import omicsieve as osv
from bench import inputs, machine
from bench.speed.harness import duration
from bench.studies import scan_data
from bench.studies.common import print_table

Job = Callable[[], tuple[float, str]]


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


def real_null_scan(data: Path) -> tuple[float, str]:
    layers = [scan_data.as_layer(genes[:100]) for genes in scan_data.chromosome_17(data)]
    y = np.random.default_rng(16).standard_normal(len(layers[0].data))
    start = perf_counter()
    result = osv.scan(y, layers, n_jobs=1)
    return perf_counter() - start, f"{len(result.table):,} hits"


def strong_command(data: Path) -> tuple[float, str]:
    """From the start of the process to the written report."""
    command = (
        "scan pheno.csv.gz --outcome er_positive --covariates age --layer copy_number.csv.gz "
        "--layer methylation.csv.gz:methylation_map.csv.gz --layer expression.csv.gz --out"
    )
    with TemporaryDirectory() as out:
        start = perf_counter()
        subprocess.run(
            [sys.executable, "-m", "omicsieve", *command.split(), out],
            cwd=data / "multiomics/tcga_brca_chr17",
            check=True,
            capture_output=True,
        )
        seconds, result = perf_counter() - start, osv.load(out)
    return seconds, f"{len(result.signals)} signals, {len(result.table):,} hits"


def one_composite_test(data: Path) -> tuple[float, str]:
    """The median over triplets of genes that are one to five transcripts."""
    rng = np.random.default_rng(17)
    genes, times = scan_data.random_genes(scan_data.breast(data)[:500], 300, rng), []
    for places in rng.permutation(300).reshape(-1, 3):
        y, start = rng.standard_normal(500), perf_counter()
        p = osv.kernel_test(y, [genes[k] for k in places], n_jobs=1).composite_p
        times.append(perf_counter() - start)
    return float(np.median(times)), f"last p = {p:.2f}"


def low_rank_test(read: str) -> tuple[float, str]:
    data = osv.simulate.omics_triplet(5000, rng=15)
    views = [data.views[0][:, :5], data.views[1][:, :3], data.views[2]]
    start = perf_counter()
    test = osv.kernel_test(data.y, views, data.covariates, kernels=["ibs", "linear", "linear"])
    p = getattr(test, read)
    return perf_counter() - start, f"p = {p:.2f}"


JOBS: dict[str, Job] = {
    "select, 1,000×2,000, 100,000 edges, 30 true genes": partial(selection, 2000, 30),
    "select, 1,000×20,000, a million edges, 30 true genes": partial(selection, 20_000, 30),
    "select, 1,000×2,000, 100,000 edges, null outcome": partial(selection, 2000, 0),
    "select, 1,000×20,000, a million edges, null outcome": partial(selection, 20_000, 0),
    "scan, 10⁹ null triplets, n = 108": partial(scan, (1000, 1000, 1000)),
    "kernel_test, overall_p, n = 5,000, 5 SNPs, 4 linear features": partial(
        low_rank_test, "overall_p"
    ),
    "kernel_test, composite_p, the same": partial(low_rank_test, "composite_p"),
}

REAL_JOBS = {
    "omicsieve scan, chromosome 17, ER status, 3.4 million triplets, n = 457": strong_command,
    "scan, chromosome 17, 10⁶ null triplets, n = 463, one thread": real_null_scan,
    "kernel_test, composite_p, 1 to 5 transcripts a gene, n = 500, one thread": one_composite_test,
}


def row(name: str, job: Job) -> list[str]:
    seconds, found = job()
    owners = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    peak = max(resource.getrusage(owner).ru_maxrss for owner in owners) * 1024
    return [name, duration(seconds), f"{peak / 1e9:.2f} GB", found]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only the rows whose name holds this text")
    parser.add_argument(
        "--data", type=Path, help="folder of real data sets (docs/validation/benchmarks.md)"
    )
    arguments = parser.parse_args()
    jobs = dict(JOBS)
    if arguments.data:
        jobs |= {name: partial(job, arguments.data) for name, job in REAL_JOBS.items()}
    jobs = {name: job for name, job in jobs.items() if arguments.match in name}
    print(machine.describe_hardware())
    # A process a row, so that each has its own peak. It includes the inputs.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        print_table(["Work", "Time", "Peak memory", "Found"], pool.map(row, jobs, jobs.values()))
