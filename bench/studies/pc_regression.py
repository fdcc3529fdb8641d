"""The RobKMR paper's comparators: tests of a three-way product of principal components."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

import omicsieve as osv
from omicsieve.simulate.association import Triplet

Array = NDArray[np.float64]

# Of the SNPs, the rings and the category. More would leave too little of 100 samples.
COMPONENTS = (3, 2, 3)


def principal_components(view: Array, count: int) -> Array:
    return np.linalg.svd(view - view.mean(axis=0), full_matrices=False)[0][:, :count] * np.sqrt(
        len(view)
    )


def all_products(data: Triplet) -> tuple[Array, Array]:
    """The covariates with every term below the third order, and the three-way terms."""
    scores = map(principal_components, data.views, COMPONENTS)
    choices = [list(enumerate([np.ones(len(data.y)), *block.T])) for block in scores]
    lower, highest = [*data.covariates.T], []
    for (i, first), (j, second), (k, third) in product(*choices):
        (highest if i and j and k else lower).append(first * second * third)
    return np.column_stack(lower), np.column_stack(highest)


def adjusted(y: Array, nuisance: Array, tested: Array) -> tuple[Array, Array, int]:
    """The outcome and the tested columns off the nuisance, and the degrees of freedom left."""
    basis = linalg.orth(nuisance)
    return y - basis @ (basis.T @ y), tested - basis @ (basis.T @ tested), len(y) - basis.shape[1]


def f_test(y: Array, nuisance: Array, tested: Array) -> float:
    residuals, columns, freedom = adjusted(y, nuisance, tested)
    basis = linalg.orth(columns, rcond=1e-8)
    explained = np.square(basis.T @ residuals).sum() / (residuals @ residuals)
    return float(
        special.betainc((freedom - basis.shape[1]) / 2, basis.shape[1] / 2, max(0, 1 - explained))
    )


def partial_pcar(data: Triplet) -> float:
    """pPCAR: every feature, and the product of the first components."""
    first = np.prod([principal_components(view, 1) for view in data.views], axis=0)
    return f_test(
        data.y, np.column_stack([np.ones(len(data.y)), data.covariates, *data.views]), first
    )


def full_pcar(data: Triplet) -> float:
    """fPCAR: an F test of all the three-way products, given those of lower order."""
    return f_test(data.y, *all_products(data))


def skat(data: Triplet) -> float:
    """SKAT's test, with a linear kernel on the same products and the same null model."""
    residuals, columns, freedom = adjusted(data.y, *all_products(data))
    statistic = np.square(columns.T @ residuals).sum() / (residuals @ residuals / freedom)
    return float(osv.chi2_mixture_sf(statistic, np.linalg.eigvalsh(columns.T @ columns)))


COMPARATORS: dict[str, Callable[[Triplet], float]] = {
    "pPCAR": partial_pcar,
    "fPCAR": full_pcar,
    "SKAT": skat,
}
