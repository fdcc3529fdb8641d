"""scikit-learn's lasso path, as a `lasso.Fit`."""

from sklearn.linear_model import lasso_path

from bench.peers.lasso import Array


def fit(features: Array, outcome: Array, lambdas: Array, tolerance: float) -> Array:
    return lasso_path(features, outcome, alphas=lambdas, tol=tolerance, max_iter=10**7)[1].T
