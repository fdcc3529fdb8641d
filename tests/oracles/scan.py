"""Small studies for the scan, and what a loop over single tests finds in them."""

from itertools import product

import numpy as np
import pandas as pd

import omicsieve as osv
from omicsieve.simulate import omics_views


def make_genes(n, sizes, rng, correlation=0.0):
    """For each layer, each gene's features."""
    drawn = [omics_views(n, correlation=correlation, rng=rng) for _ in range(max(sizes))]
    return [[views[k] for views in drawn[:size]] for k, size in enumerate(sizes)]


def as_layers(genes):
    layers = []
    for layer in genes:
        owners = np.repeat(range(len(layer)), [gene.shape[1] for gene in layer])
        layers.append(osv.Layer(np.hstack(layer), list(enumerate(owners))))
    return layers


def brute_force(y, genes, covariates=None, test="overall", **options):
    """The p-value of every tuple, by rising p."""
    p = {}
    for numbers in product(*(range(len(layer)) for layer in genes)):
        views = [layer[number] for layer, number in zip(genes, numbers, strict=True)]
        p[numbers] = getattr(
            osv.kernel_test(y, views, covariates, n_jobs=1, **options), f"{test}_p"
        )
    return pd.Series(p).sort_values(kind="stable")


def hits_of(result):
    table = result.table.dropna(subset="p")
    return dict(
        zip(table.filter(like="gene_").itertuples(index=False, name=None), table["p"], strict=True)
    )


def assert_same_result(left, right):
    for name in (name for name, value in vars(left).items() if isinstance(value, pd.DataFrame)):
        pd.testing.assert_frame_equal(getattr(left, name), getattr(right, name), check_exact=True)
    for name in ("n_tests", "truncated", "notes", "counts", "significant", "shortlist_too_short"):
        assert getattr(left, name) == getattr(right, name), name
