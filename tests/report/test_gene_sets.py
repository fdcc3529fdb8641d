"""Gene sets on the whole ranking."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import omicsieve as osv
from omicsieve import report
from omicsieve.report.set_tests import SetTester
from oracles.algebra import normal_scores, off
from oracles.markers import gene_scores
from oracles.search import search

SETS = {f"set {k}": [f"G{gene}" for gene in range(20 * k, 20 * k + 20)] for k in range(10)}


def modules(rng, samples):
    """Ten sets of twenty genes, with a correlation of 0.5 within each."""
    shared = rng.normal(size=(samples, 10)).repeat(20, axis=1)
    return pd.DataFrame(shared + rng.normal(size=(samples, 200))).add_prefix("G")


def test_weak_genes_add_up_with_their_direction():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(100, 200))).add_prefix("G"), rng.normal(size=100)
    X.iloc[:, :60] += 0.2 * np.outer(y, np.r_[[1] * 20, [-1] * 20, [1.3, -1.3] * 10])
    sets = {name: [gene.lower() for gene in genes] for name, genes in SETS.items()}
    result = osv.select(X, y, draws=1)
    table = report.enrichment(result, sets).set_index("gene_set")
    enriched = table[table["p_bh"] <= 0.05]
    assert enriched["direction"].to_dict() == {"set 0": "up", "set 1": "down", "set 2": "mixed"}
    assert table["leading"]["set 1"].split()[0] == result.table["marginal_z"][20:40].idxmin()


@pytest.mark.slow
@pytest.mark.parametrize("samples", [40, 300])
def test_correlated_null_sets_keep_their_level(samples):
    rng = np.random.default_rng(1)
    X, hits = modules(rng, samples).to_numpy(), []
    for _ in range(30):
        tester = SetTester(search(X, rng.normal(size=samples)).ranking)
        hits += [tester.test(rows).p <= 0.05 for rows in np.arange(200).reshape(10, 20)]
    assert 1 <= sum(hits) <= stats.binom.isf(0.01, 300, 0.05)


@pytest.mark.parametrize(("samples", "error"), [(100, 1e-3), (600, 0.05)])
def test_the_correlation_is_that_of_the_residuals(samples, error):
    rng = np.random.default_rng(2)
    X = modules(rng, samples).to_numpy()
    y = X[:, :20].mean(axis=1) + rng.normal(size=samples)
    design = np.c_[np.ones(samples), normal_scores(y)]
    expected = np.corrcoef(off(design, gene_scores(X[:, :20])).T)[np.triu_indices(20, 1)]
    found = SetTester(search(X, y).ranking).correlation(np.arange(20))
    assert found == pytest.approx(expected.mean(), abs=error)


def test_one_strong_gene_does_not_carry_its_set():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(200, 200))
    tester = SetTester(search(X, X[:, 0] + 0.3 * rng.normal(size=200)).ranking)
    assert tester.test(np.arange(40)).p > 0.01
