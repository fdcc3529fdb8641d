"""Numbers that stand for a missing outcome or covariate."""

import numpy as np
from numpy.typing import NDArray

from omicsieve.messages import count
from omicsieve.study.constants import CODE_HEAP

_CODES = np.array([-9999.0, -999.0, -99.0, -9.0, 9999.0, 999.0, 99.0, 9.0])


def usual_codes(values: NDArray[np.float64]) -> list[float]:
    """Those among the values that often stand for "missing"."""
    return list(_CODES[(_CODES[:, None] == values).any(axis=1)].tolist())


def missing_code(values: NDArray[np.float64]) -> float | None:
    """The number that stands for "missing" in a column, as PLINK's -9 does, if there is one.

    A usual code counts as one only where the other values show that it is no measurement.
    """
    for code in usual_codes(values):
        times = int((values == code).sum())
        others = values[(values != code) & np.isfinite(values)]
        if not len(others):
            continue
        distinct, repeats = np.unique(others, return_counts=True)
        is_status = set(distinct) in ({0, 1}, {1, 2})
        is_far = np.abs(distinct).max() <= abs(code) / 2
        if code > 0:
            # Counts and ages reach 9 and 99 by themselves, now and then.
            is_code = is_status or (is_far and code > 9 and times > 1)
        else:
            # A heap at the lowest value may be a floor of detection, but one inside is not.
            is_heap = distinct[0] < code and times > CODE_HEAP * repeats.max()
            is_code = distinct[0] >= 0 or is_heap or (distinct[0] > code / 2 and len(distinct) > 1)
        if is_code:
            return code
    return None


def without_code(values: NDArray[np.float64], name: str, notes: list[str]) -> NDArray[np.float64]:
    """``values`` with NaN for their ``missing_code``."""
    code = missing_code(values)
    if code is None:
        return values
    coded = values == code
    notes.append(f"In {name}, {code:g} counts as missing ({count(int(coded.sum()), 'sample')}).")
    return np.where(coded, np.nan, values)
