"""The robust composite test of docs/methods/component-tests.md, on whole matrices.

Nothing is truncated, and the samples are independent, with no covariates but the intercept.
"""

from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import integrate, linalg, optimize, special, stats


class Gene(NamedTuple):
    lead: np.ndarray
    kernel: np.ndarray
    lines: np.ndarray | None = None
    steps: np.ndarray | None = None


def unit(kernel):
    return kernel / kernel.diagonal().mean()


def linear(columns):
    centred = columns - columns.mean(axis=0)
    return unit(centred @ centred.T)


def first_component(kernel):
    return stats.zscore(linalg.eigh(kernel)[1][:, -1])


def bulk_end(values):
    return np.sort(values)[-1 - len(values) // 10]


def gene(features):
    """For dosages, or for continuous features without a long tail."""
    if np.isin(features, [0, 1, 2]).all():
        kernel = linear(1.0 * np.c_[features >= 1, features >= 2])
        return Gene(first_component(kernel), kernel)
    n, scores = len(features), np.empty_like(features)
    for j, feature in enumerate(features.T):
        far = np.abs(feature - np.median(feature))
        near = feature[far <= 4 / 1.645 * bulk_end(far)]
        scores[:, j] = (feature - near.mean()) / near.std()
    radii = np.linalg.norm(scores, axis=1)
    weights = np.clip((2.5 - radii / bulk_end(radii)) / 0.75, 0, 1)
    centring = weights[:, None] * (np.eye(n) - weights / weights.sum())
    distances = np.square(scores[:, None] - scores).sum(axis=2)
    kernel = np.exp(-distances / (2 * np.median(distances[distances > 0])))
    lead = first_component(centring @ scores @ scores.T @ centring.T)
    sources = features if features.shape[1] == 1 else np.c_[features, lead]
    ranks = (stats.rankdata(sources, axis=0) - 0.375) / (n + 0.25)
    steps = linear(np.hstack([np.cos(np.pi * k * ranks) / k for k in range(1, 13)]))
    return Gene(lead, unit(centring @ kernel @ centring.T), linear(stats.zscore(features)), steps)


def lower_terms(genes):
    """The fixed effects, and the kernel of each group of random ones."""
    fixed, groups = [np.ones(len(genes[0].lead))], []
    for order in range(1, len(genes)):
        for some in combinations(genes, order):
            fixed.append(np.prod([one.lead for one in some], axis=0))
            groups.append(np.prod([one.kernel for one in some], axis=0))
            if any(one.lines is not None for one in some):
                lines = (one.kernel if one.lines is None else one.lines for one in some)
                groups.append(reduce(np.multiply, lines))
            if order == 1 and some[0].steps is not None:
                groups.append(some[0].steps)
    return linalg.qr(np.transpose(fixed), mode="economic")[0], np.array(groups)


def projection(noise, random, fixed):
    """P, and log|V| + log|X'V⁻¹X|."""
    inverse = np.linalg.inv(np.diag(noise) + random)
    normal = fixed.T @ inverse @ fixed
    p = inverse - inverse @ fixed @ np.linalg.solve(normal, fixed.T @ inverse)
    return p, np.linalg.slogdet(normal)[1] - np.linalg.slogdet(inverse)[1]


def fit_variances(y, noise, fixed, groups, variances, estimates_noise):
    """Two steps of Fisher scoring. Returns the variances and the noise's factor."""
    freedom, scale = len(y) - fixed.shape[1], 1
    for _ in range(2):
        p = projection(noise, np.tensordot(variances, groups, 1), fixed)[0]
        images = p @ groups
        traces = np.trace(images, axis1=1, axis2=2)
        information = np.einsum("aij,bji->ab", images, images)
        information += np.diag(1e-3 * information.diagonal() + 1e-9)
        if estimates_noise:
            scale = y @ p @ y / freedom
            information -= np.outer(traces, traces) / freedom
        target = images @ p @ y @ y / scale - traces + information @ variances
        root = linalg.cholesky(information)
        variances = optimize.nnls(root, linalg.solve(root.T, target))[0] * (traces > 1e-6)
    return variances * scale, scale


def pulled_in(y, p):
    roots, shifts = np.sqrt(p.diagonal()), np.zeros(len(y))
    for _ in range(50):
        errors = p @ (y - shifts) / roots + shifts * roots
        bound = 2.5 * np.sort(np.abs(errors))[int(0.85 * len(y))] / 1.4395
        shifts += 0.8 * ((errors - errors.clip(-bound, bound)) / roots - shifts)
    return y - shifts


def resampled_z(weights, errors, value):
    """r* of Σ weights × draws from the errors."""

    def cumulant(t):
        return special.logsumexp(t * np.outer(weights, errors), axis=1, b=1 / len(errors)).sum()

    best = optimize.minimize_scalar(lambda t: cumulant(t) - t * value, (0, value))
    t, w = best.x, np.sqrt(-2 * best.fun)
    curvature = (cumulant(t + 0.01) - 2 * cumulant(t) + cumulant(t - 0.01)) / 1e-4
    return w + np.log(abs(t) * np.sqrt(curvature) / w) / w


class NormalFit:
    def __init__(self, y, genes, fixed, groups):
        shapes = [(u, 1 + u**2) for u in (one.lead for one in genes)]
        spread = np.array([f for u, q in shapes for f in (u / np.sqrt(q), -2 / q, np.log(q))]).T
        self.spread, self.fixed = np.c_[np.ones(len(y)), spread - spread.mean(axis=0)], fixed
        self.prior = np.r_[5.0**-2, np.full(spread.shape[1], 0.5**-2)]
        self.freedom, y = len(y) - fixed.shape[1], y - fixed @ (fixed.T @ y)
        self.y = y = y * np.sqrt(self.freedom) / linalg.norm(y)
        slopes, variances = np.zeros(len(self.prior)), np.zeros(len(groups))
        for first in (True, False):
            noise = np.exp(self.spread @ slopes)
            variances, scale = fit_variances(self.y, noise, fixed, groups, variances, True)
            slopes[0] += np.log(scale)
            self.guard_noise, self.random = noise * scale, np.tensordot(variances, groups, 1)
            self.y = pulled_in(y, projection(noise * scale, self.random, fixed)[0])
            slopes, self.twice_loglik = self.fit_spread(slopes, fixed, 1 if first else 30)
        self.slopes, self.noise = slopes, np.exp(self.spread @ slopes)
        self.p = projection(self.noise, self.random, fixed)[0]
        self.dual = self.p @ self.y

    def fit_spread(self, slopes, fixed, steps):
        for _ in range(steps):
            noise = np.exp(self.spread @ slopes)
            p, log_determinant = projection(noise, self.random, fixed)
            twice_loglik = -self.y @ p @ self.y - log_determinant - self.prior @ slopes**2
            squares, left = noise * (p @ self.y) ** 2, noise * p.diagonal()
            gradient = self.spread.T @ (squares - left) / 2 - self.prior * slopes
            curvature = self.spread.T * (left**2 + squares) / 4 @ self.spread + np.diag(self.prior)
            step = np.linalg.solve(curvature, gradient)
            slopes = slopes + step / max(1, np.abs(self.spread @ step).max() / 2)
        return slopes, twice_loglik

    def calibrated(self, column, score):
        """For a column whose score has a variance of 1."""
        refit = self.fit_spread(self.slopes, np.c_[self.fixed, column], 30)[1]
        root = np.sqrt(max(refit - self.twice_loglik, 1))
        errors = stats.zscore(self.dual / np.sqrt(self.p.diagonal()))
        weights = np.sqrt(self.noise) * (self.p @ column)
        skewed = resampled_z(weights / linalg.norm(weights), errors, np.copysign(root, score))
        return np.clip(skewed, 1, root)


def likelihood(y, predictor):
    """The deviance, the residuals, their variances and the Hessian."""
    if not isinstance(y, tuple):
        chances = special.expit(predictor)
        weights = chances * (1 - chances)
        return -2 * stats.bernoulli.logpmf(y, chances).sum(), y - chances, weights, np.diag(weights)
    time, event = y
    shares = np.where(time >= time[event > 0, None], predictor, -np.inf)
    deviance = 2 * (special.logsumexp(shares, axis=1).sum() - event @ predictor)
    shares = special.softmax(shares, axis=1)
    expected = shares.sum(axis=0)
    return deviance, event - expected, expected.clip(1e-10), np.diag(expected) - shares.T @ shares


class LikelihoodFit:
    freedom = 0

    def __init__(self, y, genes, fixed, groups):
        self.y, self.offset = y, 0 if isinstance(y, tuple) else special.logit(y.mean())
        self.conditions = not isinstance(y, tuple) and len(genes) <= 2
        variances = np.zeros(len(groups))
        for step in range(3):
            prior = 4 * len(fixed) * fixed @ fixed.T + np.tensordot(variances, groups, 1)
            values, vectors = linalg.eigh(prior)
            self.columns = vectors * np.sqrt(values.clip(0))
            self.deviance, self.information, effects = self.maximize(self.columns)
            _, self.dual, weights, _ = likelihood(y, self.offset + self.columns @ effects)
            self.noise = 1 / weights
            if step < 2:
                working, self.guard_noise = self.columns @ effects + self.dual / weights, self.noise
                variances = fit_variances(working, self.noise, fixed, groups, variances, False)[0]
        roots = np.sqrt(weights)
        self.p = np.outer(roots, roots)
        self.p = self.p * np.linalg.inv(np.eye(len(roots)) + self.p * prior)
        self.dispersion = max(self.dual @ self.dual / np.trace(self.p), 1)
        self.dual = self.dual / np.sqrt(self.dispersion)

    def maximize(self, columns):
        """With a standard normal prior on each coefficient."""
        effects = np.zeros(columns.shape[1])
        for _ in range(25):
            deviance, residuals, _, hessian = likelihood(self.y, self.offset + columns @ effects)
            information = columns.T @ hessian @ columns + np.eye(len(effects))
            step = np.linalg.solve(information, columns.T @ residuals - effects)
            effects = effects + step / max(1, np.abs(columns @ step).max() / 3)
        return deviance + effects @ effects, information, effects

    def calibrated(self, column, score):
        deviance, information, effects = self.maximize(np.c_[self.columns, 30 * column])
        root = np.sqrt(max(self.deviance - deviance, 1))
        wald = abs(effects[-1]) / np.sqrt(np.linalg.inv(information)[-1, -1])
        if not self.conditions or root == 1:
            return max(root + np.log(wald / root) / root, 1) / np.sqrt(self.dispersion)
        before, after = (np.linalg.slogdet(m)[1] for m in (self.information, information[:-1, :-1]))
        return max(root + (np.log(wald / root) + (after - before) / 2) / root, 1)


def scores_of(fit, column):
    """A column's plain and calibrated scores, squared."""
    column = column / np.sqrt(column @ fit.p @ column)
    score = column @ fit.dual
    return score**2, score**2 if abs(score) <= 1 else fit.calibrated(column, score) ** 2


def mixture_tail(weights, counts, value):
    """Imhof's integral."""

    def integrand(u):
        angle = (counts @ np.arctan(weights * u) - value * u) / 2
        return np.sin(angle) * np.exp(-counts @ np.log1p((weights * u) ** 2) / 4) / u

    return 0.5 + integrate.quad(integrand, 0, np.inf, epsabs=1e-12, limit=500)[0] / np.pi


def kernel_p(fit, kernel):
    roots = np.sqrt(fit.noise)
    residuals, left = roots * fit.dual, np.outer(roots, roots) * fit.p
    values, vectors = linalg.eigh(kernel)
    factor = vectors * np.sqrt(values.clip(0))
    values, vectors = linalg.eigh(factor.T @ fit.p @ factor)
    weights = values / (values + values[-1])
    directions = factor @ vectors / np.sqrt(values + values[-1])
    scores = directions.T @ fit.dual
    diagonal = np.square(roots[:, None] * (fit.p @ directions)).sum(axis=1)
    own = diagonal / left.diagonal()
    value = scores @ scores - own @ residuals**2 - (weights.sum() - diagonal.sum())
    half_variance = weights @ weights - 2 * own @ diagonal + own @ left**2 @ own
    value /= max(own @ residuals**2 / diagonal.sum(), 1)
    if value > np.sqrt(2 * half_variance):
        plain, calibrated = scores_of(fit, directions @ scores)
        allowed = -fit.freedom * np.log1p(-plain / fit.freedom) if fit.freedom else plain
        value *= min(1, calibrated / allowed)
    lowered = weights - own @ diagonal / diagonal.sum()
    lowered = lowered[lowered > 0]
    rest = max(half_variance - lowered @ lowered, 1e-3 * half_variance)
    many = lowered.sum() ** 2 / rest
    law = np.r_[lowered, -rest / lowered.sum(), 0]
    counts = np.r_[np.ones(len(lowered)), many, max(fit.freedom - len(lowered) - many, 0)]
    if fit.freedom:
        return mixture_tail(law - value / counts.sum(), counts, 0)
    return mixture_tail(law, counts, value)


def first_columns(genes):
    """The eight heaviest products of an eigenvector of each kernel, with their trace shares."""
    columns, shares = np.ones((len(genes[0].lead), 1)), np.ones(1)
    for one in genes:
        values, vectors = (part[..., -8:] for part in linalg.eigh(one.kernel))
        columns = linalg.khatri_rao(columns.T, vectors.T).T
        shares = np.outer(shares, values).ravel()
    columns = columns[:, np.argsort(-shares)[:8]] * np.sqrt(np.sort(shares)[::-1][:8].clip(0))
    return columns, np.square(columns).mean(axis=0)


def single_p(fit, columns, weights):
    plain, calibrated = np.transpose([scores_of(fit, column) for column in columns.T])
    p, settled = stats.chi2.sf(plain, 1), set()
    while (best := np.argmax(weights / p)) not in settled:
        p[best] = stats.chi2.sf(calibrated[best], 1)
        settled.add(best)
    least = min(1, *(calibrated[k] / plain[k] for k in settled))
    return np.where(np.isin(range(len(p)), list(settled)), p, stats.chi2.sf(least * plain, 1))


def composite_p(y, views):
    """Of the product of all the views. ``y`` is continuous, binary or (time, event)."""
    genes = [gene(view) for view in views]
    fixed, groups = lower_terms(genes)
    is_normal = not isinstance(y, tuple) and len(set(y)) > 2
    fit = (NormalFit if is_normal else LikelihoodFit)(y, genes, fixed, groups)
    guard = 0.03 / np.mean(1 / fit.guard_noise) * groups.sum(axis=0)
    guard = fit.guard_noise[:, None] * projection(fit.guard_noise, guard, fixed)[0]
    columns, shares = first_columns(genes)
    singles = guard @ np.c_[np.prod([one.lead for one in genes], axis=0), columns]
    kernel = guard @ np.prod([one.kernel for one in genes], axis=0) @ guard.T
    first = np.prod([linalg.norm(one.kernel, 2) / linalg.norm(one.kernel) for one in genes])
    lead = min(first, 0.5)
    weights = np.r_[lead, (1 - lead) / 2 * shares / max(shares.sum(), 1)]
    p = np.r_[single_p(fit, singles, weights), kernel_p(fit, kernel)]
    return stats.cauchy.sf(np.r_[weights, 1 - weights.sum()] @ stats.cauchy.isf(p.clip(max=0.99)))
