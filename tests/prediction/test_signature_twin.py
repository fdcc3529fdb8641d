"""A signature beside its NumPy twin."""

from functools import cache

import numpy as np
import pytest
from scipy import special

import omicsieve as osv
from oracles import signature as twin
from oracles.cohorts import cohort

pytestmark = pytest.mark.filterwarnings("ignore:The new cohort")


def few_genes(samples, family, seed, share=0.4):
    X, y = cohort(samples, family, seed, share)
    return X.iloc[:, np.r_[:12, 20:120:6]], y.to_numpy()


@cache
def trained():
    X, y = few_genes(80, "binary", 0)
    model = osv.signature(X, y)
    return model, twin.Panel(model.panel.values), y


def standardized(X):
    panel = trained()[0].panel
    return (X[panel.genes].to_numpy() - panel.means) / panel.scales


@pytest.mark.parametrize(
    ("family", "measure"), [("continuous", twin.r_squared), ("binary", twin.auc)]
)
def test_cross_validated_intervals(family, measure):
    X, y = few_genes(60, family, 1)
    subjects = np.arange(60) * 2 // 3
    model = osv.signature(X.iloc[:, 10:], y, subjects=subjects)
    columns = model.held_out[["outcome", "predicted", "fold"]].to_numpy().T
    np.testing.assert_allclose(model.performance.iloc[0], measure(*columns, subjects), 1e-6)


def test_absent_genes_and_missing_values():
    model, X = trained()[0], few_genes(10, "binary", 2)[0]
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    present, weights = ~model.panel.genes.isin(model.genes[:2]), model.panel.weights
    panel = twin.Panel(model.panel.values[:, present])
    stand_ins, lost = panel.stand_ins(model.panel.values[:, ~present] @ weights[~present])
    scores = [panel.filled(z) @ (weights[present] + stand_ins) for z in standardized(X)[:, present]]
    expected = special.expit(
        (model.baseline.intercept + np.array(scores)) / np.sqrt(1 + np.pi * lost / 8)
    )
    found = model.predict(X.drop(columns=model.genes[:2]), platform="same")
    np.testing.assert_allclose(found, expected, 1e-6)


@pytest.mark.parametrize("change", ["shift", "stretch"])
def test_another_platform_is_told_at_the_same_point(change):
    (model, panel, y), X = trained(), few_genes(60, "binary", 3)[0]
    moves = np.random.default_rng(1).normal(size=X.shape[1])
    found, expected = [], []
    for size in np.linspace(0, 0.8, 30):
        moved = (X.std() * moves if change == "shift" else (X - X.mean()) * np.tanh(moves)) * size
        notes = model.predict(X + moved, outcome_mean=0.4).attrs["notes"]
        found.append(any("another scale" in note for note in notes))
        new = standardized(X + moved)
        expected.append(panel.is_shifted(new, y) or panel.is_stretched(new))
    assert found == expected
    assert found[-1] > found[0]


@pytest.mark.parametrize("share", [0.15, 0.4, 0.65])
def test_the_case_mix(share):
    (model, panel, y), X = trained(), few_genes(200, "binary", 4, share)[0]
    mix = twin.CaseMix(panel, model.panel.weights, y, model.panel.held_out_scores)
    placed = mix.placed(standardized(X), mix.median_share(standardized(X)))
    expected = special.expit(model.baseline.intercept + placed @ model.panel.weights)
    np.testing.assert_allclose(model.predict(3 * X - 1, platform="other"), expected, 1e-6)
