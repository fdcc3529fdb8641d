"""Small, odd and wrong inputs to `select`."""

import numpy as np
import pandas as pd
import pytest

import omicsieve as osv
from oracles.algebra import off

RANDOM = np.random.default_rng(3)
X = pd.DataFrame(RANDOM.normal(size=(120, 40))).add_prefix("g")
NOISE = pd.Series(RANDOM.normal(size=120))
PAPER = {"method": "paper", "draws": 2, "penalties": {"l1": [20, 5], "l_graph": [1], "l2": [1]}}


@pytest.mark.parametrize("true", [["g4"], ["g4", "g17", "g30"]])
def test_one_or_three_strong_genes_are_found(true):
    result = osv.select(X, X[true].sum(axis=1) + NOISE)
    assert result.selected == true


def test_a_single_gene_can_be_found_at_a_small_fdr():
    assert osv.select(X, X["g4"] + NOISE, fdr=0.02).selected == ["g4"]


def test_an_outcome_without_noise():
    assert osv.select(X, X["g4"] - X["g9"]).selected == ["g4", "g9"]


def test_a_weak_signal_gets_a_reason_and_the_nearest_misses():
    result = osv.select(X, 0.1 * X["g4"] + NOISE)
    assert result.selected == []
    assert "No gene beat" in result.summary()
    assert len(result.nearest_misses) == 5
    assert all(gene in result.summary() for gene in result.nearest_misses.index)


@pytest.mark.parametrize("options", [{}, PAPER])
def test_genes_without_variation_are_flagged_and_never_selected(options):
    random = np.random.default_rng(0)
    outcome = X["g4"] + NOISE
    age = random.normal(size=120)
    genes = X.assign(
        flat=0.1, spike=1.0 * (outcome == outcome.max()), first=np.arange(120) == 0, aged=2 * age
    )
    table = osv.select(genes, outcome, covariates=age, **options).table
    assert table["status"].tolist()[-4:] == [
        "constant",
        "varies in one sample",
        "varies in one sample",
        "explained by covariates",
    ]
    assert not table["selected"].iloc[-4:].any()
    assert table.notna().all(axis=None)


def test_near_identical_genes_are_reported_and_can_be_selected_together():
    random = np.random.default_rng(0)
    genes = X.assign(twin=X["g4"] + 1.4e-6 * random.normal(size=120))
    outcome = X["g4"] + NOISE
    assert "'g4' and 'twin'" in " ".join(osv.select(genes, outcome).notes)
    grouped = osv.select(genes, outcome, groups="auto")
    assert grouped.selected == ["g4", "twin"]
    assert grouped.table["group"]["twin"] == "g4"


@pytest.mark.parametrize("options", [{}, PAPER])
def test_an_outcome_orthogonal_to_every_gene(options):
    outcome = off(np.c_[np.ones(120), X], NOISE)
    result = osv.select(X, outcome, **options)
    assert result.selected == []
    assert result.table["correlation"].abs().max() < 1e-12


@pytest.mark.parametrize("options", [{}, PAPER])
def test_very_few_cases(options):
    with pytest.raises(ValueError, match="2 cases and 64 controls"):
        osv.select(X[:66], np.arange(66) < 2, **options)
    assert osv.select(X[:66], np.arange(66) < 3, **options).table.notna().all(axis=None)


@pytest.mark.parametrize("shape", [(5, 1), (5, 300), (6, 2), (12, 2500), (400, 1), (17, 16)])
def test_extreme_shapes(shape):
    random = np.random.default_rng(0)
    result = osv.select(random.normal(size=shape), random.normal(size=shape[0]), draws=3)
    assert result.table.notna().all(axis=None)
    assert result.summary()


def test_genes_of_rank_two():
    random = np.random.default_rng(0)
    genes = random.normal(size=(120, 2)) @ random.normal(size=(2, 300))
    assert osv.select(genes, genes[:, 0] + NOISE, draws=3).table.notna().all(axis=None)


def test_an_untidy_network_is_counted():
    edges = [("g0", "g1", -2), ("g1", "g0", -2), ("g2", "g2", 1), ("g3", "zz", 1), ("g3", "g4", 1)]
    used = osv.select(X, NOISE, pd.DataFrame(edges), draws=1).network
    assert (used.edges_given, used.genes_matched) == (5, 4)
    assert used.edges.to_numpy().tolist() == [["g0", "g1", -2], ["g3", "g4", 1]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": X * 0}, "no gene of X is left"),
        ({"y": NOISE * 0}, "constant|same value|one value"),
        ({"X": X[:3], "y": NOISE[:3]}, "too few samples"),
        ({"X": X.replace(X.iloc[0, 0], np.inf)}, "infinite"),
        ({"X": X.rename(columns={"g1": "g0"})}, "more than one column for 'g0'"),
        ({"network": pd.DataFrame([(7157, 672)])}, "7157.*shares no gene.*g0"),
        ({"fdr": 10}, "fdr must be"),
        ({"fdr": float("nan")}, "fdr must be"),
        ({"aggregation": "mean"}, "aggregation must be one of"),
        ({"aggregation": "single", "draws": 5}, "one draw"),
        ({"draws": 0}, "draws must be"),
        ({"copies": 1.5}, "copies must be"),
        ({"offset": 0}, "offset=0 applies only"),
        ({"quantile": 0.5}, "quantile applies only"),
        ({"penalties": "auto"}, "penalties applies only"),
        ({"method": "paper", "penalties": {"alpha": 1}}, "a key of penalties"),
        ({"rng": -1}, "rng must be"),
        ({"covariance": np.eye(3)}, r"covariance has shape \(3, 3\)"),
        ({"covariance": np.ones((40, 40))}, "not positive definite"),
        ({"separation": "asdp"}, "asdp"),
        ({"groups": [0, 1]}, "one label for each"),
        ({"groups": {"module": ["g0", "g1"]}}, "must map genes to groups"),
        ({"X": X[:20], "y": NOISE[:20], "screen": 5}, "screen needs 10 samples"),
    ],
)
def test_bad_input_gets_a_clear_error(changes, message):
    with pytest.raises(ValueError, match=message):
        osv.select(**({"X": X, "y": NOISE} | changes))
