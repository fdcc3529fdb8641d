"""What `select` finds, says and is invariant to."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import omicsieve as osv

STUDY = osv.simulate.paper_design(200, 10)
X, Y, NETWORK = STUDY.X, STUDY.y, STUDY.network
SMALL_GRID = {"l1": [200, 150], "l_graph": [0.5, 2], "l2": [5]}


def quick(genes=X, outcome=Y, network=NETWORK, **options):
    return osv.select(genes, outcome, network, **({"draws": 5} | options))


@cache
def reference():
    return quick()


def assert_finds_the_truth(result, least=25):
    found = set(result.selected)
    assert len(found & set(STUDY.truth)) >= least
    assert len(found - set(STUDY.truth)) <= 0.2 * len(found)


def test_the_result_explains_itself():
    result = reference()
    assert_finds_the_truth(result, 35)
    chosen = result.table[result.table["selected"]]
    assert list(result.table.index) == list(X.columns)
    assert (chosen["frequency"] > 0.5).all()
    true = chosen.index.intersection(STUDY.truth)
    assert (np.sign(chosen["effect"][true]) == np.sign(STUDY.effects[true])).all()
    assert result.network.trust > 0.9
    assert result.network.genes_matched == 110
    assert set(map(frozenset, result.network.edges.to_numpy()[:, :2])) == set(
        map(frozenset, NETWORK.to_numpy())
    )
    assert result.ranked.index[0] in result.summary()
    assert "no such theorem" in result.guarantee


def test_effects_are_in_standard_deviations():
    random = np.random.default_rng(0)
    genes = random.normal(size=(300, 200)) + random.normal(size=(300, 1))
    outcome = 5 * (0.6 * genes[:, 3] / np.sqrt(2) + 0.8 * random.normal(size=300))
    assert quick(genes, outcome, None).table["effect"][3] == pytest.approx(0.6, abs=0.12)


@pytest.mark.parametrize("options", [{}, {"method": "paper", "penalties": SMALL_GRID}])
def test_the_same_bits_twice_and_on_one_or_two_threads(options):
    one, again, two = (quick(n_jobs=jobs, **options).table for jobs in (1, 1, 2))
    assert one.equals(again)
    assert one.equals(two)


def test_another_seed_gives_other_draws():
    assert not quick(rng=1).table.equals(reference().table)


def test_the_order_of_samples_genes_and_edges_changes_nothing():
    shuffled = X.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
    result = quick(shuffled, Y.iloc[::-1], NETWORK.iloc[::-1, ::-1])
    assert result.table.loc[X.columns].equals(reference().table)


def test_signs_shifts_and_scales_change_no_gene():
    assert quick(outcome=-Y).selected == reference().selected
    assert quick(X + 100, Y + 100).selected == reference().selected
    assert quick(X * np.geomspace(1e-60, 1e60, 110), Y * 1e-90).selected == reference().selected


def test_any_array_layout_gives_the_same_result_and_is_left_untouched():
    values = X.to_numpy(np.float32)
    expected = quick(values.astype(float), Y.to_numpy(), None).table
    frozen = np.asfortranarray(values, float)
    frozen.flags.writeable = False
    for genes in values, frozen, np.repeat(frozen, 2, axis=1)[:, ::2], sparse.csr_array(frozen):
        assert quick(genes, Y.to_numpy(), None).table.equals(expected)
    assert np.array_equal(frozen, values)


def test_a_sparse_network_with_unsorted_and_repeated_indices():
    first, second = NETWORK.apply(X.columns.get_indexer).to_numpy().T
    starts = np.r_[0, np.cumsum(2 * np.bincount(first, minlength=110))]
    indices = np.concatenate([np.tile(second[first == gene][::-1], 2) for gene in range(110)])
    network = sparse.csr_array((np.full(200, 0.5), indices.copy(), starts), shape=(110, 110))
    assert quick(network=network).table.equals(reference().table)
    assert np.array_equal(network.indices, indices)


def test_a_signed_network_serves_genes_that_oppose_their_regulator():
    signs = np.where(np.arange(110) % 11 % 2, -1, 1)
    weights = 3.0 * signs[X.columns.get_indexer(NETWORK["gene_b"])]
    unsigned = set(quick(X * signs).selected) & set(STUDY.truth)
    signed = quick(X * signs, network=NETWORK.assign(weight=weights))
    assert_finds_the_truth(signed, max(35, len(unsigned) + 3))


def test_a_random_network_is_hardly_trusted():
    ends = np.random.default_rng(0).choice(X.columns, (200, 2))
    assert quick(network=pd.DataFrame(ends)).network.trust < 0.3


@pytest.mark.parametrize(
    "options",
    [
        {"aggregation": "single", "draws": 1},
        {"covariance": "ledoit_wolf", "separation": "mvr"},
        {"covariance": osv.simulate.paper_design(5000, 10, rng=1).X.corr().iloc[::-1, ::-1]},
        {"method": "paper", "penalties": SMALL_GRID, "aggregation": "single", "draws": 1},
        {"method": "paper", "penalties": SMALL_GRID, "quantile": 0.1, "offset": 0},
    ],
)
def test_each_option_finds_true_genes(options):
    assert_finds_the_truth(quick(**options), 10)


@pytest.mark.parametrize("family", ["binary", "survival"])
@pytest.mark.parametrize("method", ["adaptive", "paper"])
def test_binary_and_survival_outcomes(family, method):
    genes = np.random.default_rng(0).normal(size=(250, 30))
    study = osv.simulate.plant_effects(genes, genes=6, size=(12, 14), family=family)
    options = {"penalties": {"l1": [40, 20], "l2": [1]}} if method == "paper" else {}
    result = quick(study.X, study.y, None, method=method, aggregation="vote", copies=2, **options)
    assert result.family == family
    assert set(study.truth) <= set(result.selected)
    assert np.array_equal(
        np.sign(result.table["effect"][study.truth]), np.sign(study.effects[study.truth])
    )


def test_the_papers_grid_can_be_scaled_to_the_outcome():
    options = {"method": "paper", "aggregation": "single", "draws": 1, "network": None}
    assert "penalties='auto'" in quick(outcome=Y / 100, penalties="paper", **options).summary()
    assert_finds_the_truth(quick(outcome=Y / 100, fdr=0.2, **options), 5)


def test_a_covariate_takes_away_the_genes_that_only_track_it():
    random = np.random.default_rng(0)
    site = np.tile(["north", "south", "west"], 60)
    genes = random.normal(size=(180, 40))
    genes[:, 0] += 3 * (site == "south")
    outcome = 3 * (site == "south") + genes[:, 1] + random.normal(size=180)
    assert {0, 1} <= set(quick(genes, outcome, None).selected)
    assert quick(genes, outcome, None, covariates=pd.DataFrame({"site": site})).selected == [1]


def test_missing_values_are_dropped_or_imputed_and_counted():
    genes, outcome = X.copy(), Y.copy()
    genes.iloc[5:8, 3], outcome.iloc[:2] = np.nan, np.nan
    result = quick(genes, outcome)
    assert [result.counts[key] for key in ("samples", "missing_outcome", "imputed")] == [198, 2, 3]
    assert_finds_the_truth(result)


def test_given_groups_are_selected_whole():
    modules = {gene: f"module {at // 11}" for at, gene in enumerate(X.columns[:99])}
    result = quick(groups=modules)
    assert set(result.table["group"][result.selected]) >= {f"module {at}" for at in range(4)}
    assert (result.table.groupby("group")["selected"].nunique() == 1).all()
    assert result.table["group"].iloc[-1] == X.columns[-1]
    assert "groups" in result.guarantee


def test_screening_uses_samples_of_its_own():
    random = np.random.default_rng(0)
    genes, noise = random.normal(size=(150, 3000)), random.normal(size=150)
    result = quick(genes, noise, None, screen=60)
    assert result.table["status"].value_counts().to_dict() == {"screened out": 2940, "tested": 60}
    assert result.selected == []
    assert quick(genes, noise + 2 * genes[:, 7], None, screen=60).ranked.index[0] == 7


def test_progress_is_reported():
    seen = []
    with osv.progress(lambda *step: seen.append(step)):
        quick(aggregation="evalue")
    assert seen[-1] == ("Drawing knockoffs", 5, 5)


def test_a_result_survives_storage(tmp_path):
    result = quick(groups=0.6, aggregation="evalue")
    osv.save(result, tmp_path)
    stored = osv.load(tmp_path)
    assert stored.summary() == result.summary()
    pd.testing.assert_frame_equal(stored.table, result.table, check_exact=True)
