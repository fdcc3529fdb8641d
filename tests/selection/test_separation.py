import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, optimize

import omicsieve as osv

METHODS = ["maxent", "mvr", "sdp", "equi"]


def random_correlation(seed, genes, extra_samples=10):
    rng = np.random.default_rng(seed)
    samples = genes + extra_samples
    values = rng.normal(size=(samples, genes)) + rng.normal(size=(samples, 1)) * rng.random(genes)
    return np.corrcoef(values.T).reshape(genes, genes)


@given(
    seed=st.integers(0, 10_000),
    genes=st.integers(1, 60),
    extra=st.sampled_from([2, 300]),
    knockoffs=st.sampled_from([1, 2, 10]),
    factor=st.sampled_from([1, 3]),
)
def test_entropy_and_mvr_are_stationary(seed, genes, extra, knockoffs, factor):
    correlation = random_correlation(seed, genes, extra)
    bound = (knockoffs + 1) / knockoffs * correlation
    s = osv.solve_s(correlation, knockoffs=knockoffs, entropy_factor=factor, tol=1e-10)
    assert np.linalg.eigvalsh(bound - np.diag(s))[0] > 0
    precisions = np.linalg.inv(bound - np.diag(s)).diagonal()
    np.testing.assert_allclose(precisions * s, factor * knockoffs, rtol=1e-4)
    s = osv.solve_s(correlation, "mvr", knockoffs=knockoffs, tol=1e-10)
    assert np.linalg.eigvalsh(bound - np.diag(s))[0] > 0
    lengths = np.linalg.norm(np.linalg.inv(bound - np.diag(s)), axis=0)
    np.testing.assert_allclose(lengths * s, knockoffs, rtol=1e-4)


@pytest.mark.parametrize(("genes", "extra"), [(8, 2), (12, 200), (20, 15)])
def test_the_sdp_reaches_its_dual_bound(genes, extra):
    correlation = random_correlation(genes, genes, extra)
    s = osv.solve_s(correlation, "sdp")

    # Any Z = FF' with diag(Z) = 1 - u + v, for u and v >= 0, bounds the sum by 2 tr(ΣZ) + sum(u).
    def dual(values):
        u, v, directions = values[:genes], values[genes : 2 * genes], values[2 * genes :]
        directions = directions.reshape(genes, genes)
        lengths = np.sqrt(1 - u + v)[:, None]
        norms = np.linalg.norm(directions, axis=1, keepdims=True)
        unit = directions / norms
        pushed = 2 * correlation @ (lengths * unit)
        along = (pushed * unit).sum(axis=1, keepdims=True)
        turning = 2 * lengths * (pushed - along * unit) / norms
        growing = (along / lengths).ravel()
        return (lengths * along).sum() + u.sum(), np.r_[1 - growing, growing, turning.ravel()]

    bounds = [(0, 1 - 1e-12)] * genes + [(0, None)] * genes + [(None, None)] * genes**2
    start = np.r_[np.zeros(2 * genes), np.eye(genes).ravel()]
    best = optimize.minimize(dual, start, jac=True, bounds=bounds, tol=1e-14).fun
    assert np.linalg.eigvalsh(2 * correlation - np.diag(s))[0] > 0
    assert 0 < s.min() <= s.max() < 1
    assert s.sum() == pytest.approx(best, rel=3e-6)


@pytest.mark.parametrize("rho", [0, 0.3, 0.8])
def test_equal_correlations_have_a_closed_form(rho):
    correlation = rho + (1 - rho) * np.eye(30)
    for method in "sdp", "equi":
        np.testing.assert_allclose(osv.solve_s(correlation, method), min(1, 2 - 2 * rho), rtol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_blocks_order_and_variances_do_not_matter(method):
    blocks = linalg.block_diag(random_correlation(1, 7), 1, random_correlation(2, 12))
    order, deviations = np.random.default_rng(0).permutation(20), np.geomspace(1e-3, 1e3, 20)
    joined = osv.solve_s(blocks + 1e-300, method, tol=1e-8)
    covariance = (blocks * np.outer(deviations, deviations))[order][:, order]
    s = osv.solve_s(covariance, method, tol=1e-8)
    np.testing.assert_allclose(s / deviations[order] ** 2, joined[order], atol=1e-4)
    np.testing.assert_array_equal(s, osv.solve_s(covariance, method, tol=1e-8, n_jobs=1))


@pytest.mark.parametrize("method", METHODS)
def test_near_twins_get_a_tiny_s_and_spare_the_rest(method):
    correlation = random_correlation(3, 10, 200)
    twinned = correlation[np.ix_([*range(10), 0], [*range(10), 0])]
    twinned[0, 10] = twinned[10, 0] = 1 - 1e-12
    s = osv.solve_s(twinned, method)
    np.linalg.cholesky(2 * twinned - np.diag(s))
    assert 0 < s[[0, 10]].min() <= s[[0, 10]].max() < 1e-11
    if method != "equi":
        assert s[1:10].mean() > 0.8 * osv.solve_s(correlation, method)[1:].mean()


@pytest.mark.parametrize("method", METHODS)
def test_group_knockoffs_are_valid_and_free_of_the_correlation_within_groups(method):
    groups = np.arange(18) % 6
    within = 0.999 * (groups[:, None] == groups) + 0.001 * np.eye(18)
    correlation = 0.001 * np.eye(18) + 0.999 * random_correlation(4, 6, 200)[groups][:, groups]
    S = osv.solve_s(correlation, method, groups=groups)
    assert not S[within == 0].any()
    assert min(np.linalg.eigvalsh(S)[0], np.linalg.eigvalsh(2 * correlation - S)[0]) > 0
    assert S.diagonal().mean() > 100 * osv.solve_s(correlation, method).mean()
    singles = osv.solve_s(correlation, method, groups=range(18))
    np.testing.assert_array_equal(singles, np.diag(osv.solve_s(correlation, method)))


def test_group_entropy_is_close_to_that_of_the_best_block_diagonal_matrix():
    correlation, groups = random_correlation(5, 24, 60), np.arange(24) // 4
    S = osv.solve_s(correlation, groups=groups)
    best = S.copy()
    for group in np.tile(np.arange(6), 200):
        block = np.ix_(groups == group, groups == group)
        best[block] = (
            best[block] + np.linalg.inv(np.linalg.inv(2 * correlation - best)[block])
        ) / 2
    ours, most = (np.linalg.slogdet(M @ (2 * correlation - M))[1] for M in (S, best))
    assert (most - ours) / 24 < 0.01


def test_labels_are_aligned():
    genes, correlation = list("abcd"), random_correlation(6, 4)
    frame = pd.DataFrame(correlation, genes, genes).iloc[::-1]
    np.testing.assert_array_equal(
        osv.solve_s(frame, groups=pd.Series(list("xxxy"), list("dcab"))),
        osv.solve_s(correlation, groups=[0, 1, 0, 0]),
    )


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        *((np.ones((3, 3)), {"method": method}, "positive definite") for method in METHODS),
        (np.zeros((2, 2)), {}, "positive definite"),
        (np.triu(np.ones((3, 3))), {}, "symmetric"),
        (np.ones((3, 2)), {}, "square"),
        (np.ones(3), {}, "square"),
        (np.full((2, 2), np.nan), {}, "covariance matrix"),
        (np.eye(2), {"method": "asdp"}, "one of .maxent., .mvr., .sdp., .equi."),
        (np.eye(2), {"knockoffs": 0}, "knockoffs must be a whole number of at least 1"),
        (np.eye(2), {"groups": [1]}, "1 group labels for 2 genes"),
        (np.eye(2), {"groups": [1, None]}, "no label for 1"),
    ],
)
def test_bad_input_is_named(matrix, options, message):
    with pytest.raises(ValueError, match=message):
        osv.solve_s(matrix, **options)
