"""s for a dense correlation matrix, against knockpy's MVR and R knockoff's SDP."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.covariance import ledoit_wolf

import omicsieve as osv
from bench.peers import knockpy, r
from bench.speed.harness import Agreement, Comparison, measure

Array = NDArray[np.float64]


def comparisons(full: bool) -> Iterator[Comparison]:
    genes = osv.simulate.paper_design(300, 60).X.to_numpy()
    correlation = ledoit_wolf((genes - genes.mean(axis=0)) / genes.std(axis=0))[0]

    def slack(s: Array) -> Array:
        return np.linalg.eigvalsh(2 * correlation - np.diag(s))

    def as_reconstructable(ours: Array, theirs: Array) -> Agreement:
        own, other = ((1 / slack(s)).sum() + (1 / s).sum() for s in (ours, theirs))
        holds = slack(ours)[0] > 0 and own <= other * (1 + 1e-6)
        return Agreement(holds, f"objective {own:.7g} against {other:.7g} (lower is better)")

    def as_large(ours: Array, theirs: Array) -> Agreement:
        holds = slack(ours)[0] > 0 and ours.sum() >= theirs.sum() * (1 - 1e-6)
        return Agreement(holds, f"sum of s {ours.sum():.7g} against {theirs.sum():.7g}")

    yield Comparison(
        "Dense s, p = 660: MVR",
        20,
        lambda: measure(lambda: osv.solve_s(correlation, "mvr", n_jobs=1)),
        {"knockpy": lambda: knockpy.mvr(correlation)},
        as_reconstructable,
    )
    yield Comparison(
        "Dense s, p = 660: SDP",
        20,
        lambda: measure(lambda: osv.solve_s(correlation, "sdp", n_jobs=1)),
        {"knockoff": lambda: r.run("knockoff", "sdp", correlation=correlation)},
        as_large,
    )
