"""The inputs of a prediction, put in the form that the fitted ones had."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.io.arrays import as_matrix
from omicsieve.io.covariates import Covariates, as_covariates
from omicsieve.io.messages import examples

Array = NDArray[np.float64]


def _positions(wanted: pd.Index, held: pd.Index, name: str, what: str) -> Any:
    if held.equals(wanted):
        return slice(None)
    labels = held.astype(str)
    if not labels.is_unique:
        raise ValueError(f"{name} repeats {what}: {examples(labels[labels.duplicated()])}")
    positions = labels.get_indexer(wanted.astype(str))
    if (positions < 0).any():
        raise ValueError(f"{name} lacks {what}: {examples(wanted[positions < 0])}")
    return positions


def _design(new: Covariates, fitted: Covariates, names: Sequence[str]) -> Array:
    """The fitted design's columns: numbers as they are, and an indicator for each category."""
    if new.samples is not None and fitted.samples is not None:
        wanted, held = pd.Index(fitted.names), pd.Index(new.names)
        order = np.arange(len(held))[_positions(wanted, held, "covariates", "columns")]
    elif len(new.names) == len(fitted.names):
        order = np.arange(len(new.names))
    else:
        raise ValueError(f"the fit has {len(fitted.names)} covariates, not {len(new.names)}")
    columns = {}
    for position, (name, source) in enumerate(zip(fitted.names, order, strict=True)):
        values = new.values[:, source]
        if np.isnan(values).any():
            raise ValueError(f"covariate {name!r} has a missing value among the new samples")
        if (position in fitted.levels) != (source in new.levels):
            raise ValueError(
                f"covariate {name!r} must hold labels or numbers, as it did in the fit"
            )
        if position not in fitted.levels:
            columns[name] = values
            continue
        labels = np.array(new.levels[source])[values.astype(int)]
        if unknown := sorted(set(labels) - set(fitted.levels[position])):
            raise ValueError(f"covariate {name!r} has new categories: {examples(unknown)}")
        columns |= {f"{name}={label}": labels == label for label in fitted.levels[position]}
    return np.column_stack([columns[name] for name in names]).astype(np.float64)


def match_new_samples(
    tables: Mapping[str, Any],
    columns: Sequence[pd.Index],
    covariates: Any,
    fitted_covariates: Covariates | None,
    covariate_names: Sequence[str],
) -> tuple[list[Array], Array | None, pd.Index | None]:
    """Return the tables, the design and the ids (None if no input has any) of new samples.

    Args:
        tables: With new samples in rows, under the names that messages use.
        columns: The labels that each table's columns must have, if it has any.
        covariates: Of the new samples.
        fitted_covariates: Of the fitted samples, before categories were expanded.
        covariate_names: The columns of the fitted design.
    """
    samples: pd.Index | None = None

    def in_sample_order(values: Array, ids: pd.Index | None, name: str) -> Array:
        nonlocal samples
        if ids is None:
            return values
        samples = ids if samples is None else samples
        return values[_positions(samples, ids, name, "samples")]

    arrays = []
    for (name, data), wanted in zip(tables.items(), columns, strict=True):
        matrix = as_matrix(data, name)
        values = matrix.values
        if matrix.features is not None and not isinstance(wanted, pd.RangeIndex):
            values = values[:, _positions(wanted, matrix.features, name, "columns")]
        if values.shape[1] != len(wanted):
            raise ValueError(f"{name} must have {len(wanted)} columns, not {values.shape[1]}")
        arrays.append(in_sample_order(values, matrix.samples, name))

    new = as_covariates(covariates)
    if fitted_covariates is None or not covariate_names:
        if new is not None and fitted_covariates is None:
            raise ValueError("the fit has no covariates, so prediction takes none")
        return arrays, None, samples
    if new is None:
        raise ValueError(f"prediction needs the covariates {examples(fitted_covariates.names)}")
    design = in_sample_order(
        _design(new, fitted_covariates, covariate_names), new.samples, "covariates"
    )
    return arrays, design, samples
