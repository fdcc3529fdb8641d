import bz2
import gzip
import lzma
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import omicsieve as osv

EXPECTED = pd.DataFrame(
    [[1.5, -2.0, 1200.25], [0.25, np.nan, 7.0], [3.0, 4.125, 0.5]],
    pd.Index(["S1", "S2", "S3"], name="sample"),
    ["TP53", "EGFR", "AR"],
)
CLEAN = "sample,TP53,EGFR,AR\nS1,1.5,-2,1200.25\nS2,0.25,NA,7\nS3,3,4.125,0.5\n"
BY_GENE = "TP53\t1.5\t0.25\t3\nEGFR\t-2\tNA\t4.125\nAR\t1200.25\t7\t0.5\n"


def with_second_column(cells):
    rows = (line.split("\t", 1) for line in BY_GENE.splitlines())
    return "".join(f"{a}\t{cell}\t{b}\n" for (a, b), cell in zip(rows, cells, strict=True))


SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "typographic minus": CLEAN.replace("-2", "−2"),
    "spaces": CLEAN.replace(",", "   "),
    "space after comma": CLEAN.replace(",", ", "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",,\n") + ",,,,,\n",
    "comments": "# made today\n#\n" + CLEAN + "# the end\n",
    "commented header": "# " + CLEAN,
    "title": "Expression, normalized,,,\n,,,\n" + CLEAN,
    "export details": "Exported by,lab\nRows,3\n\n" + CLEAN,
    "group names above": ",suppressor,receptors,\n" + CLEAN,
    "units below": CLEAN.replace("AR\n", "AR\nunit,TPM,TPM,TPM\n"),
    "totals": CLEAN + "Total,4.75,2.125,1207.75\n",
    "remarks": CLEAN.replace("\n", ",\n").replace("AR,", "AR,remark").replace("7,", '7,"a\nb"'),
    "row numbers": ",sample,TP53,EGFR,AR\n0,S1,1.5,-2,1200.25\n1,S2,0.25,,7\n2,S3,3,4.125,0.5\n",
    "xena": "sample\tS1\tS2\tS3\n" + BY_GENE,
    "write.table": '"S1" "S2" "S3"\n' + BY_GENE.replace("\t", " ").replace("AR", '"AR"'),
    "cbioportal": "Hugo_Symbol\tEntrez_Gene_Id\tS1\tS2\tS3\n"
    + with_second_column([7157, "NA", 367]),
    "ids as floats": "Hugo_Symbol\tEntrez_Gene_Id\tS1\tS2\tS3\n"
    + with_second_column([7157.0, "", 367.0]),
    "read counter": "Geneid\tLength\tS1\tS2\tS3\n"
    + with_second_column([900, 800, 700])
    + "__no_feature\t0\t5\t5\t5\n",
    "gct 1.2": "#1.2\n3\t3\nNAME\tDescription\tS1\tS2\tS3\n" + with_second_column(["na"] * 3),
    "gct 1.3": "#1.3\n3\t3\t1\t1\nid\tchr\tS1\tS2\tS3\ndose\tna\t1\t2\t3\n"
    + with_second_column([17, 7, 23]),
    "geo": '!Series_title\t"A study"\n\n!Sample_title\t"a"\t"b"\t"c"\n!series_matrix_table_begin\n'
    f'"ID_REF"\t"S1"\t"S2"\t"S3"\n{BY_GENE}!series_matrix_table_end\n',
    **{cell: CLEAN.replace("NA", cell) for cell in ("", ".", "n/a", "#N/A", "[Not Available]")},
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_table(save, form):
    pd.testing.assert_frame_equal(osv.read_matrix(save(SAVED[form])), EXPECTED)


def test_a_download_that_the_browser_unpacked(save):
    pd.testing.assert_frame_equal(osv.read_matrix(save(CLEAN, "table.csv.gz")), EXPECTED)


def test_workbook(tmp_path):
    pytest.importorskip("openpyxl")
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"About": ["a cover sheet"]}).to_excel(writer, sheet_name="cover", index=False)
        EXPECTED.T.to_excel(writer, sheet_name="data", startrow=2, startcol=1)
    pd.testing.assert_frame_equal(osv.read_matrix(path), EXPECTED)
    with pytest.raises(ValueError, match="no sheet 'other'"):
        osv.read_matrix(path, sheet="other")


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    (tmp_path / "book.xlsx").write_bytes(b"PK\x03\x04")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ImportError, match=r"omicsieve\[excel\]"):
        osv.read_matrix(tmp_path / "book.xlsx")


def test_sparse_anndata_file(tmp_path):
    anndata = pytest.importorskip("anndata")
    values = sparse.csr_matrix(EXPECTED.fillna(0))
    labels = {"obs": EXPECTED.iloc[:, :0], "var": EXPECTED.T.iloc[:, :0]}
    anndata.AnnData(values, **labels).write_h5ad(tmp_path / "cells.h5ad")
    pd.testing.assert_frame_equal(osv.read_matrix(tmp_path / "cells.h5ad"), EXPECTED.fillna(0))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_ids_keep_their_zeros_and_accents(save, encoding):
    table = osv.read_matrix(save("sample,a,b\n007,1,2\nMüller,3,4\n".encode(encoding)))
    assert table.index.tolist() == ["007", "Müller"]


def test_sample_ids_or_the_option_decide_the_orientation(save):
    path = save(",x,y\nu,1,2\nv,3,4\n")
    assert osv.read_matrix(path, samples=["y", "x"]).loc["x", "v"] == 3
    assert osv.read_matrix(path, samples=["u"]).loc["u", "y"] == 2
    assert osv.read_matrix(path, samples_in="columns").index.tolist() == ["x", "y"]
    assert "took the rows" in " ".join(osv.read_matrix(path).attrs["notes"])


def test_numbered_samples_are_not_confused_with_entrez_ids(save):
    rows = "".join(f"{gene},1.5,2.5,3.5\n" for gene in range(1, 20))
    assert osv.read_matrix(save(f"id,1,2,3\n{rows}"), samples=[1, 2, 3]).shape == (3, 19)


@pytest.mark.parametrize(
    ("rule", "expected"), [("highest", [5, 2]), ("mean", [3, 3]), ("sum", [6, 6])]
)
def test_repeated_genes(save, rule, expected):
    table = osv.read_matrix(save("gene,S1,S2\nA,1,4\nB,0,0\nA,5,2\n"), repeats=rule)
    assert table.columns.tolist() == ["A", "B"]
    assert table["A"].tolist() == expected
    assert "1 repeated feature name ('A')" in table.attrs["notes"][1]


def test_genes_and_ids_that_look_like_something_else(save):
    assert osv.read_matrix(save(",IDS,AR\na,1,2\nb,3,4\n")).columns.tolist() == ["IDS", "AR"]
    masses = osv.read_matrix(save("sample,101.5,88.25\n1.1,1,2\n1.2,3,4\n"))
    assert masses.loc["1.2", "88.25"] == 4


def test_a_gene_without_a_symbol_takes_its_other_id(save):
    path = save("Hugo_Symbol\tEntrez_Gene_Id\tS1\tS2\nAR\t367\t1\t2\n\t999\t3\t4\n")
    assert osv.read_matrix(path).columns.tolist() == ["AR", "999"]
    assert osv.read_matrix(path, id_column="Entrez_Gene_Id").columns.tolist() == ["367", "999"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("sample,a,b\n", "no rows of data"),
        (CLEAN.replace("0.25", "about 3"), "line 3: 'about 3' in column 'TP53'"),
        (CLEAN.replace("S2", "S1"), "repeated sample ids: 'S1'"),
        (CLEAN[:-5], "line 4: the row has 3 cells and the header has 4"),
        (CLEAN.replace("4.125", "4,125"), "line 4: the row has 5 cells"),
        (CLEAN.replace("S2", '"S2'), "line 3: a quotation mark is never closed"),
        ("S1,1.5,2.5\nS2,0.5,1.5\n", "has no header"),
        ("a,b\n1.5,2.5\n0.5,1.5\n", "no column of ids"),
        ("gene\tS1\tS2\nA\t1,234\t12\n", "decimal mark or a thousands mark"),
        ("gene;S1;S2\nA;1.234;567\n", "decimal mark or a thousands mark"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged or incomplete"),
        (bytes(range(200)), "not a text table"),
    ],
)
def test_refusals_name_the_file_and_the_cause(save, content, message):
    with pytest.raises(ValueError, match=f"table.txt.*{message}"):
        osv.read_matrix(save(content))


def test_the_decimal_option_settles_a_doubt(save):
    path = save("gene\tS1\tS2\nA\t1,234\t12\n")
    assert osv.read_matrix(path, decimal=",").loc["S1", "A"] == 1.234
    assert osv.read_matrix(path, decimal=".").loc["S1", "A"] == 1234


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        osv.read_matrix(tmp_path / "absent.csv")


def test_blocks_join_up_and_a_late_fault_is_found(save, monkeypatch):
    monkeypatch.setattr("omicsieve.io.values._BLOCK_CELLS", 50)
    table = (
        pd.DataFrame(np.arange(1500).reshape(500, 3) / 4).add_prefix("g").add_prefix("S", axis=0)
    )
    text = table.to_csv()
    np.testing.assert_array_equal(osv.read_matrix(save(text)), table)
    with pytest.raises(ValueError, match="line 501: 'oops' in column 'g2'"):
        osv.read_matrix(save(text.replace("374.75", "oops")))


@given(
    values=st.lists(st.lists(st.floats(-1e9, 1e9), min_size=3, max_size=3), min_size=2, max_size=6),
    style=st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("\t", ",")]),
    transposed=st.booleans(),
)
def test_what_pandas_writes_reads_back(tmp_path_factory, values, style, transposed):
    table = pd.DataFrame(values, columns=["x", "y", "z"]).add_prefix("p", axis=0)
    table.iloc[0, 0] = 0.5
    path = tmp_path_factory.getbasetemp() / "round_trip.txt"
    (table.T if transposed else table).to_csv(path, sep=style[0], decimal=style[1])
    read = osv.read_matrix(path, samples=table.index)
    np.testing.assert_array_equal(read, table)


def test_quoted_labels_may_hold_the_separator(save):
    rows = ['"A",first,1,2', '"B, long","second",3,4', 'C,"x, y",5,6']
    for some in (rows[:1], rows[:2], rows):
        table = osv.read_matrix(save("\n".join(["gene,description,s1,s2", *some, ""])))
        assert table.columns.tolist() == ["A", "B, long", "C"][: len(some)]
        assert table.loc["s2"].tolist() == [2, 4, 6][: len(some)]
    with pytest.raises(ValueError, match="line 3: the row has 3 cells"):
        osv.read_matrix(save('gene,description,s1,s2\nA,x,1,2\n"B,y",3,4\nC,z,5,6\n'))
