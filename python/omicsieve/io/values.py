"""The body of a wide numeric table, parsed in blocks."""

import csv
import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .missing import MISSING_NUMBER
from .numbers import parse_numbers
from .sheet import Sheet

_BLOCK_CELLS = 250_000


@dataclass
class Body:
    """A table's rows, as labels and numbers.

    Attributes:
        labels: For each label column, its cells.
        values: The other columns, with NaN where a cell is not a number.
        text: For each of those that has text in it, the first such cell's row and content.
    """

    labels: list[list[str]]
    values: NDArray[np.float64]
    text: dict[int, tuple[int, str]]


def _split_row(sheet: Sheet, row: int, width: int, labels: list[int]) -> tuple[list[str], str]:
    """Return a row's labels, and its other cells one a line."""
    line, separator, leading = sheet.lines[row], sheet.separator, len(labels)
    if labels[-1] == leading - 1:
        # The usual case, with the labels first, never makes a string for each number.
        *head, rest = line.split(separator, leading)
        if '"' not in rest and rest.count(separator) == width - leading - 1:
            head = sheet.split(separator.join(head))
            if len(head) == leading:
                return head, rest.replace(separator, "\n")
    cells = sheet.fit(row, sheet.split(line), width, pad=False)
    return [cells.pop(at) for at in reversed(labels)][::-1], "\n".join(cells)


def _parse_block(block: str, decimal: str, has_missing: bool) -> NDArray[np.float64]:
    # pandas pays for each column, so it reads a wide table several times faster as one long one.
    column = pd.read_csv(
        io.BytesIO(f"{block}\n".encode()),
        sep="\x1f",
        names=["value"],
        dtype=np.float64,
        decimal=decimal,
        na_filter=has_missing,
        na_values=list(MISSING_NUMBER) if has_missing else None,
        keep_default_na=False,
        skip_blank_lines=False,
        quoting=csv.QUOTE_NONE,
        low_memory=False,
    )
    return column["value"].to_numpy()


def read_body(sheet: Sheet, width: int, labels: list[int], decimal: str) -> Body:
    """Parse every row of ``sheet``.

    Args:
        sheet: The data rows.
        width: The number of cells in each.
        labels: The positions of the columns to keep as text, in rising order.
        decimal: The decimal mark.
    """
    rows, columns = len(sheet.lines), width - len(labels)
    body = Body([[] for _ in labels], np.empty((rows, columns)), {})
    step = max(_BLOCK_CELLS // columns, 1)
    # Looking each cell up among the spellings of "missing" is slow, so it waits until one is met.
    has_missing = False
    for start in range(0, rows, step):
        stop = min(start + step, rows)
        heads, rests = zip(
            *(_split_row(sheet, row, width, labels) for row in range(start, stop)), strict=True
        )
        for column, cells in zip(body.labels, zip(*heads, strict=True), strict=True):
            column.extend(cells)
        block = "\n".join(rests)
        try:
            try:
                values = _parse_block(block, decimal, has_missing)
            except ValueError:
                values, has_missing = _parse_block(block, decimal, True), True
            values = values.reshape(-1, columns)
        except ValueError:
            text = [cell.strip() for cell in block.split("\n")]
            values, is_text = parse_numbers(text, decimal)
            for at in np.flatnonzero(is_text).tolist():
                body.text.setdefault(at % columns, (start + at // columns, text[at]))
        body.values[start:stop] = values.reshape(-1, columns)
    return body
