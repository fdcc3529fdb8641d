"""A signature's measures, against independent formulas and against the truth."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, r2_score, roc_auc_score

import omicsieve as osv
from oracles.cohorts import cohort
from oracles.markers import cox_fit

FAMILIES = ["continuous", "binary", "survival"]
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_estimate_holds_in_new_samples_and_survives_storage(family, tmp_path):
    model = osv.signature(*cohort(200, family, 0))
    X, y = cohort(1500, family, 1)
    truth = model.validate(X, y)
    assert list(truth.index) == list(model.performance.index)
    _, low, high = model.performance.iloc[0]
    assert 0.4 < low < truth["estimate"].iloc[0] < high < low + 0.35
    assert 0.8 < truth.loc["calibration_slope", "estimate"] < 1.4
    assert set(model.genes[:3]) <= {f"G{k}" for k in range(20)}
    osv.save(model, tmp_path)
    stored = osv.load(tmp_path)
    pd.testing.assert_series_equal(stored.predict(X), model.predict(X), check_exact=True)
    assert stored.summary() == model.summary()


def test_the_measures_match_their_definitions():
    X, y = cohort(300, "continuous", 1)
    model = osv.signature(*cohort(80, "continuous", 0))
    predicted, found = model.predict(X), model.validate(X, y)["estimate"]
    by_hand = (X[model.genes] - model.table["mean"]) @ model.table["coefficient"]
    np.testing.assert_allclose(predicted, model.baseline.intercept + by_hand)
    expected = r2_score(y, predicted), np.polyfit(predicted, y, 1)[0], (y - predicted).mean()
    np.testing.assert_allclose(found[:3], expected)

    X, y = cohort(300, "binary", 1)
    model = osv.signature(*cohort(80, "binary", 0))
    p, found = model.predict(X).to_numpy(), model.validate(X, y)
    slope = LogisticRegression(C=1e9, tol=1e-9).fit(np.log(p / (1 - p))[:, None], y).coef_[0, 0]
    expected = roc_auc_score(y, p), slope, (y - p).mean(), brier_score_loss(y, p)
    np.testing.assert_allclose(found["estimate"], expected, rtol=1e-3)
    wins = p[y == 1][:, None] > p[y == 0]
    delong = np.sqrt(sum(wins.mean(axis=k).var() / wins.shape[1 - k] for k in (0, 1)))
    assert found.iloc[0, 2] - found.iloc[0, 1] == pytest.approx(2 * 1.96 * delong, rel=0.1)

    X, (time, event) = cohort(150, "survival", 1)
    time = time.round(1)
    model = osv.signature(*cohort(80, "survival", 0))
    risk, found = model.predict(X), model.validate(X, (time, event))["estimate"]
    rows = list(zip(time, event, risk, strict=True))
    pairs = [r > s for t, e, r in rows for u, f, s in rows if e and (u > t or (u == t and not f))]
    slope = cox_fit(risk.to_numpy()[:, None], time.to_numpy(), event.to_numpy())[0][0]
    np.testing.assert_allclose(found, [np.mean(pairs), slope], rtol=1e-3)


@pytest.mark.slow
def test_a_shuffled_outcome_scores_a_half():
    X, y = cohort(50, "binary", 0)
    rng = np.random.default_rng(0)
    runs = np.array(
        [osv.signature(X.values, rng.permutation(y)).performance.iloc[0] for _ in range(30)]
    )
    assert abs(runs[:, 0].mean() - 0.5) < 3 * runs[:, 0].std() / np.sqrt(30)
    assert (runs[:, 1] > 0.5).sum() <= 2


def test_a_subjects_samples_cannot_predict_each_other():
    rng = np.random.default_rng(0)
    subjects = np.arange(40).repeat(3)
    X = rng.standard_normal((40, 100))[subjects] + 0.3 * rng.standard_normal((120, 100))
    y = rng.standard_normal(40)[subjects]
    honest = osv.signature(X, y, subjects=subjects)
    assert honest.held_out.groupby(subjects)["fold"].nunique().max() == 1
    assert honest.performance.iloc[0, 0] < 0.15
    assert osv.signature(X, y, subjects=False).performance.iloc[0, 0] > 0.6


@pytest.mark.parametrize("family", FAMILIES)
def test_genes_gain_nothing_over_a_covariate_that_holds_their_signal(family):
    X, y = cohort(150, family, 0)
    site = np.array(["a", "b", "c"])[np.arange(150) % 3]
    covariates = pd.DataFrame({"grade": X.iloc[:, :20].mean(axis=1), "site": site})
    model = osv.signature(X, y, covariates=covariates)
    both, alone, gain = model.performance["estimate"].iloc[:3]
    assert gain == pytest.approx(both - alone)
    assert abs(gain) < 0.05 < 0.5 < alone
    assert "no evidence that the genes predict" in model.summary()
    predicted = model.predict(X, covariates.iloc[:0:-1, ::-1])
    assert predicted.isna().tolist() == [True] + [False] * 149
    assert model.predict(X.iloc[5], covariates.iloc[5]).iloc[0] == pytest.approx(predicted.iloc[5])
    assert model.validate(X, y, covariates.iloc[1:]).iloc[:3].notna().all(axis=None)
    with pytest.raises(ValueError, match="uses covariates"):
        model.predict(X)


def test_a_category_without_cases_stays_finite():
    X, y = cohort(100, "binary", 0)
    batch = pd.Series(np.where((y == 0) & (np.arange(100) < 8), "small", "large"), X.index)
    found = osv.signature(X, y, covariates=batch).covariates_alone
    indicator = (batch == "small").to_numpy(float)[:, None]
    expected = LogisticRegression(tol=1e-10).fit(indicator / indicator.std(), y)
    assert found.coefficients[0] == pytest.approx(expected.coef_[0, 0] / indicator.std(), rel=1e-4)
    assert found.intercept == pytest.approx(expected.intercept_[0], rel=1e-4)


def test_the_network_is_tuned_and_threads_change_nothing():
    data = osv.simulate.paper_design(60, 8)
    one, two = (osv.signature(data.X, data.y, data.network, n_jobs=jobs) for jobs in (1, 2))
    assert one.table.equals(two.table)
    assert one.performance.equals(two.performance)
    assert one.options["l_graph"] > 0
    assert "chose to use the network" in one.summary()


def test_a_named_case_carries_over_to_validation():
    X, y = cohort(120, "binary", 0)
    labels = y.map({0: "Basal", 1: "LumA"}).mask((y == 1) & (np.arange(120) < 60), "LumB")
    with pytest.raises(ValueError, match=r"two classes.*case="):
        osv.signature(X, labels)
    model = osv.signature(X, labels, case="Basal")
    assert model.predict(X)[y == 0].mean() > 0.6
    assert model.validate(X, labels).iloc[0, 0] > 0.9


def test_a_study_too_small_to_measure_is_refused():
    X, y = cohort(40, "continuous", 0)
    with pytest.raises(ValueError, match="at least 15 subjects, not 10"):
        osv.signature(X, y, subjects=np.arange(40) // 4)
    with pytest.raises(ValueError, match="cases are only 4 samples"):
        osv.signature(X, y.rank() < 5)
    assert osv.signature(X[:15], y[:15].rank() < 6).performance.iloc[0].notna().all()
