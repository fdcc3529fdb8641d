"""Both scans at the RobKMR paper's size, against SKAT and gaston on a few of their triplets.

The peers get finished kernels, and their time is scaled up to the whole scan.
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import omicsieve as osv
from bench import inputs
from bench.peers import r
from bench.speed.harness import Agreement, Comparison, Timing, measure
from omicsieve.association.overall import gene_kernel

Array = NDArray[np.float64]

PEER_TRIPLETS = 5


def kernels_of(layers: list[osv.Layer], triplet: pd.Series) -> list[Array]:
    kernels = []
    for number, layer in enumerate(layers, 1):
        gene, pairs = triplet[f"gene_{number}"], layer.genes
        columns = [gene] if pairs is None else pairs["feature"][pairs["gene"] == gene]
        kernels.append(gene_kernel(layer.data[columns]).values)
    return kernels


def overall(
    genes: tuple[int, int, int], samples: int, target: float, max_p: float | None = None
) -> Comparison:
    y, layers, covariates = inputs.null_scan(genes, samples)
    job = cache(partial(osv.scan, y, layers, covariates, max_p=max_p, n_jobs=1))

    def shared(result: osv.ScanResult) -> pd.DataFrame:
        """Triplets of the scan's random sample, with p from about 0.05 to 0.85."""
        return result.sample[25 :: len(result.sample) // PEER_TRIPLETS]

    def skat() -> Timing:
        result = job()
        sums = [
            np.prod([1 + 1.25 * kernel for kernel in kernels_of(layers, triplet)], axis=0) - 1
            for _, triplet in shared(result).iterrows()
        ]
        timing = r.run("SKAT", "overall", y=y, covariates=covariates, kernels=np.dstack(sums))
        return timing.scaled(result.n_tests / len(sums))

    def agree(ours: osv.ScanResult, theirs: Array) -> Agreement:
        # SKAT takes the error variance as known, which draws its p-values towards a half.
        gap = np.abs(shared(ours)["p"] - theirs).max()
        return Agreement(
            gap < 0.1, f"{len(ours.table):,} hits; {len(theirs)} p-values within {gap:.2f}"
        )

    work = f"Overall scan, {'×'.join(map(str, genes))}, n = {samples}"
    work += f", max_p={max_p:g}" if max_p else ""
    return Comparison(work, target, lambda: measure(job.__wrapped__), {"SKAT": skat}, agree)


def composite(genes: tuple[int, int, int]) -> Comparison:
    y, layers, covariates = inputs.null_scan(genes)
    job = partial(osv.scan, y, layers, covariates, test="composite", n_jobs=1)
    small = partial(job, matched=True)
    null_models = []
    for _, triplet in small().sample[:PEER_TRIPLETS].iterrows():
        kernels = kernels_of(layers, triplet)
        null_models.append(kernels + [left * right for left, right in combinations(kernels, 2)])

    def gaston() -> Timing:
        fits = [
            r.run("gaston", "reml", y=y, covariates=covariates, kernels=np.dstack(kernels))
            for kernels in null_models
        ]
        seconds = float(np.median([fit.seconds for fit in fits]))
        return Timing(seconds, np.ravel([fit.answer for fit in fits]))

    def agree(_: osv.ScanResult, theirs: Array) -> Agreement:
        # gaston fits the null model and has no such test.
        ours = [
            osv.reml(y.to_numpy(), kernels, covariates.to_numpy()).loglik for kernels in null_models
        ]
        worst = np.min(ours - theirs)
        return Agreement(worst > -1e-4, f"null log-likelihoods at least gaston's {worst:+.0e}")

    return Comparison(
        f"Composite scan, a triplet of {'×'.join(map(str, genes))}, n = 108",
        10,
        lambda: measure(job, small).scaled(1 / float(np.prod(genes))),
        {"gaston": gaston},
        agree,
    )


def comparisons(full: bool) -> Iterator[Comparison]:
    yield overall((90, 57, 64), 108, 150_000, max_p=1e-5)
    yield overall((100, 100, 100), 500, 200_000)
    yield composite((40, 40, 40) if full else (20, 20, 20))
