"""The scan finds what single tests find, and adjusts and sums it up rightly."""

import numpy as np
import pytest
from scipy import stats

import omicsieve as osv
from oracles.scan import as_layers, assert_same_result, brute_force, hits_of, make_genes

QUICK = {"details": 0, "sample": 0, "n_jobs": 1}


def planted(sizes=(5, 4, 4), n=60, seed=0):
    rng = np.random.default_rng(seed)
    genes, covariates = make_genes(n, sizes, rng), rng.normal(size=(n, 2))
    y = 0.3 * genes[0][1].sum(axis=1) / 3 + 0.5 * genes[-1][2][:, 0] + rng.normal(size=n)
    return y + covariates[:, 0], genes, covariates


@pytest.mark.parametrize("method", ["robust", "classical", "paper"])
@pytest.mark.parametrize("test", ["overall", "composite"])
@pytest.mark.parametrize("sizes", [(8,), (6, 5), (4, 3, 3)])
def test_scan_is_a_loop_over_kernel_test(sizes, test, method):
    y, genes, covariates = planted(sizes)
    y[:2] += 12
    expected = brute_force(y, genes, covariates, test, method=method)
    for max_p in (1.0, 0.3, 0.04):
        options = {"test": test, "method": method, "max_p": max_p, "top": None, "background": None}
        result = osv.scan(y, as_layers(genes), covariates, **options, **QUICK)
        assert hits_of(result) == pytest.approx(
            expected[expected <= max_p].to_dict(), rel=1e-9, abs=0
        )
        assert result.table["p"].dropna().is_monotonic_increasing
        assert result.n_tests == expected.notna().sum()


def hard_study(kind, rng, n=70):
    genes = make_genes(n, (9, 8, 8), rng, correlation=0.8 if kind == "components" else 0)
    covariates, y = rng.normal(size=(n, 2)), rng.normal(size=n)
    if kind == "rare variants":
        genes[0] = [rng.binomial(2, 0.015, (n, 8)) for _ in genes[0]]
        y += 2 * genes[0][0].sum(axis=1) + genes[0][1].sum(axis=1) + 0.3 * genes[1][0].sum(axis=1)
    elif kind == "wide genes":
        genes[:2] = [[rng.normal(size=(n, 200)) for _ in layer] for layer in genes[:2]]
        y += 0.15 * genes[0][0].sum(axis=1)
    elif kind == "outliers":
        for values in (y, *genes[1][::2], *genes[2][::3]):
            values[:3] += 8
    elif kind == "skewed":
        genes[1:] = [[np.exp(1.5 * gene).round(1) for gene in layer] for layer in genes[1:]]
        y = np.exp(y + 0.3 * np.log1p(genes[1][0][:, 0]))
    elif kind == "components":
        omics = stats.zscore(np.hstack([*genes[1], *genes[2]]))
        covariates = np.linalg.svd(omics, full_matrices=False).U[:, :6]
        y += 8 * covariates[:, 0] + 0.7 * genes[2][7][:, 0]
    return y + 0.5 * genes[2][0][:, 0].clip(-3, 3), genes, covariates


@pytest.mark.parametrize(
    ("method", "binary"),
    [("robust", False), ("robust", True), ("classical", False), ("paper", False)],
)
@pytest.mark.parametrize(
    "kind", ["rare variants", "wide genes", "outliers", "skewed", "components"]
)
def test_the_screen_loses_no_hit(kind, method, binary):
    y, genes, covariates = hard_study(kind, np.random.default_rng(5))
    y = (y > np.quantile(y, 0.8)).astype(float) if binary else y
    arguments = (y, as_layers(genes), covariates)
    # Nothing is screened at max_p = 1.
    everything = osv.scan(*arguments, method=method, max_p=1, top=None, **QUICK).table
    assert (everything["p"] < 0.04).sum() >= 5
    for rank in (3, 20, 80):
        max_p = min(everything["p"][rank] * (1 + 1e-9), 0.04)
        cut = osv.scan(*arguments, method=method, max_p=max_p, top=None, **QUICK).table
        assert cut["p"].tolist() == everything["p"][everything["p"] <= max_p].tolist()
    best = osv.scan(*arguments, method=method, max_p=1, top=7, **QUICK).table
    assert best["p"].tolist() == everything["p"][:7].tolist()


@pytest.mark.parametrize(
    ("method", "binary"), [("robust", False), ("robust", True), ("classical", False)]
)
def test_the_second_tier_loses_no_hit(method, binary):
    rng = np.random.default_rng(6)
    shared = rng.normal(size=(120, 1))
    tables = [shared * rng.random(6) + 0.4 * rng.normal(size=(120, 6)) for _ in range(3)]
    y = shared[:, 0] + 0.3 * rng.normal(size=120)
    arguments = ((y > 0.3).astype(float) if binary else y, tables)
    p = osv.scan(*arguments, method=method, max_p=1, top=None, **QUICK).table["p"]
    assert p[40] < 1e-12
    cut = osv.scan(*arguments, method=method, max_p=p[40] * (1 + 1e-9), top=None, **QUICK)
    assert cut.table["p"].tolist() == p[:41].tolist()


@pytest.mark.parametrize(
    ("method", "binary"), [("robust", False), ("robust", True), ("classical", False)]
)
def test_estimates_at_many_samples_lose_no_hit(method, binary):
    rng = np.random.default_rng(7)
    genes = make_genes(253, (4, 4, 4), rng, correlation=0.5)
    covariate = genes[2][0][:, 0] + rng.normal(size=253)
    y = sum(layer[1].mean(axis=1) for layer in genes) + covariate + rng.normal(size=253)
    arguments = ((y > 2).astype(float) if binary else y, as_layers(genes), covariate)
    p = osv.scan(*arguments, method=method, max_p=1, top=None, **QUICK).table["p"]
    for rank in (5, 25, 45):
        cut = osv.scan(*arguments, method=method, max_p=p[rank] * (1 + 1e-9), top=None, **QUICK)
        assert cut.table["p"].tolist() == p[: rank + 1].tolist()
    assert osv.scan(*arguments, method=method, top=9, **QUICK).table["p"].tolist() == p[:9].tolist()


def test_many_tiles_give_the_hits_of_a_list():
    rng = np.random.default_rng(1)
    tables = [rng.normal(size=(24, size)) for size in (170, 2, 165)]
    y = rng.normal(size=24)
    result = osv.scan(y, tables, max_p=1e-3, top=None, **QUICK)
    some = [(first, 1, third) for first in range(170) for third in range(0, 165, 6)]
    listed = osv.scan(y, tables, max_p=1e-3, top=None, tuples=some, **QUICK)
    assert len(listed.table) > 0
    assert hits_of(listed) == {key: p for key, p in hits_of(result).items() if key in set(some)}
    best = osv.scan(y, tables, top=10, **QUICK)
    assert best.truncated
    assert not result.truncated
    assert best.table["p"].tolist() == result.table["p"][:10].tolist()
    assert (best.table["p_bh"] >= result.table["p_bh"][:10]).all()


@pytest.mark.parametrize("options", [{"permutations": 5, "top": 30}, {"test": "composite"}])
def test_same_bits_for_one_and_two_threads(options):
    y, genes, covariates = planted((7, 5, 4))
    runs = [
        osv.scan(y, as_layers(genes), covariates, max_p=0.2, n_jobs=threads, details=3, **options)
        for threads in (1, 2)
    ]
    assert len(runs[0].table) > 0
    assert_same_result(*runs)


def test_adjusted_p_values():
    y, genes, covariates = planted()
    table = osv.scan(y, as_layers(genes), covariates, max_p=1, top=None, **QUICK).table
    np.testing.assert_allclose(table["p_bh"], stats.false_discovery_control(table["p"]))
    np.testing.assert_allclose(table["p_bonferroni"], np.minimum(80 * table["p"], 1))
    np.testing.assert_allclose(table["neg_log10_p"], -np.log10(table["p"]))


def test_details_and_sample_are_single_tests():
    y, genes, covariates = planted()
    result = osv.scan(y, as_layers(genes), covariates, max_p=0.1, details=2, sample=30)
    for row in result.components.itertuples():
        views = [layer[gene] for layer, gene in zip(genes, row[1:4], strict=True)]
        single = osv.kernel_test(y, views, covariates)
        assert (row.overall_p, row.composite_p) == pytest.approx(
            (single.overall_p, single.composite_p), rel=1e-6, abs=0
        )
        shares = result.components.filter(like="share_").iloc[row.Index]
        np.testing.assert_allclose(shares, single.fit.table["share"], atol=1e-9)
    assert len(result.components) == 2
    sample = result.sample.set_index(["gene_1", "gene_2", "gene_3"])["p"]
    assert len(sample) == sample.index.nunique() == 30
    np.testing.assert_allclose(sample, brute_force(y, genes, covariates)[sample.index], rtol=1e-9)
    assert result.inflation == pytest.approx(
        stats.chi2.isf(sample.median(), 1) / stats.chi2.median(1)
    )


def test_a_gene_that_drives_its_triplets_is_shown():
    y, genes, covariates = planted(n=100)
    y += 2 * genes[2][3][:, 0]
    result = osv.scan(y, as_layers(genes), covariates, **QUICK)
    drivers = result.genes[result.genes["drives"]]
    assert drivers[["layer", "gene", "hits", "tests"]].to_numpy().tolist() == [[3, 3, 20, 20]]
    single = osv.kernel_test(y, [genes[2][3]], covariates)
    assert drivers["marginal_p"].item() == pytest.approx(single.overall_p, rel=1e-6, abs=0)
    assert drivers["best_p"].item() == result.table["p"][0]


@pytest.mark.parametrize("method", ["robust", "classical", "paper"])
def test_a_p_that_underflows_has_a_finite_logarithm(method):
    rng = np.random.default_rng(0)
    tables = [rng.normal(size=(400, 2)), rng.normal(size=(400, 2))]
    tables[0] = tables[0].clip(-2, 2)
    layers = [osv.Layer(table, kernel="linear") for table in tables]
    y = tables[0][:, 1] + 1e-3 * rng.normal(size=400)
    best = osv.scan(y, layers[:1], method=method, **QUICK).table.iloc[0]
    assert best["gene_1"] == 1
    assert (80 if method == "paper" else 400) < best["neg_log10_p"] < np.inf
    assert osv.scan(y, layers, method=method, **QUICK).table["gene_1"].tolist() == [1, 1]


@pytest.mark.parametrize("method", ["robust", "classical", "paper"])
def test_permutations_are_the_same_screened_or_listed(method):
    y, genes, covariates = planted()
    options = {"max_p": 1, "top": None, "permutations": 19, "method": method, **QUICK}
    grid = osv.scan(y, as_layers(genes), covariates, **options).table
    listed = osv.scan(y, as_layers(genes), covariates, tuples=grid, **options).table
    assert grid["p_familywise"].tolist() == listed["p_familywise"].tolist()
    assert grid["p_familywise"].nunique() > 3
    assert grid["p_familywise"].is_monotonic_increasing


@pytest.mark.slow
def test_familywise_p_values_hold_their_level_and_beat_bonferroni():
    rng, runs = np.random.default_rng(3), 150
    shared = rng.normal(size=(40, 1))
    tables = [shared + 0.5 * rng.normal(size=(40, 5)) for _ in range(2)]
    covariates = rng.normal(size=(40, 1))
    options = {"max_p": 1, "top": 1, "permutations": 9, **QUICK}
    best = [
        osv.scan(rng.exponential(size=40), tables, covariates, rng=run, **options).table.iloc[0]
        for run in range(runs)
    ]
    familywise = np.mean([row["p_familywise"] <= 0.3 for row in best])
    assert abs(familywise - 0.3) <= 3 * np.sqrt(0.21 / runs)
    assert np.mean([row["p_bonferroni"] <= 0.3 for row in best]) < familywise / 2
