"""hidimstat's aggregated model-X knockoffs."""

import numpy as np
from numpy.typing import NDArray

from bench.speed.harness import Timing, import_peer, measure

Array = NDArray[np.float64]


def select(features: Array, outcome: Array, fdr: float, draws: int) -> Timing:
    """The genes chosen by quantile aggregation, at the quantile that its authors recommend."""
    hidimstat = import_peer("hidimstat")

    def run(genes: Array, count: int) -> NDArray[np.intp]:
        model = hidimstat.ModelXKnockoff(n_repeats=count, random_state=0)
        model.fit_importance(genes, outcome)
        return np.flatnonzero(model.fdr_selection(fdr, gamma=0.3))

    return measure(lambda: run(features, draws), warm_up=lambda: run(features[:, :30], 2))
