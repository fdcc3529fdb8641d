"""Gene kernels, the null model and the overall test."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import omicsieve as osv
from omicsieve.association.overall import gene_kernel, outcome_scores
from omicsieve.simulate import omics_triplet, omics_views
from oracles import overall as oracle


def overall_p(data, **options):
    return osv.kernel_test(data.y, data.views, data.covariates, n_jobs=1, **options).overall_p


@pytest.mark.parametrize("layers", [1, 2, 3, 5])
def test_classical_matches_the_eigenvalue_oracle(layers):
    data = omics_triplet(60, (0.4, 0.2, 0), rng=layers)
    views = (data.views + omics_views(60, rng=9))[:layers]
    p = osv.kernel_test(data.y, views, data.covariates, method="classical").overall_p
    assert p == pytest.approx(oracle.classical_p(data.y, views, data.covariates), rel=1e-6, abs=0)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("layers", [1, 3])
def test_robust_matches_moments_by_enumeration(layers, binary):
    rng = np.random.default_rng(layers)
    views = [rng.normal(size=(8, 2)) for _ in range(layers)]
    form = oracle.robust_form([gene_kernel(view).values for view in views], binary)
    y = (np.arange(8) < 3).astype(float) if binary else rng.lognormal(size=8)
    # An order of the outcome that is in the upper tail, but not at its end.
    shuffled = rng.permuted(np.tile(y - y.mean(), (100, 1)), axis=1)
    y = shuffled[np.argsort(np.einsum("ij,ij->i", shuffled @ form, shuffled))[88]]
    expected = oracle.robust_p(form, outcome_scores(y).values)
    assert osv.kernel_test(y, views).overall_p == pytest.approx(expected, rel=2e-3, abs=0)


@pytest.mark.parametrize("outcome", ["normal", "skewed", "few cases"])
@pytest.mark.parametrize("layers", [1, 3])
def test_robust_p_is_the_permutation_p(outcome, layers):
    rng = np.random.default_rng(4)
    views = omics_views(60, rng=rng)[-layers:]
    y = {
        "normal": rng.normal(size=60),
        "skewed": rng.gamma(3, size=60),
        "few cases": (np.arange(60) < 9).astype(float),
    }[outcome]
    scores = outcome_scores(y)
    assert scores.sample_weights.all()
    form = oracle.robust_form([gene_kernel(view).values for view in views], outcome == "few cases")
    orders = rng.random((40_000, 60)).argsort(axis=1)
    statistics = np.einsum("ij,ij->i", scores.values[orders] @ form, scores.values[orders])
    for rank in (200, 2_000, 12_000):
        p = osv.kernel_test(y[orders[np.argsort(-statistics)[rank]]], views).overall_p
        assert p == pytest.approx(rank / 40_000, rel=0.03 + 3 / np.sqrt(rank))


@given(
    seed=st.integers(0, 1000),
    scenario=st.sampled_from(["gaussian", "t3", "both"]),
    scale=st.sampled_from([-1e6, -1, 1e-6, 3]),
)
def test_p_ignores_units_signs_and_order(seed, scenario, scale):
    data = omics_triplet(50, (0.3, 0, 0), scenario=scenario, rng=seed)
    snps, methylation, expression = data.views[0], data.views[1], np.exp(data.views[2])
    expected = osv.kernel_test(data.y, [snps, methylation, expression], data.covariates).overall_p
    order = np.random.default_rng(seed).permutation(50)
    y = scale * (data.y + 100 + data.covariates @ [3, -2])
    views = [scale * (expression + 7), 2 - snps, methylation[:, ::-1] * scale]
    p = osv.kernel_test(y[order], [view[order] for view in views], data.covariates[order]).overall_p
    assert p == pytest.approx(expected, rel=1e-5, abs=0)


@pytest.mark.parametrize("method", ["robust", "classical"])
@pytest.mark.parametrize("binary", [False, True])
def test_factored_kernels_give_the_p_of_whole_ones(method, binary):
    rng = np.random.default_rng(0)
    views = [rng.binomial(2, 0.02, (1000, 4)).astype(float), rng.binomial(2, 0.3, (1000, 2))]
    y = 0.5 * views[0].sum(axis=1) + rng.exponential(size=1000)
    y, covariates = (y > 2).astype(float) if binary else y, rng.normal(size=(1000, 2))
    whole = [osv.gram_matrix(view) for view in views]
    expected = osv.kernel_test(y, whole, covariates, kernels="precomputed", method=method).overall_p
    p = osv.kernel_test(y, views, covariates, method=method).overall_p
    assert p == pytest.approx(expected, rel=1e-3 if method == "robust" else 1e-4, abs=0)


def test_clean_genes_get_the_classical_kernel():
    for view in omics_views(80, rng=3):
        expected = oracle.classical_kernel(view)
        np.testing.assert_allclose(
            gene_kernel(view, method="classical").values, expected, atol=1e-9
        )
        np.testing.assert_allclose(gene_kernel(view).values, expected, atol=1e-9)


def test_outliers_lose_their_weight():
    data = omics_triplet(108, scenario="both", rng=1)
    weighted = [gene_kernel(view) for view in data.views[1:]]
    for values, weights in [*weighted, outcome_scores(data.y, data.covariates)]:
        np.testing.assert_array_equal(np.flatnonzero(weights == 0), data.outliers)
        assert not values[data.outliers].any()


@pytest.mark.parametrize("sign", [1, -1])
def test_outliers_on_one_side_leave_the_other_tail_whole(sign):
    y = stats.norm.ppf((np.arange(108) + 0.5) / 108)
    y[-5:], y[0] = 8, -4.4
    weights = outcome_scores(sign * y).sample_weights
    assert not weights[-5:].any()
    assert weights[:-5].min() > 0.95


@pytest.mark.parametrize("far", [[], [5, -6], [5.5, 6, 7], [6, 7, 8, 9, -4.5], [12, -15, 40]])
def test_trimming_matches_its_twin(far):
    y = np.r_[np.random.default_rng(len(far)).normal(size=120), far]
    for ours, twin in zip(outcome_scores(y), oracle.trimmed_scores(y), strict=True):
        np.testing.assert_allclose(ours, twin, atol=2e-3)


FEATURES = {
    "copy-number calls": lambda rng: rng.choice(5, 200, p=[0.02, 0.1, 0.8, 0.06, 0.02]) - 2.0,
    "mostly zero": lambda rng: rng.lognormal(3, 1, 200).round() * (rng.random(200) < 0.08),
    "skewed counts": lambda rng: rng.poisson(rng.lognormal(3, 1.5, 200)).astype(float),
    "rare variant": lambda rng: (np.arange(200) < 8).astype(float),
    "subgroup": lambda rng: rng.normal(size=200) + 6 * (np.arange(200) < 30),
}


@pytest.mark.parametrize("kind", FEATURES)
def test_real_features_keep_their_samples_and_their_signal(kind):
    rng = np.random.default_rng(2)
    feature = FEATURES[kind](rng)
    assert (gene_kernel(feature).sample_weights == 0).mean() <= 0.01
    signal = feature > np.quantile(feature, 0.85)
    signal = signal if kind != "copy-number calls" else feature
    assert osv.kernel_test(2 * signal + rng.normal(size=200), [feature]).overall_p < 1e-4


@pytest.mark.parametrize("kind", ["few cases", "grades", "extremes", "subgroup"])
def test_classes_and_subgroups_of_the_outcome_are_kept(kind):
    rng = np.random.default_rng(0)
    y = {
        "few cases": (np.arange(108) < 5).astype(float),
        "grades": rng.choice([6.0, 7, 8, 10], 108, p=[0.1, 0.8, 0.07, 0.03]),
        "extremes": rng.normal(size=108) + 40 * (np.arange(108) < 57),
        "subgroup": rng.normal(size=108) + 10 * (np.arange(108) < 20),
    }[kind]
    covariates = rng.normal(size=(108, 2))
    scores, weights = outcome_scores(y, covariates)
    assert weights.all()
    assert np.corrcoef(scores, y)[0, 1] > 0.8
    np.testing.assert_allclose(scores @ np.c_[np.ones(108), covariates], 0, atol=1e-12)


def test_a_covariate_that_separates_the_classes_gives_a_p_value():
    data = omics_triplet(60, rng=0)
    y = (data.covariates[:, 0] > 0.8).astype(float)
    assert 1e-3 < osv.kernel_test(y, data.views, data.covariates).overall_p <= 1


@pytest.mark.slow
def test_level_when_a_covariate_drives_both_the_gene_and_the_cases():
    rng, runs = np.random.default_rng(13), 800
    p = []
    for _ in range(runs):
        risk = rng.normal(size=100)
        gene = rng.normal(size=(100, 3)) * (risk > 0.3)[:, None] + 0.1 * rng.normal(size=(100, 3))
        cases = 1.5 * risk + rng.logistic(size=100) > 2
        p.append(osv.kernel_test(cases, [gene], risk, n_jobs=1).overall_p)
    assert np.isfinite(p).all()
    assert np.mean(np.array(p) <= 0.05) <= 0.05 + 3.3 * np.sqrt(0.05 * 0.95 / runs)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{"scenario": name} for name in ("t3", "y_outliers", "omics_outliers", "both")]
    + [{"case_share": 0.15}],
)
def test_level(options):
    rng, runs = np.random.default_rng(11), 800
    p = np.array([overall_p(omics_triplet(50, rng=rng, **options)) for _ in range(runs)])
    for level in (0.01, 0.05, 0.5):
        assert abs(np.mean(p <= level) - level) <= 3.3 * np.sqrt(level * (1 - level) / runs)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("effects", "scenario", "least_ratio"),
    [
        ((0.35, 0, 0), "gaussian", 0.9),
        ((0.2, 0.35, 0.3), "gaussian", 0.9),
        ((0.35, 0, 0), "y_outliers", 5),
        ((0.1, 0.5, 0.5), "y_outliers", 5),
    ],
)
def test_power_against_the_classical_test(effects, scenario, least_ratio):
    rng = np.random.default_rng(12)
    studies = [omics_triplet(108, effects, scenario=scenario, rng=rng) for _ in range(150)]
    robust = np.mean([overall_p(data) <= 1e-3 for data in studies])
    classical = np.mean([overall_p(data, method="classical") <= 1e-3 for data in studies])
    assert robust >= max(0.4, least_ratio * classical)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    ("widths", "frequency", "effect"),
    [
        ([60], 0.3, 0.8),
        ([4, 4], 0.3, 0.4),
        ([4, 4], 0.3, 1.5),
        ([40], 0.005, 4),
        ([4, 4], 0.02, 1.5),
    ],
)
def test_an_estimated_square_barely_moves_log_p(widths, frequency, effect, binary):
    # From 1,000 samples these kernels are held as factors, whose moments are exact. Precomputed
    # ones are whole, and take the short cut.
    rng = np.random.default_rng(len(widths))
    views = [rng.binomial(2, frequency, (1000, width)) for width in widths]
    y = effect * views[0][:, 0] + rng.gamma(4, 0.5, 1000)
    y = 1.0 * (y > np.quantile(y, 0.8)) if binary else y
    factored = osv.kernel_test(y, views, kernels="ibs", subjects=False).test("overall")
    whole = [osv.gram_matrix(view, "ibs") for view in views]
    short = osv.kernel_test(y, whole, kernels="precomputed", subjects=False).test("overall")
    assert short.neg_log10_p == pytest.approx(factored.neg_log10_p, rel=0.01)


def test_many_samples_keep_the_p_value_in_any_order_and_drop_outliers():
    data = omics_triplet(300, (0.2, 0.1, 0), scenario="both", rng=3)
    order = np.random.default_rng(0).permutation(300)
    views = [view[order] for view in data.views]
    p = osv.kernel_test(data.y[order], views, data.covariates[order]).overall_p
    assert p < 1e-3
    assert p == pytest.approx(overall_p(data), rel=1e-3, abs=0)


def test_single_precision_tells_a_gene_from_the_covariate_that_spans_it():
    rng = np.random.default_rng(5)
    carriers, y = 1.0 * (rng.random((600, 1)) < 0.3), rng.normal(size=600)
    assert np.isnan(osv.kernel_test(y, [carriers], carriers).overall_p)
    nearly = np.r_[1 - carriers[:2], carriers[2:]]
    assert 1e-3 < osv.kernel_test(y, [nearly], carriers).overall_p <= 1
