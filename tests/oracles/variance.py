"""Kernels, REML and the component tests, straight from their definitions."""

import json
from functools import reduce
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import linalg

REFERENCE = Path(__file__).parents[1] / "association" / "reference"


def reference_case(name):
    """y, views, covariates and the values that the authors' R code, gaston and mpmath gave."""
    table = pd.read_csv(REFERENCE / f"case_{name}.csv")
    views = [table.filter(regex=f"^{prefix}").to_numpy(float) for prefix in "gme"]
    expected = json.loads((REFERENCE / "expected.json").read_text())[name]
    return table["y"].to_numpy(), views, table[["x1", "x2"]].to_numpy(), expected


def centred(kernel, weights=None):
    n = len(kernel)
    shift = np.eye(n) - (np.full(n, 1 / n) if weights is None else weights)
    return shift @ kernel @ shift.T


def products(kernels):
    orders = range(1, len(kernels) + 1)
    return [reduce(np.multiply, chosen) for k in orders for chosen in combinations(kernels, k)]


def with_intercept(covariates):
    return np.column_stack([np.ones(len(covariates)), covariates])


def mixed_model(y, kernels, covariates, variances):
    """The REML quantities at these variances."""
    design, parts = with_intercept(covariates), [np.eye(len(y)), *kernels]
    covariance = np.tensordot(variances, parts, 1)
    inverse = np.linalg.inv(covariance)
    normal = design.T @ inverse @ design
    projection = inverse - inverse @ design @ np.linalg.solve(normal, design.T @ inverse)
    dual = projection @ y
    images = np.array([part @ dual for part in parts])
    return {
        "loglik": -(np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(normal)[1] + y @ dual) / 2,
        "gradient": (images @ dual - [np.sum(projection * part) for part in parts]) / 2,
        "information": images @ projection @ images.T / 2,
        "fixed": np.linalg.solve(normal, design.T @ inverse @ y),
        "fixed_errors": np.sqrt(np.diag(np.linalg.inv(normal))),
        "blups": (variances[1:, None] * images[1:]).T,
    }


def efficient_ratio(y, kernels, tested, covariates, variances):
    """The weights of the chi-square mixture whose tail at zero is the classical p-value."""
    parts = [np.eye(len(y)), *kernels]
    contrasts = linalg.null_space(with_intercept(covariates).T)
    lower = np.linalg.cholesky(contrasts.T @ np.tensordot(variances, parts, 1) @ contrasts)
    whiten = np.linalg.solve(lower, contrasts.T)
    active = [part for part, variance in zip(parts, variances, strict=True) if variance > 0]
    *nuisance, target = (whiten @ part @ whiten.T for part in [*active, tested])
    fitted = np.linalg.lstsq(
        np.reshape(nuisance, (len(nuisance), -1)).T, target.ravel(), rcond=None
    )[0]
    rest, scores = target - np.tensordot(fitted, nuisance, 1), whiten @ y
    return np.linalg.eigvalsh(rest) - scores @ rest @ scores / (scores @ scores)
