"""What a scan calls its findings, how it counts them, and the designs that it takes."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import omicsieve as osv
from oracles.scan import hits_of

QUICK = {"details": 0, "sample": 0, "n_jobs": 1}


def test_signals_have_no_passenger():
    rng = np.random.default_rng(0)
    first, second, third = rng.normal(size=(3, 150, 6))
    third[:, 5] = first[:, 1] + 0.4 * third[:, 5]
    y = 1.5 * first[:, 1] + 1.2 * second[:, 2] * third[:, 3] + rng.normal(size=150)
    result = osv.scan(y, {"a": first, "b": second, "c": third}, top=20, **QUICK)
    genes = result.signals[["gene_1", "gene_2", "gene_3"]].to_numpy().tolist()
    assert genes == [[1, None, None], [None, 2, 3]]
    assert result.signals["p"][0] == pytest.approx(
        result.genes["marginal_p"].min(), rel=1e-6, abs=0
    )
    assert "2 (b) x 3 (c)" in result.summary()
    assert "gene_1" not in result.summary()


def test_a_null_scan_has_no_signal():
    rng = np.random.default_rng(2)
    result = osv.scan(rng.normal(size=50), list(rng.normal(size=(2, 50, 4))), **QUICK)
    assert result.signals.empty
    assert "No signal passes Bonferroni" in result.summary()


def test_counts_are_true_or_say_at_least():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(80, 1))
    table, y = rng.normal(size=(80, 40)) + 0.35 * shared, shared[:, 0] + 0.3 * rng.normal(size=80)
    for layers in ([table], [table[:, :8], table[:, 8:16]]):
        p = osv.scan(y, layers, max_p=1, **QUICK).table["p"]
        true = int((stats.false_discovery_control(p) <= 0.05).sum())
        assert (p <= 1e-3).sum() < true
        default, cut = (osv.scan(y, layers, max_p=max_p, **QUICK) for max_p in (None, 1e-3))
        assert default.significant["bh"] == len(default.table) == true
        assert len(cut.table) == (p <= 1e-3).sum()
        said = f"and {true}" if len(layers) == 1 else f"at least {len(cut.table)}"
        assert f"{said} pass Benjamini-Hochberg" in cut.summary()


def test_our_own_table_of_hits_serves_as_tuples(tmp_path):
    rng = np.random.default_rng(2)
    table, y = (
        pd.DataFrame(rng.normal(size=(40, 3)), columns=["-2", "=A", "B"]),
        rng.normal(size=40),
    )
    first = osv.scan(y, [table, table], max_p=1, top=4, **QUICK)
    osv.io.write_table(first.table, tmp_path / "hits.tsv")
    tuples = osv.io.read_gene_tuples(tmp_path / "hits.tsv", 2)
    assert hits_of(osv.scan(y, [table, table], max_p=1, tuples=tuples, **QUICK)) == hits_of(first)


@pytest.mark.parametrize("kind", ["carriers", "subgroup"])
def test_a_finding_that_rests_on_outliers_is_listed_with_the_classical_p(kind):
    rng = np.random.default_rng(0)
    few, noise = np.arange(150) < 10, rng.normal(size=(2, 150))
    gene, y = (few, noise[0] + 10 * few) if kind == "carriers" else noise + np.outer([8, 3], few)
    table = np.c_[gene, rng.normal(size=(150, 5))]
    result = osv.scan(y, [table], **QUICK)
    (row,) = result.fragile.itertuples()
    classical = osv.kernel_test(y, [table[:, :1]], method="classical").overall_p
    assert row.gene == 0
    assert np.log(row.classical_p) == pytest.approx(np.log(classical))
    assert row.samples.startswith("0, 1, 2, 3")
    assert "classical p" in result.summary()


def design(kind, signal, rng):
    n = len(signal)
    y = signal + rng.normal(size=n)
    if kind == "survival":
        return (np.exp(-y), rng.random(n) < 0.7), {}
    if kind == "classes":
        return np.array(["low", "mid", "high"])[np.digitize(y, [-0.5, 0.5])], {}
    if kind == "case":
        return np.where(y > 0, "ill", "well"), {"case": "ill"}
    pairs = np.arange(n) // 2
    y += rng.normal(size=n)[pairs]
    kinship = np.eye(n) + (pairs[:, None] == pairs)
    return y, {"subjects": pairs} if kind == "subjects" else {"kinship": kinship}


@pytest.mark.parametrize("kind", ["survival", "classes", "case", "subjects", "kinship"])
def test_every_design_gives_the_p_values_of_single_tests(kind):
    rng = np.random.default_rng(3)
    tables = list(rng.normal(size=(2, 60, 4)))
    y, options = design(kind, tables[0][:, 1], rng)
    single = {
        (i, j): osv.kernel_test(y, [tables[0][:, [i]], tables[1][:, [j]]], **options)
        for i in range(4)
        for j in range(4)
    }
    due = {key: test.overall_p for key, test in single.items() if test.overall_p <= 0.02}
    result = osv.scan(y, tables, max_p=0.02, **options, **QUICK | {"details": 1})
    assert len(due) >= 4
    assert hits_of(result) == pytest.approx(due, rel=1e-9, abs=0)
    options |= {"test": "composite", "background": None, "max_p": 1, **QUICK}
    if kind == "classes":
        with pytest.raises(ValueError, match="several classes"):
            osv.scan(y, tables, **options)
    else:
        expected = {key: test.composite_p for key, test in single.items()}
        assert hits_of(osv.scan(y, tables, **options)) == pytest.approx(expected, rel=1e-9, abs=0)


def test_the_omnibus_test_finds_one_feature_among_many():
    rng = np.random.default_rng(4)
    table = rng.binomial(2, 0.3, (120, 200)).astype(float)
    y = 1.2 * table[:, 7] + rng.normal(size=120)
    layer = osv.Layer(table, {"A": range(100), "B": range(100, 200)})
    kernel, omnibus = (
        osv.scan(y, [layer], test=test, max_p=1, permutations=4, **QUICK)
        for test in ("overall", "omnibus")
    )
    assert hits_of(omnibus)[("A",)] < 1e-3 * hits_of(kernel)[("A",)]
    assert omnibus.signals["gene_1"].tolist() == ["A"]
    assert omnibus.table["p_familywise"][0] == 0.2


def test_genes_keep_their_positions():
    rng = np.random.default_rng(5)
    table = pd.DataFrame(rng.normal(size=(30, 2)), columns=["A", "B"])
    positions = pd.DataFrame({"chrom": ["17"], "position": [7_500_000]}, ["B"])
    genes = osv.scan(rng.normal(size=30), [osv.Layer(table, positions=positions)], **QUICK).genes
    assert genes.dropna(subset="bp")[["gene", "chrom", "bp"]].to_numpy().tolist() == [
        ["B", "17", 7.5e6]
    ]


def test_a_gene_that_has_a_kernel_and_no_robust_factor_does_not_stop_the_signals():
    rng = np.random.default_rng(20)
    first, second = rng.normal(size=(2, 100, 12))
    first[:, 0] = 1 + 1e-15 * first[:, 0]
    first[0, 0] = 1e9
    y = second[:, 3] + 0.5 * rng.normal(size=100)
    layers = [osv.Layer(table, kernel="linear") for table in (first, second)]
    result = osv.scan(y, layers, method="classical", **QUICK)
    assert result.signals[["gene_1", "gene_2"]].to_numpy().tolist() == [[None, 3]]
