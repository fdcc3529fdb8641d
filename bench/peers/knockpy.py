"""knockpy, with its default MVR knockoffs and cross-validated lasso."""

import numpy as np
from numpy.typing import NDArray

from bench.speed.harness import Timing, import_peer, measure
from omicsieve import knockoff_threshold

Array = NDArray[np.float64]


def select(features: Array, outcome: Array, fdr: float, draws: int) -> Timing:
    """The genes that most draws choose. The draws share all set-up, and are sampled in one call."""
    knockpy = import_peer("knockpy")

    def run(genes: Array, count: int) -> NDArray[np.intp]:
        np.random.seed(0)  # noqa: NPY002 (knockpy draws from the global generator)
        sampler = knockpy.knockoffs.GaussianSampler(genes)
        knockoffs = knockpy.knockoffs.produce_MX_gaussian_knockoffs(
            genes, sampler.mu, sampler.invSigma, sampler.S, sampler.sample_tol, copies=count
        )
        votes = np.zeros(genes.shape[1])
        for draw in range(count):
            statistic = knockpy.knockoff_stats.LassoStatistic().fit(
                genes, knockoffs[:, :, draw], outcome
            )
            # knockpy's own filter, the same rule, fails on the NumPy that adelie needs.
            votes += statistic >= knockoff_threshold(statistic, fdr)
        return np.flatnonzero(votes > count / 2)

    return measure(lambda: run(features, draws), warm_up=lambda: run(features[:, :30], 1))


def mvr(correlation: Array) -> Timing:
    """The MVR s of a dense correlation matrix."""
    import_peer("choldate")  # Without it knockpy is many times slower.
    solve = import_peer("knockpy").mrc.solve_mvr
    return measure(
        lambda: np.diag(solve(correlation)), warm_up=lambda: solve(correlation[:30, :30].copy())
    )


class DefaultFilter:
    """One run of the default filter. Its S is kept for as long as the features stay the same."""

    def __init__(self) -> None:
        self._features = np.empty(0)
        self._separation: Array | None = None

    def __call__(
        self, features: Array, outcome: Array, fdr: float, random: np.random.Generator
    ) -> NDArray[np.intp]:
        np.random.seed(random.integers(2**32))  # noqa: NPY002
        known = {"S": self._separation} if np.array_equal(features, self._features) else {}
        default = import_peer("knockpy").KnockoffFilter(ksampler="gaussian", fstat="lasso")
        # knockpy 1.3.5's own threshold needs NumPy 2, which other peers rule out. This is its rule.
        default.make_selections = lambda values, level: values >= knockoff_threshold(values, level)
        standardized = (features - features.mean(axis=0)) / features.std(axis=0)
        chosen = default.forward(X=standardized, y=outcome, fdr=fdr, knockoff_kwargs=known)
        self._features, self._separation = features, default.S
        return np.flatnonzero(chosen)
