"""Covariates as a design matrix of full rank, with categories as indicator columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.identifiers import id_text
from omicsieve.io.containers import from_arrow_like
from omicsieve.io.missing import clean_text, fold_labels
from omicsieve.io.patients import is_patient_title, patient_column
from omicsieve.messages import count, examples
from omicsieve.study.arrays import as_matrix
from omicsieve.study.constants import MAX_NUMBERED_LEVELS, RANK_TOLERANCE
from omicsieve.study.missing import usual_codes, without_code


@dataclass
class Covariates:
    """One float64 column a covariate. A categorical one holds positions in its ``levels``."""

    values: NDArray[np.float64]
    samples: pd.Index | None
    names: list[str]
    levels: dict[int, list[str]]


def _level_keys(text: pd.Series) -> pd.Series:
    # Case can carry meaning, as in the genotypes AA, Aa and aa, so short labels stay apart.
    return text.where(text.str.len() < 3, fold_labels(text)[0])


def _code(column: pd.Series, name: str) -> tuple[Any, list[str]]:
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan), []
    if column.dtype.kind in "mMc":
        raise ValueError(f"covariate {name!r} must hold numbers or labels, not {column.dtype}")
    if isinstance(column.dtype, pd.CategoricalDtype):
        text = clean_text(column.astype(object).map(id_text, na_action="ignore"))
    else:
        text = clean_text(column)
        numbers = pd.to_numeric(text, errors="coerce")
        words = text[numbers.isna() & text.notna()]
        if words.empty:
            return numbers.to_numpy(np.float64), []
        if numbers.nunique() > MAX_NUMBERED_LEVELS and not is_patient_title(name):
            raise ValueError(
                f"covariate {name!r} mixes numbers with text: {examples(words.unique())}"
            )
    keys = _level_keys(text)
    codes, levels = pd.factorize(keys, sort=True)
    spellings = text.groupby(keys).min()
    return np.where(codes < 0, np.nan, codes), spellings[levels].tolist()


def _numbers_levels(column: NDArray[np.float64]) -> bool:
    """Whether the numbers may name batches, among which 9 or 99 is a batch like any other."""
    return not (column < 0).any() and len(np.unique(column)) <= MAX_NUMBERED_LEVELS


def as_covariates(data: Any, notes: list[str] | None = None) -> Covariates | None:
    """Check the covariates as the user gave them; None if there are none."""
    data = from_arrow_like(data)
    if data is None or 0 in getattr(data, "shape", ())[1:]:
        return None
    labelled = isinstance(data, pd.DataFrame | pd.Series)
    levels = {}
    if labelled or (isinstance(data, np.ndarray | list) and np.asarray(data).dtype.kind in "OUT"):
        frame = pd.DataFrame(data)
        columns = {}
        for position, (name, column) in enumerate(frame.items()):
            columns[position], found = _code(column, str(name))
            if found:
                levels[position] = found
        data = pd.DataFrame(columns, index=frame.index).set_axis(frame.columns, axis=1)
        data = data if labelled else data.to_numpy()
    matrix = as_matrix(data, "covariates")
    labels = range(matrix.values.shape[1]) if matrix.features is None else matrix.features
    names, notes = [str(label) for label in labels], [] if notes is None else notes
    measures = [
        column
        if at in levels or not usual_codes(column) or _numbers_levels(column)
        else without_code(column, f"covariate {name!r}", notes)
        for at, (name, column) in enumerate(zip(names, matrix.values.T, strict=True))
    ]
    return Covariates(np.column_stack(measures), matrix.samples, names, levels)


def split_patients(
    covariates: Covariates, notes: list[str]
) -> tuple[Covariates | None, dict[str, NDArray[np.float64]]]:
    """The covariates without their column of patients, and that column under its name in notes."""
    names = covariates.names
    found = None
    if any(map(is_patient_title, names)):
        found = patient_column(pd.DataFrame(covariates.values, columns=names))
    if found is None:
        return covariates, {}
    notes.append(f"Took {names[found]!r} as the subjects, not as a covariate.")
    others = [at for at in range(len(names)) if at != found]
    levels = {
        new: covariates.levels[at] for new, at in enumerate(others) if at in covariates.levels
    }
    rest = Covariates(
        covariates.values[:, others], covariates.samples, [names[at] for at in others], levels
    )
    return rest if others else None, {f"The column {names[found]!r}": covariates.values[:, found]}


def design_matrix(
    covariates: Covariates, values: NDArray[np.float64], notes: list[str]
) -> tuple[NDArray[np.float64], list[str]]:
    """Expand the kept samples' ``values``, leaving out what the intercept already covers."""
    varies = values.min(axis=0) < values.max(axis=0)
    if varies.all() and not covariates.levels:
        return values, covariates.names
    columns, names = [np.empty((len(values), 0))], []
    for position, name in enumerate(covariates.names):
        column = values[:, position : position + 1]
        if not varies[position]:
            notes.append(f"Left out covariate {name!r}, which is the same in every sample.")
        elif position in covariates.levels:
            present, sizes = np.unique(column, return_counts=True)
            if len(present) > 2 and 2 * sizes.max() > len(values):
                # The null model knows a factor by its indicators, each of which marks a minority.
                present = np.roll(present, -sizes.argmax())
            labels = [covariates.levels[position][int(code)] for code in present]
            if 2 * len(labels) > len(values):
                raise ValueError(
                    f"covariate {name!r} has {len(labels):,} categories ({examples(labels)}) "
                    f"among {len(values):,} samples, too many to adjust for"
                )
            notes.append(
                f"Covariate {name!r} has {len(labels)} categories, compared with {labels[0]!r}."
            )
            columns.append((column == present[1:]).astype(np.float64))
            names += [f"{name}={label}" for label in labels[1:]]
        else:
            columns.append(column)
            names.append(name)
    return np.hstack(columns), names


def _as_fitted_levels(
    codes: NDArray[np.float64], found: list[str], known: list[str], name: str
) -> NDArray[np.float64]:
    """Turn positions among the levels ``found`` into positions among those ``known``."""
    keys = _level_keys(pd.Series([*known, *found], dtype=object))
    places = pd.Index(keys[: len(known)]).get_indexer(pd.Index(keys[len(known) :]))
    if (places < 0).any():
        raise ValueError(
            f"covariate {name!r} has new categories: {examples(np.array(found)[places < 0])}; "
            f"the fit saw {examples(known, 6)}"
        )
    return np.append(places, np.nan)[np.nan_to_num(codes, nan=-1).astype(int)]


def design_like(new: Covariates, fitted: Covariates, names: Sequence[str]) -> NDArray[np.float64]:
    """Expand new samples' covariates as a fit's were. A missing value gives NaN.

    Args:
        new: Matched to ``fitted`` by name if both have labels, and otherwise by position.
        fitted: The covariates that the fit was given.
        names: The columns that ``design_matrix`` made of them.
    """
    by_name = new.samples is not None and fitted.samples is not None
    if not by_name and len(new.names) != len(fitted.names):
        raise ValueError(
            f"the fit has {count(len(fitted.names), 'covariate')}, not {len(new.names)}"
        )
    sources = {name: at for at, name in enumerate(new.names if by_name else fitted.names)}
    columns = {}
    for position, name in enumerate(fitted.names):
        is_used = any(used == name or used.startswith(f"{name}=") for used in names)
        if name not in sources or not is_used:
            continue
        source, known = sources[name], fitted.levels.get(position)
        values, found = new.values[:, source], new.levels.get(source)
        if (known is None) != (found is None) and not np.isnan(values).all():
            kind = "numbers" if known is None else "labels"
            raise ValueError(f"covariate {name!r} must hold {kind}, as it did in the fit")
        if known is None:
            columns[name] = values
            continue
        codes = _as_fitted_levels(values, found or [], known, name)
        for code, label in enumerate(known):
            columns[f"{name}={label}"] = np.where(np.isnan(codes), np.nan, codes == code)
    if lacking := [name for name in names if name not in columns]:
        raise ValueError(f"the covariates lack {examples(lacking)}, which the fit used")
    return np.column_stack([columns[name] for name in names])


def check_rank(
    design: NDArray[np.float64], names: list[str], outcome: NDArray[np.float64], outcome_name: str
) -> None:
    """Refuse collinear covariates, and covariates that leave nothing of the outcome."""
    columns = np.column_stack([design, outcome])
    columns -= columns.mean(axis=0)
    columns /= np.abs(columns).max(axis=0)
    triangle = np.asarray(np.linalg.qr(columns, mode="r"))
    own = np.abs(triangle.diagonal()) / np.linalg.norm(triangle, axis=0)
    if own.min() > RANK_TOLERANCE:
        return
    first = int(np.argmax(own <= RANK_TOLERANCE))
    weights = np.abs(np.linalg.solve(triangle[:first, :first], triangle[:first, first]))
    sources = examples((names[at] for at in np.flatnonzero(weights > 1e-5 * weights.max())), 6)
    if first == len(names):
        raise ValueError(f"the covariates copy {outcome_name}: it is determined by {sources}")
    raise ValueError(f"the covariates are collinear: {names[first]!r} is determined by {sources}")
