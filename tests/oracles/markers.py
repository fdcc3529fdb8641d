"""The search for markers in plain NumPy, for independent samples and straight-line covariates."""

import numpy as np
import pandas as pd
from scipy import special, stats

from oracles.algebra import normal_scores, off


def gene_scores(X):
    """Blom's scores, of which tied values share the mean, with variance 1."""
    n = len(X)
    quantiles = normal_scores(np.arange(n))
    columns = [
        pd.Series(quantiles[stats.rankdata(x, "ordinal").astype(int) - 1])
        .groupby(x)
        .transform("mean")
        for x in X.T
    ]
    scores = np.column_stack(columns)
    return scores / scores.std(axis=0, ddof=1)


def linear_tests(scores, y, design):
    """Each gene's slope and its standard error: the larger of the classical and the sandwich."""
    z, e = off(design, scores), off(design, y)
    freedom = len(y) - design.shape[1] - 1
    squares = np.maximum((z**2).sum(axis=0), 1e-12)
    slopes = e @ z / squares
    left = e[:, None] - slopes * z
    classical = (left**2).sum(axis=0) / freedom / squares
    reverse = z - np.outer(e, e @ z / (e @ e))
    meat = np.minimum((z**2 * left**2).sum(axis=0), e**2 @ reverse**2)
    sandwich = meat * len(y) / freedom / squares**2
    # The correlation that these variances imply, shrunken so that equal rankings get 2/n!.
    half = freedom / 2
    log_tail = np.log(2 * half) + special.betaln(half, 0.5) - special.gammaln(freedom + 3)
    shares = -np.expm1(log_tail / half) / (
        1 + freedom * np.maximum(classical, sandwich) / slopes**2
    )
    return slopes, np.abs(slopes) * np.sqrt((1 - shares) / shares / freedom), freedom


def with_shapes(design, shapes, y):
    """Add the shape with the largest score statistic, while that is above 2."""
    while True:
        z, e = off(design, shapes), off(design, y)
        variances = e @ e / (len(y) - design.shape[1]) * np.maximum((z**2).sum(axis=0), 1e-9)
        statistics = (e @ z) ** 2 / variances
        if statistics.max() <= 2:
            return design
        design = np.column_stack([design, shapes[:, statistics.argmax()]])


def linear_search(X, y, covariates):
    """Return the first step's p-values, and (gene, p, effect, low, high) for each marker."""
    scores, y = gene_scores(X), normal_scores(y)
    design = np.column_stack([np.ones(len(y)), covariates])
    first, markers, shapes = None, [], []
    while True:
        slopes, errors, freedom = linear_tests(scores, y, design)
        p = 2 * stats.t.sf(np.abs(slopes / errors), freedom)
        first = p.copy() if first is None else first
        p[[marker[0] for marker in markers]] = 1
        gene = p.argmin()
        if p[gene] > 0.05 / len(p):
            return first, markers
        margin = stats.t.isf(0.025, freedom) * errors[gene]
        markers.append((gene, p[gene], slopes[gene], slopes[gene] - margin, slopes[gene] + margin))
        shapes += [X[:, gene], scores[:, gene] ** 2, scores[:, gene] ** 3]
        design = with_shapes(np.column_stack([design, scores[:, gene]]), np.transpose(shapes), y)


def _newton(derivatives, size):
    """The maximum of a likelihood, with Wald's standard errors."""
    coefficients = np.zeros(size)
    for _ in range(30):
        gradient, information = derivatives(coefficients)
        coefficients += np.linalg.solve(information, gradient)
    return coefficients, np.sqrt(np.diag(np.linalg.inv(information)))


def logistic_fit(columns, y):
    design = np.column_stack([np.ones(len(y)), columns])

    def derivatives(coefficients):
        mean = 1 / (1 + np.exp(-design @ coefficients))
        return design.T @ (y - mean), design.T * (mean * (1 - mean)) @ design

    return _newton(derivatives, design.shape[1])


def cox_fit(columns, time, event):
    def derivatives(coefficients):
        gradient, information = 0, 0
        for i in np.flatnonzero(event):
            at_risk = columns[time >= time[i]]
            risk = np.exp(at_risk @ coefficients)
            centre = risk @ at_risk / risk.sum()
            gradient = gradient + columns[i] - centre
            information = (
                information + (at_risk - centre).T * risk @ (at_risk - centre) / risk.sum()
            )
        return gradient, information

    return _newton(derivatives, columns.shape[1])
