"""Result tables for people to open in a spreadsheet."""

import io
import re
from collections.abc import Callable
from datetime import date
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsieve.io.files import suffix_of
from omicsieve.messages import optional_module
from omicsieve.storage import PathLike, atomic_write

# An apostrophe that is there already gets another, so that reading can take exactly one away.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_CONTROL = re.compile(r"[\x00-\x1f]")
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXCEL_WHOLE_NUMBERS = 10**15  # It keeps 15 digits.


def as_written(cell: str) -> str:
    """Return the name that a cell of one of our text tables stands for."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _is_text(cell: Any) -> bool:
    """Whether a cell will be written as text, as any object but a number or a date is."""
    return not (isinstance(cell, Number | np.bool_ | date) or cell is None or cell is pd.NA)


def _on_one_line(cell: Any) -> str:
    return _NOT_XML.sub("\ufffd", _CONTROL.sub(" ", str(cell)))


def _for_text_file(cell: Any) -> Any:
    if not _is_text(cell):
        return cell
    text = _on_one_line(cell)
    return f"'{text}" if _FORMULA.match(text) else text


def _for_workbook(cell: Any) -> Any:
    is_long = isinstance(cell, int) and abs(cell) >= _EXCEL_WHOLE_NUMBERS
    if not (_is_text(cell) or is_long or getattr(cell, "tzinfo", None)):
        return cell
    text = _on_one_line(cell)
    if len(text) > _EXCEL_CHARACTERS:
        raise ValueError(
            f"a cell has {len(text):,} characters and a workbook's holds {_EXCEL_CHARACTERS:,}; "
            "write a .tsv or .csv file"
        )
    return text


def _protected(column: pd.Series, protect: Callable[[Any], Any]) -> pd.Series:
    once = cache(protect)  # A long column of names has few distinct ones.
    cells = column.astype(object).tolist()
    return pd.Series([once(x) if type(x) is str else protect(x) for x in cells], dtype=object)


def _flat(table: pd.DataFrame, protect: Callable[[Any], Any], plain_kinds: str) -> pd.DataFrame:
    """Turn labels into columns under one header row, and protect all that may be text."""
    index = table.index
    titles: list[Any] = [
        " ".join(filter(None, map(str, title))) if table.columns.nlevels > 1 else title
        for title in table.columns
    ]
    columns = [column for _, column in table.items()]
    if index.nlevels > 1 or index.name is not None or index.dtype.kind not in "iu":
        levels = [pd.Series(index.get_level_values(k)) for k in range(index.nlevels)]
        unnamed = ["index"] if index.nlevels == 1 else [f"level_{k}" for k in range(index.nlevels)]
        names = [
            made if name is None else name for name, made in zip(index.names, unnamed, strict=True)
        ]
        titles, columns = names + titles, levels + columns
    cells = {
        at: column.array if column.dtype.kind in plain_kinds else _protected(column, protect)
        for at, column in enumerate(columns)
    }
    return pd.DataFrame(cells).set_axis(pd.Index(list(map(protect, titles)), dtype=object), axis=1)


def _workbook(table: pd.DataFrame) -> bytes:
    optional_module("openpyxl", "excel", "Writing an xlsx file")
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        table.to_excel(writer, index=False, freeze_panes=(1, 0))
        for row in writer.book.active.iter_rows():
            for cell in row:
                if isinstance(cell.value, str):
                    cell.data_type, cell.number_format = "s", "@"
    return buffer.getvalue()


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table atomically, so that no name in it can act as a formula.

    In a text file, a name that starts with ``=``, ``+``, ``-`` or ``@`` gets an apostrophe in
    front. In a workbook every name is a text cell, which also keeps SEPT2 from becoming a date.

    Args:
        table: The table. Its index is written unless it only numbers the rows.
        path: Ends in ``.xlsx`` for a workbook or ``.csv`` for commas; otherwise tabs are used.
    """
    suffix = suffix_of(path)
    if suffix != Path(path).suffix.lower():
        raise ValueError(f"{path}: tables are written uncompressed, so name it .tsv, .csv or .xlsx")
    if suffix == ".xlsx":
        if len(table) >= _EXCEL_ROWS or table.shape[1] + table.index.nlevels > _EXCEL_COLUMNS:
            raise ValueError(
                f"{path}: a workbook holds {_EXCEL_ROWS - 1:,} rows below its header and "
                f"{_EXCEL_COLUMNS:,} columns, and the table is {len(table):,} x "
                f"{table.shape[1]:,}; write a .tsv or .csv file"
            )
        content = _workbook(_flat(table, _for_workbook, "bf"))
    else:
        separator = "," if suffix == ".csv" else "\t"
        flat = _flat(table, _for_text_file, "biufM")
        content = flat.to_csv(sep=separator, index=False, na_rep="NA", lineterminator="\n").encode()
    with atomic_write(path) as file:
        file.write(content)
