import numpy as np
import pytest
from scipy import special, stats

import omicsieve as osv
from omicsieve.association.overall import gene_kernel
from omicsieve.simulate import layer_effects, omics_triplet, omics_views
from oracles import components

FAMILIES = ["continuous", "binary", "survival"]


def outcome(family, mean, rng):
    if family == "binary":
        return 1.0 * (rng.random(len(mean)) < special.expit(1.5 * mean))
    if family == "survival":
        time = rng.exponential(np.exp(-mean))
        return np.minimum(time, 2), 1.0 * (time < 2)
    return mean + rng.normal(size=len(mean))


def composite_p(y, views, covariates=None, **options):
    return osv.kernel_test(y, views, covariates, **{"subjects": False, **options}).composite_p


def assert_level(p):
    """Cauchy's rule is exact only in the far tail, and rejects 11.5% at 0.1.

    With 500 runs this fails a rate of 0.18 nineteen times in twenty.
    """
    assert np.isfinite(p).all()
    assert stats.binom.sf(np.less(p, 0.1).sum() - 1, len(p), 0.115) > 0.01


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("effects", [(0.5, 0), (0.5, 0.8), (0.5, 0.3, 0), (0.5, 0.3, 0.7)])
def test_truncated_factors_give_the_p_value_of_the_twin_s_whole_matrices(family, effects):
    rng = np.random.default_rng(len(effects))
    snps, cpgs, transcript = omics_views(110, correlation=0.3, rng=rng)
    views = [snps[:, :1], cpgs[:, :2], transcript][-len(effects) :]
    y = outcome(family, layer_effects(views, effects), rng)
    ours, twin = stats.norm.isf([composite_p(y, views), components.composite_p(y, views)])
    assert ours == pytest.approx(twin, abs=0.25)


@pytest.mark.parametrize("features", [1, 5])
def test_a_curved_interaction_loses_little_to_truncation(features):
    rng = np.random.default_rng(features)
    view = rng.normal(size=(120, 1)) + 0.7 * rng.normal(size=(120, features))
    np.testing.assert_allclose(components.gene(view).kernel, gene_kernel(view).values, atol=1e-10)
    other = 1.0 * rng.binomial(2, 0.4, (120, 1))
    y = np.cos(view[:, 0]) * (other[:, 0] - 0.8) + 0.5 * rng.normal(size=120)
    p = composite_p(y, [view, other]), components.composite_p(y, [view, other])
    assert p[0] < 0.05
    assert stats.norm.isf(p[0]) == pytest.approx(stats.norm.isf(p[1]), abs=0.25)


def test_a_curved_product_of_three_genes_is_found():
    rng, p = np.random.default_rng(3), []
    for _ in range(9):
        a, b, c = views = rng.normal(size=(3, 200, 1))
        y = (a * b * stats.zscore(np.abs(c))).ravel() + rng.normal(size=200)
        p.append(composite_p(y, list(views)))
    assert np.median(p) < 1e-6


def test_a_wide_gaussian_kernel_tests_as_the_linear_one_does():
    rng = np.random.default_rng(12)
    views = list(rng.uniform(size=(2, 150, 1)) - 0.5)
    y = 6 * (views[0] * views[1]).ravel() + rng.normal(size=150)
    wide, linear = (
        composite_p(y, views, kernels=kernel)
        for kernel in (osv.Kernel("gaussian", width=2000), "linear")
    )
    assert stats.norm.isf(wide) == pytest.approx(stats.norm.isf(linear), abs=0.3)


def test_a_far_value_leaves_a_gene_testable_under_a_linear_kernel():
    gene, y = np.random.default_rng(13).normal(size=(2, 100))
    y += gene
    gene[0] = 1e9
    assert osv.kernel_test(y, [gene], kernels="linear").overall_p < 1e-6


def test_genes_with_hundreds_of_snps():
    rng = np.random.default_rng(1)
    blocks = rng.normal(size=(2, 300, 6)) + 0.5 * rng.normal(size=(2, 300, 1))
    genes = rng.binomial(2, special.expit(2 * blocks.repeat(50, axis=2)))
    first, second = stats.zscore(genes[:, :, 50:100].sum(axis=2), axis=1)
    noise = first + second + rng.normal(size=300)
    assert composite_p(noise + first * second, list(genes)) < 1e-4
    assert composite_p(noise, list(genes)) > 0.01


def test_genes_that_no_sample_carries_together_are_untestable():
    rng = np.random.default_rng(2)
    first, second = (np.arange(100) // 10 == k for k in range(2))
    views = [first * rng.integers(1, 3, 100), 1 * second]
    y = rng.normal(size=100)
    assert np.isnan(composite_p(y, views))
    views[1][:3] = 1
    assert 0 < composite_p(y, views) < 1


@pytest.mark.slow
def test_a_step_in_one_of_two_correlated_genes_is_no_interaction():
    rng, p = np.random.default_rng(3), []
    for _ in range(500):
        first = rng.normal(size=200)
        y = 3 * (first > 0.5) + rng.normal(size=200)
        p.append(composite_p(y, [first, 0.8 * first + 0.6 * rng.normal(size=200)]))
    assert_level(p)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["binary", "survival"])
def test_many_covariates_do_not_widen_a_likelihood_s_statistic(family):
    rng, p = np.random.default_rng(4), []
    for _ in range(500):
        values = rng.normal(size=(120, 27))
        y = outcome(family, 0.5 * values[:, 0], rng)
        p.append(composite_p(y, [values[:, 0], values[:, 1]], values[:, 2:]))
    assert_level(p)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["continuous", "binary"])
def test_relatives_who_share_genes_and_outcome_show_no_interaction(family):
    rng, kinship, p = np.random.default_rng(5), np.kron(np.eye(40), np.ones((4, 4))), []
    for _ in range(500):
        shared = rng.normal(size=(3, 40)).repeat(4, axis=1)
        views = list(shared[:2] + 0.4 * rng.normal(size=(2, 160)))
        p.append(composite_p(outcome(family, 1.5 * shared[2], rng), views, kinship=kinship))
    assert_level(p)


def test_a_gross_error_counts_no_more_than_a_moderate_one():
    data, p = omics_triplet(150, (0.5, 0.3, 0.6), rng=6), []
    for data.y[7] in (12, 1e6):
        p.append(composite_p(data.y, data.views))
    assert p[1] < 1e-3
    assert np.log(p[1]) == pytest.approx(np.log(p[0]), rel=0.1)


@pytest.mark.parametrize("family", ["binary", "survival"])
def test_a_share_rises_with_the_effect_up_to_separation(family):
    gene, shares = np.random.default_rng(7).normal(size=200), []
    for size in (0.3, 1, 3, 10, 100):
        y = outcome(family, size * gene, np.random.default_rng(8))
        shares.append(osv.kernel_test(y, [gene]).fit.table["share"].iloc[1])
    assert np.all(np.diff(shares) > 0)
    assert shares[0] < 0.2 < 0.9 < shares[-1]


def test_a_covariate_s_offset_changes_only_the_intercept():
    data = omics_triplet(60, (0.5,), rng=9)
    near, far = (osv.kernel_test(data.y, data.views, data.covariates + k).fit for k in (0, 1e9))
    np.testing.assert_allclose(far.fixed_effects[1:], near.fixed_effects[1:], rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_a_hit_s_interval_covers_the_effect_of_its_lead_features(family):
    rng, misses = np.random.default_rng(10), []
    for _ in range(60):
        first, second = stats.zscore(rng.normal(size=(2, 400, 2)) + rng.normal(size=(2, 400, 1)), 1)
        y = outcome(family, 0.4 * first[:, 0] - 0.7 * first[:, 1] * second[:, 0], rng)
        layers = [osv.Layer(gene, {"gene": [0, 1]}) for gene in (first, second)]
        scan = osv.scan(y, layers, test="composite", background=None, max_p=1, subjects=False)
        hit = scan.interactions.iloc[0]
        misses.append(not hit["low"] < -0.7 * (1.5 if family == "binary" else 1) < hit["high"])
    assert sum(misses) <= stats.binom.ppf(0.99, len(misses), 0.05)


@pytest.mark.slow
def test_a_pair_of_rare_burdens_is_no_three_way_interaction():
    rng, p = np.random.default_rng(11), []
    for _ in range(200):
        genes = rng.binomial(2, 0.01, (2, 150, 15))
        first, second = stats.zscore(genes.sum(axis=2), axis=1)
        y = 0.6 * first * second + rng.normal(size=150)
        p.append(composite_p(y, [*genes, rng.normal(size=150)]))
    # A few pairs of genes have too few joint carriers for a test.
    assert np.isnan(p).mean() < 0.05
    assert_level(np.extract(np.isfinite(p), p))
