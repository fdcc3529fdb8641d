"""The search for repeats and the test of missingness, beside their NumPy twins."""

import numpy as np
import pytest

from omicsieve.study.imputation import Filler
from omicsieve.study.twins import twin_links
from oracles import study as twin


@pytest.mark.parametrize("repeats", [2, 4])
def test_links_between_profiles(repeats, monkeypatch):
    # The twin's components are exact.
    monkeypatch.setattr("omicsieve.study.constants.POWER_STEPS", 40)
    rng = np.random.default_rng(repeats)
    people = np.arange(160) // repeats
    batches = rng.normal(size=(160, 10)) * 0.8 ** np.arange(10) @ rng.normal(size=(10, 200))
    noise = rng.uniform(0.3, 1.6, 160)[people, None] * rng.normal(size=(160, 200))
    values = rng.normal(size=(160, 200))[people] + batches + noise
    found, expected = set(map(tuple, twin_links(values)[0])), twin.profile_links(values)
    # Many pairs are at the edge of being found.
    assert 0.2 < len(expected) / (160 * (repeats - 1)) < 0.9
    assert found == expected


@pytest.mark.parametrize("affected", [1, 30])
def test_missingness_that_follows_the_outcome(affected):
    rng = np.random.default_rng(affected)
    covariates = rng.normal(size=(150, 2))
    y = covariates[:, 0] + 2 * rng.normal(size=150)
    filler = Filler.of(y, None, "continuous", covariates)
    excess = np.outer(y > 0, np.arange(30) < affected) * (0.5 if affected == 1 else 0.05)
    masks = rng.random((60, 150, 30)) < 0.1 + excess
    found = [filler.follows_outcome(missing) for missing in masks]
    assert found == [twin.follows_outcome(missing, y, covariates) for missing in masks]
    assert 5 < sum(found) < 55
