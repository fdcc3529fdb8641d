"""Grace's objective and optimality conditions in plain NumPy, and a generic solver for it."""

import numpy as np
from scipy import optimize, sparse, special


def half_deviance(predictor, y, family, event=None):
    """The loss and its negative gradient."""
    if family == "continuous":
        return ((y - predictor) ** 2).sum() / 2, y - predictor
    if family == "binary":
        return (np.logaddexp(0, predictor) - y * predictor).sum(), y - special.expit(predictor)
    at_risk = np.where(y[None, :] >= y[:, None], predictor, -np.inf)
    totals = special.logsumexp(at_risk, axis=1)
    return event @ (totals - predictor), event - event @ np.exp(at_risk - totals[:, None])


def quadratic_penalty(laplacian, l_graph, l2, genes):
    if sparse.issparse(laplacian):
        laplacian = laplacian.toarray()
    return l2 * np.eye(genes) + (0 if laplacian is None else l_graph * laplacian)


def kkt_violation(X, residual, quadratic, thresholds, coefficients):
    slopes = 2 * (residual @ X - quadratic @ coefficients)
    pushed = np.where(coefficients == 0, 0, thresholds) * np.sign(coefficients)
    return np.where(coefficients == 0, abs(slopes) - thresholds, abs(slopes - pushed)).max()


def least_objective(X, free, y, family, event, quadratic, l1):
    """By L-BFGS-B on the positive and negative parts of b. The ``free`` columns go unpenalized."""
    genes = X.shape[1]

    def objective(parts):
        b = parts[:genes] - parts[genes : 2 * genes]
        loss, residual = half_deviance(X @ b + free @ parts[2 * genes :], y, family, event)
        gradient = 2 * (quadratic @ b - residual @ X)
        value = 2 * loss + b @ quadratic @ b + l1 * parts[: 2 * genes].sum()
        return value, np.r_[l1 + gradient, l1 - gradient, -2 * residual @ free]

    bounds = [(0, None)] * (2 * genes) + [(None, None)] * free.shape[1]
    options = {"ftol": 1e-16, "gtol": 1e-10, "maxiter": 10_000}
    start = np.zeros(len(bounds))
    return optimize.minimize(objective, start, jac=True, bounds=bounds, options=options).fun


def random_study(seed, samples, genes, family="continuous", correlation=0.5):
    """X, a signed and weighted adjacency matrix, y and the event indicator. Times have ties."""
    rng = np.random.default_rng(seed)
    X = np.sqrt(1 - correlation) * rng.normal(size=(samples, genes))
    X += np.sqrt(correlation) * rng.normal(size=(samples, 1))
    edges = np.triu(rng.normal(size=(genes, genes)) * (rng.random((genes, genes)) < 4 / genes), 1)
    y = X[:, :5] @ rng.normal(size=min(genes, 5)) + rng.normal(size=samples)
    event = None
    if family == "binary":
        y = (y > np.median(y)).astype(float)
    elif family == "survival":
        y, event = np.ceil(4 * np.exp(-y / 2)), (np.arange(samples) % 3 > 0).astype(float)
    return X, edges + edges.T, y, event
