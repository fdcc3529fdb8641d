import numpy as np
import pandas as pd
import pytest

from omicsieve import io
from omicsieve.study.alignment import align
from oracles.study import first_table

RNG = np.random.default_rng(1)
IDS = [f"s{at}" for at in range(24)]
X = pd.DataFrame(RNG.normal(size=(24, 3)), IDS, ["a", "b", "c"])
TIME = pd.Series(RNG.exponential(size=24), IDS, name="months")
DEAD = np.arange(24) % 3 == 0


def status(event, censored, name="status"):
    return pd.Series([event if dead else censored for dead in DEAD], IDS, name=name)


@pytest.mark.parametrize(
    "column",
    [
        status("Dead", "Alive"),
        status("DOD", "Alive"),
        status("1:DECEASED", "0:LIVING"),
        status("0:DECEASED", "1:LIVING"),
        status("Recurred/Progressed", "DiseaseFree"),
        status("yes", "no"),
        status(True, False),
        status(2, 1),
        status("event", "censored", "censoring"),
    ],
)
def test_evident_events(column):
    study = align((TIME, column), {"X": X})
    np.testing.assert_array_equal(study.event, DEAD)
    assert study.counts["events"] == 8
    assert "8 events" in study.description


@pytest.mark.parametrize(
    ("event", "censored", "name"),
    [
        ("DOD", "NED", "status"),
        ("non-survivor", "survivor", "status"),
        ("D", "A", "status"),
        ("1:DOD", "2:NED", "censor"),
        (4, 1, "status"),
        (0, 1, "censorship"),
        (1, 0, "OS.CNSR"),
        (False, True, "is_alive"),
        ("no", "yes", "Censored"),
    ],
)
def test_events_in_doubt_are_refused_until_named(event, censored, name):
    column = status(event, censored, name)
    for form in (column, column.astype("category")):
        with pytest.raises(ValueError, match="which value is the event with case="):
            align((TIME, form), {"X": X})
    for case in (event, str(event).lower()):
        np.testing.assert_array_equal(align((TIME, column), {"X": X}, case=case).event, DEAD)


def test_competing_events_are_named():
    causes = pd.Series(["dead of disease", "alive", "dead of other cause"] * 8, IDS)
    with pytest.raises(ValueError, match="case="):
        align((TIME, causes), {"X": X})
    assert align((TIME, causes), {"X": X}, case="dead of disease").event.sum() == 8
    assert align((TIME, causes), {"X": X}, case=list(causes[[IDS[0], IDS[2]]])).event.sum() == 16


@pytest.mark.parametrize("kind", [bool, int, float])
@pytest.mark.parametrize("step", [1, -1])
def test_records_in_either_order(kind, step):
    records = np.rec.fromarrays([DEAD.astype(kind), TIME][::step], names=["status", "t"][::step])
    study = align(records, {"X": X})
    np.testing.assert_array_equal([study.y, study.event], [TIME, DEAD])


def test_a_swapped_pair_is_refused():
    with pytest.raises(ValueError, match=r"\(time, event\)"):
        align((1.0 * DEAD, TIME.to_numpy()), {"X": X})


def test_a_time_that_is_blank_for_one_status_is_refused():
    column = status("Dead", "Alive")
    with pytest.raises(ValueError, match="16 of the 16 censored"):
        align((TIME.where(DEAD), column), {"X": X})
    with pytest.raises(ValueError, match="8 of the 8 samples with an event"):
        align((TIME.mask(DEAD), column), {"X": X})
    assert align((TIME.mask(np.arange(24) < 6), column), {"X": X}).counts["samples"] == 18


def test_the_case_can_be_named_and_both_sides_are():
    kinds = status("Primary Tumor", "Solid Tissue Normal", "type")
    study = align(kinds, {"X": X})
    assert study.notes[0] == (
        "Analysed 24 samples: the outcome 'type' has 8 cases (Primary Tumor) and 16 controls "
        "(Solid Tissue Normal)."
    )
    np.testing.assert_array_equal(align(kinds, {"X": X}, case="solid tissue normal").y, ~DEAD)
    with pytest.raises(ValueError, match=r"case= must be one of.*'Primary Tumor'"):
        align(kinds, {"X": X}, case="tumour")


def test_classes_do_not_depend_on_their_names():
    grades = pd.Series(["None", "Mild", "Severe", "Mild"] * 6, IDS)
    study = align(grades, {"X": X})
    assert (study.family, study.classes) == ("multiclass", ["Mild", "None", "Severe"])
    renamed = grades.map({"None": 9, "Mild": 5, "Severe": 2})
    np.testing.assert_array_equal(align(renamed, {"X": X}, family="multiclass").y, study.y)
    np.testing.assert_array_equal(align(grades, {"X": X}, case="Severe").y, grades == "Severe")
    scale = grades.astype(pd.CategoricalDtype(["None", "Mild", "Severe"], ordered=True))
    assert align(scale, {"X": X}).y[:4].tolist() == [0, 1, 2, 1]


@pytest.mark.parametrize(
    ("values", "code"),
    [(1.0 + DEAD, -9), (1.0 * DEAD, 9), (TIME, -999), (X["a"] + 0.5, -9), (TIME, 999)],
)
def test_codes_for_missing(values, code):
    y = np.where(np.arange(24) < 4, code, values)
    study = align(y, {"X": X})
    assert study.counts["missing_outcome"] == 4
    assert any(f"{code} counts as missing" in note for note in study.notes)


def test_measurements_that_equal_a_code_stay():
    for y in (np.arange(-9.0, 15), np.arange(76.0, 100)):
        np.testing.assert_array_equal(align(y, {"X": X}).y, y)
    assert align(TIME, {"X": X}, np.array([1, 2, 9] * 8)).counts["samples"] == 24
    assert align(TIME, {"X": X}, np.r_[-9, 40:63]).counts["missing_covariate"] == 1
    with pytest.raises(ValueError, match="0 is missing too"):
        align([-9, 0, 1, 2] * 6, {"X": X})


def test_masked_values_are_missing():
    hidden = np.arange(24) < 2
    for y in (DEAD, 1 * DEAD, TIME.to_numpy(), np.where(DEAD, "case", "control")):
        assert align(np.ma.array(y, mask=hidden), {"X": X}).counts["missing_outcome"] == 2
    assert align(TIME, {"X": X}, np.ma.array(X["a"], mask=hidden)).counts["missing_covariate"] == 2


def test_what_is_no_measurement_is_left_out():
    extra = {"months": TIME.round(3), "copy": np.log(TIME), "Unnamed: 0": range(24), "Total": 7.0}
    study = align(np.log(TIME), {"X": X.assign(**extra)})
    pd.testing.assert_frame_equal(first_table(study), X)
    assert sum("Left out column" in note for note in study.notes) == 4
    labels = status("Dead", "Alive")
    for column in (labels, 1.0 * DEAD):
        study = align((TIME, labels), {"X": X.assign(status=column, months=TIME)})
        pd.testing.assert_frame_equal(first_table(study), X)


def test_a_namesake_or_a_perfect_marker_stays():
    assert len(align(TIME.rename("a"), {"X": X}).features[0]) == 3
    assert len(align(status(1, 0), {"X": X.assign(TP53=1.0 * DEAD)}).features[0]) == 4


def test_logged_counts_are_not_logged_again():
    rng = np.random.default_rng(0)
    counts = rng.poisson(500, (4, 30))
    with pytest.raises(ValueError, match="logged already"):
        io.log_cpm(np.log2(counts + 1))
    assert io.log_cpm(counts + 0.5).shape == (4, 30)


def test_polars_keeps_its_names():
    pl = pytest.importorskip("polars")
    table = pl.DataFrame({name: X[name].to_numpy() for name in X})
    sites = pl.DataFrame({"site": ["x", "y"] * 12})
    study = align(pl.Series("psa", TIME.to_numpy()), {"X": table}, sites)
    assert study.features[0].tolist() == ["a", "b", "c"]
    assert (study.outcome_name, study.covariate_names) == ("psa", ["site=y"])
