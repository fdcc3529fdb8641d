"""The null model in plain NumPy, from docs/methods/null-model.md."""

import numpy as np
from scipy import linalg, optimize, special, stats

from oracles import overall
from oracles.algebra import normal_scores, off
from oracles.components import likelihood


def robust_scale(residuals, columns):
    return 1.4826 * np.median(abs(residuals)) / np.sqrt(1 - columns / len(residuals))


def huber_residuals(design, y):
    residuals = off(design, y)
    for _ in range(200):
        limit = 1.345 * robust_scale(residuals, design.shape[1])
        roots = np.sqrt(np.minimum(1, limit / abs(residuals)))
        residuals = off(roots[:, None] * design, roots * residuals) / roots
    return residuals


def spline(x, count):
    places = np.linspace(0, len(x) - 1, count)
    ordered = np.sort(x)
    knots = np.unique(
        (ordered[np.floor(places + 1e-9).astype(int)] + ordered[np.ceil(places - 1e-9).astype(int)])
        / 2
    )
    cubics = np.maximum(x[:, None] - knots[:-1], 0) ** 3 / (knots[-1] - knots[:-1])
    return cubics[:, :-1] - cubics[:, -1:]


def joined(design, columns):
    wider = np.c_[design, columns]
    return linalg.orth(wider / linalg.norm(wider, axis=0), 1e-9)


def shaped_design(y, x):
    """For a continuous outcome and one covariate."""
    n, values = len(y), np.unique(x)
    knots = [count for count in (4, 7, 13) if count < len(values)]
    candidates = [(spline(x, count), 2 * np.log(len(knots) + 1)) for count in knots]
    if len(values) <= n // 4:
        candidates.append((x[:, None] == values[1:], 0))
    fixed = len(candidates)
    if len(values) > 4:
        cuts = [cut for cut in values if 4 < (x > cut).sum() < n - 4]
        candidates += [(x[:, None] > cut, 2 * np.log(n)) for cut in cuts]
    design = np.c_[np.ones(n), x]
    while True:
        scores = off(design, normal_scores(huber_residuals(design, y)))
        scores *= np.sqrt(n - design.shape[1]) / linalg.norm(scores)
        offers = [(0, None)]
        for k, (columns, price) in enumerate(candidates):
            wider = joined(design, columns)
            added = wider.shape[1] - design.shape[1]
            if added and wider.shape[1] <= n // 4:
                offers.append((np.sum((wider.T @ scores) ** 2) - 2 * added - price, k))
        gain, best = max(offers, key=lambda offer: offer[0])
        if gain == 0:
            return design
        if best + 1 < len(knots) and design.shape[1] + candidates[best + 1][0].shape[1] <= n // 4:
            best += 1
        design = joined(design, candidates[best][0])
        candidates = [(columns, 0) for columns, _ in candidates[:fixed]] + candidates[fixed:]


def deviations(design, y, columns):
    """Of a continuous outcome whose log variance is linear in the columns."""
    residuals = huber_residuals(design, y)
    free = 1 - np.sum(linalg.orth(design) ** 2, axis=1)
    terms = np.c_[np.ones(len(y)), columns]
    start = np.linalg.lstsq(terms, np.log(residuals**2) + 1.27, rcond=None)[0]

    def equations(gamma):
        ratios = residuals**2 * np.exp(-terms @ gamma)
        counted = np.clip(2 - ratios / 16, 0, 1)
        return terms.T @ (counted * (np.minimum(ratios, 16) - free)) - np.r_[0, gamma[1:]] / 2

    return np.exp(terms @ optimize.root(equations, start).x / 2)


def klotz_p(design, y, column):
    """That the size of the residuals follows one column, before any other has joined."""
    free = 1 - np.sum(linalg.orth(design) ** 2, axis=1)
    ranks = (stats.rankdata(abs(huber_residuals(design, y)) / np.sqrt(free)) - 3 / 8) / (
        len(y) + 1 / 4
    )
    scores = special.ndtri((1 + ranks) / 2) ** 2
    return stats.chi2.sf((len(y) - 1) * np.corrcoef(scores, column)[0, 1] ** 2, 1)


def ridge_fit(design, y):
    """The predictor, the deviance and the residuals. ``y`` is binary or (time, event)."""
    centred = design - design.mean(axis=0)
    ridge = (centred.T @ centred + 1e-6 * design.T @ design) / len(design)
    effects = np.zeros(design.shape[1])
    for _ in range(30):
        deviance, residuals, _, hessian = likelihood(y, design @ effects)
        gradient = design.T @ residuals - ridge @ effects
        effects = effects + np.linalg.solve(design.T @ hessian @ design + ridge, gradient)
    return design @ effects, deviance, residuals


def event_variances(design, y):
    """Of a binary or survival outcome's residuals, over their mean."""
    events = y[1] if isinstance(y, tuple) else y
    (level, before, _), (full, after, _) = (ridge_fit(d, events) for d in (design[:, :1], design))
    real = max(1 - design.shape[1] / (before - after), 0)
    chances = special.expit(level + real * (full - level))
    variances = chances if isinstance(y, tuple) else chances * (1 - chances)
    return np.maximum(variances / variances.mean(), 0.02)


def share(design, y, relationship):
    """By REML on whole matrices."""

    def deviance(h):
        covariance = (1 - h) * np.eye(len(y)) + h * relationship
        root = linalg.inv(linalg.cholesky(covariance, lower=True))
        whitened = root @ design
        squares = np.sum(off(whitened, root @ y) ** 2)
        determinants = (
            np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(whitened.T @ whitened)[1]
        )
        return determinants + (len(y) - design.shape[1]) * np.log(squares)

    return optimize.minimize_scalar(deviance, bounds=(0, 0.999), options={"xatol": 1e-9}).x


def classical_p(y, design, views, whitening):
    """The classical overall test, where `whitening` turns samples into independent errors."""
    kernel = overall.component_sum([overall.classical_kernel(view) for view in views])
    contrasts = linalg.null_space((whitening @ design).T).T @ whitening
    form, errors = contrasts @ kernel @ contrasts.T, contrasts @ y
    return overall.ratio_tail(linalg.eigvalsh(form), errors @ form @ errors / (errors @ errors))
