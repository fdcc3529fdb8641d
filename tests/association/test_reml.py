import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import omicsieve as osv
from omicsieve.simulate import omics_triplet
from oracles.variance import centred, mixed_model, products, reference_case


def problem(seed, n=50):
    data = omics_triplet(n, (0.6, 0.3), rng=seed)
    return data.y, [centred(osv.gram_matrix(view)) for view in data.views], data.covariates


@pytest.mark.parametrize("count", [6, 7])
@pytest.mark.parametrize("case", "ABC")
def test_matches_the_reference_and_gaston(case, count):
    y, views, covariates, expected = reference_case(case)
    loss = "squares" if expected["centring"] == "mean" else "huber"
    kernels = [
        osv.kirwls(osv.gram_matrix(view, kind), loss).centered
        for view, kind in zip(views, expected["kernels"], strict=True)
    ]
    fit = osv.reml(y, products(kernels)[:count], covariates)
    optimum, gaston = expected[f"reml_optimum_{count}"], expected[f"gaston_{count}"]
    assert fit.converged
    assert fit.loglik == pytest.approx(optimum["loglik"], abs=1e-5)
    assert fit.loglik == pytest.approx(gaston["logL"], abs=2e-4)
    np.testing.assert_allclose(fit.components, optimum["theta"], atol=2e-3)
    np.testing.assert_allclose(fit.fixed_effects, gaston["beta"], atol=2e-4)
    assert list(fit.at_boundary) == [value == 0 for value in optimum["theta"]]


@given(st.integers(0, 10_000), st.integers(30, 70))
def test_the_fit_is_optimal_and_consistent(seed, n):
    y, kernels, covariates = problem(seed, n)
    fit = osv.reml(y, kernels, covariates, tol=1e-10)
    truth = mixed_model(y, kernels, covariates, fit.components)
    inside = ~fit.at_boundary
    assert np.abs(truth["gradient"][inside]).max() < 1e-3
    assert (truth["gradient"][~inside] < 1e-3).all()
    assert fit.loglik == pytest.approx(truth["loglik"], abs=1e-6)
    assert fit.shares.sum() == pytest.approx(1)
    np.testing.assert_allclose(fit.fixed_effects, truth["fixed"], atol=1e-6)
    np.testing.assert_allclose(fit.fixed_standard_errors, truth["fixed_errors"], rtol=1e-5)
    np.testing.assert_allclose(fit.blups, truth["blups"], atol=1e-6)
    errors = np.sqrt(np.diag(np.linalg.inv(truth["information"][np.ix_(inside, inside)])))
    known = fit.identifiable[inside]
    np.testing.assert_allclose(fit.standard_errors[inside][known], errors[known], rtol=1e-4)
    assert np.isnan(fit.standard_errors[~inside]).all()


@given(st.integers(0, 10_000), st.integers(-8, 8), st.integers(-8, 8))
def test_units_and_sample_order_do_not_matter(seed, y_power, kernel_power):
    y, kernels, covariates = problem(seed)
    order = np.random.default_rng(seed).permutation(len(y))
    moved = [10.0**kernel_power * kernel[np.ix_(order, order)] for kernel in kernels]
    other = osv.reml(10.0**y_power * (y[order] + 1e3), moved, covariates[order] + 50)
    np.testing.assert_allclose(other.shares, osv.reml(y, kernels, covariates).shares, atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_steps_in_single_precision_reach_the_same_optimum(seed):
    y, kernels, covariates = problem(seed, 120)
    kernels = products(kernels)[:6]
    fit = osv.reml(y, kernels, covariates)
    # Kernels of this size would overflow single precision, so all their steps are in double.
    exact = osv.reml(y, [1e45 * kernel for kernel in kernels], covariates, tol=1e-12)
    truth = mixed_model(y, kernels, covariates, fit.components)
    assert fit.converged
    assert fit.iterations <= 8
    assert fit.loglik == pytest.approx(truth["loglik"], abs=1e-9)
    assert fit.loglik == pytest.approx(exact.loglik, abs=1e-6)
    assert osv.reml(y, kernels, covariates, max_iter=2).iterations == 2


def test_prediction_is_the_conditional_mean():
    y, kernels, covariates = problem(3, 80)
    old, new = slice(60), slice(60, None)
    fit = osv.reml(y[old], [kernel[old, old] for kernel in kernels], covariates[old])
    covariance = np.tensordot(fit.components, [np.eye(80), *kernels], 1)
    mean = fit.fixed_effects[0] + covariates @ fit.fixed_effects[1:]
    expected = mean[new] + covariance[new, old] @ np.linalg.solve(
        covariance[old, old], (y - mean)[old]
    )
    np.testing.assert_allclose(
        fit.predict([kernel[new, old] for kernel in kernels], covariates[new]), expected
    )


def test_labelled_kernels_and_a_missing_outcome():
    y, kernels, covariates = problem(4)
    y[7] = np.nan
    plain = osv.reml(y, kernels, covariates)
    ids = [f"s{i:02d}" for i in range(len(y))]
    frames = {
        name: pd.DataFrame(kernel, ids, ids).sample(frac=1, random_state=0)
        for name, kernel in zip("abc", kernels, strict=True)
    }
    labelled = osv.reml(pd.Series(y, ids), frames, pd.DataFrame(covariates, ids))
    assert list(labelled.table.index) == ["noise", "a", "b", "c"]
    assert len(labelled.blups) == 49
    np.testing.assert_allclose(labelled.components, plain.components)
    np.testing.assert_allclose(
        labelled.predict(frames, pd.DataFrame(covariates, ids))[ids],
        plain.predict(kernels, covariates),
    )


def test_degenerate_kernels_are_flagged():
    y, (first, second, _), covariates = problem(5, 80)
    direction = np.random.default_rng(5).normal(size=80)
    for kernels, flags in [
        ([first, second], [True, True, True]),
        ([first, first, second], [True, False, False, True]),
        ([np.eye(80) + 1e-3 * second, first], [False, False, True]),
        ([np.outer(direction, direction), first], [True, False, True]),
        ([np.ones((80, 80)), np.zeros((80, 80))], [True, False, False]),
    ]:
        fit = osv.reml(y, kernels, covariates)
        assert list(fit.identifiable) == flags
        assert np.isfinite([fit.loglik, *fit.components, *fit.fixed_effects]).all()
    twice, once = osv.reml(y, [first, first], covariates), osv.reml(y, first, covariates)
    assert twice.loglik == pytest.approx(once.loglik, abs=1e-5)


@pytest.mark.parametrize("n", [40, 150])
def test_an_outcome_without_noise(n):
    features = np.random.default_rng(6).normal(size=(n, 3))
    fit = osv.reml(features.sum(axis=1), features @ features.T)
    assert list(fit.at_boundary) == [True, False]
    assert fit.shares[1] > 1 - 1e-6


def test_the_low_rank_route_is_exact():
    rng = np.random.default_rng(7)
    factors = [rng.normal(size=(1000, rank)) for rank in (3, 12)]
    covariates = rng.normal(size=(1000, 2))
    y = factors[1] @ rng.normal(size=12) / 4 + factors[0][:, 0] / 4 + rng.normal(size=1000)
    kernels = [factor @ factor.T for factor in factors]
    narrow = osv.reml(y, kernels, covariates, tol=1e-10)
    whole = osv.reml(y, [kernels[0], kernels[1] + 1e-6 * np.eye(1000)], covariates, tol=1e-10)
    assert narrow.loglik == pytest.approx(whole.loglik, abs=1e-7)
    for field in ("components", "standard_errors", "fixed_standard_errors", "random_effects"):
        np.testing.assert_allclose(getattr(narrow, field), getattr(whole, field), atol=1e-5)


def test_a_sparse_kernel():
    y, _, covariates = problem(3)
    siblings = np.kron(np.eye(10), np.ones((5, 5)))
    sparse = osv.reml(y, csr_array(siblings), covariates)
    assert sparse.loglik == osv.reml(y, siblings, covariates).loglik


def test_bad_input():
    y, kernels, covariates = problem(8)
    for arguments, message in [
        ((y, []), "at least one kernel"),
        ((y, [kernels[0][:, :9]]), "square"),
        ((y, [kernels[0], kernels[1][:9, :9]]), "rows"),
        ((y, [np.tri(50)]), "kernel matrix 1 must be symmetric"),
        ((y, [kernels[0] + 1e-4 * np.eye(50, k=49)]), "kernel matrix 1 must be symmetric"),
        ((y, [np.where(np.eye(50, k=3), np.inf, kernels[0])]), "inf"),
        ((y, [kernels[0], 1 - np.eye(50)]), "kernel matrix 2 is not positive"),
        ((y, [kernels[0] * np.nan]), "nan"),
        ((y, [kernels[0] * 1e200]), "rescale"),
        ((y, [np.ones((0, 0))]), "rows|samples|empty"),
        ((y * 0, kernels), "constant|same"),
        ((y, kernels, np.c_[covariates, y]), "copy"),
    ]:
        with pytest.raises(ValueError, match=message):
            osv.reml(*arguments)
