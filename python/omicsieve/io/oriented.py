"""From a parsed matrix to samples by features: its ids, its orientation, and what is not data."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.gene_ids import shared_genes
from omicsieve.identifiers import id_text
from omicsieve.io import labels as names
from omicsieve.io import plink_text
from omicsieve.io.id_columns import (
    Axis,
    KnownSamples,
    check_header,
    distinct_columns,
    first_column,
    has_repeats,
    is_word,
    matching_columns,
    sample_axis,
    sample_column,
)
from omicsieve.io.numbers import has_fraction, parse_numbers
from omicsieve.io.wide_table import WideTable, is_label_title
from omicsieve.messages import count, examples

_COUNTING_BY_DESIGN = 8  # no measurement runs 1, 2, 3, ... for this long
_FIRST_UNTITLED = ("V1", "X1")  # R gives these titles to row numbers, and to a first gene
_MAX_LONG_COLUMNS = 8  # of numbers; a table with more has samples across its top
_MIN_SUMMANDS = 3
_SUM_TOLERANCE = 1e-4  # totals are saved with fewer digits than they were computed with


def _feature_column(wide: WideTable, features: Iterable[Any] | None) -> int:
    """The column that names the features: as the other inputs do, else the format's or symbols."""
    titles, labels = wide.titles, wide.body.labels
    titled = [
        at
        for pattern in (names.SYMBOL_COLUMN, names.FEATURE_COLUMN)
        for at, title in enumerate(titles)
        if pattern.fullmatch(title)
    ]
    usual = wide.own if wide.own is not None else next(iter(titled), None)
    if features is not None and len(labels) > 1:
        wanted = list(set(map(id_text, features)) - names.NO_ID)
        found = {
            at: shared_genes(list(set(cells)), wanted)
            for at, cells in enumerate(labels)
            if at in titled or (any(map(is_word, cells)) and 2 * len(set(cells)) > len(cells))
        }
        best = max(found, key=lambda at: (found[at], at == usual), default=None)
        if best is not None and found[best]:
            return best
    return first_column(wide.sheet.name, titles, labels) if usual is None else usual


def _long_table(wide: WideTable, known: KnownSamples) -> pd.DataFrame | None:
    """Spread out a table with a row for each sample and feature; None for any other table."""
    name, titles, labels = wide.sheet.name, wide.titles, wide.body.labels
    repeating = [at for at, cells in enumerate(labels) if 1 < len(set(cells)) <= len(cells) / 2]
    if not repeating or known.among(wide.columns):
        return None
    sides = [at for at in matching_columns(titles, labels, known) if at in repeating] or [
        at
        for at in repeating
        if names.SAMPLE_COLUMN.fullmatch(titles[at]) or names.PATIENT_COLUMN.fullmatch(titles[at])
    ]
    side = next(iter(sides), repeating[0]) if wide.given is None else wide.given
    rows = len(labels[side])
    tops = [at for at in repeating if len(set(zip(labels[side], labels[at], strict=True))) == rows]
    genes = [at for at in tops if names.SYMBOL_COLUMN.fullmatch(titles[at])] or tops
    if side not in repeating or not genes or len(wide.columns) > 1:
        listed = [at for at in repeating if names.names_features(titles[at])]
        if listed and len(wide.columns) <= _MAX_LONG_COLUMNS and not distinct_columns(labels):
            raise ValueError(
                f"{name} seems to be a long table, since each {titles[listed[0]]!r} has several "
                f"rows. That needs one row for each sample and feature, and one column of values; "
                f"it has {examples(wide.columns)}. Name the column of its samples with id_column= "
                "or, if those columns are samples, pass samples_in='columns'"
            )
        return None
    top = genes[0]
    if not sides and wide.given is None:
        raise ValueError(
            f"{name} is a long table, with a row for each {titles[side]!r} and {titles[top]!r}; "
            "name the column of its samples with id_column="
        )
    _usable_columns(wide, KnownSamples())
    (down, samples), (across, features) = (pd.Index(labels[at]).factorize() for at in (side, top))
    values = np.full((len(samples), len(features)), np.nan)
    values[down, across] = wide.body.values[:, 0]
    wide.sheet.notes.append(
        f"{name} is a long table: took samples from {titles[side]!r}, features from "
        f"{titles[top]!r} and values from {wide.columns[0]!r}."
    )
    return pd.DataFrame(values, samples, features, copy=False)


def _not_a_number(wide: WideTable, row: int, cell: str, title: str, hint: bool) -> ValueError:
    return ValueError(
        f"{wide.sheet.where(row)}: {cell!r} in column {title!r} is not a number; correct it, or "
        "leave the cell empty if the value is missing"
        + ". If the column is annotation, pick the sample columns with samples="
        * hint
    )


def _usable_columns(
    wide: WideTable, samples: KnownSamples, hint: bool = False
) -> NDArray[np.bool_]:
    """Mark the titled columns of numbers; refuse those that mix numbers with text.

    Args:
        wide: The table.
        samples: The samples, if the header has them. Its other columns may then hold anything.
        hint: Whether naming the samples could help.
    """
    body, titles = wide.body, wide.columns
    usable = np.ones(len(titles), dtype=bool)
    if samples.ids:  # such as a detection p-value beside each sample
        for at in np.flatnonzero(pd.Index(titles).duplicated(keep=False)).tolist():
            usable[at] = titles[at] in samples
    for at in sorted(body.text.keys() | {at for at, title in enumerate(titles) if not title}):
        usable[at] = False
        if np.isnan(body.values[:, at]).all() or _counts_rows("", body.values[:, at]):
            continue
        if at not in body.text:
            raise ValueError(
                f"{wide.sheet.name} has a column of numbers with no name in the header"
            )
        if not samples.ids or titles[at] in samples:
            raise _not_a_number(wide, *body.text[at], titles[at], hint)
    return usable


def _check_labels(wide: WideTable, chosen: int, samples: KnownSamples, hint: bool) -> None:
    """Refuse measurements with so much text among them that they were taken for labels."""
    for at, (title, cells) in enumerate(zip(wide.titles, wide.body.labels, strict=True)):
        if at == chosen or is_label_title(title) or wide.layout.axis == "columns":
            continue
        if title in samples if samples.ids else any(map(has_fraction, cells)):
            row = next((row for row, cell in enumerate(cells) if is_word(cell)), None)
            if row is not None:
                raise _not_a_number(wide, row, cells[row], title, hint)


def _row_ids(wide: WideTable, chosen: int, axis: Axis, known: KnownSamples) -> list[str]:
    """The chosen column, in which a gene with no symbol takes its accession."""
    labels = wide.body.labels
    if chosen == 1 and plink_text.id_columns(wide.titles) == 2:
        return plink_text.sample_ids(labels[0], labels[1], known)
    ids = list(labels[chosen])
    spare = [
        cells
        for title, cells in zip(wide.titles, labels, strict=True)
        if axis == "columns" and names.FEATURE_COLUMN.fullmatch(title)
    ]
    for row, text in enumerate(ids):
        if text in names.NO_ID:
            ids[row] = next((cells[row] for cells in spare if cells[row] not in names.NO_ID), "")
    return ids


def _counts_rows(title: str, values: NDArray[np.float64]) -> bool:
    """Whether a column numbers the rows, as they are or as they were before a sort or filter."""
    is_long = len(values) >= _COUNTING_BY_DESIGN
    is_counting = values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))
    is_whole = bool(np.all(values % 1 == 0))
    if title in _FIRST_UNTITLED:
        return is_long and is_whole and bool(np.all(np.diff(values) > 0))
    if not names.COUNTER_COLUMN.fullmatch(title):
        return is_long and is_counting
    return is_counting or (is_long and is_whole and len(set(values)) == len(values))


def _is_total(values: NDArray[np.float64]) -> bool:
    """Whether the last column is the sum of the others, whatever its title."""
    if min(values.shape) <= _MIN_SUMMANDS or not np.nan_to_num(values[:, -1]).any():
        return False
    return all(
        np.isclose(np.nansum(row[:-1]), row[-1], rtol=_SUM_TOLERANCE, atol=0) for row in values
    )


def _without_counters_and_totals(table: pd.DataFrame, name: str, notes: list[str]) -> pd.DataFrame:
    """Leave out the columns that saving or a spreadsheet added."""
    values, titles = table.to_numpy(), table.columns.tolist()
    if not values.size:
        return table
    totals, counters = (
        set(filter(title.fullmatch, titles)) for title in (names.SUMMARY_ROW, names.COUNTER_COLUMN)
    )
    added = table.columns.isin(totals)
    starts_counting = (values[0] <= 1) & (values[-1] - values[0] == len(values) - 1)
    for at in np.flatnonzero(starts_counting | table.columns.isin({*counters, *_FIRST_UNTITLED})):
        added[at] |= _counts_rows(titles[at], values[:, at])
    added[-1] |= _is_total(values)
    if not added.any():
        return table
    notes.append(
        f"Left out {examples(table.columns[added], 6)} of {name}: totals or row numbers, "
        "not measurements."
    )
    return table.loc[:, ~added]


def _labelled(wide: WideTable, chosen: int, axis: Axis, known: KnownSamples) -> pd.DataFrame:
    """The numbers under their ids, the way round that the file has them."""
    sheet, titles = wide.sheet, wide.titles
    in_header = axis == "columns" and known.among(wide.columns)
    samples = known if in_header else KnownSamples()
    hint = axis == "columns" and not in_header
    _check_labels(wide, chosen, samples, hint)
    usable = _usable_columns(wide, samples, hint)
    ids = _row_ids(wide, chosen, axis, known)
    table = pd.DataFrame(wide.body.values, index=ids, columns=wide.columns, copy=False)
    table = table if usable.all() else table.loc[:, usable]
    aside = [at for at in range(len(titles)) if at != chosen]
    if chosen > 0 and titles[0] and not wide.layout.axis and not is_label_title(titles[0]):
        values, is_text = parse_numbers(wide.body.labels[0], wide.decimal)
        if not is_text.any():  # the first column was a measurement after all
            table.insert(0, titles[0], values, allow_duplicates=True)
            aside.remove(0)
    others = [*(titles[at] for at in aside), *np.array(wide.columns)[~usable]]
    if others := [title for title in others if title]:
        sheet.notes.append(
            f"In {sheet.name}, ids come from column {titles[chosen] or 1!r}; left out "
            f"{count(len(others), 'column')} of other ids or annotation ({examples(others, 6)})."
        )
    if not any(ids):
        raise ValueError(f"{sheet.name} has no ids in column {titles[chosen] or 1!r}")
    if nameless := [f"line {sheet.numbers[row]}" for row, text in enumerate(ids) if not text]:
        sheet.notes.append(
            f"Left out {count(len(nameless), 'row')} of {sheet.name} with no id "
            f"({examples(nameless)})."
        )
        table = table[table.index != ""]
    return table


def possible_samples(wide: WideTable, axis: Axis | None, sure: bool) -> list[str]:
    """Every label that may be a sample's id, for another table to find its own ids by.

    With ``sure``, there are none unless the file shows which way round it is.
    """
    titles, labels = wide.titles, wide.body.labels
    axis = (
        axis
        or wide.layout.axis
        or sample_axis(wide.sheet.name, titles, labels, wide.columns, KnownSamples())
    )
    if sure and axis is None:
        return []
    if plink_text.id_columns(titles) == 2:
        return plink_text.sample_ids(labels[0], labels[1])
    places = range(len(titles)) if wide.given is None else [wide.given]
    down = [
        cell
        for at in places
        if not names.names_features(titles[at])
        and (is_label_title(titles[at]) or len(places) == 1 or not has_repeats(labels[at]))
        for cell in labels[at]
    ]
    is_long = len(wide.columns) == 1
    return (down if axis != "columns" or is_long else []) + (wide.columns if axis != "rows" else [])


def orient(
    wide: WideTable, axis: Axis | None, known: KnownSamples, features: Iterable[Any] | None
) -> pd.DataFrame:
    """Return a parsed file's values with samples in rows.

    Args:
        wide: The file.
        axis: Where the user says that its samples are.
        known: The other inputs' sample ids.
        features: The other inputs' gene or probe ids, read only if there is a choice to make.
    """
    name, notes, titles, labels = wide.sheet.name, wide.sheet.notes, wide.titles, wide.body.labels
    if wide.layout.axis is None:
        if wide.given is None:
            check_header(name, wide.layout.header, wide.top, known)
        if axis is None and (long := _long_table(wide, known)) is not None:
            return long
    axis = axis or wide.layout.axis or sample_axis(name, titles, labels, wide.columns, known)
    if wide.given is not None:
        chosen = wide.given
    elif axis == "columns":
        chosen = _feature_column(wide, features)
    elif wide.own is not None:
        chosen = wide.own
    else:
        chosen = sample_column(name, titles, labels, known)
    if axis is None and not names.ANY_ID_COLUMN.fullmatch(titles[chosen]):
        notes.append(f"Nothing in {name} shows where its samples are; took the rows.")
    table = _labelled(wide, chosen, axis or "rows", known)
    table = _without_counters_and_totals(table.T, name, notes).T
    table = _without_counters_and_totals(table, name, notes)
    return table.T if axis == "columns" else table
