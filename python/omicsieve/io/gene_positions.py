"""Where genes lie."""

import re

import numpy as np
import pandas as pd

from omicsieve.io.files import suffix_of
from omicsieve.io.gene_tables import CHROMOSOME_TITLE, gene_columns, open_gene_table
from omicsieve.io.genome import build_in_name, build_in_text
from omicsieve.io.numbers import choose_decimal, parse_numbers
from omicsieve.io.text_table import Cells, Column, TextTable, plain_title
from omicsieve.messages import count
from omicsieve.storage import PathLike

# Plain titles, best first: where BioMart gives both, a gene's bounds go before a transcript's.
_BOUNDS = {
    bound: [
        re.compile(f"{of}({words})(pos(ition)?|bp)?")
        for of in ("gene", "(tx|chrom)?", "transcript")
    ]
    for bound, words in (("start", "start|begin"), ("end", "end|stop"))
}
_POINT = re.compile(r"(pos(ition)?|tss)(bp|kb|mb)?|bp")
_UNITS = {"kb": 1e3, "mb": 1e6}
_COUNTED_FROM_ZERO = ("txstart", "chromstart")  # UCSC's titles.
_ROW_NAME = re.compile(r"name|id|ensembl.*")
_BUILD_TITLE = re.compile(r"(genome|ncbi)?(build|assembly)|genome")
_THOUSANDS = re.compile(r"[.,](?=\d{3}(?:[.,]|$))")


def _place_columns(table: TextTable) -> dict[str, list[int]]:
    tiers = {"chrom": [CHROMOSOME_TITLE], **_BOUNDS}
    return {role: next(filter(None, map(table.titled, tiers[role])), []) for role in tiers}


def has_positions(table: TextTable) -> bool:
    """Whether a table has a chromosome, a start and an end."""
    return all(_place_columns(table).values())


def _base_pairs(table: TextTable, at: int, role: str) -> Cells:
    (cells,) = table.columns([at])
    texts = [text or "" for text in cells.tolist()]
    if unit := _UNITS.get(plain_title(table.titles[at])[-2:]):
        values, is_text = parse_numbers(texts, choose_decimal(texts, "\t", table.name))
        values = np.round(values * unit)
    else:
        values, is_text = parse_numbers([_THOUSANDS.sub("", text) for text in texts], ".")
    is_text |= np.isinf(values) | (np.floor(values) < values)
    if is_text.any():
        row = int(is_text.argmax())
        raise ValueError(
            f"{table.name}, line {table.lines[row]}: the {role} {cells[row]!r} is not a position "
            "in base pairs"
        )
    return values


def _build_of(table: TextTable) -> str | None:
    stated = [name for at in table.titled(_BUILD_TITLE) for name in table.names(at)]
    return build_in_text(" ".join(table.comments + stated)) or build_in_name(table.name)


def positions_in(table: TextTable, gene_column: Column | None = None) -> pd.DataFrame:
    """Return what ``read_gene_positions`` does, for a table that is open."""
    places = _place_columns(table)
    if not places["start"] and not places["end"]:
        places["start"] = places["end"] = table.titled(_POINT)
    for role, found in places.items():
        if len(found) > 1:
            raise ValueError(
                f"{table.name} has several {role} columns, {table.describe(found)}; keep one"
            )
    if not all(places.values()):
        raise ValueError(
            f"{table.name} must be a BED, GTF, GFF3, MAGMA or UCSC file with gene names, or have "
            "a header with gene, chrom, and start and end or a position; it has "
            f"{table.describe(range(table.width))}"
        )
    chromosome, start, end = (found[0] for found in places.values())
    named = gene_columns(table) or table.titled(_ROW_NAME)
    if gene_column is not None:
        named = [table.position(gene_column, "gene_column")]
    names, *others = table.columns([*named, chromosome, start, end])[: max(len(named), 1)]
    if not named or any((other != names).any() for other in others):
        unplaced = [at for at in range(table.width) if at not in (chromosome, start, end)]
        raise table.doubt("the genes", named or unplaced, "gene_column")
    from_zero = plain_title(table.titles[start]) in _COUNTED_FROM_ZERO
    genes = pd.DataFrame(
        {
            "gene": names,
            "chrom": table.cells[chromosome],
            "start": _base_pairs(table, start, "start")
            + (from_zero or suffix_of(table.name) == ".bed"),
            "end": _base_pairs(table, end, "end"),
        }
    )
    placed = genes.dropna().astype({"start": np.int64, "end": np.int64}).reset_index(drop=True)
    if placed.empty:
        raise ValueError(f"{table.name} gives no gene a full position")
    lacking = len(genes) - len(placed)
    note = f"Left out {count(lacking, 'row')} of {table.name} with no gene or no position."
    placed.attrs = {"notes": [note] if lacking else [], "build": _build_of(table)}
    return placed


def read_gene_positions(path: PathLike, *, gene_column: Column | None = None) -> pd.DataFrame:
    """Read where genes lie.

    Args:
        path: A BED file with gene names; a GTF or GFF3 annotation; MAGMA's gene locations; a UCSC
            gene table; or a table whose header names the gene, the chromosome, and the start and
            end or one position.
        gene_column: The column that names the genes: its title, or its number counted from 1.

    Returns:
        The columns ``gene``, ``chrom``, ``start`` and ``end``, counted from 1, ends included.
        ``attrs["build"]`` is the genome build that the file names, or None.
    """
    return positions_in(open_gene_table(path, [gene_column]), gene_column)
