"""The composite scan with default options: against PLINK's --epistasis, and at a billion triplets.

Run as ``python -m bench.speed.interactions --data DIR``. Each job has a process of its own, so that
its peak memory is its own.
"""

import argparse
import logging
import re
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import omicsieve as osv
from bench import machine
from bench.speed.harness import duration
from bench.studies import scan_data
from bench.studies.common import print_table
from bench.studies.scan_data import Array

Inputs = tuple[Any, list[osv.Layer], dict[str, Any]]


def snp_study(data: Path, snps: int, effect: float = 0) -> tuple[Array, Array]:
    """500 people, each a mosaic of the real ones, and an outcome on which one pair may act."""
    rng, real = np.random.default_rng(0), scan_data.genotypes(data)[:, :snps]
    pieces = np.array_split(real, max(1, snps // 500), axis=1)
    calls = np.hstack([piece[rng.integers(len(real), size=500)] for piece in pieces])
    first, second = (scan_data.standard(calls[:, at]) for at in (snps // 4, snps // 2))
    return calls, effect * first * second + rng.standard_normal(500)


def snp_pairs(data: Path, snps: int, effect: float) -> Inputs:
    calls, y = snp_study(data, snps, effect)
    return y, [osv.Layer(calls)], {"order": 2, "n_jobs": 1}


def triplets(data: Path, genes: int, samples: int, family: str, effect: float) -> Inputs:
    """Genes of one to five transcripts. With an ``effect``, one of each layer acts alone."""
    rng = np.random.default_rng(1)
    expression = scan_data.breast(data)[:samples]
    layers = [scan_data.random_genes(expression, genes, rng) for _ in range(3)]
    predictor = effect * sum(scan_data.score(layer[k]) for k, layer in enumerate(layers))
    return scan_data.outcome(predictor, family, rng), list(map(scan_data.as_layer, layers)), {}


def wide_pairs(data: Path, genes: int) -> Inputs:
    """Overlapping windows of 300 SNPs."""
    rng, calls = np.random.default_rng(2), scan_data.genotypes(data)
    starts = np.linspace(0, calls.shape[1] - 300, genes).astype(int)
    windows = {gene: range(start, start + 300) for gene, start in enumerate(starts)}
    return rng.standard_normal(len(calls)), [osv.Layer(calls, windows)], {"order": 2}


def time_scan(inputs: Callable[[], Inputs], jobs: int | None) -> list[str]:
    y, layers, options = inputs()
    announced: list[str] = []
    logger = logging.getLogger("omicsieve")
    logger.setLevel(logging.INFO)
    logger.addFilter(lambda record: announced.append(record.getMessage()) is not None)
    start, busy = time.perf_counter(), time.process_time()
    result = osv.scan(y, layers, test="composite", **({"n_jobs": jobs} | options))
    seconds, busy = time.perf_counter() - start, time.process_time() - busy
    return [
        f"{result.n_tests:,}",
        duration(seconds),
        duration(busy),
        re.findall(r"about (.*?) on", announced[0])[0],
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB",
        str(len(result.signals)),
    ]


def time_plink(data: Path, snps: int) -> list[str]:
    from bed_reader import to_bed

    calls, y = snp_study(data, snps)
    with tempfile.TemporaryDirectory() as folder:
        places = {"chromosome": ["22"] * snps, "bp_position": range(1, snps + 1), "pheno": y}
        to_bed(Path(folder) / "study.bed", calls, places)
        command = "plink1.9 --bfile study --epistasis --allow-no-sex --threads 1 --memory 2000"
        start = time.perf_counter()
        log = subprocess.run(
            command.split(), cwd=folder, check=True, capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
    tests = int(re.findall(r"(\d+) valid tests", log.stdout)[0])
    busy = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    return [f"{tests:,}", duration(seconds), duration(busy), "", "", ""]


def jobs_of(data: Path, scale: float, jobs: int | None) -> dict[str, Callable[[], list[str]]]:
    snps, genes = round(20_000 * scale), round(1000 * scale)
    inputs = {
        f"SNP pairs, n = 500, one thread, {name}": partial(snp_pairs, data, snps, effect)
        for name, effect in (("null", 0.0), ("one true pair", 0.45))
    }
    for samples in (108, 500):
        for name, effect in (("null", 0), ("strong main effects", 1)):
            inputs[f"Triplets, n = {samples}, {name}"] = partial(
                triplets, data, genes, samples, "continuous", effect
            )
    for family in ("binary", "survival"):
        inputs[f"Triplets, n = 500, {family}"] = partial(
            triplets, data, genes // 2, 500, family, 0.5
        )
    inputs["Pairs of genes of 300 SNPs, n = 358"] = partial(wide_pairs, data, 2 * genes)
    timed = {name: partial(time_scan, each, jobs) for name, each in inputs.items()}
    if shutil.which("plink1.9"):
        return {"SNP pairs by PLINK 1.9, one thread": partial(time_plink, data, snps), **timed}
    return dict(timed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--scale", type=float, default=1, help="of the numbers of genes")
    parser.add_argument("--jobs", type=int, help="threads; all cores by default")
    parser.add_argument("--match", default="", help="only the rows whose name holds this text")
    options = parser.parse_args()
    machine.restart_for_fair_timing()
    print(machine.describe_hardware())

    def rows() -> Iterator[list[str]]:
        for name, job in jobs_of(options.data, options.scale, options.jobs).items():
            if options.match in name:
                with ProcessPoolExecutor(1) as process:
                    yield [name, *process.submit(job).result()]

    print_table(["Work", "Tests", "Time", "CPU time", "Announced", "Memory", "Found"], rows())


if __name__ == "__main__":
    main()
