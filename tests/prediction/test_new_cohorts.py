"""Cohorts that lack genes, come from another platform, or hold other patients."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import omicsieve as osv
from oracles.cohorts import cohort

pytestmark = pytest.mark.filterwarnings("error", "ignore:The new cohort is on another scale")


@cache
def trained(family):
    return osv.signature(*cohort(250, family, 0))


def rescaled(X):
    rng = np.random.default_rng(5)
    return X * rng.uniform(0.5, 2, X.shape[1]) + rng.normal(0, 2, X.shape[1])


@pytest.mark.parametrize("family", ["continuous", "binary", "survival"])
def test_another_platform_that_lacks_a_third_of_the_genes(family):
    model, (X, y) = trained(family), cohort(600, family, 1)
    other = rescaled(X).drop(columns=X.columns[::3]).iloc[:, ::-1].rename(columns=str.lower)
    with pytest.warns(UserWarning, match="each gene was rescaled"):
        moved = model.validate(other, y)
    np.testing.assert_allclose(moved["estimate"], model.validate(X, y)["estimate"], 0.15, 0.05)
    assert any("The new cohort lacks" in note for note in moved.attrs["notes"])
    assert (model.predict(other) - model.predict(X)).abs().mean() < 0.2 * model.predict(X).std()


def test_on_the_same_platform_a_sample_is_predicted_alone_as_in_any_company():
    model, (X, y) = trained("binary"), cohort(100, "binary", 2)
    together = model.predict(X)
    assert together.index.equals(X.index)
    np.testing.assert_allclose([model.predict(row).iloc[0] for _, row in X.iterrows()], together)
    np.testing.assert_allclose(model.predict(X[y == 1]), together[y == 1])
    np.testing.assert_allclose(model.predict(X.T), together)
    np.testing.assert_allclose(model.predict(X.to_numpy()), together)


def test_the_training_cohort_is_on_its_own_scale():
    X, y = cohort(60, "continuous", 0)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.02)
    assert not any("scale" in note for note in osv.signature(X, y).predict(X).attrs["notes"])


@pytest.mark.parametrize("family", ["binary", "survival"])
def test_training_samples_are_measured_by_their_held_out_predictions(family):
    model, (X, y) = trained(family), cohort(250, family, 0)
    found = model.validate(X.round(3), y)
    np.testing.assert_allclose(found.iloc[0], model.performance.iloc[0])
    assert not found.attrs["is_new"]
    assert found.attrs["notes"][-1].startswith("This is no new cohort")


def test_training_samples_are_left_out_of_a_new_cohort_whatever_their_ids():
    model, (old, old_y), (X, y) = (
        trained("binary"),
        cohort(250, "binary", 0),
        cohort(60, "binary", 1),
    )
    both = np.vstack([X, old[:100]]), np.r_[y, old_y[:100]]
    found = model.validate(*both)
    np.testing.assert_allclose(found, model.validate(X, y))
    assert found.attrs["notes"][-1].startswith("Left out 100 samples")
    namesakes = model.validate(X.set_axis(old.index[:60]), y.set_axis(old.index[:60]))
    assert len(namesakes.attrs["predictions"]["outcome"]) == 60
    with pytest.raises(ValueError, match=r"one outcome.*Left out 100"):
        model.validate(both[0], np.r_[np.ones(60), old_y[:100]])


def test_strangers_with_equal_calls_are_not_training_samples():
    X, y = cohort(200, "binary", 0)
    calls = (X > 9).astype(int)
    model = osv.signature(calls, y)
    assert not model.validate(calls, y).attrs["is_new"]
    assert model.validate(calls.add_prefix("b", axis=0), y.add_prefix("b")).attrs["is_new"]


def test_calls_are_on_one_scale_however_their_frequencies_change():
    X, y = cohort(200, "binary", 0)
    model = osv.signature((X > 9).astype(int), y)
    new = (cohort(50, "binary", 1)[0] > np.random.default_rng(0).uniform(7, 12, 120)).astype(int)
    assert model.predict(new).equals(model.predict(new, platform="same"))


def test_a_few_samples_from_another_platform_are_refused():
    X = rescaled(cohort(19, "binary", 2)[0])
    for few in X, X.iloc[0]:
        with pytest.raises(ValueError, match=r"another scale.*at least 20 samples"):
            trained("binary").predict(few)
    assert trained("binary").predict(X, platform="same").notna().all()


@pytest.mark.parametrize("share", [0, 0.1, 0.7, 0.9, 1])
def test_another_case_mix_on_another_platform_is_right_or_refused(share):
    model, (X, _) = trained("binary"), cohort(150, "binary", 3, share)
    expected = model.predict(X).mean()
    assert model.predict(rescaled(X), outcome_mean=share).mean() == pytest.approx(
        expected, abs=0.05
    )
    try:
        found = model.predict(rescaled(X)).mean()
    except ValueError as refusal:
        # Nearly all cases and nearly all controls look alike once rescaled.
        if share not in (0, 0.9, 1) or "case mix seems to differ" not in str(refusal):
            raise
    else:
        assert found == pytest.approx(expected, abs=0.06)


def test_a_case_mix_that_the_genes_do_not_settle_is_refused():
    X = cohort(150, "binary", 3, 0.9)[0]
    with pytest.raises(ValueError, match=r"case mix seems to differ.*outcome_mean="):
        trained("binary").predict(rescaled(X))


def test_missing_values_come_from_the_samples_other_genes():
    model, (X, _) = trained("continuous"), cohort(100, "continuous", 4)
    holes = X.mask(np.random.default_rng(0).random(X.shape) < 0.3)
    holes.iloc[0] = np.nan
    predicted, whole = model.predict(holes), model.predict(X)
    assert predicted.isna().tolist() == [True] + [False] * 99
    assert np.polyfit(predicted[1:], whole[1:], 1)[0] == pytest.approx(1, abs=0.08)


def test_cohorts_that_cannot_be_read_are_refused_with_the_cause():
    model, (X, _) = trained("binary"), cohort(200, "binary", 1)
    for table, message in [
        (X.add_prefix("ENS"), "same kind of name"),
        (X.iloc[:, -30:], "carry only"),
        (X.to_numpy()[:, 1:], "119 columns"),
        (np.exp(X), "log-transformed"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(table)
    with pytest.raises(ValueError, match="from 0 to 1"):
        model.predict(X, outcome_mean=40)


def test_a_signature_without_genes_predicts_the_mean():
    X = cohort(60, "continuous", 0)[0]
    y = pd.Series(np.random.default_rng(5).standard_normal(60), X.index)
    model = osv.signature(X, y)
    assert model.genes == []
    np.testing.assert_allclose(model.predict(rescaled(X)), y.mean())
    assert model.validate(X + 1, y).iloc[0, 0] == pytest.approx(0)
    assert "no evidence" in model.summary()
