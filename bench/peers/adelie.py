"""adelie's lasso path. It minimizes RSS / (2n) + lambda |b|, so lambda = l1 / (2n)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bench.speed.harness import Timing, import_peer, measure

Array = NDArray[np.float64]


def _fit(features: Array, outcome: Array, lambdas: Array, tolerance: float) -> Array:
    adelie = import_peer("adelie")
    state = adelie.grpnet(
        features,
        adelie.glm.gaussian(outcome),
        lmda_path=lambdas,
        intercept=False,
        tol=tolerance,
        max_iters=10**7,
        early_exit=False,
        progress_bar=False,
    )
    return state.betas.toarray()


def _loosest(fit: Callable[[float], Array], accurate: Callable[[Array], bool]) -> float:
    """adelie's loosest tolerance, in half decades, that gives an accurate path."""
    for tolerance in np.logspace(-7, -20, 27):
        if accurate(fit(tolerance)):
            break
    return tolerance


def path(features: Array, outcome: Array, l1: Array, accurate: Callable[[Array], bool]) -> Timing:
    """The coefficients, a row for each l1."""
    features, lambdas = np.asfortranarray(features), l1 / (2 * len(outcome))
    tolerance = _loosest(lambda tolerance: _fit(features, outcome, lambdas, tolerance), accurate)
    return measure(lambda: _fit(features, outcome, lambdas, tolerance))


def cross_validate(
    features: Array,
    outcome: Array,
    l1: Array,
    folds: NDArray[np.int64],
    accurate: Callable[[Array], bool],
) -> Timing:
    """The held-out squared error for each l1. A loop, since cv_grpnet takes no folds."""
    features, lambdas = np.asfortranarray(features), l1 / (2 * len(outcome))
    tolerance = _loosest(lambda tolerance: _fit(features, outcome, lambdas, tolerance), accurate)

    def run() -> Array:
        errors = np.zeros(len(l1))
        for fold in np.unique(folds):
            train = folds != fold
            fits = _fit(np.asfortranarray(features[train]), outcome[train], lambdas, tolerance)
            errors += ((outcome[~train] - fits @ features[~train].T) ** 2).sum(axis=1)
        _fit(features, outcome, lambdas, tolerance)
        return errors / len(outcome)

    return measure(run, warm_up=lambda: None)
