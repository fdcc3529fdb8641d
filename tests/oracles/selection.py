"""The default selection in plain NumPy, as docs/methods/selection.md states it.

It covers a continuous or binary outcome without covariates, on genes that need no factors.
``copies`` is samples by genes by copies.
"""

import numpy as np
from scipy import optimize, special, stats

from oracles.algebra import off


def unit(values):
    centred = values - values.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=0)


def find_bends(genes, y, markers):
    """Step 2, for an outcome so near to normal that the tail discount is negligible."""
    bends = unit(np.abs(unit(genes)))
    bends = unit(bends - unit(genes) * (bends * unit(genes)).sum(axis=0))
    given, found = [np.ones(len(y)), *genes[:, markers].T], set()
    while True:
        errors = off(np.transpose(given), y)
        scores = np.abs(unit(errors) @ bends) * np.sqrt(len(y) - len(given))
        passing = 2 * stats.norm.sf(scores) <= 0.01 / genes.shape[1]
        if not passing.any():
            return sorted(found)
        found.update(np.flatnonzero(passing))
        given.append(bends[:, scores.argmax()])


class WorkingOutcome:
    """Step 5."""

    def __init__(self, y):
        self.y, self.binary = y, len(np.unique(y)) == 2
        self.values, self.errors = unit(y) * np.sqrt(len(y)), 0
        if self.binary:
            self.values = np.full(len(y), special.logit(y.mean()))
        self.refresh(self.values * self.binary)

    def refresh(self, fitted):
        errors = self.values - fitted - (self.values - fitted).mean()
        self.noise = errors @ errors / (len(errors) - 1)
        if self.binary:
            chances = special.expit(self.values - errors)
            slope = self.y - chances
            self.noise = 1 / max((chances * (1 - chances)).mean(), (slope**2).mean())
            self.values = self.values - errors + self.noise * slope

    def residual(self, fitted):
        return self.values - self.values.mean() - fitted


def penalized_fit(columns, y, limits, ridge, graph):
    """Minimizes |y - Xb|²/2 + Σ limits |b| + ridge |b|²/2 + b' graph b/2."""
    hessian = columns.T @ columns + ridge * np.eye(len(limits)) + graph

    def objective(parts):
        b = parts[: len(limits)] - parts[len(limits) :]
        slope = hessian @ b - columns.T @ y
        value = b @ (slope - columns.T @ y) / 2 + np.tile(limits, 2) @ parts
        return value, np.r_[limits + slope, limits - slope]

    start, bounds = np.zeros(2 * len(limits)), [(0, None)] * (2 * len(limits))
    parts = optimize.minimize(objective, start, jac=True, bounds=bounds, tol=1e-12).x
    return parts[: len(limits)] - parts[len(limits) :]


def elastic_net(copies, y, laplacian=None):
    """Step 6 for a continuous outcome, on genes that are not sparse."""
    samples, genes, count = copies.shape
    columns, y, rows = unit(copies.reshape(samples, -1)), WorkingOutcome(y).residual(0), samples - 1
    level = stats.norm.isf(0.4 * min(1, rows / (genes * count)) / 2)
    findable = np.sqrt(2 * np.log(genes * count))

    def noise(b):
        return np.linalg.norm(y - columns @ b) / np.sqrt(rows)

    def fit(b, ridge=0.0, weights=1.0, graph=0.0):
        return penalized_fit(columns, y, level * noise(b) * weights * np.ones(len(b)), ridge, graph)

    def sizes(b):
        return np.abs(b).reshape(genes, count).sum(axis=1)

    before, b = np.inf, np.zeros(genes * count)
    while noise(b) < 0.95 * before:
        before, b = noise(b), fit(b)

    effects = b.reshape(genes, count).sum(axis=1)
    coherent = ((columns @ b) ** 2).sum() > 2 * effects @ effects
    trust = smoothness = graph = 0
    means = np.full((genes, genes), 1 / genes)
    if laplacian is not None:
        adjacency = np.diag(np.diag(laplacian)) - laplacian
        near = np.abs(adjacency) + np.abs(adjacency) @ np.abs(adjacency)
        np.fill_diagonal(near, 0)
        means = near / near.sum(axis=1, keepdims=True)
        roots = np.sqrt(sizes(b)) - np.sqrt(sizes(b)).mean()
        z = roots @ means @ roots / (roots.var() * np.linalg.norm(means + means.T) / np.sqrt(2))
        trust = 1 - 1 / max(z, 1) ** 2
        agreement = effects @ adjacency @ effects / (effects @ effects)
        smoothness = trust * np.clip(agreement / 0.65, 0, 1) ** 2
        graph = np.diag(np.diag(laplacian).repeat(count))
        graph = 0.13 * smoothness * (graph - np.kron(adjacency, np.ones((count, count))) / count)

    ridge, guidance = (0.13, smoothness) if coherent else (0, trust)
    b, support = fit(b, ridge) if coherent else b, np.ones(genes)
    for _ in range(3 * (guidance > 0 or not coherent)):
        support = ((means @ sizes(b) / sizes(b).mean() + 0.5) / 1.5) ** (guidance / 2)
        relief = 1 + (not coherent) * np.abs(b) / (findable * noise(b))
        b = fit(b, ridge, 1 / (relief * support.repeat(count)), graph)
    return np.abs(b).reshape(genes, count) * support[:, None] ** smoothness / np.sqrt(samples)


def spike_and_slab(copies, y, random):
    """Step 7 without a network."""
    samples, genes, count = copies.shape
    columns, outcome = unit(copies), WorkingOutcome(y)
    effects, odds, sums = np.zeros((genes, count)), 1 / genes, np.zeros((genes, count))

    def fitted():
        return columns.reshape(samples, -1) @ effects.ravel()

    def evidence(gene, slab):
        shrinkage = slab / (slab + outcome.noise)
        products = outcome.residual(fitted() - columns[:, gene] @ effects[gene]) @ columns[:, gene]
        factors = np.sqrt(1 - shrinkage) * np.exp(shrinkage * products**2 / (2 * outcome.noise))
        return factors, shrinkage * products, np.sqrt(shrinkage * outcome.noise)

    for number in range(6):
        findable = 2 * np.log(genes * count) * outcome.noise
        slab = ((effects**2).sum() + findable) / (np.count_nonzero(effects) + 1)
        factors = np.array([evidence(gene, slab)[0].mean() for gene in range(genes)])
        for _ in range(number):
            odds = min(1, (1 + (odds * factors / (1 + odds * factors)).sum()) * (1 + odds) / genes)
        expected = (odds * factors / (1 + odds * factors)).sum()
        order, room = np.argsort(-factors), 3 + 3 * min(expected, 20 + np.count_nonzero(effects))
        shortlist = order[(np.arange(genes) < room) | effects[order].any(axis=1)]
        for _ in range(6):
            for gene in shortlist:
                factors, means, spread = evidence(gene, slab)
                chances = factors / (factors.sum() + count / odds)
                effects[gene], copy = 0, np.searchsorted(chances.cumsum(), random.random())
                if copy < count:
                    effects[gene, copy] = random.normal(means[copy], spread)
                sums[gene] += chances * (number >= 3)
            outcome.refresh(fitted())
    return np.maximum(sums / 18 - 0.01, 0)


def statistics(importance):
    """Step 9, with the real copy first."""
    lead = (importance.max(axis=1)[:, None] - importance).sum(axis=1) / (importance.shape[1] - 1)
    return np.where(importance[:, 0] > importance[:, 1:].max(axis=1), lead, -lead)


def draw_q_values(values, knockoffs):
    """Step 9."""
    sizes = np.abs(values[values != 0])
    wins, losses = ((sign * values >= sizes[:, None]).sum(axis=1) for sign in (1, -1))
    bounds = (1 + losses) / (knockoffs * np.maximum(wins, 1e-9))
    return np.array([bounds[sizes <= value].min(initial=1) for value in values])


def vote(values, knockoffs):
    """Step 10, from a row of statistics for each draw and its number of knockoffs."""
    q_values = np.ones(values.shape[1])
    for count in np.unique(knockoffs):
        draws = np.sort([draw_q_values(row, count) for row in values[knockoffs == count]], axis=0)
        candidates = q_values == q_values.min() if count >= 20 else True
        needed = draws[2 * len(draws) // 3 if count >= 20 else len(draws) // 2]
        q_values = np.where(candidates, np.minimum(q_values, needed), q_values)
    return q_values
