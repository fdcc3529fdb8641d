"""The body of a wide numeric table, parsed in blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import contains

import numpy as np
from numpy.typing import NDArray

from omicsieve import _native
from omicsieve.io.numbers import parse_numbers
from omicsieve.io.sheet import Sheet

_BLOCK_CELLS = 30_000  # few enough to stay in the cache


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


def _split_rows(
    sheet: Sheet, rows: slice, width: int, labels: list[int]
) -> tuple[Iterable[Sequence[str]], list[tuple[str, str]]]:
    """Return the columns of labels, and each row's other cells as one text with their separator."""
    lines, separator, leading = sheet.lines[rows], sheet.separator, len(labels)
    counts = set(map(str.count, lines, repeat(separator)))
    if labels[-1] == leading - 1 and counts == {width - 1}:
        # The usual case, with the labels first, never makes a string for each number.
        *heads, rests = zip(*(line.split(separator, leading) for line in lines), strict=True)
        if not any(map(contains, rests, repeat('"'))):
            if any('"' in "".join(head) for head in heads):
                cells = [sheet.split(separator.join(row)) for row in zip(*heads, strict=True)]
                heads = list(zip(*cells, strict=False))
            if len(heads) == leading:
                return heads, list(zip(rests, repeat(separator)))
    cells = [
        sheet.fit(row, sheet.split(line), width, pad=False)
        for row, line in enumerate(lines, rows.start)
    ]
    columns = [[row.pop(at) for row in cells] for at in reversed(labels)][::-1]
    return columns, [("\n".join(row), "\n") for row in cells]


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
    for start in range(0, rows, step):
        stop = min(start + step, rows)
        heads, rests = _split_rows(sheet, slice(start, stop), width, labels)
        for column, cells in zip(body.labels, heads, strict=True):
            column.extend(map(str.strip, cells))
        values, places, codes, spellings = _native.parse_cells(rests, decimal)
        if spellings:
            spellings = [cell.strip() for cell in spellings]
            meanings, is_text = parse_numbers(spellings, decimal)
            values[places] = meanings[codes]
            wrong = is_text[codes]
            for at, code in zip(places[wrong].tolist(), codes[wrong].tolist(), strict=True):
                body.text.setdefault(at % columns, (start + at // columns, spellings[code]))
        body.values[start:stop] = values.reshape(-1, columns)
    return body
