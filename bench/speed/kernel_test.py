"""One overall test against SKAT, and REML with six kernels against gaston."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

import omicsieve as osv
from bench.peers import r
from bench.speed.harness import Agreement, Comparison, Timing, measure
from omicsieve.simulate.association import Triplet, omics_triplet

Array = NDArray[np.float64]


def centred_kernels(data: Triplet) -> list[Array]:
    """As the classical test builds them."""
    snps, *continuous = data.views
    views = [snps, *((view - view.mean(axis=0)) / view.std(axis=0) for view in continuous)]
    kernels = [osv.kirwls(osv.gram_matrix(view), "squares").centered for view in views]
    return [kernel / kernel.diagonal().mean() for kernel in kernels]


def overall(n: int) -> Comparison:
    data = omics_triplet(n, (1 / np.sqrt(n),))

    def our_p(method: str = "robust") -> float:
        return osv.kernel_test(
            data.y, data.views, data.covariates, method=method, n_jobs=1
        ).overall_p

    def skat() -> Timing:
        # SKAT gets the finished sum of the seven kernels, while we start from the features.
        total = np.prod([1 + kernel for kernel in centred_kernels(data)], axis=0) - 1
        return r.run(
            "SKAT", "overall", y=data.y, covariates=data.covariates, kernels=total[..., None]
        )

    def alike(ours: float, theirs: Array) -> Agreement:
        # SKAT's statistic is the classical one. It takes the noise variance as known, so that
        # the p-values are close but not equal.
        classical = our_p("classical")
        holds = abs(np.log(classical / theirs.item())) < np.log(2)
        return Agreement(
            holds, f"p {ours:.3g} (classical {classical:.3g}) against {theirs.item():.3g}"
        )

    return Comparison(
        f"One overall kernel_test, n = {n}", 20, lambda: measure(our_p), {"SKAT": skat}, alike
    )


def reml(n: int) -> Comparison:
    data = omics_triplet(n, (0.5, 0.3))
    kernels = centred_kernels(data)
    kernels += [left * right for left, right in combinations(kernels, 2)]

    def gaston() -> Timing:
        return r.run(
            "gaston", "reml", y=data.y, covariates=data.covariates, kernels=np.dstack(kernels)
        )

    def as_likely(ours: float, theirs: Array) -> Agreement:
        holds = ours > theirs.item() - 1e-4
        return Agreement(holds, f"log-likelihood {ours:.4f} against {theirs.item():.4f}")

    return Comparison(
        f"REML with 6 kernels, n = {n}",
        8,
        lambda: measure(lambda: osv.reml(data.y, kernels, data.covariates, n_jobs=1).loglik),
        {"gaston": gaston},
        as_likely,
    )


def comparisons(full: bool) -> Iterator[Comparison]:
    for job in (overall, reml):
        yield from map(job, (108, 500))
