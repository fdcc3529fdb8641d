"""One draw's statistic and filter, and each gene's marginal association."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LogisticRegression

import omicsieve as osv
from oracles.algebra import off

STUDY = osv.simulate.paper_design(100, 10)
GENES = STUDY.X.to_numpy()
KNOCKOFFS = osv.GaussianKnockoffs().fit_transform(GENES)
EDGES = STUDY.network.apply(STUDY.X.columns.get_indexer)
OUTCOME = STUDY.y.to_numpy()


def passing(statistics, fdr=0.1, **options):
    return int((np.array(statistics) >= osv.knockoff_threshold(statistics, fdr, **options)).sum())


@given(
    st.sets(st.integers(0, 109), min_size=1, max_size=3),
    st.sampled_from([None, EDGES]),
    st.sampled_from([OUTCOME, OUTCOME > 0, (np.exp(OUTCOME / 20), np.arange(100) % 3 > 0)]),
)
def test_swapping_genes_with_their_knockoffs_flips_only_their_statistics(genes, network, outcome):
    swapped = np.isin(np.arange(110), list(genes))
    before = osv.knockoff_statistics(GENES, KNOCKOFFS, outcome, network)
    after = osv.knockoff_statistics(
        np.where(swapped, KNOCKOFFS, GENES), np.where(swapped, GENES, KNOCKOFFS), outcome, network
    )
    assert np.count_nonzero(before) > 5
    assert np.array_equal(after, np.where(swapped, -before, before))


def test_true_genes_lead_their_knockoffs():
    statistics = osv.knockoff_statistics(STUDY.X, KNOCKOFFS, STUDY.y, STUDY.network)
    assert (statistics[:22] > 0).sum() >= 18


def test_knockoffs_equal_to_the_genes_select_nothing():
    noise = np.random.default_rng(0).normal(size=100)
    for outcome in noise, OUTCOME:
        assert passing(osv.knockoff_statistics(GENES, GENES, outcome)) == 0


def test_too_few_wins_select_nothing():
    assert passing([3, -1, 0.5]) == 0


def test_a_zero_is_never_selected():
    assert passing([*range(1, 31), 0, 0]) == 30


def test_tied_wins_and_losses_select_nothing_in_either_order():
    assert passing([1] * 10 + [-1] * 10) == passing([-1] * 10 + [1] * 10) == 0


def test_a_draw_needs_one_over_copies_times_fdr_wins():
    assert [passing([1] * wins) for wins in (9, 10)] == [0, 10]
    assert [passing([1] * wins, copies=2) for wins in (4, 5)] == [0, 5]
    assert passing([1], copies=10) == passing([1], offset=0) == 1


@given(st.lists(st.integers(-4, 12), max_size=60), st.integers(1, 3), st.integers(0, 1))
def test_the_threshold_is_the_least_that_meets_the_bound(values, copies, offset):
    values = np.array(values, float)
    allowed = [
        t
        for t in np.abs(values[values != 0])
        if 4 * (offset + (values <= -t).sum()) <= copies * (values >= t).sum()
    ]
    threshold = osv.knockoff_threshold(values, 0.25, copies=copies, offset=offset)
    assert threshold == min(allowed, default=np.inf)


def marginal(outcome, **options):
    return osv.select(GENES, outcome, aggregation="single", **options).table


@pytest.mark.parametrize("noise", [1e-3, 30])
def test_marginal_association_agrees_with_scipy(noise):
    outcome = GENES[:, 0] + noise * np.random.default_rng(0).normal(size=100)
    table, expected = marginal(outcome), stats.pearsonr(GENES, outcome[:, None], axis=0)
    assert table["correlation"].to_numpy() == pytest.approx(expected.statistic)


def test_a_binary_outcome_enters_as_its_logistic_residual():
    random = np.random.default_rng(0)
    age = random.normal(size=(100, 1))
    cases = age[:, 0] + random.logistic(size=100) > 0.5
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(age, cases)
    residual = cases - fit.predict_proba(age)[:, 1]
    expected = stats.pearsonr(
        off(np.c_[np.ones(100), age], GENES), residual[:, None], axis=0
    ).statistic
    table = marginal(cases, covariates=age)
    assert table["correlation"].to_numpy() == pytest.approx(expected, abs=2e-3)


def test_survival_enters_as_its_martingale_residual():
    time, event = np.exp(-OUTCOME / 20), np.arange(100) % 3 > 0
    at_risk = (time >= time[:, None]).sum(axis=1)
    residual = event - (time[:, None] >= time) @ (event / at_risk)
    expected = stats.pearsonr(GENES, residual[:, None], axis=0).statistic
    assert marginal((time, event))["correlation"].to_numpy() == pytest.approx(expected)
