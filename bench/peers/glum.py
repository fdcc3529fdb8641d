"""glum, whose quadratic penalty matrix P2 can hold a Laplacian.

It minimizes RSS / (2n) + alpha (ratio |b| + (1 - ratio) b'P2 b / 2). One alpha scales both
penalties, so a path at a fixed l_graph is a series of warm-started fits.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.speed.harness import Timing, import_peer, measure

Array = NDArray[np.float64]


def path(features: Array, outcome: Array, quadratic: Any, l1: Array, tol: float) -> Timing:
    """The coefficients for each l1, with the penalty b' ``quadratic`` b."""
    glum = import_peer("glum")
    features, samples = np.asfortranarray(features), len(outcome)

    def run(penalties: Array) -> Array:
        model = glum.GeneralizedLinearRegressor(
            P2=quadratic, fit_intercept=False, warm_start=True, solver="irls-cd", check_input=False
        )
        fits = []
        for penalty in penalties:
            lasso, ridge = penalty / (2 * samples), 1 / samples
            model.set_params(
                alpha=lasso + ridge, l1_ratio=lasso / (lasso + ridge), gradient_tol=tol * lasso
            )
            fits.append(model.fit(features, outcome).coef_.copy())
        return np.array(fits)

    return measure(lambda: run(l1), warm_up=lambda: run(l1[:1]))
