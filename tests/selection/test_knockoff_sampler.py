"""The joint distribution of genes and their knockoffs."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import toeplitz
from sklearn.covariance import ledoit_wolf

import omicsieve as osv

CHAIN = toeplitz(0.6 ** np.arange(8))


def gaussian(samples, correlation, seed=0):
    noise = np.random.default_rng(seed).standard_normal((samples, len(correlation)))
    return noise @ np.linalg.cholesky(correlation).T


def with_factors(samples, genes, factors, seed=0):
    random = np.random.default_rng(seed)
    loadings = random.standard_normal((factors, genes))
    loadings /= np.linalg.norm(loadings, axis=0)
    shared = random.standard_normal((samples, factors)) @ loadings
    return shared + random.standard_normal((samples, genes))


def joint_correlation(correlation, separation, copies):
    every = np.ones((copies + 1, copies + 1))
    return np.kron(every, correlation - separation) + np.kron(np.eye(copies + 1), separation)


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("separation", ["maxent", "mvr", "sdp", "equi"])
@pytest.mark.parametrize("covariance", ["factor", "ledoit_wolf", CHAIN])
def test_joint_moments(covariance, separation, copies):
    scales, centres = np.arange(1, 9), np.arange(8) * 100
    genes = gaussian(20_000, CHAIN) * scales + centres
    sampler = osv.GaussianKnockoffs(covariance, separation, copies=copies)
    both = np.hstack([genes, sampler.fit_transform(genes)])

    assert sampler.s_ == pytest.approx(osv.solve_s(CHAIN, separation, knockoffs=copies), abs=0.08)
    assert both.mean(axis=0) == pytest.approx(np.tile(genes.mean(axis=0), copies + 1))
    expected = joint_correlation(CHAIN, np.diag(sampler.s_), copies)
    assert np.cov((both / np.tile(scales, copies + 1)).T) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("copies", [1, 2])
def test_joint_moments_of_group_knockoffs(copies):
    groups = [0, 0, 0, 1, 2, 2, 3, 1]
    genes = gaussian(20_000, CHAIN)
    knockoffs = osv.GaussianKnockoffs(CHAIN, copies=copies, groups=groups).fit_transform(genes)
    joint = np.cov(np.hstack([genes, knockoffs]).T)
    separation = (CHAIN - joint[:8, 8:16]) * np.equal.outer(groups, groups)
    assert separation[0, 1] > 0.3
    assert joint == pytest.approx(joint_correlation(CHAIN, separation, copies), abs=0.06)


def test_new_samples_get_knockoffs_too():
    sampler = osv.GaussianKnockoffs().fit(3 * gaussian(5000, CHAIN) + 7)
    genes = 3 * gaussian(20_000, CHAIN, seed=1) + 7
    both = np.hstack([genes, sampler.transform(genes)])
    assert both.mean(axis=0) == pytest.approx(7, abs=0.2)
    expected = joint_correlation(CHAIN, np.diag(sampler.s_), 1)
    assert np.cov(both.T) / 9 == pytest.approx(expected, abs=0.08)


def test_factors_are_found_and_shared():
    genes, others = np.split(with_factors(300, 400, 4), 2)
    sampler = osv.GaussianKnockoffs().fit(genes)
    knockoffs = sampler.transform(genes)
    assert sampler.n_factors_ in (4, 5)

    scores = np.linalg.svd((genes - genes.mean(axis=0)) / genes.std(axis=0))[0][:, :4]
    assert scores.T @ knockoffs == pytest.approx(scores.T @ genes, abs=1e-3)
    # What is not shared is the noise, of variance 1, in the fitted samples and in others.
    for real, copy in (genes, knockoffs), (others, sampler.transform(others)):
        assert (real - copy).var(axis=0).mean() == pytest.approx(2, abs=0.15)


def test_knockoffs_keep_the_part_that_covariates_explain():
    random = np.random.default_rng(0)
    covariates = pd.DataFrame({"age": random.normal(size=90), "site": list("abc") * 30})
    design = pd.get_dummies(covariates).to_numpy(float)
    genes = design @ random.normal(size=(4, 8)) + gaussian(90, CHAIN)
    sampler = osv.GaussianKnockoffs().fit(genes, covariates=covariates)
    assert design.T @ sampler.transform(genes) == pytest.approx(design.T @ genes)
    with pytest.raises(ValueError, match="covariates"):
        sampler.transform(genes[:10])


def test_ledoit_wolf_agrees_with_scikit_learn():
    genes = gaussian(200, toeplitz(0.7 ** np.arange(60)))
    shrunk = ledoit_wolf((genes - genes.mean(axis=0)) / genes.std(axis=0))[0]
    ours = osv.GaussianKnockoffs("ledoit_wolf", "equi").fit(genes).s_
    assert ours == pytest.approx(2 * np.linalg.eigvalsh(shrunk)[0], rel=0.03)


def test_a_constant_gene_is_its_own_knockoff():
    genes = gaussian(50, CHAIN)
    genes[:, 2] = 0.1
    for covariance in "factor", "ledoit_wolf":
        knockoffs = osv.GaussianKnockoffs(covariance).fit_transform(genes)
        assert np.isfinite(knockoffs).all()
        assert knockoffs[:, 2] == pytest.approx(0.1)


@pytest.mark.parametrize("covariance", ["factor", "ledoit_wolf"])
def test_threads_change_no_bit_and_the_seed_every_value(covariance):
    genes = with_factors(60, 200, 2)
    one, two, other = (
        osv.GaussianKnockoffs(covariance, copies=2, **options).fit_transform(genes)
        for options in ({"n_jobs": 1}, {"n_jobs": 2}, {"rng": 1})
    )
    assert np.array_equal(one, two)
    assert (one != other).all()


def test_the_diagnostic_tells_a_wrong_model_from_a_right_one():
    genes = with_factors(100, 150, 3)
    outcome = np.random.default_rng(1).normal(size=100)
    right = osv.select(genes, outcome, aggregation="single")
    wrong = osv.select(genes, outcome, aggregation="single", covariance=np.eye(150))
    assert abs(right.knockoffs.diagnostic) < 0.1
    squares = np.corrcoef(genes.T) ** 2
    assert wrong.table["diagnostic"].to_numpy() == pytest.approx(
        99 * (squares.sum(axis=0) - 1) / 149 - 1, rel=1e-3
    )
    assert "too high" in wrong.summary()


def test_a_dense_model_past_the_blocking_limits_has_the_same_bits_on_any_thread_count():
    X = np.random.default_rng(8).standard_normal((30, 1540))
    X += X[:, :1]
    one, two = (
        osv.GaussianKnockoffs("ledoit_wolf", n_jobs=jobs).fit_transform(X) for jobs in (1, 2)
    )
    np.testing.assert_array_equal(one, two)
