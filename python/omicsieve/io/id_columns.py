"""Where a table's sample ids are: by the ids that other inputs hold, or by its own titles."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from omicsieve.identifiers import id_text, loose_ids, pair_ids
from omicsieve.io import labels as names
from omicsieve.io.missing import MISSING_NUMBER
from omicsieve.io.numbers import has_fraction, is_number
from omicsieve.messages import examples

Axis = Literal["rows", "columns"]
Column = Sequence[str]

_MAX_NUMERIC_ID_COLUMN = 200  # further right, numbers are measurements
_RISING_BY_DESIGN = 10  # this many measurements are in rising order once in 10! tables
# Titles that end as an id's does, but for a gene and two kinds of metabolite.
_ID_TITLE = re.compile(
    r"(?!bid$|.*(acid|lipid)$).*(id|number|code|name|[ ._](no|nr)\.?)", re.IGNORECASE
)
_DIGITS = re.compile(r"\d+")


class NoSuchColumnError(ValueError):
    """A table lacks the column that ``id_column`` names."""


class KnownSamples:
    """Sample ids from the other inputs, against which labels can be tried."""

    def __init__(self, samples: Iterable[Any] | None = None) -> None:
        self.ids = [] if samples is None else list(dict.fromkeys(map(id_text, samples)))
        self._loose = set(loose_ids(self.ids))

    def __contains__(self, label: str) -> bool:
        return loose_ids([label])[0] in self._loose

    def among(self, labels: Iterable[str]) -> set[str]:
        """The known ids that these labels could be, each in its loosest spelling."""
        return self._loose.intersection(loose_ids(set(labels))) if self._loose else set()

    def are(self, labels: Column) -> bool:
        """Whether these labels are the known ids, all of them and no others."""
        return len(self.among(labels)) == len(self._loose) == len(set(labels))


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor missing."""
    return cell not in MISSING_NUMBER and not is_number(cell)


def find_column(name: str, header: Column, wanted: str | int) -> int:
    """The position of the column that ``id_column`` gives by its title, or counted from 1."""
    if wanted in header:
        return header.index(wanted)
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(header):
        return int(wanted) - 1
    raise NoSuchColumnError(
        f"{name} has no column {wanted!r} for id_column=, only {examples(header, 8)}"
    )


def has_repeats(cells: Column) -> bool:
    """Whether an id occurs twice."""
    ids = [cell for cell in cells if cell not in names.NO_ID]
    return len(set(ids)) < len(ids)


def _mostly_distinct(cells: Column) -> bool:
    return 2 * len(set(cells)) > len(cells)


def _title_rank(title: str) -> int:
    return (
        2 if names.SAMPLE_COLUMN.fullmatch(title) else bool(names.PATIENT_COLUMN.fullmatch(title))
    )


def _is_counter(title: str, cells: Column) -> bool:
    return bool(names.COUNTER_COLUMN.fullmatch(title)) and all(
        cell.isdecimal() and not cell.startswith("00") for cell in cells if cell
    )


def _narrowed(options: list[int], test: Callable[[int], Any]) -> list[int]:
    return [at for at in options if test(at)] or options


def matching_columns(titles: Column, columns: Sequence[Column], known: KnownSamples) -> list[int]:
    """The columns that hold the known ids about equally well."""
    found: dict[int, set[str]] = {}
    for at, (title, cells) in enumerate(zip(titles, columns, strict=True) if known.ids else ()):
        if at >= _MAX_NUMERIC_ID_COLUMN and not any(map(is_word, cells[:5])):
            continue
        matches = known.among(cells)
        if not matches:
            continue
        # Ages, counts and Entrez ids meet numbered samples by chance, so they must match well.
        if all(map(str.isdecimal, matches)) and not _title_rank(title):
            is_poor = at > 0 and 2 * len(matches) <= min(len(cells), len(known.ids))
            is_outranked = any(map(_title_rank, titles)) and not _ID_TITLE.fullmatch(title)
            if is_poor or is_outranked or has_repeats(cells) or names.names_features(title):
                continue
        found[at] = matches
    options = _narrowed(list(found), lambda at: not _is_counter(titles[at], columns[at]))
    most = max((len(found[at]) for at in options), default=0)
    options = [at for at in options if 2 * len(found[at]) > most]
    options = _narrowed(options, lambda at: not has_repeats(columns[at]))
    return _narrowed(
        options, lambda at: _title_rank(titles[at]) or not all(map(str.isdecimal, found[at]))
    )


def _doubt(name: str, cause: str, titles: Column, candidates: Iterable[int]) -> ValueError:
    listed = examples((titles[at] or at + 1 for at in candidates), 6)
    return ValueError(f"{name} {cause}. Name the right one with id_column=: it may be {listed}")


def _best_match(
    name: str, titles: Column, columns: Sequence[Column], options: list[int], known: KnownSamples
) -> int:
    """Choose among matching columns, if they put each sample in the same row or a title tells."""
    exact = set(known.ids)
    best = max(
        options, key=lambda at: (len(exact.intersection(columns[at])), _title_rank(titles[at]))
    )
    if len(options) == 1 or has_repeats(columns[best]):
        return best
    rows = {at: pair_ids(known.ids, list(columns[at]), shared=True).positions for at in options}

    def agrees(at: int) -> bool:
        fewer, more = sorted((rows[at], rows[best]), key=lambda found: np.sum(found >= 0))
        return bool(np.all((fewer < 0) | (fewer == more)))

    if all(map(agrees, options)):
        return best
    top = max(_title_rank(titles[at]) for at in options)
    options = [at for at in options if _title_rank(titles[at]) == top]
    if len(options) > 1:
        cause = "has the other inputs' sample ids in several columns, which disagree"
        raise _doubt(name, cause, titles, options)
    return options[0]


def could_be_ids(title: str, cells: Column) -> bool:
    """Whether a first column names its rows, where it might hold a measurement instead."""
    if names.ANY_ID_COLUMN.fullmatch(title) or 2 * sum(map(is_word, cells[:100])) >= len(
        cells[:100]
    ):
        return True
    if any(map(has_fraction, cells[:100])):
        return not title
    if _ID_TITLE.fullmatch(title) or names.COUNTER_COLUMN.fullmatch(title):
        return True
    numbers = [cell for cell in cells if cell.isdecimal()]
    if any(len(cell) > 1 and cell[0] == "0" for cell in numbers):
        return True
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    return steps == {1} or (len(numbers) >= _RISING_BY_DESIGN and min(steps) > 0)


def distinct_columns(columns: Sequence[Column]) -> list[int]:
    """The columns of text that have another value in each row."""
    return [
        at
        for at, cells in enumerate(columns)
        if any(map(is_word, cells[:5])) and _mostly_distinct(cells) and not has_repeats(cells)
    ]


def first_column(name: str, titles: Column, columns: Sequence[Column]) -> int:
    """The convention that ids come first, where only row numbers may stand before them."""
    filled = [at for at, cells in enumerate(columns) if titles[at] or any(cells)] or [0]
    if not any(columns[filled[0]]):
        raise ValueError(f"{name} has no ids: its first column is empty")
    distinct = distinct_columns(columns)
    first = next((at for at in filled if not _is_counter(titles[at], columns[at])), filled[0])
    if first in distinct:
        return first
    if first != filled[0] and not distinct:
        return filled[0]
    if could_be_ids(titles[first], columns[first]):
        return first
    cause = f"has no column of ids in front: its first column is {examples(columns[first])}"
    raise _doubt(name, cause, titles, [*distinct, first])


def sample_column(
    name: str,
    titles: Column,
    columns: Sequence[Column],
    known: KnownSamples,
    own: int | None = None,
) -> int:
    """Find the column of sample ids, or refuse with the candidates.

    Args:
        name: The file's name.
        titles: The header.
        columns: The cells under each title.
        known: The ids of the other inputs, which decide wherever the table has them.
        own: The column that the file's format keeps its ids in, if it has a format.
    """
    if options := matching_columns(titles, columns, known):
        return _best_match(name, titles, columns, options, known)
    if own is not None:
        return own
    for rank in (2, 1):
        titled = [
            at
            for at, title in enumerate(titles)
            if _title_rank(title) == rank and _mostly_distinct(columns[at])
        ]
        if rank == 1 and distinct_columns(columns[:1]):
            titled = [at for at in titled if not has_repeats(columns[at])]
        titled = _narrowed(titled, lambda at: not has_repeats(columns[at]))
        if titled and (titled[0] == 0 or len({tuple(columns[at]) for at in titled}) == 1):
            return titled[0]
        if titled:
            raise _doubt(name, "has several columns that are titled as ids", titles, titled)
    return first_column(name, titles, columns)


def sample_axis(
    name: str,
    titles: Column,
    columns: Sequence[Column],
    header: Column,
    known: KnownSamples,
    remedy: str = "say which are the samples with samples_in='rows' or samples_in='columns'",
) -> Axis | None:
    """Tell whether the samples are a table's rows or its columns; None if nothing shows it.

    Args:
        name: The file's name.
        titles: The titles of the columns that may hold ids.
        columns: Their cells.
        header: The titles of the columns that may be samples.
        known: The ids of the other inputs.
        remedy: What settles it, if those ids are on both sides.
    """
    across = len(known.among(header)) / max(len(set(header)), 1)
    of_features = any(map(names.names_features, titles))
    if across > 0.5 and of_features:
        return "columns"
    # Among this many rows, the known ids cannot have half the share that they have in the header.
    if across and across * min(len(set(cells)) for cells in columns) > 2 * len(known.ids):
        return "columns"
    options = matching_columns(titles, columns, known)
    ids = columns[options[0]] if options else []
    down = len(known.among(ids)) / max(len(set(ids)), 1)
    if down and across and known.are(ids) != known.are(header):
        return "rows" if known.are(ids) else "columns"
    if max(down, across) > 2 * min(down, across):
        return "rows" if down > across else "columns"

    if of_features:
        has_samples = any(
            names.SAMPLE_COLUMN.fullmatch(title) and not has_repeats(cells)
            for title, cells in zip(titles, columns, strict=True)
        )
        return "rows" if has_samples and not names.names_features(titles[0]) else "columns"
    in_header = names.named_kinds(header)
    in_rows = set().union(*map(names.named_kinds, columns[:2]))
    for kind, axes in (("samples", ("rows", "columns")), ("features", ("columns", "rows"))):
        if (kind in in_rows) != (kind in in_header):
            return axes[kind in in_header]  # type: ignore[return-value]
    if down and set(ids) != set(header) and not _title_rank(titles[options[0]]):
        raise ValueError(
            f"{name} has the other inputs' sample ids both down its side and across its top; "
            + remedy
        )
    return "rows" if down else None


def check_header(name: str, header: Column, rows: Sequence[Column], known: KnownSamples) -> None:
    """Refuse a table whose first row is data, and would be lost to the header.

    Args:
        name: The file's name.
        header: The first row.
        rows: Some of the rows below it.
        known: The ids of the other inputs.
    """
    corner, ids = header[0], [row[0] for row in rows]
    if names.COUNTER_COLUMN.fullmatch(corner) or 2 * len(known.among(header[1:])) > len(header):
        return
    if _DIGITS.search(corner):
        shape = _DIGITS.sub("0", corner)
        is_id, is_title = all(_DIGITS.sub("0", text) == shape for text in ids), False
    else:
        is_id = False
        is_title = bool(_ID_TITLE.fullmatch(corner)) or all(map(_DIGITS.search, ids))
    is_title = is_title or any(map(names.ANY_ID_COLUMN.fullmatch, header[: 1 if is_id else None]))
    like_data = is_id or corner in known
    columns = zip(*(row for row in rows if len(row) >= len(header)), strict=False)
    for title, cells in zip(header, columns, strict=False):
        if any(map(is_number, cells)) and not any(map(is_word, cells)):
            if is_word(title):
                return
            like_data |= is_number(title)
        else:
            like_data |= bool(title) and title in cells
    if like_data and not is_title:
        raise ValueError(
            f"{name} has no header: its first row is {examples(header, 4)}. Add a row of titles "
            f"or, if these are the titles, pass id_column={corner!r}"
        )
