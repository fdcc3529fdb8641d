"""A file as lines of cells: its separator, its header, and what lies above and below it."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from omicsieve.io.files import existing, read_lines
from omicsieve.io.missing import MISSING_TEXT
from omicsieve.io.numbers import is_number
from omicsieve.messages import count
from omicsieve.storage import PathLike

_PROBE_LINES = 40
_PROBE_CELLS = 50_000
_MAX_CELL_LINES = 200
_COMMENT = re.compile(r'"?(#(?!N/A)|!|```|sep=.$)')
_BLANK = re.compile(r'[\s,;|"]*$')
_QUOTED = re.compile(r'"[^"]*"')
_OPEN_QUOTE = re.compile(r'(?:^|[\t,;|] ?|" )"(?![\t,;|])[^"]*$')
_DESCRIPTION_ROWS = 8
_DATA_TYPES = re.compile(r'[\t,;]"?#?(STRING|NUMBER|BOOLEAN)\b')
_CBIOPORTAL_ID = re.compile(r'(^|[\t,;])"?(PATIENT|SAMPLE)_ID\b')
GEO_TABLE_BEGIN = "!series_matrix_table_begin"
_WORD = re.compile(r'"([^"]*)"|(\S+)')


def _join_geo_lines(lines: list[str]) -> None:
    """Mend the lines above a series matrix's table that a line break in a cell has split.

    Each starts with "!". Its quotation marks say nothing, since GEO does not escape them.
    """
    marked = (at for at, line in enumerate(lines) if GEO_TABLE_BEGIN in line[:30])
    start = None
    for at in range(next(marked, 0)):
        if lines[at].startswith(("!", '"!')):
            start = at
        elif start is not None and not _BLANK.match(lines[at].replace('"', "_")):
            lines[start], lines[at] = f"{lines[start]} {lines[at]}", ""


def _are_whole_rows(above: str, first: str, second: str) -> bool:
    """Whether two lines each have as many cells as the row above, and so are not one row."""
    above = _QUOTED.sub("_", above)
    return any(0 < above.count(mark) == first.count(mark) == second.count(mark) for mark in "\t,;|")


def _join_quoted(lines: list[str], name: str) -> None:
    """Pull each cell that runs over several lines onto its first, leaving blanks behind."""
    for start, line in enumerate(lines):
        if '"' not in line or line.count('"') % 2 == 0 or line.startswith(("#", "!", '"!')):
            continue
        if not _OPEN_QUOTE.search(line.replace('""', "_")):
            continue
        stop = min(start + _MAX_CELL_LINES, len(lines))
        above = next((lines[at] for at in reversed(range(start)) if lines[at]), "")
        if start + 1 < stop and _are_whole_rows(above, line, lines[start + 1]):
            stop = start
        for end in range(start + 1, stop):
            line, lines[end] = f"{line} {lines[end]}", ""
            if line.count('"') % 2 == 0:
                lines[start] = line
                break
        else:
            raise ValueError(
                f"{name}, line {start + 1}: a quotation mark is never closed in its row, and "
                "would swallow the rows below; remove it"
            )


def _separator(lines: list[str]) -> str:
    """Choose the separator that most lines hold the same number of."""
    bare = [_QUOTED.sub("_", line) for line in lines]

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in bare if separator in line)
        return max(counts.values(), default=0)

    if 2 * sum("\t" in line for line in bare) > len(bare):
        return "\t"
    best = max("\t;,|", key=agreement)
    if 2 * sum(best in line for line in bare) > len(bare):
        return best
    return best if agreement(best) >= max(agreement(" "), 2) else " "


@dataclass
class Sheet:
    """The rows of a table, not yet split into cells.

    Attributes:
        name: The file's name, for messages.
        separator: What lies between cells.
        lines: The rows, without blank ones or the comments above and below.
        numbers: The line number of each row.
        comments: The comment lines above the table.
        notes: What was done to read it.
        ending: The file's last line that is not blank, with its line end if it has one.
    """

    name: str
    separator: str
    lines: list[str]
    numbers: list[int]
    comments: list[str]
    notes: list[str] = field(default_factory=list)
    ending: str = "\n"

    def split(self, line: str) -> list[str]:
        """Split a line into its cells, unquoted and stripped."""
        if '"' not in line:
            return list(map(str.strip, line.split(self.separator)))
        try:
            (cells,) = csv.reader([line], delimiter=self.separator, skipinitialspace=True)
        except csv.Error as error:
            raise ValueError(f"{self.name} is not a table: {error}") from error
        return list(map(str.strip, cells))

    def drop_first(self, rows: int) -> None:
        """Forget the first rows."""
        del self.lines[:rows], self.numbers[:rows]

    def probe(self, *, spread: bool = False) -> list[list[str]]:
        """Split a few rows: the first ones, or some from all over the table."""
        widest = max((line.count(self.separator) for line in self.lines[:_PROBE_LINES]), default=0)
        rows = min(max(_PROBE_CELLS // (widest + 1), 6), _PROBE_LINES * (5 if spread else 1))
        step = max(len(self.lines) // rows, 1) if spread else 1
        return [self.split(line) for line in self.lines[::step][:rows]]

    def where(self, row: int) -> str:
        """Name the file and line of a row."""
        return f"{self.name}, line {self.numbers[row]}"

    def fit(self, row: int, cells: list[str], width: int, *, pad: bool) -> list[str]:
        """Bring a row's cells to the header's width, refusing to lose any."""
        if any(cells[width:]) or (len(cells) < width and not pad):
            raise ValueError(
                f"{self.where(row)}: the row has {count(len(cells), 'cell')} and the header has "
                f"{width:,}; look for a stray or a lost {self.separator!r}, or a file cut short"
            )
        return cells[:width] + [""] * (width - len(cells))

    def rows(self, width: int) -> list[list[str]]:
        """Split every row into ``width`` cells.

        Some programs leave out the empty cells at a row's end. A short row is refused unless it
        must be one of those: had it lost a cell further left, its last would fit the last column.
        """
        rows = [self.split(line) for line in self.lines]
        used = min(max(map(extent, rows)), width)
        last_column = {row[used - 1] for row in rows if len(row) >= used} - MISSING_TEXT
        holds_numbers = any(map(is_number, last_column))
        holds_words = not all(map(is_number, last_column))

        @cache
        def column(at: int) -> set[str]:
            return {row[at] for row in rows if len(row) >= used}

        def ends_early(row: int) -> bool:
            *before, last = rows[row]
            if row == len(rows) - 1 and not self.ending.endswith("\n"):
                return not before
            if not before:
                return True
            if last in MISSING_TEXT:
                return not any(before[1:])
            if is_number(last):
                return not holds_numbers
            return not holds_words or (last in column(len(before)) and last not in last_column)

        return [
            self.fit(row, cells, width, pad=len(cells) >= used or ends_early(row))
            for row, cells in enumerate(rows)
        ]


def open_sheet(path: PathLike, sheet: str | None = None) -> Sheet:
    """Read a file and find its rows and separator."""
    file = existing(path)
    notes: list[str] = []
    lines = read_lines(file, notes, sheet)
    ending = next((line for line in reversed(lines) if not _BLANK.match(line.strip("`"))), "")
    ending += "\n" * (ending is not lines[-1])
    _join_geo_lines(lines)
    _join_quoted(lines, file.name)
    # Most lines start with a letter or digit, which spares them the patterns.
    odd = [at for at, line in enumerate(lines) if not line[:1].isalnum() or line[:4] == "sep="]
    remarks = {at for at in odd if _COMMENT.match(lines[at])}
    blank = {at for at in odd if _BLANK.match(lines[at])}
    rows = [at for at in range(len(lines)) if at not in blank]
    content = (at for at, row in enumerate(rows) if row not in remarks)
    first = next(content, None)
    if first is None:
        raise ValueError(f"{file.name} holds no table: it is empty or has only comments")
    comments, rows = [lines[row] for row in rows[:first]], rows[first:]
    body = (lines[row] for row in rows if row not in remarks)
    separator = _separator(list(islice(body, _PROBE_LINES)))
    # Further down, a line with cells is a row whose id happens to start like a comment.
    if separator != " ":
        remarks = {row for row in remarks if separator not in lines[row].strip()}
    rows = [row for row in rows if row not in remarks] if remarks else rows
    if separator == " ":
        separator = "\t"
        comments = [_retab(line) for line in comments]
        lines = [_retab(line) for line in lines]
    numbers = [row + 1 for row in rows]
    lines = [lines[row] for row in rows]
    table = Sheet(file.name, separator, lines, numbers, comments, notes, ending)
    _lift_comments(table)
    _lift_descriptions(table)
    return table


def _lift_comments(sheet: Sheet) -> None:
    """Find the comments of a file that someone has typed a title above."""
    top = sheet.lines[:_PROBE_LINES]
    start = next((at for at, line in enumerate(top[:5]) if _COMMENT.match(line)), None)
    if start is None:
        return
    end = next((at for at in range(start, len(top)) if not _COMMENT.match(top[at])), None)
    width = _names(sheet.split(top[start]))
    if end and all(2 * _names(sheet.split(line)) <= width for line in top[:start]):
        sheet.comments += top[start:end]
        sheet.drop_first(end)


def _lift_descriptions(sheet: Sheet) -> None:
    """Find the rows in which cBioPortal describes its columns, if editing has cost them their #."""
    above = sheet.comments[-3:]
    top = [*above, *sheet.lines[:_DESCRIPTION_ROWS]]
    types = next((at for at, line in enumerate(top) if _DATA_TYPES.search(line)), len(top))
    header = next((at for at in range(types, len(top)) if _CBIOPORTAL_ID.search(top[at])), 0)
    if header > len(above):
        sheet.comments += top[len(above) : header]
        sheet.drop_first(header - len(above))


def _retab(line: str) -> str:
    """Put tabs between the words of a line that spaces separate."""
    if '"' not in line:
        return "\t".join(line.split())
    return "\t".join(quoted or word for quoted, word in _WORD.findall(line))


def extent(cells: list[str]) -> int:
    """Count the cells up to the last that is not empty."""
    return next((len(cells) - at for at, cell in enumerate(reversed(cells)) if cell), 0)


def _all_words(cells: list[str]) -> bool:
    filled = (cell for cell in cells if cell)
    return not any(cell in MISSING_TEXT or is_number(cell) for cell in filled)


def _names(cells: list[str]) -> int:
    return len(set(cells) - {""})


def title_rows(rows: list[list[str]], numbers: list[int]) -> int:
    """Count the rows above a table's header: titles, export details and group names."""
    extents = [extent(row) for row in rows]
    lower = sorted(extents[len(rows) // 2 :])
    width = lower[len(lower) // 2]
    has_numbers = not all(_all_words(row) for row in rows[len(rows) // 2 :])
    start = 0
    for at in range(len(rows) - 1):
        # One name over two columns is how R heads a single column, if numbers follow.
        r_header = width == 2 and extents[at + 1] == 2 and not _all_words(rows[at + 1])
        if 2 * extents[at] > width or (r_header and numbers[at + 1] == numbers[at] + 1):
            start = at
            break
        start = at + 1
    # A fuller row of words wins, if numbers follow it or a blank line sets it off.
    best = start
    for at in range(start + 1, min(start + 12, len(rows) - 1)):
        if _names(rows[best]) >= width:
            break
        set_off = numbers[at] > numbers[at - 1] + 1 and extents[at - 1] < extents[at] - 1
        heads_numbers = has_numbers and _all_words(rows[at])
        if _names(rows[at]) > _names(rows[best]) and (set_off or heads_numbers):
            best = at
    return best


def commented_header(sheet: Sheet, first_row: list[str]) -> list[str] | None:
    """Return the header that hides in the last comment, as in ``#node1 node2``."""
    split = [sheet.split(re.sub(r'^("?)#+\s*', r"\1", line)) for line in sheet.comments[-2:]]
    full = [extent(cells) >= max(extent(first_row), 2) for cells in split]
    if full not in ([True], [False, True]) or sheet.comments[-1].lstrip('"')[0] != "#":
        return None
    return split[-1] if extent(split[-1]) <= len(first_row) else None


def take_header(sheet: Sheet, id_name: re.Pattern[str]) -> list[str]:
    """Remove the header and the rows above it, and return a name for every column.

    Args:
        sheet: The table, which keeps only its data rows.
        id_name: Matches the usual names of the first column.
    """
    rows = sheet.probe()
    header = commented_header(sheet, rows[0])
    is_header = (
        not rows[0][0]
        or id_name.fullmatch(rows[0][0])
        or (_all_words(rows[0]) and not all(map(_all_words, rows)))
    )
    if header is None or is_header:
        titles = title_rows(rows, sheet.numbers)
        if titles:
            sheet.notes.append(f"Skipped {count(titles, 'row')} above the header of {sheet.name}.")
        header, rows = rows[titles], rows[titles + 1 :]
        sheet.drop_first(titles + 1)
    if not sheet.lines:
        raise ValueError(f"{sheet.name} has a header and no rows of data")
    # R's write.table gives the column of row names no header cell.
    wider = [row for row in rows if len(row) == len(header) + 1]
    if 2 * len(wider) > len(rows) and any(extent(row) > extent(header) for row in wider):
        header = ["", *header]
    if len(header) < 2:
        raise ValueError(
            f"{sheet.name} has one column, {header[0][:40]!r}; it needs ids and values, "
            "separated by commas, semicolons or tabs"
        )
    return header
