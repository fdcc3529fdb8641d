"""Times a Python peer's lasso path, alone or cross-validated, at the accuracy asked of everyone."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bench.speed.harness import Timing, measure

Array = NDArray[np.float64]
# Takes features, outcome, lambdas and a tolerance of its own kind, and minimizes
# RSS / (2n) + lambda |b|, so that lambda = l1 / (2n). It returns a row for each lambda.
Fit = Callable[[Array, Array, Array, float], Array]
Accurate = Callable[[Array], bool]


def _loosest(
    fit: Fit, features: Array, outcome: Array, lambdas: Array, accurate: Accurate
) -> float:
    """The peer's loosest tolerance, in half decades, that gives an accurate path."""
    for tolerance in np.logspace(-2, -20, 37):
        if accurate(fit(features, outcome, lambdas, tolerance)):
            break
    return tolerance


def path(fit: Fit, features: Array, outcome: Array, l1: Array, accurate: Accurate) -> Timing:
    """The coefficients, a row for each l1."""
    features, lambdas = np.asfortranarray(features), l1 / (2 * len(outcome))
    tolerance = _loosest(fit, features, outcome, lambdas, accurate)
    return measure(lambda: fit(features, outcome, lambdas, tolerance))


def cross_validate(
    fit: Fit, features: Array, outcome: Array, l1: Array, folds: Array, accurate: Accurate
) -> Timing:
    """The held-out squared error for each l1, by a loop over the folds and a fit to all samples."""
    features, lambdas = np.asfortranarray(features), l1 / (2 * len(outcome))
    tolerance = _loosest(fit, features, outcome, lambdas, accurate)

    def run() -> Array:
        errors = np.zeros(len(l1))
        for fold in np.unique(folds):
            train = folds != fold
            fits = fit(np.asfortranarray(features[train]), outcome[train], lambdas, tolerance)
            errors += ((outcome[~train] - fits @ features[~train].T) ** 2).sum(axis=1)
        fit(features, outcome, lambdas, tolerance)
        return errors / len(outcome)

    return measure(run, warm_up=lambda: None)
