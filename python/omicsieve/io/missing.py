"""Missing values: how files spell them, and how they are filled in."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_SPELLINGS = (
    *("", ".", "-", "--", "'--", "?", "NA", "N/A", "N.A.", "<NA>", "NaN", "-NaN", "null"),
    *("missing", "unknown", "not available", "not reported", "not applicable"),
    *("#N/A", "#NA", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#REF!"),
    *("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Not Reported]", "[Unknown]"),
    *("[Discrepancy]", "[Pending]", "[Completed]"),
)
MISSING_TEXT = frozenset(
    case(text) for text in _SPELLINGS for case in (str, str.lower, str.upper, str.capitalize)
) | {text.title() for text in _SPELLINGS}
# Among numbers these can only mean missing; among labels they may be a level, such as a treatment.
MISSING_NUMBER = MISSING_TEXT | {"None", "none", "ND", "nd", "n.d.", "N/D", "–", "—"}
MISSING_GENOTYPE = -127  # as bed-reader writes it in int8


def clean_text(values: Any) -> pd.Series:
    """Return the values as stripped text, with every spelling of a missing value as NaN."""
    cells = pd.Series(np.asarray(values, dtype=object), dtype=object)
    text = pd.Series([str(cell).strip() for cell in cells], dtype=object)
    spellings = MISSING_TEXT - {"-"} if (text == "+").any() else MISSING_TEXT
    return text.mask(cells.isna() | text.isin(spellings))


def fold_labels(text: pd.Series) -> tuple[pd.Series, dict[str, str]]:
    """Merge labels that were only typed differently, such as Male, male and "male.".

    Returns:
        The merged labels, and one of the spellings of each.
    """
    keys = {
        label: unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        for label in sorted(text.dropna().unique(), reverse=True)
    }
    return text.map(keys).astype(object), {key: label for label, key in keys.items()}


def impute(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], int]:
    """Fill each NaN with its column's median, or with 0 in a column that has no value.

    Args:
        values: Samples in rows. It is left untouched, and returned itself if it is complete.

    Returns:
        The complete matrix and the number of values filled in.
    """
    missing = np.isnan(values)
    if not missing.any():
        return values, 0
    columns = np.flatnonzero(missing.any(axis=0))
    ordered = np.sort(values[:, columns], axis=0)  # NaN sorts last
    known = len(values) - missing[:, columns].sum(axis=0)
    each = np.arange(len(columns))
    medians = np.zeros(values.shape[1])
    medians[columns] = np.nan_to_num(
        ordered[(known - 1) // 2, each] / 2 + ordered[known // 2, each] / 2
    )
    return np.where(missing, medians, values), int(missing.sum())
