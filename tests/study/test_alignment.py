import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from omicsieve.study.alignment import align
from omicsieve.study.arrays import as_table
from omicsieve.study.covariates import as_covariates, design_like
from oracles.study import first_table

IDS = [f"s{at}" for at in range(12)]
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(12, 3)), IDS, ["a", "b", "c"])
Y = pd.Series(RNG.normal(size=12), IDS, name="psa")
AGE = pd.Series(RNG.normal(60, 5, size=12), IDS, name="age")
PATIENTS = [f"TCGA-2A-{at:04}" for at in range(12)]


@given(st.permutations(IDS), st.permutations(IDS), st.permutations(IDS))
def test_row_order_changes_nothing(first, second, third):
    study = align(Y[first], {"X": X.loc[second]}, AGE[third])
    pd.testing.assert_frame_equal(first_table(study), X)
    np.testing.assert_array_equal(study.y, Y)
    np.testing.assert_array_equal(study.covariates[:, 0], AGE)


def test_plain_arrays_go_by_position_and_are_not_copied():
    values = X.to_numpy()
    assert align(Y.to_numpy(), {"X": values}).arrays[0] is values
    np.testing.assert_array_equal(align(list(Y), {"X": X.reset_index(drop=True)}).arrays[0], X)
    np.testing.assert_array_equal(align(Y.to_numpy()[::-1], {"X": X[::-1]}).y, Y)


def test_a_shuffled_default_index_is_still_an_id():
    shuffled = X.reset_index(drop=True).sample(frac=1, random_state=0)
    np.testing.assert_array_equal(align(Y.reset_index(drop=True), {"X": shuffled}).arrays[0], X)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (PATIENTS, [f"{patient}-01".replace("-", ".") for patient in PATIENTS]),
        ([f"{patient}-01" for patient in PATIENTS], [f"{patient}-01A-11R" for patient in PATIENTS]),
        ([f"{at:02}CO-1" for at in range(12)], [f"X{at:02}CO.1" for at in range(12)]),
        ([f"{at:03}" for at in range(12)], list(np.arange(12.0))),
        (IDS, [f" {text.upper()}" for text in IDS]),
    ],
)
def test_other_spellings_of_an_id_match(left, right):
    study = align(Y.set_axis(left), {"X": X.set_axis(right)[::-1]})
    np.testing.assert_array_equal(study.arrays[0], X)


def test_an_ambiguous_barcode_is_dropped_and_said_so():
    barcodes = [f"{patient}-01" for patient in PATIENTS[:11]] + [f"{PATIENTS[0]}-06"]
    study = align(Y.set_axis(PATIENTS), {"X": X.set_axis(barcodes)})
    assert study.samples.tolist() == PATIENTS[1:11]
    assert study.counts["unmatched"] == 2
    assert any("no single match" in note for note in study.notes)


def test_a_tumour_never_meets_a_normal_through_its_patient():
    layers = {kind: X.set_axis([f"{id_}-{kind}" for id_ in PATIENTS]) for kind in ("01", "11")}
    with pytest.raises(ValueError, match="do not match"):
        align(Y.set_axis(PATIENTS), layers)


def test_missing_values_are_dropped_or_kept_and_counted():
    study = align(
        Y.mask(Y.index == "s1"),
        {"X": X.mask(X > 1)},
        AGE.mask(AGE.index.isin(["s1", "s2"])),
        ids={"genotypes": pd.Index(IDS[:0:-1])},
    )
    assert study.counts == {
        "samples": 9,
        "unmatched": 1,
        "missing_outcome": 1,
        "missing_covariate": 1,
    }
    assert study.rows["genotypes"].tolist() == list(range(8, -1, -1))
    pd.testing.assert_frame_equal(first_table(study), X.mask(X > 1)[3:])


@pytest.mark.parametrize(
    ("zero", "one"),
    [
        ("0:LIVING", "1:DECEASED"),
        ("Negative", "Positive"),
        ("LIVING", "DECEASED"),
        ("control", "AD"),
        ("DiseaseFree", "Recurred/Progressed"),
        ("non-responder", "better"),
        ("-", "+"),
        ("ALL", "AML"),
        (False, True),
        (1, 2),
    ],
)
def test_two_labels_are_coded_by_their_meaning(zero, one):
    study = align(pd.Series([zero, one, one] * 4, IDS), {"X": X})
    assert study.family == "binary"
    assert study.y.tolist() == [0, 1, 1] * 4


def test_label_details():
    typed = align(["Yes", "no", "yes ", "No", "Equivocal", "NO"] * 2, {"X": X})
    assert typed.y.tolist() == [1, 0, 1, 0, 0] * 2
    assert "4 cases (Yes) and 6 controls (NO)" in typed.description
    assert align(pd.Categorical(["b", "a"] * 6, ["b", "a"]), {"X": X}).y[0] == 0
    assert align([1, 2] * 6, {"X": X}, family="continuous").y[1] == 2


def test_survival_forms():
    time, event = AGE.to_numpy(), np.array([True, False, True] * 4)
    records = np.rec.fromarrays([event, time], names="status,days")
    labels = np.where(event, "Dead", "Alive")
    for y in ((time, labels), records, np.column_stack([time, event + 1])):
        study = align(y, {"X": X}, family="survival")
        np.testing.assert_array_equal([study.y, study.event], [time, event])


def test_categories_become_indicators():
    covariates = pd.DataFrame({"site": ["lung", "Lung", "skin", "gut"] * 3, "sex": "male"}, IDS)
    study = align(Y, {"X": X}, covariates.assign(age=AGE))
    assert study.covariate_names == ["site=Lung", "site=skin", "age"]
    assert study.covariates[:4, :2].tolist() == [[1, 0], [1, 0], [0, 1], [0, 0]]
    batch = pd.Series([1.0, 2.0] * 6, IDS, "category", "batch")
    assert align(Y, {"X": X}, batch).covariate_names == ["batch=2"]


def test_new_samples_get_the_columns_of_the_fit():
    given = pd.DataFrame({"site": ["Lung", "skin", "gut"] * 4, "sex": "male", "age": AGE}, IDS)
    fitted, names = as_covariates(given), align(Y, {"X": X}, given).covariate_names
    new = pd.DataFrame({"age": [50, 60, 70], "site": ["skin", "lung", None]})
    np.testing.assert_array_equal(
        design_like(as_covariates(new), fitted, names),
        [[0, 1, 50], [1, 0, 60], [np.nan, np.nan, 70]],
    )
    for wrong, message in [
        (new.assign(site="bone"), "new categories: 'bone'; the fit saw 'gut'"),
        (new.assign(site=1), "'site' must hold labels"),
        (new[["site"]], "lack 'age'"),
        (np.ones((3, 2)), "3 covariates, not 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            design_like(as_covariates(wrong), fitted, names)


@pytest.mark.parametrize(
    ("y", "table", "covariates", "message"),
    [
        (Y * 0, X, None, "'psa' is constant"),
        ("psa", X, None, "one value a sample.*not str"),
        ([X, X[:3], Y], X, None, "items differ in shape"),
        (Y, X, {"age": AGE}, "covariates must be a table.*not dict"),
        (Y[:3], X, None, "too few samples: 3"),
        (np.arange(66) < 2, np.ones((66, 2)), None, "2 cases and 64 controls among 66"),
        (Y.replace(Y["s4"], np.inf), X, None, "infinite value at sample s4"),
        (Y, X.replace(X.loc["s2", "b"], -np.inf), None, "sample 's2', column 'b'"),
        (Y, X.assign(c="high"), None, "'high' at sample 's0', column 'c'"),
        (Y.to_numpy(), np.ones((11, 2)), None, "X has 11 rows but the outcome y has 12"),
        (Y, X.iloc[:, :0], None, r"shape \(12, 0\)"),
        (Y, X.set_axis(PATIENTS), None, r"\('s0'.*\('TCGA-2A-0000'"),
        (Y, X.set_axis(["s0", *IDS[:-1]]), None, "repeated sample ids: 's0'"),
        (Y, X.reset_index(drop=True), None, "X has only row numbers"),
        (Y.to_numpy(), X, AGE[::-1], "could follow either"),
        (list("aabbab") + list("aabbac"), X, None, "3 categories.*rare ones: 'c'"),
        ([*range(11), "<5"], X, None, "mixes numbers with text: '<5'"),
        ((AGE, [0, 1, 2] * 4), X, None, "must be 1 for an event"),
        ((AGE, [0] * 12), X, None, "0 events"),
        ((-AGE, [0, 1] * 6), X, None, "negative"),
        (Y, X, pd.DataFrame({"age": AGE, "months": 12 * AGE + 1}), "collinear: 'months'.*'age'"),
        (Y, X, pd.DataFrame({"age": AGE, "copy": 2 * Y}), "copy the outcome.*'copy'"),
        (Y, X, pd.Series(IDS, IDS, name="tube"), "'tube' has 12 categories"),
    ],
)
def test_refusals(y, table, covariates, message):
    with pytest.raises(ValueError, match=message):
        align(y, {"X": table}, covariates)


def test_other_containers():
    anndata = pytest.importorskip("anndata")
    labelled = anndata.AnnData(sparse.csr_matrix(X), obs=X.iloc[:, :0], var=X.T.iloc[:, :0])
    pd.testing.assert_frame_equal(first_table(align(Y[::-1], {"X": labelled})), X)
    repeated = sparse.coo_array(([1.0, 2.0], ([0, 0], [1, 1])), shape=(1, 2))
    assert as_table(repeated, "X").to_numpy().tolist() == [[0, 3]]
    assert as_table(np.array([0, -127, 2], np.int8), "X")[0].isna().tolist() == [False, True, False]
    assert as_table(pd.DataFrame({"a": [1, None], "b": 2}, dtype="Int64"), "X")["a"].count() == 1
    with pytest.raises(ValueError, match="GiB"):
        as_table(sparse.coo_array((10**6, 10**5)), "X")


def test_a_majority_is_the_reference_category():
    site = pd.Series(["a", "b", *"mmmm"] * 2, IDS, name="site")
    assert align(Y, {"X": X}, site).covariate_names == ["site=a", "site=b"]
