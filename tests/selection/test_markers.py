from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from omicsieve._native import benjamini_hochberg
from omicsieve.runtime import control
from omicsieve.selection import _native
from omicsieve.study.alignment import align
from oracles import markers as oracle
from oracles.search import search


@pytest.fixture
def rng():
    return np.random.default_rng(14)


@pytest.fixture
def X(rng):
    return rng.normal(size=(300, 80)) + 0.5 * rng.normal(size=(300, 1))


def test_a_continuous_outcome_agrees_with_the_twin(X, rng):
    sex = rng.integers(2, size=300)
    y = np.exp(0.3 * (X[:, 3] - 0.7 * X[:, 70] + 0.5 * X[:, 9] + 0.3 * sex + rng.normal(size=300)))
    X = np.round(np.exp(X), 2)
    found = search(X, y, sex)
    first, markers = oracle.linear_search(X, y, sex)
    assert found.table.index.tolist() == [marker[0] for marker in markers] == [3, 70, 9]
    np.testing.assert_allclose(found.table.iloc[:, :4], np.array(markers)[:, 1:], rtol=1e-4)
    np.testing.assert_allclose(found.columns["marginal_p"], first, rtol=1e-4)
    expected = stats.false_discovery_control(first)
    np.testing.assert_allclose(found.columns["marginal_q"], expected, rtol=1e-4)
    assert found.global_p == found.columns["marginal_q"].min()


@pytest.mark.parametrize("family", ["binary", "survival"])
def test_ratios_are_those_of_the_model_at_entry(X, rng, family):
    risk = 1.2 * X[:, 5] - 0.8 * X[:, 6]
    time, end = rng.exponential(np.exp(-risk)), rng.exponential(size=300)
    y = rng.logistic(size=300) < risk if family == "binary" else (np.minimum(time, end), time < end)
    found = search(X, y)
    assert found.table.index.tolist() == [5, 6]
    assert found.ranking.scale == ("odds ratio" if family == "binary" else "hazard ratio")
    for entered in (1, 2):
        scores = oracle.gene_scores(X[:, 5 : 5 + entered])
        fit = oracle.logistic_fit(scores, y) if family == "binary" else oracle.cox_fit(scores, *y)
        marker = found.table.iloc[entered - 1]
        assert marker["effect"] == pytest.approx(fit[0][-1], rel=0.06)  # the ridge shrinks it
        assert 0.95 < (marker["high"] - marker["low"]) / (2 * 1.96 * fit[1][-1]) < 1.25


def test_each_class_gets_its_marker(X):
    labels = np.array(["a", "b", "c"]).repeat([150, 100, 50])
    X[labels == "b", 1] -= 2
    X[labels == "c", 2] += 2
    table = search(X, labels).table
    assert table["class"][[1, 2]].tolist() == ["b", "c"]
    assert table["high"][1] < 0 < table["low"][2]


def test_look_alikes_are_the_genes_that_could_stand_in(X, rng):
    X[:, 1] = X[:, 0] + 0.1 * rng.normal(size=300)
    X[:, 2] = -(X[:, 0] ** 3)
    X[:, 3] = X[:, 0] + 1.5 * rng.normal(size=300)
    table = search(X, X[:, 0] + rng.normal(size=300)).table
    assert len(table) == 1
    assert {table.index[0], *table["look_alikes"].iloc[0]} == {0, 1, 2}


def test_what_scores_leave_of_a_marker_is_not_credited_to_another_gene(X, rng):
    state = rng.random(300) < 0.5
    X[:, :2] += np.outer(state, [8, 4])
    assert search(X, X[:, 0] + 2 * rng.normal(size=300)).table.index.tolist() == [0]


def test_a_mutation_that_only_cases_carry_has_an_interval_clear_of_zero():
    y, mutation = np.arange(800) < 200, 1.0 * (np.arange(800) < 10)
    marker = search(mutation[:, None], y).table.iloc[0]
    # With a chance of q for a carrier, the deviance of ten cases is -20 log q.
    chance = np.exp(-stats.chi2.isf(0.05, 1) / 20)
    expected = np.log(chance / (1 - chance) * 600 / 190) * mutation.std(ddof=1)
    assert marker["low"] == pytest.approx(expected, rel=0.1)


def test_genes_that_cannot_be_tested_do_not_count(X, rng):
    y = X[:, 0] + X[:, 79] + rng.normal(size=300)
    extra = np.column_stack([np.ones(300), np.arange(300) == 7, X[:, 79]])
    plain, padded = (search(genes, y, X[:, 79]) for genes in (X[:, :79], np.c_[X[:, :79], extra]))
    assert padded.columns["marginal_p"][79:].tolist() == [1, 1, 1]
    np.testing.assert_allclose(padded.columns["marginal_q"][:79], plain.columns["marginal_q"])
    assert not padded.ranking.profiles[:, 79:].any()


def test_a_gene_that_is_the_outcome_is_found_in_few_samples(rng):
    X = rng.normal(size=(16, 2000))
    assert search(X, np.exp(X[:, 11])).table.index.tolist() == [11]


def test_ten_cases_are_enough_for_a_clear_marker(rng):
    X, y = rng.normal(size=(200, 2000)), np.arange(200) < 10
    X[y, 8] += 2.5
    assert search(X, y).table.index.tolist() == [8]


def test_a_gene_that_separates_the_classes_has_a_finite_ratio(X):
    table = search(X, X[:, 4] > 0.5).table
    assert table.index.tolist() == [4]
    assert 0 < table["low"][4] < table["high"][4] < 100


@pytest.mark.parametrize(("carriers", "ill"), [(2, 2), (3, 3), (6, 4), (10, 10)])
def test_a_rare_mutation_gets_about_its_exact_p_value(carriers, ill):
    y, mutation = np.arange(400) < 40, np.zeros((400, 1))
    mutation[40 - ill : 40 - ill + carriers] = 1
    exact = stats.hypergeom.sf(ill - 1, 400, 40, carriers)
    assert 0.3 < search(mutation, y).columns["marginal_p"][0] / exact < 5


@pytest.mark.slow
def test_null_outcomes_rarely_get_a_marker(rng):
    mutations = (rng.random((150, 100)) < 0.03).astype(float)
    X = np.c_[mutations, rng.lognormal(size=(150, 100))]
    hits = 0
    for _ in range(70):
        rare = rng.permutation(150) < 15
        for y in (rare, rare * rng.lognormal(size=150), (rng.exponential(size=150), rare)):
            hits += len(search(X, y).table) > 0
    assert hits <= stats.binom.isf(0.01, 210, 0.05)


def test_ten_cases_and_ten_controls_keep_the_level_over_all_arrangements():
    cases = np.array(list(combinations(range(1, 20), 9)))
    is_case = np.zeros((len(cases), 20), bool)
    is_case[:, 0] = is_case[np.arange(len(cases))[:, None], cases] = True
    study = align(np.arange(20) < 10, {"X": np.eye(20)}, subjects=False)
    ranks = np.argsort(is_case, axis=1).T.astype(float)
    p = _native.find_markers(ranks, study, control(1)).marginal.p_values
    assert 0.5 < np.mean(p <= 0.05 / 300) / (0.05 / 300) <= 1


def test_seven_samples_keep_the_level_over_all_orders():
    orders = np.array(list(permutations(range(7))), float).T
    study = align(np.arange(7.0), {"X": np.eye(7)}, subjects=False)
    p = np.sort(_native.find_markers(orders, study, control(1)).marginal.p_values)
    assert p[0] >= 2 / len(p)
    assert (np.arange(1, len(p) + 1) / len(p) / p).max() < 1.05


def test_repeated_samples_count_once(X, rng):
    y = X[:, 0] + rng.normal(size=300) > 0
    twice = np.arange(300).repeat(2)
    once, repeated = search(X, y), search(X[twice], y[twice], subjects=twice)
    np.testing.assert_allclose(
        repeated.columns["marginal_z"], once.columns["marginal_z"], atol=0.02
    )


def test_order_and_threads_change_nothing(X, rng):
    y = X[:, :3].sum(axis=1) + rng.normal(size=300)
    order = rng.permutation(300)
    one, two, mixed = search(X, y), search(X, y, jobs=2), search(X[order], y[order])
    pd.testing.assert_frame_equal(one.table, two.table, check_exact=True)
    pd.testing.assert_frame_equal(one.table, mixed.table)
    np.testing.assert_allclose(one.ranking.profiles, mixed.ranking.profiles, atol=1e-3)


def test_a_long_list_says_that_it_was_cut(rng):
    X = rng.normal(size=(1000, 30))
    found = search(X, X.sum(axis=1))
    assert len(found.table) == 25
    assert "ended at 25" in found.notes[0]


def test_benjamini_hochberg_agrees_with_scipy(rng):
    p = np.r_[0, 1, np.round(rng.random(50) ** 4, 3)]
    np.testing.assert_allclose(benjamini_hochberg(p), stats.false_discovery_control(p))
    whole = stats.false_discovery_control(np.r_[p, np.ones(48)])[:52]
    np.testing.assert_allclose(benjamini_hochberg(p, 100), whole)
    with pytest.raises(ValueError, match="more p-values than tests"):
        benjamini_hochberg(p, 3)
