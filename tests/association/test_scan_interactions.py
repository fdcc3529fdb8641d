"""The composite scan: its screen, its background, and what it says of its hits."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import omicsieve as osv
from oracles.scan import assert_same_result, hits_of

QUICK = {"test": "composite", "details": 0, "sample": 0, "n_jobs": 1}


def outcome(predictor, family, rng):
    if family == "binary":
        return 1.0 * (2 * predictor + rng.logistic(size=len(predictor)) > 0)
    if family == "survival":
        time, censored = rng.exponential(size=(2, len(predictor)))
        time = time / np.exp(predictor)
        return np.minimum(time, 3 * censored), time < 3 * censored
    return predictor + rng.normal(size=len(predictor))


def members(table):
    return [tuple(g for g in row if g is not None) for row in table.filter(like="gene_").to_numpy()]


@pytest.mark.slow
def test_the_simulated_interaction_is_found_beside_a_lone_gene():
    study = osv.simulate.interaction_study(genes=(2, 2, 3))
    layers = {name: osv.Layer(table, study.genes[name]) for name, table in study.layers.items()}
    y, covariates = study.phenotypes["y"], study.phenotypes[["x1", "x2"]]
    result = osv.scan(y, layers, covariates, test="composite", details=1)
    assert members(result.signals) == [study.planted]
    assert result.background[["kind", "layer"]].to_numpy().tolist() == [["gene", "expression"]]
    best = result.interactions.iloc[0]
    assert (best["direction"], best["feature_3"]) == ("positive", study.planted[2])
    assert best["feature_1"].startswith(study.planted[0])
    assert result.summary().startswith("Analysed 300 samples")
    assert "1 distinct interaction:" in result.summary()
    assert not result.shortlist_too_short


@pytest.mark.parametrize("family", ["continuous", "binary", "survival"])
@pytest.mark.parametrize("order", [2, 3])
def test_the_screen_of_a_huge_scan_keeps_the_hits(order, family):
    rng = np.random.default_rng(order)
    table = rng.normal(size=(300, 6))
    table[:, 3] = table[:, 0] + 0.3 * table[:, 3]
    y = outcome(0.8 * table[:, :order].prod(axis=1), family, rng)
    due = hits_of(osv.scan(y, [table], order=order, max_p=1e-8, **QUICK))
    # Constant genes cost nothing, and make the screen as strict as their number calls for.
    padded = np.c_[table, np.zeros((300, {2: 2000, 3: 300}[order]))]
    found = hits_of(osv.scan(y, [padded], order=order, **QUICK))
    assert len(due) >= 1
    assert {key: found.get(key) for key in due} == due


def test_the_screen_keeps_a_large_hazard_in_a_few_samples():
    rng = np.random.default_rng(8)
    table = rng.binomial(2, [0.3, 0.1], (360, 2)).astype(float)
    carriers = (table[:, 0] == 2) & (table[:, 1] > 0)
    assert 4 <= carriers.sum() <= 7
    y = outcome(9.0 * carriers, "survival", rng)
    due = hits_of(osv.scan(y, [table], order=2, max_p=1e-7, **QUICK))
    padded = np.c_[table, np.zeros((360, 10_000))]
    assert hits_of(osv.scan(y, [padded], order=2, **QUICK)) == due != {}


@pytest.mark.slow
@pytest.mark.parametrize("order", [2, 3])
def test_every_tuple_of_a_layer_can_be_found_through_the_screen(order):
    rng = np.random.default_rng(0)
    table = rng.choice([-1.0, 1.0], (100, {2: 700, 3: 115}[order]))
    for planted in ((0, 1, 2), (0, 57, 114), (112, 113, 114)):
        y = table[:, planted[:order]].prod(axis=1) + 0.3 * rng.normal(size=100)
        result = osv.scan(y, [table], order=order, **QUICK)
        assert members(result.signals) == [planted[:order]]


@pytest.mark.parametrize(("test", "method"), [("composite", "robust"), ("overall", "classical")])
@pytest.mark.parametrize("order", [2, 3])
def test_order_gives_each_distinct_tuple_once(order, test, method):
    rng = np.random.default_rng(1)
    table, y = rng.normal(size=(40, 6)), rng.normal(size=40)
    options = QUICK | {"test": test, "method": method, "order": order, "background": None}
    result = osv.scan(y, [table], max_p=1, top=None, **options | {"sample": 7})
    expected = {
        genes: getattr(
            osv.kernel_test(y, [table[:, [g]] for g in genes], method=method), f"{test}_p"
        )
        for genes in combinations(range(6), order)
    }
    assert len(result.table) == result.n_tests == len(expected)
    assert hits_of(result) == pytest.approx(expected, rel=1e-9, abs=0)
    assert result.sample["p"].tolist() == [hits_of(result)[key] for key in members(result.sample)]
    assert set(result.genes["tests"]) == {len(expected) * order // 6}
    listed = osv.scan(y, [table], max_p=1, tuples=[(4, 1, 2)[:order], (1, 4, 2)[:order]], **options)
    assert hits_of(listed).items() < hits_of(result).items()
    assert listed.n_tests == 1


def test_two_genes_that_stand_in_for_a_third_are_no_hit():
    rng = np.random.default_rng(2)
    table = rng.normal(size=(150, 5))
    table[:, 4] = table[:, 0] * table[:, 1] + 0.7 * table[:, 4]
    y, options = table[:, 4] + 0.5 * rng.normal(size=150), QUICK | {"order": 2, "tuples": [(0, 1)]}
    alone = osv.scan(y, [table], background=None, **options)
    adjusted = osv.scan(y, [table], max_p=1, **options)
    assert alone.table["p"][0] < 1e-8
    assert alone.background.empty
    assert adjusted.table["p"][0] > 0.01
    assert members(adjusted.background) == [(4,)]
    assert sorted(adjusted.genes["gene"]) == [0, 1]


def module(factor, count, rng):
    return factor + 0.7 * rng.normal(size=(len(factor), count))


def test_the_curve_of_a_gene_that_was_not_measured_is_no_hit():
    least = {None: [], "auto": []}
    for seed in range(5):
        rng = np.random.default_rng(seed)
        table = module(rng.normal(size=(300, 1)), 31, rng)
        y = table[:, 0] ** 2 + rng.normal(size=300)
        for background, found in least.items():
            options = {"tuples": list(combinations(range(8), 2)), "background": background}
            result = osv.scan(y, [table[:, 1:]], order=2, max_p=1, **options, **QUICK)
            found.append(result.table["p_bonferroni"].min())
    assert max(least[None]) < 0.05
    assert sorted(least["auto"])[1] > 0.05


@pytest.mark.slow
def test_samples_that_are_far_out_in_every_gene_get_less_weight():
    rng, shares = np.random.default_rng(9), []
    for _ in range(25):
        table = module(rng.normal(size=(200, 1)), 21, rng) * np.exp(rng.normal(0, 0.7, (200, 1)))
        result = osv.scan(table[:, 0], [table[:, 1:]], order=2, max_p=0.05, **QUICK)
        shares.append(len(result.table) / result.n_tests)
    assert np.mean(shares) < 0.07


def test_a_pair_joins_the_background_of_triplets_with_the_p_value_of_a_scan_of_pairs():
    rng = np.random.default_rng(3)
    scale = np.exp(rng.normal(0, 0.6, 200))
    table = module(rng.normal(size=(200, 1)), 8, rng) * scale[:, None]
    y = rng.normal(size=200) * scale + table[:, 0] * table[:, 1] / scale
    pairs, triplets = (osv.scan(y, [table], order=order, **QUICK) for order in (2, 3))
    joined = triplets.background.query("kind == 'pair'").iloc[0]
    assert (joined["gene_1"], joined["gene_2"]) == members(pairs.table)[0] == (0, 1)
    assert np.log(joined["p"]) == pytest.approx(np.log(pairs.table["p"].iloc[0]))


def test_two_modules_that_interact_do_not_pass_for_an_unknown_cause():
    rng = np.random.default_rng(6)
    layers = [module(rng.normal(size=(300, 1)), 5, rng) for _ in range(2)]
    y = 0.4 * layers[0][:, 0] * layers[1][:, 0] + rng.normal(size=300)
    alone, adjusted = (
        osv.scan(y, layers, background=background, **QUICK).table.iloc[0]
        for background in (None, "auto")
    )
    assert (adjusted["gene_1"], adjusted["gene_2"]) == (0, 0)
    assert adjusted["neg_log10_p"] > max(8, 0.7 * alone["neg_log10_p"])


def test_pairs_and_broad_structure_join_the_background():
    rng = np.random.default_rng(3)
    subtype = rng.normal(size=(300, 1))
    layers = {name: rng.normal(size=(300, 40)) for name in "abc"}
    layers["c"] += 0.35 * subtype
    y = layers["a"][:, 1] * layers["b"][:, 2] + 0.4 * subtype[:, 0] + rng.normal(size=300)
    result = osv.scan(y, layers, tuples=[(1, 2, 3), (4, 5, 6)], **QUICK)
    rows = result.background.set_index("kind")
    assert rows.loc["pair", ["gene_1", "gene_2", "gene_3"]].tolist() == [1, 2, None]
    assert rows.loc["structure", ["layer", "components"]].tolist() == ["c", 1]
    assert "1 (a) x 2 (b), 1 principal component of c" in result.summary()


def test_a_hit_has_its_size_its_lead_features_and_its_look_alikes():
    rng = np.random.default_rng(4)
    left = pd.DataFrame(rng.normal(size=(400, 4)), columns=["a1", "a2", "b", "c"])
    left["a1"] += left["a2"]
    right = pd.DataFrame(rng.normal(size=(400, 3)), columns=["x", "twin", "z"])
    right["twin"] = right["x"] + 0.3 * right["twin"]
    product = np.prod([(v - v.mean()) / v.std(ddof=0) for v in (left["a2"], right["x"])], axis=0)
    y = -0.8 * product + rng.normal(size=400)
    layers = [osv.Layer(left, {"A": ["a1", "a2"], "B": ["b"], "C": ["c"]}), right]
    result = osv.scan(y, layers, **QUICK | {"details": 3, "max_p": 1e-6})
    assert result.table[["gene_2", "group"]].to_numpy().tolist() == [["x", 0], ["twin", 0]]
    assert members(result.signals) == [("A", "x")]
    (hit,) = result.interactions.itertuples()
    assert (hit.feature_1, hit.feature_2, hit.direction) == ("a2", "x", "negative")
    assert hit.low < -0.8 < hit.high < hit.low + 0.3
    assert result.profiles["value_1"].tolist() == left["a2"].tolist()
    assert result.profiles["outcome"].tolist() == y.tolist()


def test_a_pair_that_no_sample_carries_together_is_untestable():
    rng = np.random.default_rng(5)
    table = np.c_[np.arange(80) < 15, np.arange(80) > 60, rng.random(80) < 0.5].astype(float)
    result = osv.scan(rng.normal(size=80), [table], order=2, max_p=1, **QUICK)
    assert members(result.table[result.table["status"] == "untestable"]) == [(0, 1)]
    assert result.n_tests == 2


@pytest.mark.slow
def test_top_is_honoured_with_the_same_bits_for_any_threads_and_on_reopening(tmp_path):
    rng = np.random.default_rng(6)
    table = rng.normal(size=(40, 70))
    y, options = table[:, 0] + rng.normal(size=40), QUICK | {"order": 2, "max_p": 1}
    everything = osv.scan(y, [table], top=None, **options).table
    options |= {"top": 12, "permutations": 2}
    best = osv.scan(y, [table], out=tmp_path, **options)
    assert best.table["p"].tolist() == everything["p"][:12].tolist()
    assert_same_result(osv.scan(y, [table], **options | {"n_jobs": 2}), best)
    assert_same_result(osv.scan(y, [table], out=tmp_path, **options), best)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["continuous", "binary"])
def test_familywise_p_values_hold_their_level_beside_a_main_effect(family):
    rng, runs = np.random.default_rng(7), 200
    shared = rng.normal(size=(2, 60, 1))
    tables = list(shared + 0.2 * rng.normal(size=(2, 60, 2)))
    options = QUICK | {"max_p": 1, "top": 1, "permutations": 3}
    best = pd.concat(
        osv.scan(outcome(tables[0][:, 0], family, rng), tables, rng=run, **options).table
        for run in range(runs)
    )
    assert abs((best["p_familywise"] <= 0.5).mean() - 0.5) <= 3 * np.sqrt(0.25 / runs)
