"""`select` on designs other than independent samples with a tidy outcome, and its graded answer."""

import numpy as np
import pandas as pd
import pytest

import omicsieve as osv

RANDOM = np.random.default_rng(8)
X = pd.DataFrame(RANDOM.normal(size=(160, 60))).add_prefix("g")
NOISE = RANDOM.normal(size=160)
Y = X[["g1", "g2", "g3"]].sum(axis=1) + 0.25 * X[["g4", "g5", "g6"]].sum(axis=1) + NOISE
STRONG = {"g1", "g2", "g3"}


def leaders(result, count):
    """The best genes, all of which must be selected."""
    best = set(result.ranked.index[:count])
    assert best <= set(result.selected)
    return best


def test_another_fdr_needs_no_new_draws_and_is_nested():
    result = osv.select(X, Y)
    found = [result.at(fdr) for fdr in (0.05, 0.1, 0.2, 0.5)]
    assert found[1] == result.selected
    assert set(found[0]) <= set(found[1]) <= set(found[2]) < set(found[3])
    assert osv.select(X, Y, fdr=0.05).selected == found[0]
    assert osv.select(X, Y, fdr=0.5).selected == found[3]
    with pytest.raises(ValueError, match="fdr must be"):
        result.at(10)


def test_the_weaker_statements_follow_the_genes_in_any_order():
    result, backwards = osv.select(X, Y), osv.select(X.iloc[:, ::-1], Y)
    assert set(result.markers.index[:3]) == STRONG
    assert result.global_p == result.table["marginal_q"].min() < 1e-6
    assert backwards.table.loc[X.columns].equals(result.table)
    assert np.array_equal(backwards.ranking.z_scores[::-1], result.ranking.z_scores)
    assert np.array_equal(backwards.ranking.profiles[:, ::-1], result.ranking.profiles)
    assert result.summary().startswith("Analysed 160 samples")


def test_a_skewed_outcome_and_outliers_cost_no_gene():
    spoiled = Y + 40.0 * (np.arange(160) < 2)
    assert leaders(osv.select(X, np.exp(Y)), 3) == leaders(osv.select(X, spoiled), 3) == STRONG


def test_repeats_of_a_subject_add_no_evidence():
    twice, subjects = pd.concat([X, X], ignore_index=True), np.tile(np.arange(160), 2)
    result, once = osv.select(twice, np.tile(Y, 2), subjects=subjects), osv.select(X, Y)
    assert (result.model["repeats"], result.model["units"]) == ("averaged", 160)
    assert result.table["q_value"].equals(once.table["q_value"])


def test_paired_samples_are_compared_within_their_subject():
    random = np.random.default_rng(0)
    tumour = np.tile([0, 1], 80)
    genes = X + 5 * np.repeat(random.normal(size=(80, 60)), 2, axis=0)
    genes["g7"] += 1.5 * tumour
    result = osv.select(genes, tumour, subjects=np.arange(160) // 2)
    assert result.model["repeats"] == "contrasted"
    assert leaders(result, 1) == {"g7"}
    assert result.table["effect"]["g7"] > 0


def test_each_of_several_classes_brings_its_gene():
    random = np.random.default_rng(0)
    classes = (3 * X[["g1", "g2", "g3"]] + random.gumbel(size=(160, 3))).idxmax(axis=1).str.upper()
    result = osv.select(X, classes)
    assert (result.family, leaders(result, 3)) == ("multiclass", STRONG)
    against_the_rest = osv.select(X, classes, case="G2").table["effect"]
    assert against_the_rest["g2"] > 0 > against_the_rest["g1"]


def test_a_v_shaped_effect_is_found_and_named():
    result = osv.select(X, 1.5 * X["g9"].abs() + X["g1"] + NOISE)
    assert leaders(result, 2) == {"g1", "g9"}
    assert result.table.index[result.table["bent"]].tolist() == ["g9"]
    assert "not a straight line for 'g9'" in result.summary()


def test_a_log_odds_ratio_is_recovered():
    random = np.random.default_rng(1)
    genes = random.normal(size=(1500, 20))
    cases = 1.5 * genes[:, 0] - 1 + random.logistic(size=1500) > 0
    assert osv.select(genes, cases, draws=3).table["effect"][0] == pytest.approx(1.5, abs=0.25)


def test_layers_are_joined_through_their_genes():
    random = np.random.default_rng(0)
    probes = pd.DataFrame(random.normal(size=(160, 3)), columns=["cg1", "cg2", "cg3"])
    methylation = osv.Layer(probes, {"g1": ["cg1", "cg2"], "g8": ["cg3"]})
    network = pd.DataFrame([("g8", "g9")])
    result = osv.select({"rna": X, "cpg": methylation}, X["g1"] - probes["cg3"] + NOISE, network)
    assert leaders(result, 2) == {"rna:g1", "cpg:cg3"}
    assert result.table.loc["cpg:cg3", ["layer", "symbol"]].tolist() == ["cpg", "g8"]
    assert set(map("-".join, result.network.edges.to_numpy()[:, :2])) == {
        "cpg:cg1-rna:g1",
        "cpg:cg2-rna:g1",
        "cpg:cg3-rna:g8",
        "cpg:cg3-rna:g9",
        "rna:g8-rna:g9",
    }


def test_groups_are_counted_as_groups():
    genes = X.assign(twin=X["g1"] + 0.01 * NOISE[::-1], triplet=0.01 * np.roll(NOISE, 5) - X["g1"])
    result = osv.select(genes, 2 * X["g1"] + NOISE, groups="auto", fdr=0.05)
    assert list(map(sorted, result.selected_groups.values())) == [["g1", "triplet", "twin"]]
    assert "Selected 1 of 60 groups (3 genes in all)" in result.summary()
    assert "one of " in result.summary()


def test_a_screen_keeps_subjects_whole_and_leaves_the_markers_all_samples():
    twice, subjects = pd.concat([X, X], ignore_index=True), np.tile(np.arange(160), 2)
    result = osv.select(twice, np.tile(Y, 2), subjects=subjects, screen=10)
    assert "106 samples, and selected among them on the other 214" in " ".join(result.notes)
    assert result.global_p == pytest.approx(osv.select(X, Y).global_p, rel=0.1)
