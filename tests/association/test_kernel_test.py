import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import omicsieve as osv
from omicsieve.simulate import omics_triplet, omics_views, robkmr_triplet
from oracles.variance import centred, efficient_ratio, products, reference_case

METHODS = ["robust", "classical", "paper"]


def run(data, **options):
    return osv.kernel_test(data.y, data.views, data.covariates, **options)


@pytest.mark.parametrize("case", "ABC")
def test_the_paper_s_tests_match_the_reference(case):
    y, views, covariates, expected = reference_case(case)
    loss = "squares" if expected["centring"] == "mean" else "huber"
    test = osv.kernel_test(
        y, views, covariates, kernels=expected["kernels"], method="paper", loss=loss
    )
    overall, threeway = expected["authors_overall"], expected["threeway_at_optimum"]
    assert test.overall_p == pytest.approx(overall["p"], rel=1e-8, abs=0)
    assert test.test("overall").statistic == pytest.approx(overall["statistic"], rel=1e-9)
    assert test.composite_p == pytest.approx(threeway["p_satterthwaite"], rel=1e-4, abs=0)
    assert test.test("composite").statistic == pytest.approx(threeway["statistic"], rel=1e-4)
    assert test.fit.loglik == pytest.approx(expected["reml_optimum_7"]["loglik"], abs=1e-5)


def test_the_classical_component_tests_are_exact_ratio_tests():
    data = omics_triplet(70, (0.6, 0.3, 0.3), rng=1)
    main = [centred(osv.gram_matrix(view)) for view in data.views]
    test = osv.kernel_test(data.y, main, data.covariates, kernels="precomputed", method="classical")
    parts = products(main)
    for kind, views, tested, given_parts in [
        ("composite", (0, 1, 2), 6, range(6)),
        ("composite", (1,), 1, [0, 2, 3, 4, 5, 6]),
        ("interaction", (0, 2), 4, range(3)),
    ]:
        others = [parts[k] for k in given_parts]
        variances = osv.reml(data.y, others, data.covariates, tol=1e-11).components
        weights = efficient_ratio(data.y, others, parts[tested], data.covariates, variances)
        assert test.test(kind, *views).p == pytest.approx(
            osv.chi2_mixture_sf(0, weights), rel=1e-3, abs=0
        )


@pytest.mark.parametrize("layers", range(1, 6))
def test_the_table_has_every_test_of_every_component(layers):
    rng = np.random.default_rng(layers)
    views = list(rng.normal(size=(layers, 45, 2)))
    y = views[0][:, 0] + rng.normal(size=45)
    test = osv.kernel_test(y, views)
    components = 2**layers - 1
    counts = {
        "overall": 1,
        "marginal": layers,
        "interaction": components - layers,
        "composite": components,
    }
    assert test.table["test"].value_counts().to_dict() == {k: v for k, v in counts.items() if v}
    assert test.table["p"].between(0, 1).all()
    assert list(test.table["p"].iloc[[0, -1]]) == [test.overall_p, test.composite_p]
    assert test.test("marginal", 0).p == osv.kernel_test(y, views[0]).overall_p
    assert len(test.fit.table) == components + 1


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.sampled_from(METHODS), st.sampled_from([None, 0.3]))
def test_units_and_orders_do_not_matter(seed, method, case_share):
    data = omics_triplet(60, (0.5, 0.3), scenario="both", case_share=case_share, rng=seed)
    order = np.random.default_rng(seed).permutation(60)
    snps, cpgs, transcript = (view[order, ::-1] for view in data.views)
    moved = osv.kernel_test(
        100 - 7 * data.y[order],
        [1e3 * transcript + 5, 2 - snps, cpgs],
        3 * data.covariates[order] + 1,
        method=method,
    )
    test = run(data, method=method)
    assert moved.overall_p == pytest.approx(test.overall_p, rel=1e-5, abs=0)
    assert moved.composite_p == pytest.approx(test.composite_p, rel=1e-3, abs=0)


def test_very_few_samples_give_no_extreme_p():
    rng = np.random.default_rng(17)
    p = [
        osv.kernel_test(rng.normal(size=14), list(rng.normal(size=(3, 14, 2)))).composite_p
        for _ in range(200)
    ]
    assert np.min(p) > 1e-4
    assert np.isnan(osv.kernel_test(np.arange(9), list(rng.normal(size=(3, 9, 2)))).composite_p)


def test_threads_change_no_bit():
    data = omics_triplet(400, (0.3, 0.2), rng=2)
    one, two = run(data, n_jobs=1), run(data, n_jobs=2)
    assert (one.overall_p, one.composite_p) == (two.overall_p, two.composite_p)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "case_share", "kernel"),
    [
        ("robust", None, "linear"),
        ("robust", 0.2, "linear"),
        ("classical", None, "gaussian"),
        ("paper", None, "polynomial"),
    ],
)
def test_the_low_rank_route_agrees_with_whole_matrices(method, case_share, kernel):
    data = omics_triplet(1000, (0.3, 0.15), case_share=case_share, rng=3)
    snps, transcript = data.views[0][:, :2], np.tanh(data.views[2])
    transcript = (transcript - transcript.mean()) / transcript.std()
    options = {"covariates": data.covariates, "method": method}
    narrow = osv.kernel_test(data.y, [snps, transcript], kernels=["ibs", kernel], **options)
    matrices = [osv.gram_matrix(snps), osv.gram_matrix(transcript, kernel)]
    whole = osv.kernel_test(data.y, matrices, kernels="precomputed", **options)
    assert narrow.overall_p == pytest.approx(whole.overall_p, rel=1e-3, abs=0)
    assert narrow.composite_p == pytest.approx(whole.composite_p, rel=1e-5, abs=0)


@pytest.mark.parametrize("method", METHODS)
def test_a_three_way_effect_is_found_and_attributed(method):
    test = run(omics_triplet(150, (0, 0, 1), rng=4), method=method)
    assert test.composite_p < 1e-3
    assert test.fit.table["share"].iloc[1:].idxmax() == "view_1:view_2:view_3"


def test_outliers_in_y_leave_the_robust_test_its_power():
    drawn = [omics_triplet(100, (0, 0, 0.8), scenario="y_outliers", rng=seed) for seed in range(30)]
    robust, classical = (
        np.median([run(data, method=method).test("composite").neg_log10_p for data in drawn])
        for method in METHODS[:2]
    )
    assert robust > 1.3 * classical


def test_a_large_joint_effect_in_a_few_samples_is_not_taken_for_outliers():
    rng = np.random.default_rng(9)
    first, second = np.arange(108) < 27, np.arange(108) % 4 == 0
    views = [1.0 * first[:, None], second[:, None] + 0.1 * rng.normal(size=(108, 1))]
    y = 8 * (first & second) + rng.normal(size=108)
    assert osv.kernel_test(y, views).composite_p < 1e-3


def test_correlated_layers_leave_the_robust_test_its_power():
    drawn = [omics_triplet(108, (0.5, 0.3, 0.6), correlation=0.5, rng=seed) for seed in range(60)]
    robust, classical = (
        np.median([run(data, method=method).test("composite").neg_log10_p for data in drawn])
        for method in METHODS[:2]
    )
    assert robust > 0.8 * classical


@pytest.mark.slow
def test_noise_that_follows_a_tested_gene_does_not_widen_the_statistic():
    rng, runs, p = np.random.default_rng(8), 600, []
    for _ in range(runs):
        _, cpgs, transcript = omics_views(80, rng=rng)
        y = rng.normal(size=80) * (0.3 + transcript[:, 0] ** 2)
        p.append(osv.kernel_test(y, [cpgs, transcript]).composite_p)
    assert np.isfinite(p).all()
    assert np.mean(np.less_equal(p, 0.05)) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / runs)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"scenario": "y_outliers"}, {"scenario": "both"}, {"case_share": 0.3}]
)
@pytest.mark.parametrize(("views", "effects"), [((1, 2), (0.5,)), ((0, 1, 2), (0.5, 0.3))])
def test_level_with_lower_orders_and_correlated_layers(options, views, effects):
    rng, runs = np.random.default_rng(6), 400
    p = [
        run(omics_triplet(60, effects, correlation=0.5, rng=rng, **options))
        .test("interaction", *views)
        .p
        for _ in range(runs)
    ]
    # The level, within three standard errors.
    error = np.sqrt(0.05 * 0.95 / runs)
    assert np.mean(np.less_equal(p, 0.05)) < 0.05 + 3 * error
    # With 18 cases a triplet's test is cautious throughout, but far from silent.
    assert 0.33 < np.mean(np.less_equal(p, 0.5)) < 0.6


@pytest.mark.parametrize("method", METHODS)
def test_prediction(method):
    data = omics_triplet(700, (1, 0.3), rng=7)
    batch = np.resize(["a", "b", "c"], 700)
    covariates = pd.DataFrame({"age": data.covariates[:, 0], "batch": batch})
    y = data.y + 2 * (batch == "b")
    test = osv.kernel_test(
        y[:120], [view[:120] for view in data.views], covariates[:120], method=method
    )
    predicted = test.predict(data.views, covariates[["batch", "age"]]).to_numpy()
    design = np.c_[np.ones(700), covariates["age"], batch == "b", batch == "c"]
    fitted = design[:120] @ test.fit.fixed_effects + test.fit.random_effects.sum(axis=1)
    np.testing.assert_allclose(predicted[:120], fitted, atol=1e-8)
    assert np.var((y - predicted)[120:]) < 0.5 * np.var(y[120:])
    alone = test.predict([view[[601]] for view in data.views], covariates.iloc[[601]])
    assert alone[601] == pytest.approx(predicted[601])
    with pytest.raises(ValueError, match="new categories: 'z'"):
        test.predict(data.views, covariates.assign(batch="z"))


def test_prediction_from_a_precomputed_kernel_gives_probabilities():
    data = omics_triplet(200, (1.5,), case_share=0.3, rng=8)
    kernel = osv.gram_matrix(data.views[2])
    test = osv.kernel_test(data.y[:150], kernel[:150, :150], kernels="precomputed")
    chances = test.predict(kernel[150:, :150])
    assert ((chances > 0) & (chances < 1)).all()
    assert chances[data.y[150:] == 1].mean() > 1.3 * chances[data.y[150:] == 0].mean()


def test_a_view_without_variation_is_untestable_and_the_rest_go_on():
    data = omics_triplet(60, (0.5,), rng=9)
    views = {"snps": np.zeros((60, 3)), "cpgs": data.views[1], "rna": data.views[2]}
    test = osv.kernel_test(data.y, views, data.covariates)
    assert test.untestable == {"snps": "no variation"}
    assert np.isnan([test.overall_p, test.composite_p]).all()
    assert test.test("composite").status == "untestable: snps has no variation"
    rest = osv.kernel_test(data.y, data.views[1:], data.covariates)
    assert test.test("interaction", "cpgs", "rna").p == rest.composite_p
    assert test.fit.table.loc["snps", "variance"] == 0
    assert "snps is untestable: no variation." in repr(test)


@pytest.mark.parametrize("method", METHODS)
def test_a_kernel_that_adds_nothing_is_untestable(method):
    rng = np.random.default_rng(10)
    group, y = rng.integers(2, size=50), rng.normal(size=50)
    assert np.isnan(osv.kernel_test(y, [group, group], group, method=method).composite_p)
    twice = [rng.normal(size=(50, 2))] * 2
    test = osv.kernel_test(y + 3 * twice[0][:, 0], twice, method=method)
    assert not test.fit.table["identifiable"][["view_1", "view_2"]].any()


def test_a_component_at_zero_is_an_ordinary_result():
    y, views, covariates, _ = reference_case("C")
    with warnings.catch_warnings(action="error"):
        table = osv.kernel_test(y, views, covariates).fit.table
    assert list(table["at_boundary"]) == list(table["variance"] == 0)
    assert table["at_boundary"].any()


@pytest.mark.parametrize("method", METHODS)
def test_an_effect_so_large_that_p_underflows(method):
    rng = np.random.default_rng(11)
    views = list(rng.integers(3, size=(2, 2000, 1)))
    y = ((views[0] - 1) * (views[1] - 1) + views[0]).ravel() + 0.01 * rng.normal(size=2000)
    table = osv.kernel_test(y, views, method=method).table
    assert np.isfinite(table["neg_log10_p"]).all()
    assert table["neg_log10_p"].max() > (308 if method == "classical" else 100)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("contamination", [0, 0.05])
def test_the_paper_s_nearly_noiseless_design(method, contamination):
    table = run(robkmr_triplet(60, (1, 1, 0), contamination=contamination), method=method).table
    assert table["p"].between(0, 1).all()


def test_missing_values_are_imputed_or_dropped_and_counted():
    data = omics_triplet(60, (0.5,), rng=12)
    snps, cpgs = data.views[0].astype(np.int8), data.views[1].copy()
    snps[10, 0], cpgs[11, 2], data.y[0], data.covariates[1, 1] = -127, np.nan, np.nan, np.nan
    test = osv.kernel_test(data.y, [snps, cpgs], data.covariates)
    assert test.counts | {"imputed": 2, "missing_outcome": 1, "missing_covariate": 1} == test.counts
    with_gaps = [pd.DataFrame(v[2:]).replace(-127, np.nan) for v in (snps.astype(float), cpgs)]
    by_hand = osv.kernel_test(data.y[2:], with_gaps, data.covariates[2:])
    assert (test.overall_p, test.composite_p) == (by_hand.overall_p, by_hand.composite_p)


def test_tables_are_matched_by_id():
    data = omics_triplet(40, (0.5,), rng=13)
    ids = [f"s{i:02d}" for i in range(40)]
    y, views = pd.Series(data.y, ids), [pd.DataFrame(view, ids) for view in data.views]
    shuffled = [views[0], views[1].sample(frac=1, random_state=0), views[2]]
    pd.testing.assert_frame_equal(
        osv.kernel_test(y, shuffled).table, osv.kernel_test(y, views).table
    )
    with pytest.raises(ValueError, match="'s00'"):
        osv.kernel_test(y, [pd.concat([views[0], views[0][:1]])])
    with pytest.raises(ValueError, match=r"(?s)(?=.*'s00')(?=.*'t00')"):
        osv.kernel_test(y, [views[0].rename(index=lambda name: "t" + name[1:])])


def test_a_result_keeps_its_own_inputs_and_pickles():
    data = omics_triplet(40, (0.5,), rng=14)
    expected, test = run(data).composite_p, run(data)
    data.y[:], data.views[1][:] = 0, 0
    assert pickle.loads(pickle.dumps(test)).composite_p == test.composite_p == expected


@pytest.mark.parametrize("features", [[5], [1, 1, 1]])
def test_dense_kernels_that_cannot_fit_are_refused(features):
    rng = np.random.default_rng(15)
    with pytest.raises(ValueError, match=r"needs [\d,.]+ GB of memory"):
        osv.kernel_test(rng.normal(size=500_000), [rng.normal(size=(500_000, k)) for k in features])


def test_bad_input():
    data = omics_triplet(40, rng=16)
    y, views, covariates = data.y, data.views, data.covariates
    for call, message in [
        (lambda: osv.kernel_test(y, views, np.c_[covariates, 2 * y]), "copy"),
        (lambda: osv.kernel_test(y, views, np.c_[covariates, covariates.sum(1)]), "collinear"),
        (lambda: osv.kernel_test(y * 1e200, views), "rescale it"),
        (lambda: osv.kernel_test(y, views * 2), "1 to 5 views"),
        (lambda: osv.kernel_test(y, [views[0][1:]]), "view_1 has 39 rows"),
        (lambda: osv.kernel_test(y, [views[1] * np.inf]), "view_1 has an infinite"),
        (lambda: osv.kernel_test((abs(y), y > 0), views, method="paper"), "survival"),
        (lambda: run(data, kernels=["ibs"]), "3 views and 1 kernel"),
        (lambda: run(data, method="fast"), "method must be one of"),
        (lambda: run(data, loss="tukey"), "only the paper's method"),
        (lambda: osv.kernel_test(y, 1 - np.eye(40), kernels="precomputed"), "semidefinite"),
        (lambda: run(data).test("marginal", 0, 1), "takes one view"),
        (lambda: run(data).test("composite", "rna"), "no view 'rna'"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
