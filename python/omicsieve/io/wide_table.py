"""A text matrix as the file has it: columns of labels and columns of numbers, not yet oriented."""

from dataclasses import dataclass

import numpy as np

from omicsieve.io import labels as names
from omicsieve.io import plink_text
from omicsieve.io.gct import take_gct_header
from omicsieve.io.geo import is_series_matrix
from omicsieve.io.id_columns import Axis, find_column, is_word
from omicsieve.io.numbers import choose_decimal, has_fraction, is_number
from omicsieve.io.sheet import Sheet, take_header
from omicsieve.io.values import Body, read_body
from omicsieve.messages import count, examples


@dataclass
class Layout:
    """How a file's columns are arranged.

    Attributes:
        header: A title for each column.
        labels: The positions of the columns of ids and annotation.
        axis: Where the file's format has its samples; None if it has no format.
        ids: The position of the format's id column.
    """

    header: list[str]
    labels: list[int]
    axis: Axis | None = None
    ids: int | None = None


@dataclass
class WideTable:
    """A parsed file.

    Attributes:
        sheet: Its name, line numbers and notes.
        layout: Its columns.
        body: Their cells.
        titles: The titles of the columns of labels.
        columns: The titles of the columns of numbers.
        top: Some rows as text.
        decimal: The decimal mark.
        given: The place among the labels of the column that the user named.
    """

    sheet: Sheet
    layout: Layout
    body: Body
    titles: list[str]
    columns: list[str]
    top: list[list[str]]
    decimal: str
    given: int | None

    @property
    def own(self) -> int | None:
        """The place among the labels of the format's id column."""
        return None if self.layout.ids is None else self.layout.labels.index(self.layout.ids)


def is_label_title(title: str) -> bool:
    """Whether a title says that its column holds ids or annotation, even if they are numbers."""
    return bool(names.ANY_ID_COLUMN.fullmatch(title) or names.ANNOTATION_COLUMN.fullmatch(title))


def _drop_second_header(sheet: Sheet) -> None:
    """Skip rows of units or group names between the header and the numbers."""
    rows = sheet.probe()
    numeric = [any(map(is_number, row[1:])) for row in rows]
    if not any(numeric):
        return
    first = numeric.index(True)
    columns = [at for at, cell in enumerate(rows[first]) if at and is_number(cell)]
    skipped = 0
    for row in rows[:first]:
        if 2 * sum(is_word(row[at]) for at in columns if at < len(row)) <= len(columns):
            break
        skipped += 1
    if skipped:
        sheet.notes.append(
            f"Skipped {count(skipped, 'row')} of text below the header of {sheet.name} "
            f"({examples(row[0] for row in rows[:skipped])})."
        )
        sheet.drop_first(skipped)


def _label_columns(header: list[str], rows: list[list[str]]) -> list[int]:
    """Find the columns that may hold ids or annotation: by their title, or by holding text.

    The first is always among them, since ids come first and may be numbers.
    """
    rows = [row for row in rows if len(row) >= len(header)] or [[""] * len(header)]
    found = [0]
    for at, title in enumerate(header[1:], 1):
        if is_label_title(title) and not any("." in r[at] and has_fraction(r[at]) for r in rows):
            found.append(at)
        elif not (is_number(rows[0][at]) and is_number(rows[-1][at])):
            words = sum(is_word(row[at]) for row in rows)
            if words > sum(is_number(row[at]) for row in rows):
                found.append(at)
    return found


def _layout(sheet: Sheet) -> Layout:
    """Remove the header, and tell the columns apart by the format's rules or by their cells."""
    if gct := take_gct_header(sheet):
        return Layout(gct.titles, list(range(gct.labels)), "columns", 0)
    if is_series_matrix(sheet):
        if len(sheet.lines) < 2:
            raise ValueError(
                f"{sheet.name} describes its samples but holds no values. GEO keeps those of "
                "sequencing studies in the series' supplementary files"
            )
        return Layout(take_header(sheet, names.ANY_ID_COLUMN), [0], "columns", 0)
    header = plink_text.implied_header(sheet) or take_header(sheet, names.ANY_ID_COLUMN)
    leading = [title.upper() for title in header[:6]]
    if leading == plink_text.TRAW_LABELS:
        return Layout(header, list(range(6)), "columns", 1)
    if leading == plink_text.PEDIGREE:
        return Layout(header, list(range(6)), "rows", 1)
    _drop_second_header(sheet)
    labels = _label_columns(header, sheet.probe(spread=True))
    if ids := plink_text.id_columns(header):
        return Layout(header, sorted({*labels, ids - 1}), "rows", ids - 1)
    if header[0] == "ENTITY_STABLE_ID":  # cBioPortal's generic assay, as for methylation probes
        return Layout(header, labels, "columns", 0)
    return Layout(header, labels)


def parse_wide_table(sheet: Sheet, id_column: str | int | None, decimal: str | None) -> WideTable:
    """Parse every cell of a matrix."""
    layout = _layout(sheet)
    header, given = layout.header, None
    if id_column is not None:
        position = find_column(sheet.name, header, id_column)
        layout.labels = sorted({*layout.labels, position})
        given = layout.labels.index(position)
    is_label = set(layout.labels)
    columns = [title for at, title in enumerate(header) if at not in is_label]
    if not any(columns):
        raise ValueError(f"{sheet.name} has no column of numbers; its header is {examples(header)}")
    top = sheet.probe(spread=True)
    numbers = [cell for row in top for at, cell in enumerate(row) if at not in is_label]
    decimal = decimal or choose_decimal(numbers, sheet.separator, sheet.name)
    body = read_body(sheet, len(header), layout.labels, decimal)
    sheet.lines.clear()  # as large as the file, and several layers may be open at once
    if plink_text.id_columns(header):
        body.values[body.values == plink_text.MISSING_CODE] = np.nan
    titles = [header[at] for at in layout.labels]
    return WideTable(sheet, layout, body, titles, columns, top, decimal, given)
