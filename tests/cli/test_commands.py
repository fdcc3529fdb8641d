import hashlib
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import omicsieve as osv

SELECT = "select expression.tsv.gz traits.csv --outcome y --out run --no-report"
SCAN = "scan traits.csv --outcome y --layer expression.tsv.gz --out run --no-report"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_select_matches_python_and_records_the_run(study, command, tmp_path):
    printed = command(f"{SELECT} --network network.csv --covariates pc* --fdr 0.2 --seed 4")
    covariates = pd.read_csv("traits.csv", index_col=0)[["PC1", "PC2"]]
    expected = osv.select(study.X, study.y, study.network, covariates=covariates, fdr=0.2, rng=4)
    assert f"Selected {len(expected.selected)} of 44" in printed

    genes = pd.read_csv("run/genes.tsv", sep="\t")
    assert set(genes["gene"][genes["selected"]]) == set(expected.selected) != set()
    assert set(osv.load("run").selected) == set(expected.selected)
    record = json.loads((tmp_path / "run/run.json").read_text())
    checksum = hashlib.sha256((tmp_path / "traits.csv").read_bytes()).hexdigest()
    assert record["inputs"]["traits.csv"]["sha256"] == checksum
    assert (record["version"], record["seed"]) == (osv.__version__, 4)
    assert record["options"]["fdr"] == 0.2


def test_scan_matches_python(study, command):
    command(f"{SCAN} --layer expression.tsv.gz --max-p 1e-4 --top 0")
    expected = osv.scan(study.y, [osv.Layer(study.X)] * 2, max_p=1e-4, top=None)
    hits = pd.read_csv("run/hits.tsv", sep="\t")
    assert len(hits) > 0
    np.testing.assert_allclose(hits["p"], expected.table["p"], rtol=1e-6)
    assert osv.load("run").n_tests == expected.n_tests


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--test omnibus", {"test": "omnibus"}),
        (
            "--test composite --order 2 --background none",
            {"test": "composite", "order": 2, "background": None},
        ),
    ],
)
def test_scan_options_reach_the_library(study, command, flags, keywords):
    command(f"{SCAN} --max-p 0.05 {flags}")
    expected = osv.scan(study.y, [study.X], max_p=0.05, **keywords)
    assert len(expected.table) > 0
    for name, table in {"hits": expected.table, "signals": expected.signals}.items():
        written = pd.read_csv(f"run/{name}.tsv", sep="\t")
        np.testing.assert_allclose(written["p"].astype(float), table["p"], rtol=1e-5)


def test_subjects_and_kinship_reach_the_library(study, command):
    pairs = pd.Series(np.arange(120) // 2, study.y.index, name="pair")
    pd.DataFrame({"y": study.y, "pair": pairs}).rename_axis("sample").to_csv("traits.csv")
    kinship = (np.equal.outer(*[pairs.to_numpy()] * 2) + np.eye(120)) / 2
    kinship = pd.DataFrame(kinship, pairs.index, pairs.index)
    kinship.to_csv("kinship.csv")
    assert "from 60 subjects" in command(f"{SCAN} --subject pair").splitlines()[0]
    command(f"{SCAN} --kinship kinship.csv --max-p 1 --overwrite")
    expected = osv.scan(study.y, [study.X], kinship=kinship, max_p=1)
    np.testing.assert_allclose(osv.load("run").table["p"], expected.table["p"], rtol=1e-5)


def test_select_from_two_layers_for_three_classes(study, command):
    study.X.iloc[:, :22].to_csv("rna.csv")
    study.X.iloc[:, 22:].to_csv("protein.csv")
    pd.qcut(study.y, 3, ["low", "mid", "top"]).astype(str).rename_axis("sample").to_csv(
        "traits.csv"
    )
    command("select rna.csv traits.csv --layer protein.csv --outcome y --out run --no-report")
    result = osv.load("run")
    assert (result.family, set(result.table["layer"])) == ("multiclass", {"rna", "protein"})
    markers = pd.read_csv("run/markers.tsv", sep="\t", index_col=0)
    assert markers.index.tolist() == result.markers.index.tolist() != []


@pytest.mark.parametrize("first", [SELECT, SCAN])
@pytest.mark.parametrize("second", [SELECT, SCAN])
def test_an_earlier_run_is_replaced_only_on_request(command, tmp_path, first, second):
    command(first)
    before = contents(tmp_path / "run")
    assert "already holds this run" in command(first)
    assert "--overwrite" in command(f"{second} --covariates PC1")
    assert "constant" in command(f"{second} --outcome flat --overwrite")
    assert contents(tmp_path / "run") == before

    assert "Wrote" in command(f"{second} --covariates PC1 --overwrite")
    assert (tmp_path / "run/genes.tsv").exists() == (second == SELECT)
    assert (tmp_path / "run/hits.tsv").exists() == (second == SCAN)


def test_an_input_is_never_replaced(command, tmp_path):
    (tmp_path / "network.csv").rename("genes.tsv")
    assert "replace the input" in command(f"{SELECT} --network genes.tsv --out . --overwrite")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (SELECT.replace("traits.csv", "absent.csv"), "absent.csv"),
        (f"{SELECT} --outcome Y2", "no column 'Y2'"),
        (f"{SELECT} --outcome flat", "constant"),
        (f"{SELECT} --fdr 10", "between 0 and 1"),
        (f"{SELECT} --covariates y", "'y'"),
        (f"{SELECT} --categorical sample", "holds the sample ids"),
        (f"{SELECT} --out traits.csv", "not a folder"),
        (f"{SELECT} --min-score 0.7", "need --network"),
        (f"{SELECT} --log-outcome", "cannot take the log"),
        (f"{SCAN} --kernel ibs --kernel linear", "once for each"),
        (f"{SCAN} --kernel cubic", "cubic"),
        (f"{SCAN}  --layer expression.tsv.gz:absent.tsv", "absent.tsv"),
    ],
)
def test_bad_input_gets_one_message(command, tmp_path, line, cause):
    message = command(line)
    assert message.startswith("error: ")
    assert cause in message
    assert not (tmp_path / "run").exists()


def test_version_names_the_build_and_threads(command):
    threads = osv.runtime.available_threads()
    assert f"({osv.runtime.instruction_set()}, {threads} thread" in command("--version")


@pytest.mark.slow
def test_the_demo_finds_what_it_planted(command, tmp_path):
    printed = command("demo")
    assert "Planted: 44 of 440" in printed
    assert printed.count("that triplet at rank 1,") == 2
    assert "Planted: an interaction of" in printed
    assert len(osv.load("omicsieve-demo/selection/results").selected) >= 35
    assert len(list(tmp_path.glob("omicsieve-demo/*/results/report.html"))) == 3
    assert "that triplet at rank 1," in command("demo")


@pytest.mark.slow
def test_bars_appear_on_a_terminal_alone(study):
    pty = pytest.importorskip("pty")
    line = [sys.executable, "-m", "omicsieve", *SELECT.split(), "--overwrite"]
    assert subprocess.run(line, capture_output=True, check=True).stderr == b""

    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        while b"Drawing knockoffs" not in shown:
            shown += os.read(screen, 4096)  # Fails once the command has ended.
    os.close(screen)
    assert b"%" in shown
