"""Opening files: compressed or not, text in any usual encoding, and workbooks."""

import io
import math
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from omicsieve.messages import examples, optional_module
from omicsieve.storage import PathLike

# What spreadsheets and R write. A table has too little prose to tell more encodings apart, so
# where several fit equally well the earlier one is taken.
_UNICODE = ("ascii", "utf_8", "utf_16", "utf_32")
_ENCODINGS = (*_UNICODE, "cp1252", "gb18030", "latin_1")
_NON_ASCII_WORD = re.compile(r"\w{0,12}[^\x00-\x7f]\w{0,12}")
_SHEET_PROBE_ROWS = 50


def existing(path: PathLike) -> Path:
    """Return the path of a file that is there."""
    file = Path(path).expanduser()
    if not file.exists():
        raise FileNotFoundError(f"there is no file {file}")
    if file.is_dir():
        raise ValueError(f"{file} is a folder, where a file is needed")
    return file


def suffix_of(path: PathLike) -> str:
    """Return the extension in lower case, looking past that of a compression."""
    return Path(re.sub(r"\.(gz|bgz|bz2|xz|zst)$", "", Path(path).name.lower())).suffix


@contextmanager
def decompressed(path: Path) -> Iterator[BinaryIO]:
    """Open a file for one pass. Whatever goes wrong during it is reported as damage."""
    from xopen import xopen

    with io.FileIO(path) as raw:
        # Without a name xopen goes by the content. Browsers unpack some downloads and keep theirs.
        raw.name = ""
        try:
            with xopen(io.BufferedReader(raw), "rb", threads=0) as file:
                yield file
        except MemoryError:
            raise
        except Exception as error:  # each compression library has errors of its own
            raise ValueError(f"{path.name} is damaged or incomplete: {error}") from error


def read_bytes(path: Path) -> bytes:
    """Return a file's contents, decompressed."""
    with decompressed(path) as file:
        return file.read()


def first_bytes(path: Path, size: int = 1024) -> bytes:
    """Return the start of a file, decompressed; nothing for a pipe, which reads only once."""
    if not existing(path).is_file():
        return b""
    with decompressed(path) as file:
        return file.read(size)


def _only_table(book: pd.ExcelFile, name: str) -> str:
    """Return the sheet that holds a workbook's table, passing over covers and notes."""

    def rows_of_numbers(top: pd.DataFrame) -> int:
        return int(top.map(pd.api.types.is_number).any(axis=1).sum())

    tops = {
        sheet.title: book.parse(
            sheet.title, header=None, dtype=object, na_filter=False, nrows=_SHEET_PROBE_ROWS
        )
        for sheet in book.book.worksheets
        if sheet.sheet_state == "visible"
    }
    tables = [title for title, top in tops.items() if top.shape[1] > 1]
    tables = [title for title in tables if rows_of_numbers(tops[title]) > 1] or tables
    if len(tables) > 1:
        raise ValueError(
            f"{name} has a table on each of the sheets {examples(tables, 8)}; save the right "
            "one on its own, or name it with sheet="
        )
    return tables[0] if tables else str(book.sheet_names[0])


def _workbook_text(raw: bytes, name: str, sheet: str | None, notes: list[str]) -> str:
    optional_module("openpyxl", "excel", f"Reading {name}")
    try:
        book = pd.ExcelFile(io.BytesIO(raw), engine="openpyxl")
    except (KeyError, OSError, zipfile.BadZipFile) as error:
        raise ValueError(f"{name} is not an xlsx workbook; if it is a zip, unpack it") from error
    with book:
        if sheet is None and len(book.sheet_names) > 1:
            sheet = _only_table(book, name)
            notes.append(f"Read sheet {sheet!r}, the only table in {name}.")
        elif sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"{name} has no sheet {sheet!r}, only {book.sheet_names}")
        cells = book.parse(sheet or 0, header=None, dtype=object, na_filter=False)
    return cells.to_csv(sep="\t", header=False, index=False)


def _decode(raw: bytes, name: str, notes: list[str]) -> str:
    from charset_normalizer import from_bytes  # a table in memory needs none of it

    # No threshold: a table of symbols and signs looks like noise in its right encoding too.
    fitting = from_bytes(
        raw, cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False
    )
    fits = {encoding: fit for fit in fitting for encoding in fit.could_be_from_charset}
    encoding = min(
        fits, key=lambda code: (code not in _UNICODE, fits[code].chaos, _ENCODINGS.index(code))
    )
    text = str(fits[encoding])
    if encoding not in _UNICODE:
        words = examples(word[0] for word in _NON_ASCII_WORD.finditer(text))
        notes.append(
            f"{name} is not in UTF-8. Guessed the encoding {encoding}, which gives {words}; "
            "if that is garbled, save the file as UTF-8."
        )
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def read_lines(path: Path, notes: list[str], sheet: str | None = None) -> list[str]:
    """Return the lines of a text file, or the rows of a workbook with tabs between the cells."""
    raw = read_bytes(path)
    if not raw:
        raise ValueError(f"{path.name} is empty")
    if raw.startswith(b"PK\x03\x04"):
        text = _workbook_text(raw, path.name, sheet, notes)
    else:
        text = _decode(raw, path.name, notes)
    if "\0" in text[:1024]:
        raise ValueError(f"{path.name} is not a text table; save it as CSV, TSV or xlsx")
    del raw
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")
