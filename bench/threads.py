"""One thread against two: `python -m bench.threads`."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, combinations
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

import omicsieve as osv
from bench import inputs, machine
from bench.speed.harness import duration
from bench.studies.common import print_table
from bench.wide import outcomes

Job = Callable[..., object]
Jobs = Iterator[tuple[str, Job]]
Size = Callable[[int], int]


def selection_jobs(size: Size) -> Jobs:
    paper = osv.simulate.paper_design(size(300), size(60), rng=71)
    shape = "{}×{}".format(*paper.X.shape)
    yield f"select, {shape}", partial(osv.select, paper.X, paper.y, paper.network)
    for estimator in (osv.GraceCV, osv.GraceAKO):
        fit = partial(fit_estimator, partial(estimator, network=paper.network), paper.X, paper.y)
        yield f"{estimator.__name__}, {shape}", fit
    yield f"signature, {shape}", partial(osv.signature, paper.X, paper.y, paper.network)

    for samples, genes in [(size(500), size(5000)), (size(1000), size(20_000))]:
        x = inputs.transcriptome(samples, genes)
        y, edges = inputs.outcome(x, 30), inputs.network(genes, 10 * genes)
        families = outcomes(y) if genes == size(5000) else {"continuous": y}
        for family, outcome in families.items():
            yield f"select, {samples:,}×{genes:,}, {family}", partial(osv.select, x, outcome, edges)

    x = inputs.transcriptome(size(500), size(3000))
    dense = partial(osv.GaussianKnockoffs, covariance="ledoit_wolf", separation="maxent")
    yield (
        "Dense knockoffs, {}×{:,}".format(*x.shape),
        lambda n_jobs: dense(n_jobs=n_jobs).fit_transform(x),
    )


def fit_estimator(make: Callable[..., Any], *data: object, n_jobs: int) -> object:
    return make(n_jobs=n_jobs).fit(*data)


def scan_jobs(size: Size) -> Jobs:
    for test, samples, side in [
        ("overall", 108, size(100)),
        ("overall", size(500), size(50)),
        ("composite", 108, size(100)),
        ("composite", size(500), size(50)),
    ]:
        scan = partial(osv.scan, *inputs.null_scan((side,) * 3, samples), test=test)
        yield f"{test.capitalize()} scan, {side}×{side}×{side}, n = {samples}", scan
    y, layers, covariates = inputs.null_scan((size(2000), 1, 1), size(500))
    omnibus = partial(osv.scan, y, layers[:1], covariates, test="omnibus")
    yield f"Omnibus scan, {size(2000):,} genes, n = {len(y)}", omnibus
    snps = np.random.default_rng(3).binomial(2, 0.3, (len(y), size(5000)))
    pairs = partial(osv.scan, y.to_numpy(), [snps], test="composite", order=2)
    yield f"Pairs of {size(5000):,} SNPs, n = {len(y)}", pairs


def kernel_jobs(size: Size) -> Jobs:
    data = osv.simulate.omics_triplet(size(2000), (0.5, 0.3), rng=2)

    def test(read: str, n_jobs: int) -> object:
        return getattr(osv.kernel_test(data.y, data.views, data.covariates, n_jobs=n_jobs), read)

    for read in ("overall_p", "composite_p", "fit"):
        yield f"kernel_test, {read}, n = {len(data.y):,}", partial(test, read)
    kernels = [osv.gram_matrix(view) for view in data.views]
    kernels += [left * right for left, right in combinations(kernels, 2)]
    fit = partial(osv.reml, data.y, kernels, data.covariates)
    yield f"REML with 6 kernels, n = {len(data.y):,}", fit


def seconds(job: Job, threads: int) -> float:
    start = perf_counter()
    job(n_jobs=threads)
    return perf_counter() - start


def row(name: str, job: Job, least_seconds: float) -> list[str]:
    """Times the two in turn, so that a drift in the machine's speed touches both alike."""
    pairs: list[tuple[float, float]] = []
    while not pairs or sum(map(sum, pairs)) < least_seconds:
        pairs.append((seconds(job, 1), seconds(job, 2)))
    one, two = (median(times) for times in zip(*pairs, strict=True))
    return [name, duration(one), duration(two), f"{one / two:.2f}×"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only the rows whose name holds this text")
    parser.add_argument("--seconds", type=float, default=8, help="repeat each row for this long")
    parser.add_argument("--scale", type=float, default=1, help="shrink the inputs, for a trial")
    options = parser.parse_args()
    machine.restart_for_fair_timing()
    print(machine.describe_hardware())
    kinds = (selection_jobs, scan_jobs, kernel_jobs)
    jobs = chain(*(kind(lambda full: round(options.scale * full)) for kind in kinds))
    rows = (row(name, job, options.seconds) for name, job in jobs if options.match in name)
    print_table(["Work", "1 thread", "2 threads", "Speed-up"], rows)
