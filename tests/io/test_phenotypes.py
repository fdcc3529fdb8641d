import numpy as np
import pandas as pd
import pytest

import omicsieve as osv

EXPECTED = pd.DataFrame(
    {"psa": [4.5, np.nan, 12.0], "status": ["Positive", "Negative", np.nan]},
    pd.Index(["001", "002", "010"], name="sample"),
)
CLEAN = "sample,psa,status\n001,4.5,Positive\n002,NA,Negative\n010,12,\n"
PATIENTS = (
    "#Patient\tStatus\n#STRING\tSTRING\n#1\t1\nPATIENT_ID\tOS_STATUS\n"
    "P1\t1:DECEASED\nP2\t0:LIVING\nP3\t[Not Available]\n"
)
SAMPLES = "#Patient\tSample\n#1\t1\nPATIENT_ID\tSAMPLE_ID\nP2\tx\nP1\ty\nP1\tz\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("4.5", '"4,5"'),
        CLEAN.replace(",", " , "),
        CLEAN.replace("12,", "12"),
        "Cohort A\n\n" + CLEAN + "Total,16.5,\n",
        "Cohort A\n#Id,PSA,Status\n#STRING,NUMBER,STRING\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + "001,4.5,Positive\n",
        "psa,status,sample\n4.5,Positive,001\n,Negative,002\n12,unknown,010\n",
        '"psa" "status"\n"001" 4.5 "Positive"\n"002" NA "Negative"\n"010" 12 NA\n',
    ],
)
def test_every_way_of_saving_gives_the_same_table(save, content):
    table = osv.read_phenotypes(save(content))
    pd.testing.assert_frame_equal(table[["psa", "status"]], EXPECTED)


@pytest.mark.parametrize("damaged", ["#Patient", "#STRING", "#1", "#"])
def test_cbioportal_descriptions_that_lost_their_mark_are_still_skipped(save, damaged):
    edited = osv.read_phenotypes(save(PATIENTS.replace(damaged, "note")))
    pd.testing.assert_frame_equal(edited, osv.read_phenotypes(save(PATIENTS)))


def test_known_samples_or_the_option_choose_the_id_column(save):
    path = save("lab,array,age\na,GSM1,50\nb,GSM2,60\n")
    assert osv.read_phenotypes(path).index.tolist() == ["a", "b"]
    assert osv.read_phenotypes(path, samples=["GSM2", "GSM1"]).index.name == "array"
    assert osv.read_phenotypes(path, id_column="array").index.name == "array"
    with pytest.raises(ValueError, match="no column 'tube'"):
        osv.read_phenotypes(path, id_column="tube")


def test_samples_in_columns(save):
    table = osv.read_phenotypes(save("trait,a,b\nage,50,60\nsex,F,M\n"), samples=["a", "b"])
    assert table.loc["b"].tolist() == [60, "M"]
    genes = osv.read_phenotypes(save("Hugo_Symbol\ta\tb\nAR\t1.5\t2.5\n"))
    assert genes["AR"].to_dict() == {"a": 1.5, "b": 2.5}


@pytest.mark.parametrize("reverse", [False, True])
def test_each_sample_gets_its_patients_row(save, reverse):
    files = [save(PATIENTS, "patients.txt"), save(SAMPLES, "samples.txt")]
    table = osv.read_phenotypes(*(files[::-1] if reverse else files))
    assert table["OS_STATUS"].dropna().to_dict() == {
        "x": "0:LIVING",
        "y": "1:DECEASED",
        "z": "1:DECEASED",
    }


def test_patient_barcodes_join_sample_barcodes(save):
    patients = save("id,age\nTCGA-AA-0001,50\nTCGA-AA-0002,60\n", "a.csv")
    samples = save("id,purity\nTCGA.AA.0002.01,0.5\nTCGA.AA.0002.11,0\n", "b.csv")
    table = osv.read_phenotypes(patients, samples)
    assert table["age"].tolist() == [60, 60, 50]
    assert table["purity"].count() == 2


def test_shared_columns_merge_only_where_they_agree(save):
    first = save("id,age,stage\na,50,1\nb,,2\n", "a.csv")
    table = osv.read_phenotypes(first, save("id,age,stage\nb,60,3\na,50,1\n", "b.csv"))
    assert table.to_dict("list") == {"age": [50, 60], "stage": [1, 2], "stage (b.csv)": [1, 3]}
    assert "disagree on 'stage'" in table.attrs["notes"][-1]


def test_series_matrix_characteristics(save):
    text = (
        '!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
        '!Sample_characteristics_ch1\t"age: 50"\t"er: negative"\n'
        '!Sample_characteristics_ch1\t"er: positive"\t"age: 61"\n'
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n!series_matrix_table_end\n'
    )
    table = osv.read_phenotypes(save(text))
    assert table.to_dict("list") == {"age": [50, 61], "er": ["positive", "negative"]}


def test_labels_that_resemble_numbers_or_gaps_stay_labels(save):
    table = osv.read_phenotypes(save("id\tgleason\ter\tdrug\na\t3+4\t+\tNone\nb\t4+5\t-\tX\n"))
    assert table.to_numpy().tolist() == [["3+4", "+", "None"], ["4+5", "-", "X"]]


def test_refusals(save):
    with pytest.raises(ValueError, match="repeated sample ids in column 'sample': '001'"):
        osv.read_phenotypes(save(CLEAN + "001,9,Negative\n"))
    with pytest.raises(ValueError, match="line 4: the row has 4 cells"):
        osv.read_phenotypes(save(CLEAN.replace("12,", "12,5,Positive")))
    with pytest.raises(ValueError, match=r"a.csv \('001'.*b.csv \('u'"):
        osv.read_phenotypes(save(CLEAN, "a.csv"), save("id,age\nu,1\nv,2\n", "b.csv"))
