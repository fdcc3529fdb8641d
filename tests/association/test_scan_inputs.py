"""Layers, labels, and inputs that are awkward or wrong."""

import logging

import numpy as np
import pandas as pd
import pytest

import omicsieve as osv
from omicsieve.io.genotypes import Genotypes
from omicsieve.simulate import omics_study
from oracles.scan import assert_same_result, hits_of

ALL = {"n_jobs": 1, "max_p": 1, "top": None, "details": 1, "sample": 5}


@pytest.fixture
def study():
    return omics_study(50, (4, 3, 3), rng=2)


def run(study, layers=None, **options):
    if layers is None:
        layers = {name: osv.Layer(table, study.genes[name]) for name, table in study.layers.items()}
    phenotypes = study.phenotypes
    return osv.scan(phenotypes["y"], layers, phenotypes[["x1", "x2"]], **(ALL | options))


def test_shuffled_rows_give_the_same_result(study):
    expected = run(study)
    study.layers["methylation"] = study.layers["methylation"].sample(frac=1, random_state=0)
    study.phenotypes = study.phenotypes[::-1]
    assert_same_result(run(study), expected)
    assert expected.layers == ["snps", "methylation", "expression"]
    assert "36 triplets" in repr(expected)


def test_every_form_of_a_gene_map_agrees(study, tmp_path):
    table, pairs = study.layers["methylation"], study.genes["methylation"]
    pairs.to_csv(tmp_path / "map.csv", index=False)
    expected = hits_of(run(study, [osv.Layer(table, pairs)]))
    for genes in (
        pairs[["gene", "feature"]],
        pairs.to_numpy(),
        pairs.itertuples(index=False),
        pairs.set_index("feature")["gene"],
        dict(pairs.to_numpy()),
        pairs.groupby("gene")["feature"].agg(list).to_dict(),
        tmp_path / "map.csv",
    ):
        assert hits_of(run(study, osv.Layer(table, genes))) == expected


def test_genes_may_overlap_and_take_feature_weights(study):
    snps, weights = study.layers["snps"], np.linspace(1, 5, 40)
    genes = {"left": snps.columns[:6], "right": snps.columns[3:9]}
    result = run(study, [osv.Layer(snps, genes, osv.Kernel("weighted_ibs", weights=weights))])
    kernel = osv.Kernel("weighted_ibs", weights=weights[3:9])
    y, covariates = study.phenotypes["y"], study.phenotypes[["x1", "x2"]]
    single = osv.kernel_test(y, [snps[genes["right"]]], covariates, kernels=kernel)
    assert hits_of(result)[("right",)] == pytest.approx(single.overall_p, rel=1e-6, abs=0)


def test_precomputed_kernels(study):
    snps, pairs = study.layers["snps"], study.genes["snps"]
    kernels = {gene: osv.gram_matrix(snps[part["feature"]]) for gene, part in pairs.groupby("gene")}
    kernels["GENE2"] = kernels["GENE2"].iloc[::-1]
    study.phenotypes = study.phenotypes[3:]
    result = run(study, [osv.Layer(kernels, kernel="precomputed"), study.layers["expression"]])
    expected = run(study, [osv.Layer(snps, pairs), study.layers["expression"]])
    assert hits_of(result) == pytest.approx(hits_of(expected), rel=1e-6, abs=0)


def test_genotypes_are_read_by_gene_and_imputed(study):
    snps, pairs = study.layers["snps"][::-1].copy(), study.genes["snps"]
    snps.iloc[[3, 7], [0, 25]] = -127
    variants = pd.DataFrame({"chrom": "1", "position": range(40)}, snps.columns)
    genotypes = Genotypes(snps.index, variants, snps.to_numpy(np.int8).T)
    lazy, whole = (run(study, [osv.Layer(data, pairs)]) for data in (genotypes, snps))
    assert hits_of(lazy) == hits_of(whole)
    assert lazy.counts["imputed"] == whole.counts["imputed"] == 4
    assert set(lazy.genes["kernel"]) == {"ibs"}


def test_missing_values_and_outliers_are_counted(study):
    study.phenotypes.iloc[0, 0] = study.phenotypes.iloc[1, 1] = np.nan
    study.phenotypes.iloc[5, 0] = 100
    study.layers["expression"].iloc[4, 0] = np.nan
    study.layers["expression"].iloc[9] = 50
    result = run(study)
    counted = ("missing_outcome", "missing_covariate", "imputed", "outcome_outliers")
    assert [result.counts[name] for name in counted] == [1, 1, 1, 1]
    assert result.n_samples == 48
    assert result.sample_weights.loc["S06", "outcome_weight"] == 0
    assert result.sample_weights.loc["S10", "layer_3"] == 1


def test_untestable_genes_are_listed_with_the_reason(study):
    study.layers["snps"].iloc[:, :10] = 0
    study.layers["expression"]["GENE2"] = np.nan
    study.genes["methylation"].loc[99] = ["filtered_out", "EMPTY"]
    result = run(study)
    assert result.untestable.to_numpy().tolist() == [
        [1, "GENE1", "no variation"],
        [2, "EMPTY", "no feature"],
        [3, "GENE2", "no variation"],
    ]
    assert result.n_tests == len(result.table) == 3 * 3 * 2
    matched = run(study, matched=True)
    assert matched.table[["gene_3", "status"]].to_numpy().tolist() == [
        ["GENE3", "tested"],
        ["GENE1", "untestable"],
        ["GENE2", "untestable"],
    ]
    assert matched.n_tests == 1
    assert list(matched.untestable["gene"]) == ["GENE1", "GENE2"]


def test_a_layer_with_no_testable_gene_gives_an_empty_result(study):
    study.layers["expression"].iloc[:] = 3.0
    result = run(study)
    assert (result.n_tests, len(result.table), len(result.untestable)) == (0, 0, 3)
    assert "untestable" in repr(result)


@pytest.mark.parametrize("binary", [False, True])
def test_one_degenerate_tuple_has_a_status_and_the_scan_goes_on(binary):
    rng = np.random.default_rng(0)
    batch = rng.integers(2, size=50).astype(float)
    tables = [np.c_[batch, rng.normal(size=(50, 2))] for _ in range(2)]
    y = rng.integers(2, size=50) if binary else rng.normal(size=50)
    result = osv.scan(y, tables, batch, max_p=1e-3)
    rows = result.table[result.table["status"] == "untestable"]
    assert rows[["gene_1", "gene_2"]].to_numpy().tolist() == [[0, 0]]
    assert rows["p"].isna().all()
    assert result.n_tests == 8


def test_chosen_and_matched_tuples_are_rows_of_the_whole_scan(study):
    everything = hits_of(run(study))
    chosen = [("GENE4", "GENE1", "GENE2"), ("GENE2", "GENE2", "GENE3")]
    assert hits_of(run(study, tuples=chosen * 2)) == {key: everything[key] for key in chosen}
    matched = run(study, matched=True)
    assert hits_of(matched) == {key: p for key, p in everything.items() if len(set(key)) == 1}
    assert matched.n_tests == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "triple"}, "test must be one of"),
        ({"max_p": 0}, "max_p"),
        ({"top": 0}, "top"),
        ({"top": 2.5}, "top"),
        ({"permutations": -1}, "permutations"),
        ({"permutations": 9, "test": "composite", "method": "paper"}, "need method='robust'"),
        ({"test": "omnibus"}, "single genes"),
        ({"order": 2}, "single layer"),
        ({"order": 3, "layers": [np.eye(50)[:, :2]]}, "above the layer's 2 genes"),
        ({"order": 2, "layers": [np.eye(50)], "tuples": [(1, 1)]}, "twice"),
        ({"order": 2, "layers": [np.eye(50)], "matched": True}, "give one"),
        ({"background": "none"}, "background must be"),
        ({"rng": "a"}, "rng"),
        ({"tuples": [("GENE1", "GENE1")]}, "row of 3 genes"),
        ({"tuples": [("GENE1", "GENE1", "TP53")]}, "expression does not have: 'TP53'"),
        ({"tuples": [("GENE1",) * 3], "matched": True}, "not both"),
        ({"layers": []}, "1, 2 or 3 layers"),
        ({"layers": [np.eye(50)] * 4}, "1, 2 or 3 layers"),
        ({"layers": [np.full((50, 2), np.inf)]}, "layer 1 has an infinite value"),
        ({"layers": [osv.Layer(np.eye(50), [("cg1", "A")])]}, "'cg1'.*'0'"),
        ({"layers": [pd.DataFrame({"A": 1.0}, list("abc"))]}, "S01|'a'"),
    ],
)
def test_bad_arguments(study, options, message):
    with pytest.raises(ValueError, match=message):
        run(study, **options)


@pytest.mark.parametrize(("columns", "message"), [(["y", "x1"], "outcome"), (["x1", "x1"], "x1")])
def test_bad_covariates_are_refused_before_anything_is_written(study, tmp_path, columns, message):
    y, covariates = study.phenotypes["y"], study.phenotypes[columns]
    with pytest.raises(ValueError, match=message):
        osv.scan(y, [study.layers["expression"]], covariates, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_what_cannot_fit_is_refused_with_the_figures():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match=r"200000 samples.*\d.*GB"):
        osv.scan(rng.normal(size=200_000), [rng.normal(size=(200_000, 4))] * 3)
    with pytest.raises(ValueError, match=r"dense 200000 x 200000.*GB"):
        osv.scan(rng.normal(size=200_000), osv.Layer(rng.normal(size=(200_000, 5)), {0: range(5)}))
    with pytest.raises(ValueError, match=r"keeping every hit.*GB"):
        osv.scan(rng.normal(size=20), [rng.normal(size=(20, 20_000))] * 3, max_p=0.05, top=None)


def test_the_time_under_a_strong_signal_is_announced(caplog):
    def stop(*_):
        raise InterruptedError

    values = np.random.default_rng(0).normal(size=(450, 30))
    with caplog.at_level(logging.INFO, "omicsieve"), osv.progress(stop):
        for top in (10_000, 10):
            with pytest.raises(InterruptedError):
                osv.scan(values[:, 0], [values] * 3, top=top, n_jobs=1)
    assert ["if the signal is strong" in message for message in caplog.messages] == [True, False]


def test_the_size_of_the_job_is_announced(study, caplog):
    seen = []
    with caplog.at_level(logging.INFO, "omicsieve"), osv.progress(lambda *step: seen.append(step)):
        run(study)
    assert "36 tests" in caplog.text
    assert "GB of memory" in caplog.text
    assert ("Scanning", 36, 36) in seen
