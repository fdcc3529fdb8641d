"""The null model, seen through the overall test."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

import omicsieve as osv
from omicsieve.association.overall import outcome_scores
from oracles import null_model as twin
from oracles.algebra import off

REFERENCE = pd.read_csv(Path(__file__).parent / "reference" / "null_models.csv")
SIBLINGS = np.kron(np.eye(20), (1 + np.eye(4)) / 2)


def unit(values):
    return np.asarray(values) / linalg.norm(values)


def gene(n, seed=0):
    return [np.random.default_rng(seed).normal(size=(n, 2))]


@pytest.mark.parametrize("method", ["classical", "robust"])
def test_the_kinship_null_is_gastons(method):
    y, age = REFERENCE["y"].to_numpy(), REFERENCE[["age"]].to_numpy()
    scores = outcome_scores(y, age, method=method, kinship=3 * SIBLINGS).values
    assert scores == pytest.approx(unit(REFERENCE["py"]), abs=1e-5)
    model = osv.kernel_test(y, gene(80), age, method=method, kinship=SIBLINGS).model
    assert model["kinship_share"] == pytest.approx(REFERENCE["share"][0], abs=1e-4)


@pytest.mark.parametrize("method", ["classical", "robust"])
def test_the_cox_null_is_survivals(method):
    outcome = (REFERENCE["time"].to_numpy(), REFERENCE["event"].to_numpy())
    scores = outcome_scores(outcome, REFERENCE[["age"]].to_numpy(), method=method).values
    # The ridge, worth one sample, moves the fit a little.
    assert linalg.norm(scores - unit(REFERENCE["martingale"])) < 0.02


@pytest.mark.parametrize("design", ["kinship", "visits", "subject's outcome"])
def test_classical_p_with_related_samples_is_the_twins(design):
    rng = np.random.default_rng(1)
    subjects = np.repeat(np.arange(30), rng.integers(1, 4, 30))
    n, same = len(subjects), 1.0 * (subjects[:, None] == subjects)
    views = [rng.normal(size=(30, 2))[subjects] + rng.normal(size=(n, 2)) for _ in range(2)]
    y, covariates = rng.normal(size=30)[subjects], rng.normal(size=(n, 1))
    columns, option = np.c_[np.ones(n), covariates], {"subjects": subjects}
    if design == "subject's outcome":
        whitening = np.unique(same, axis=0)
        whitening /= whitening.sum(axis=1, keepdims=True)
    else:
        y = y + 0.7 * rng.normal(size=n)
        if design == "kinship":
            same = np.corrcoef(rng.normal(size=(30, 40))[subjects] + rng.normal(size=(n, 40)) / 2)
            option = {"kinship": same}
        share = twin.share(columns, y, same)
        assert 0.2 < share < 0.95
        whitening = linalg.inv(linalg.sqrtm((1 - share) * np.eye(n) + share * same))
    p = osv.kernel_test(y, views, covariates, method="classical", **option).overall_p
    assert p == pytest.approx(twin.classical_p(y, columns, views, whitening), rel=1e-4, abs=0)


@pytest.mark.parametrize(
    ("shape", "field"), [("line", None), ("batches", "steps"), ("step", "steps"), ("U", "curves")]
)
def test_shapes_are_the_twins(shape, field):
    rng = np.random.default_rng(3)
    x = rng.integers(1, 5, 120) * 1.0 if shape == "batches" else rng.uniform(-2, 2, 120)
    effect = {"line": x, "batches": 2 * (x == 2), "step": 3 * (x > 0.5), "U": x**2}[shape]
    y = effect + rng.normal(size=120)
    model = osv.kernel_test(y, gene(120), pd.DataFrame({"x": x})).model
    assert [key for key in ("steps", "curves", "variance_follows") if model[key]] == (
        [field] if field else []
    )
    expected = unit(off(twin.shaped_design(y, x), y))
    assert outcome_scores(y, x[:, None]).values == pytest.approx(expected, abs=1e-6)


def test_variances_are_the_twins():
    rng = np.random.default_rng(4)
    group = 1.0 * (np.arange(150) < 40)
    y, design = group + rng.normal(size=150) * (1 + 2 * group), np.c_[np.ones(150), group]
    deviations = twin.deviations(design, y, group)
    assert deviations[0] / deviations[-1] == pytest.approx(3, rel=0.3)
    expected = unit(off(design / deviations[:, None], y / deviations) / deviations)
    assert outcome_scores(y, group[:, None]).values == pytest.approx(expected, abs=1e-6)
    test = osv.kernel_test(y, gene(150), pd.DataFrame({"site": group}))
    assert "variance follows: site" in str(test)


def test_a_variance_term_joins_when_the_twins_test_passes():
    rng = np.random.default_rng(15)
    group = 1.0 * (np.arange(80) < 30)
    outcomes = rng.normal(size=(40, 80)) * (1 + 0.4 * group)
    joined = [bool(osv.kernel_test(y, gene(80), group).model["variance_follows"]) for y in outcomes]
    assert joined == [twin.klotz_p(np.c_[np.ones(80), group], y, group) < 0.05 for y in outcomes]
    assert 10 < sum(joined) < 30


@pytest.mark.parametrize("family", ["binary", "survival"])
def test_the_errors_of_cases_and_events_are_the_twins(family):
    rng = np.random.default_rng(16)
    design = np.c_[np.ones(120), rng.random((120, 3)) < [0.3, 0.5, 0.6]]
    risk = design @ [-2.5, 3, 1, 0]
    death, end = rng.exponential(np.exp(-risk / 2)), rng.exponential(np.exp(risk))
    y = (np.minimum(death, end), 1.0 * (death < end))
    y = y if family == "survival" else 1.0 * (rng.logistic(size=120) < risk)
    roots = np.sqrt(twin.event_variances(design, y))
    errors = off(roots[:, None] * design, twin.ridge_fit(design, y)[2] / roots)
    assert roots.max() > 1.5 * roots.min()
    assert outcome_scores(y, design[:, 1:]).values == pytest.approx(unit(roots * errors), abs=1e-6)


def test_a_gross_outlier_does_not_hide_a_curve():
    rng = np.random.default_rng(5)
    x = rng.normal(size=(100, 1))
    y = np.r_[1e6, x[1:, 0] ** 2 + rng.normal(size=99)]
    test = osv.kernel_test(y, gene(100), x)
    assert test.model["curves"] == ["0"]
    assert list(np.flatnonzero(test.weights["outcome"] == 0)) == [0]


def test_matched_pairs_are_compared_within_their_subject():
    rng = np.random.default_rng(6)
    subjects, tumour = np.arange(60) // 2, np.arange(60) % 2
    values = (5 * rng.normal(size=30)[subjects] + tumour + rng.normal(size=60))[:, None]
    age = rng.normal(size=(30, 1))[subjects]
    test = osv.kernel_test(tumour, [values], age, subjects=subjects, kernels="linear")
    paired = stats.ttest_rel(values[::2, 0], values[1::2, 0]).pvalue
    assert (test.model["repeats"], test.model["units"]) == ("contrasted", 30)
    assert np.log(test.overall_p) == pytest.approx(np.log(paired), rel=0.25)
    assert paired < 0.01 < osv.kernel_test(tumour, [values], subjects=False).overall_p


@pytest.mark.parametrize("family", ["continuous", "binary", "survival"])
def test_copies_of_samples_add_nothing(family):
    rng = np.random.default_rng(7)
    values, y = rng.binomial(2, 0.3, (50, 6)), rng.exponential(size=50)
    outcome = {"continuous": [y], "binary": [1.0 * (y > 1)], "survival": [y, y < 2]}[family]

    def p(rows, **design):
        parts = tuple(part[rows] for part in outcome)
        return osv.kernel_test(parts if len(parts) > 1 else parts[0], [values[rows]], **design)

    twice = np.repeat(np.arange(50), 2)
    assert p(twice, subjects=twice).overall_p == pytest.approx(
        p(np.arange(50)).overall_p, rel=0.02, abs=0
    )


def test_classes_are_tested_against_the_rest_and_combined():
    rng = np.random.default_rng(8)
    labels = rng.choice(["basal", "her2", "luminal"], 90)
    views = [rng.normal(size=(90, 2)) + 0.7 * (labels == "her2")[:, None]]
    each = np.array([osv.kernel_test(labels == k, views).overall_p for k in np.unique(labels)])
    # Older SciPy's Cauchy tail loses digits this far out.
    expected = np.arctan2(1, np.mean(1 / np.tan(np.pi * each))) / np.pi
    assert osv.kernel_test(labels, views).overall_p == pytest.approx(expected, rel=1e-6, abs=0)


def test_the_model_ignores_the_order_of_samples_and_the_units_of_covariates():
    rng = np.random.default_rng(9)
    x, views, order = rng.uniform(-2, 2, 80), gene(80), rng.permutation(80)
    y = x**2 + np.exp(x / 2) * REFERENCE["y"].to_numpy()
    first = osv.kernel_test(y, views, x[:, None], kinship=SIBLINGS)
    assert first.model["variance_follows"]
    second = osv.kernel_test(
        -y[order], [views[0][order]], 1e6 - 7 * x[order, None], kinship=SIBLINGS[order][:, order]
    )
    assert second.overall_p == pytest.approx(first.overall_p, rel=1e-4, abs=0)


def test_omnibus_combines_the_kernel_the_burden_and_the_features():
    rng = np.random.default_rng(10)
    calls = rng.binomial(2, rng.uniform(0.02, 0.06, 12), (200, 12))
    y = 0.4 * calls.sum(axis=1) + rng.normal(size=200)
    burden = calls @ (1 - calls.mean(axis=0) / 2) ** 24

    def combined(p_values):
        return stats.cauchy.sf(np.mean(stats.cauchy.isf(np.minimum(p_values, 0.99))))

    test = osv.kernel_test(y, [calls], method="classical")
    features = combined([stats.pearsonr(column, y).pvalue for column in calls.T])
    expected = combined([test.overall_p, stats.pearsonr(burden, y).pvalue, features])
    assert test.test("omnibus").p == pytest.approx(expected, rel=1e-5, abs=0)
    robust = osv.kernel_test(y, [2 - calls])
    assert np.log(robust.test("omnibus").p) == pytest.approx(np.log(expected), rel=0.15)
    assert expected < robust.overall_p / 5


def test_a_finding_that_rests_on_outliers_is_told():
    rng = np.random.default_rng(11)
    carriers = 1.0 * (np.arange(200) < 10)
    test = osv.kernel_test(10 * carriers + rng.normal(size=200), [carriers[:, None]])
    assert "rests on 10 outlying samples" in test.notes[-1]


def test_a_curve_of_a_covariate_is_not_blamed_on_outliers():
    rng = np.random.default_rng(13)
    x = rng.uniform(-2, 2, (150, 1))
    y, values = x[:, 0] ** 2 + rng.normal(size=150), x**2 + rng.normal(size=(150, 1))
    values[0] = 12
    test = osv.kernel_test(y, [values], x)
    assert test.weights.iloc[0].min() == 0
    assert osv.kernel_test(y, [values], x, method="classical").overall_p < 1e-6
    assert not any("rests on" in note for note in test.notes)


@pytest.mark.parametrize("shape", ["batches", "step", "U"])
@pytest.mark.parametrize("binary", [False, True])
def test_predictions_follow_steps_and_curves(shape, binary):
    rng = np.random.default_rng(14)
    x = rng.integers(1, 5, 600) * 1.0 if shape == "batches" else rng.uniform(-2, 2, 600)
    mean = {"batches": 4.0 * (x == 2), "step": 4.0 * (x > 0.5), "U": 1.5 * x**2}[shape] - 2
    y = mean + rng.normal(size=600) / 2
    if binary:
        mean = stats.logistic.cdf(mean)
        y = 1.0 * (rng.random(600) < mean)
    covariates, values = np.c_[rng.normal(size=600), 2000 + 10 * x], gene(600)[0]
    test = osv.kernel_test(y[:300], [values[:300]], covariates[:300])
    assert len(test.fit.fixed_effects) == 3
    errors = test.predict([values[300:]], covariates[300:]) - mean[300:]
    assert np.abs(errors).mean() < (0.2 if binary else 0.08) * mean.std()


def test_several_classes_have_no_composite_test_and_no_fit():
    test = osv.kernel_test(np.array(list("abc") * 20), [*gene(60), *gene(60, 1)])
    for read in (lambda: test.composite_p, lambda: test.test("interaction"), lambda: test.fit):
        with pytest.raises(ValueError, match=r"several classes.*case="):
            read()
    assert list(test.table["test"]) == ["overall", "marginal", "marginal"]


@pytest.mark.slow
@pytest.mark.parametrize("design", ["batches", "variances", "censoring", "siblings"])
def test_level(design):
    rng = np.random.default_rng(12)
    runs, rejected = 500, 0
    for _ in range(runs):
        batch, noise = rng.integers(1, 5, 80), rng.normal(size=(2, 80))
        odd, options = batch == 2, {"covariates": batch[:, None]}
        if design == "batches":
            y, values = noise + 2 * odd
        elif design == "variances":
            y, values = noise * (1 + 2 * odd)
        elif design == "censoring":
            death, end = rng.exponential(size=80), rng.exponential(np.where(odd, 5, 0.25))
            y, values = (np.minimum(death, end), death < end), noise[0] * (1 + 2 * odd)
        else:
            y, values = noise + 1.5 * rng.normal(size=(2, 20)).repeat(4, axis=1)
            options = {"kinship": SIBLINGS}
        rejected += osv.kernel_test(y, [values[:, None]], **options, n_jobs=1).overall_p < 0.05
    low, high = stats.binom.interval(0.999, runs, 0.05)
    assert low <= rejected <= high
