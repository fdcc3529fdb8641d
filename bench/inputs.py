"""Simulated inputs for the timings that have no peer."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import omicsieve as osv

Array = NDArray[np.float64]


def transcriptome(samples: int, genes: int, seed: int = 11) -> Array:
    """Like real expression: 20 broad factors, and modules of 20 correlated genes."""
    rng = np.random.default_rng(seed)
    loadings = rng.standard_normal((20, genes)) / np.arange(2, 22)[:, None] ** 0.8
    values = rng.standard_normal((samples, 20)) @ loadings
    values += 0.7 * rng.standard_normal((samples, -(-genes // 20))).repeat(20, axis=1)[:, :genes]
    values += 0.7 * rng.standard_normal((samples, genes))
    return values


def network(genes: int, edges: int, seed: int = 12) -> pd.DataFrame:
    """Distinct edges among column positions, mostly between nearby genes."""
    rng = np.random.default_rng(seed)
    first = rng.integers(genes, size=3 * edges)
    second = (first + rng.geometric(min(genes / edges / 3, 0.5), 3 * edges)) % genes
    pairs = np.unique(np.minimum(first, second) * genes + np.maximum(first, second))
    pairs = rng.permutation(pairs[pairs // genes != pairs % genes])[:edges]
    return pd.DataFrame({"gene_a": pairs // genes, "gene_b": pairs % genes})


def outcome(values: Array, true_genes: int, seed: int = 13) -> Array:
    """Unit noise, plus an effect of 0.4 for every third gene from the first."""
    noise = np.random.default_rng(seed).standard_normal(len(values))
    return 0.4 * values[:, : 3 * true_genes : 3].sum(axis=1) + noise


def null_scan(
    genes: tuple[int, int, int], samples: int = 108
) -> tuple[pd.Series, list[osv.Layer], pd.DataFrame]:
    """The first three arguments of `scan`: the RobKMR paper's layers and an unrelated outcome."""
    study = osv.simulate.omics_study(samples, genes, effects=(0, 0, 0), rng=14)
    layers = [osv.Layer(data, study.genes[name]) for name, data in study.layers.items()]
    return study.phenotypes["y"], layers, study.phenotypes[["x1", "x2"]]
