"""Networks saved as tables: edge lists, adjacency matrices, SIF, STRING and BioGRID."""

import io
import re
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.io.edge_columns import (
    RELATION,
    gene_columns,
    is_edge_header,
    other_numbers,
    weight_column,
)
from omicsieve.io.files import decompressed, first_bytes, read_lines, suffix_of
from omicsieve.io.numbers import choose_decimal, has_fraction, is_number, parse_numbers
from omicsieve.io.sheet import Sheet, extent, open_sheet
from omicsieve.io.text_table import (
    NO_NAME,
    Cells,
    Column,
    TextTable,
    drop_remarks,
    keep_rows,
    plain_title,
    spelled_out,
    take_titles,
)
from omicsieve.io.values import read_body
from omicsieve.messages import count, examples

STRING_SCALE = 1000  # STRING's files hold its probabilities as whole numbers.
_STRING_LINKS = re.compile(rb"protein1 protein2 [\w ]*combined_score\r?\n")
_STRING_TITLE = re.compile(r"combinedscore|stringida|itemida")
_STREAM_ABOVE_BYTES = 2**20
_SIF_CODES = ("pp", "pd", "pr", "rc", "cr", "gl", "pm", "mp")  # Those of Cytoscape's manual.
_NETWORKX_DATA = re.compile(r"\s+\{(?:.*'weight':\s+([^,}\s]+))?.*\}$")
_OTHER_FORMAT = re.compile(
    r"(?i)graph\s*(\[|$)|creator\s.*\d|\*(vertices|network)\b|[\[{]\s*([{\"]|$)"
)
_MITAB_TITLE = re.compile(r"ids?interactor[ab]")
_BIOGRID_TITLE = re.compile(r"biogrid.*|officialsymbol(for)?a")
_ORGANISM_TITLE = re.compile(r"organism(id)?interactor[ab]|organism[ab]id")


@dataclass
class NetworkOptions:
    """The keywords of ``read_network`` that its formats need."""

    gene_columns: tuple[Column, Column] | None = None
    weight_column: Column | None = None
    symbol_column: Column | None = None
    header: bool | None = None
    organism: int | str | None = None
    decimal: str | None = None
    genes: list[str] | None = None


@dataclass
class EdgeList:
    """The edges of a file.

    Attributes:
        gene_a: With None for a missing gene, as in ``gene_b``.
        weight: None if the file has no weights.
        is_string: Whether the weights are STRING's scores.
        unused: The columns of numbers that were not taken as weights.
    """

    gene_a: Cells
    gene_b: Cells
    weight: NDArray[np.float64] | None = None
    is_string: bool = False
    unused: list[str] = field(default_factory=list)

    @classmethod
    def of_pairs(cls, pairs: list[tuple[str, str]], weights: list[float] | None) -> "EdgeList":
        """From a list of edges, and their weights if they have any."""
        ends = np.array(pairs, dtype=object).reshape(-1, 2)
        return cls(ends[:, 0], ends[:, 1], None if weights is None else np.array(weights, float))

    def take(self, rows: NDArray[Any]) -> "EdgeList":
        """The edges of these rows."""
        weight = None if self.weight is None else self.weight[rows]
        return replace(self, gene_a=self.gene_a[rows], gene_b=self.gene_b[rows], weight=weight)

    def each_pair_once(self) -> "EdgeList":
        """Keep the strongest edge between two genes, whichever way it points."""
        codes = pd.factorize(np.concatenate([self.gene_a, self.gene_b]))[0].reshape(2, -1)
        return self.take(_first_of_each_pair(codes[0], codes[1], self.weight))


def _first_of_each_pair(
    first: NDArray[Any], second: NDArray[Any], weight: NDArray[Any] | None
) -> NDArray[np.intp]:
    pairs = (np.minimum(first, second).astype(np.int64) << 32) + np.maximum(first, second)
    order = np.arange(len(pairs)) if weight is None else np.argsort(-weight, kind="stable")
    return np.sort(order[~pd.Index(pairs[order]).duplicated()])


def _weights(sheet: Sheet, cells: Cells, rows: NDArray[np.intp], decimal: str | None) -> Cells:
    codes, distinct = pd.factorize(cells[rows])
    spellings = [*distinct.tolist(), ""]  # A missing cell has the code -1.
    values, is_text = parse_numbers(
        spellings, decimal or choose_decimal(spellings, sheet.separator, sheet.name)
    )
    if is_text.any():
        row = rows[is_text[codes].argmax()]
        raise ValueError(f"{sheet.where(row)}: the weight {cells[row]!r} is not a number")
    missing = np.isnan(values[codes])
    if missing.any():
        raise ValueError(
            f"{sheet.where(rows[missing.argmax()])}: the edge has no weight; give it one, remove "
            "the row or pass weight_column='none'"
        )
    weights = np.ones(len(cells))
    weights[rows] = values[codes]
    return weights


def _is_sif(rows: list[list[str]], *, by_name: bool) -> bool:
    """Whether rows hold a gene, a relation and more genes."""
    full = [row for row in rows if extent(row) > 2]
    if not full or is_edge_header(full[0], full[1:]) or any(has_fraction(row[2]) for row in full):
        return False
    # After a symbol, a number is a weight; after a number, it is an Entrez id too.
    return all(is_number(row[2]) <= is_number(row[0]) for row in full) and (
        by_name
        or all(
            (RELATION.fullmatch(row[1]) and not RELATION.fullmatch(row[2]))
            or row[1].lower() in _SIF_CODES
            or (row[1] in ("1", "-1", "+1") and not is_number(row[2]))
            for row in full
        )
    )


def _with_sif_separator(sheet: Sheet, path: Path) -> Sheet:
    """In SIF, one tab anywhere makes tabs the separator, and spaces a part of names."""
    lines = read_lines(path, [])
    lines = [lines[number - 1] for number in sheet.numbers]
    return replace(sheet, separator="\t", lines=lines) if "\t" in "".join(lines) else sheet


def _read_sif(sheet: Sheet) -> EdgeList:
    """Only a relation of -1 is a weight. A gene alone on its line has no edge."""
    pairs: list[tuple[str, str]] = []
    signs = []
    for row, cells in enumerate(map(sheet.split, sheet.lines)):
        if extent(cells) == 2 and pairs:
            raise ValueError(f"{sheet.where(row)}: the relation {cells[1]!r} leads to no gene")
        for target in cells[2:]:
            if NO_NAME.isdisjoint((cells[0], target)):
                pairs.append((cells[0], target))
                signs.append(-1.0 if cells[1] == "-1" else 1.0)
    return EdgeList.of_pairs(pairs, signs if -1.0 in signs else None)


def _adjacency_genes(sheet: Sheet, rows: list[list[str]]) -> tuple[int, list[str]] | None:
    """The row and the genes of a matrix's header: it repeats the labels of rows of numbers."""
    for at, header in enumerate(rows[:-2]):
        below = rows[at + 1 :]
        is_short = len(header) == len(below[-1]) - 1  # R gives the row names no title.
        genes = header[0 if is_short else 1 : extent(header)]
        titles = set(map(str.casefold, genes))
        if 2 * sum(row[0].casefold() in titles for row in below) <= len(below):
            continue
        # Among Entrez ids, the first row of a bare list can look so by chance.
        if is_number(header[0]) and not (is_short and len(genes) == len(sheet.lines) - at - 1):
            continue
        is_edge = all(row[1:2] and not is_number(row[1]) and row[1] not in NO_NAME for row in below)
        if len(genes) > 1 and not is_edge and not is_edge_header(header, below):
            return at, genes
    return None


def _read_adjacency(sheet: Sheet, genes: list[str], decimal: str | None) -> EdgeList:
    numbers = [cell for row in sheet.probe() for cell in row[1:]]
    decimal = decimal or choose_decimal(numbers, sheet.separator, sheet.name)
    body = read_body(sheet, len(genes) + 1, [0], decimal)
    for row, cell in body.text.values():
        raise ValueError(f"{sheet.where(row)}: the weight {cell!r} is not a number")
    weights = np.nan_to_num(body.values, posinf=np.inf, neginf=-np.inf)
    if body.labels[0] == genes and np.array_equal(weights, weights.T):
        weights = np.triu(weights)
    rows, columns = np.nonzero(weights)
    ends = np.array(body.labels[0], object)[rows], np.array(genes, object)[columns]
    return EdgeList(*ends, weights[rows, columns])


def _read_string_links(path: Path) -> EdgeList:
    """Read a whole organism's links, ten million rows or more, without holding their text."""
    types: Any = {"protein1": "category", "protein2": "category", "combined_score": np.int16}
    with decompressed(path) as file:
        text = io.TextIOWrapper(file, "utf-8")
        links = pd.read_csv(text, sep=" ", usecols=list(types), dtype=types)
    ends = pd.api.types.union_categoricals([links["protein1"], links["protein2"]])
    first, second = ends.codes.reshape(2, -1)
    scores = links["combined_score"].to_numpy()
    rows = _first_of_each_pair(first, second, scores)
    gene_a, gene_b = (spelled_out(codes[rows], ends.categories) for codes in (first, second))
    return EdgeList(gene_a, gene_b, scores[rows] / STRING_SCALE, is_string=True)


def _within_organism(table: TextTable, organism: int | str | None, notes: list[str]) -> Cells:
    """BioGRID's file for an organism also lists its interactions with viruses and others."""
    columns = table.titled(_ORGANISM_TITLE)
    if len(columns) != 2:
        return np.ones(len(table.lines), bool)
    first, second = table.columns(columns)
    present = pd.Series(first[first == second]).value_counts().index.tolist()
    if organism is None:
        everywhere = [
            taxon for taxon in present[:1] if ((first == taxon) | (second == taxon)).all()
        ]
        organism = everywhere[0] if everywhere else None
    if str(organism) not in present:
        raise ValueError(
            f"{table.name} holds interactions within the organisms {examples(present, 6)}; name "
            "one by its NCBI taxonomy id, as organism=9606 does for humans"
        )
    kept = (first == str(organism)) & (second == str(organism))
    if others := int(np.count_nonzero(~kept)):
        notes.append(
            f"Left out {count(others, 'edge')} of {table.name} with a gene from an organism other "
            f"than {organism}."
        )
    return kept


def _without_database(cells: Cells) -> Cells:
    """PSI-MITAB writes uniprotkb:P04637."""
    codes, ids = pd.factorize(cells)
    return spelled_out(codes, (text.partition(":")[2] or text for text in ids))


def _read_table(sheet: Sheet, options: NetworkOptions) -> EdgeList:
    named = {plain_title(str(column)) for column in options.gene_columns or ()}

    def is_header(row: list[str], below: list[list[str]]) -> bool:
        has_named = named <= set(map(plain_title, row)) and not all(map(str.isdecimal, named))
        return has_named or is_edge_header(row, below)

    header = take_titles(sheet, is_header, options.header)
    if not sheet.lines:
        raise ValueError(f"{sheet.name} has a header and no edges")
    table = TextTable.of_sheet(sheet, header)
    if table.width < 2:
        raise ValueError(f"{sheet.name} needs two genes a row, but has {examples(sheet.lines)}")
    ends = gene_columns(table, options.gene_columns, options.genes)
    # BioGRID's scores are on each publication's own scale, and mostly absent.
    is_biogrid = bool(table.titled(_BIOGRID_TITLE))
    chosen = "none" if is_biogrid and options.weight_column is None else options.weight_column
    weight = weight_column(table, ends, chosen)
    first, second, *scores = table.columns([*ends] if weight is None else [*ends, weight])
    if table.titled(_MITAB_TITLE) == list(ends):
        first, second = map(_without_database, (first, second))
    edges = EdgeList(first, second)
    if table.width > 3 or ends != (0, 1):
        labels = " and ".join(map(table.label, ends))
        sheet.notes.append(f"The genes of {sheet.name} come from its columns {labels}.")
    kept = _within_organism(table, options.organism, sheet.notes)
    if weight is None:
        edges.unused = [] if chosen else [table.label(at) for at in other_numbers(table, ends)]
        return edges.take(kept)
    complete = np.flatnonzero(kept & ~(pd.isna(first) | pd.isna(second)))
    edges.weight = _weights(sheet, scores[0], complete, options.decimal)
    sheet.notes.append(f"The weights of {sheet.name} come from its column {table.label(weight)}.")
    if not table.titled(_STRING_TITLE):
        return edges.take(kept)
    edges.weight /= STRING_SCALE if edges.weight.max() > 1 else 1
    return replace(edges.each_pair_once(), is_string=True)


def read_edge_list(path: Path, options: NetworkOptions, notes: list[str]) -> EdgeList:
    """Return the edges in a text file or workbook."""
    by_titles = options.gene_columns is None and options.weight_column is None
    is_large = path.is_file() and path.stat().st_size > _STREAM_ABOVE_BYTES
    if by_titles and is_large and _STRING_LINKS.match(first_bytes(path)):
        return _read_string_links(path)
    sheet = open_sheet(path)
    notes += sheet.notes
    sheet.notes = notes
    if "PARTICIPANT_A" in "".join(sheet.lines[:10]):  # Extended SIF ends in a table of its nodes.
        edges = takewhile(lambda line: "PARTICIPANT_TYPE" not in line, sheet.lines)
        keep_rows(sheet, range(len(list(edges))))
    drop_remarks(sheet)
    if not sheet.lines:
        raise ValueError(f"{sheet.name} holds no edges")
    if suffix_of(path) == ".gmt" or _OTHER_FORMAT.match(sheet.lines[0]):
        raise ValueError(
            f"{sheet.name} is GML, Pajek, JSON or GMT; save the network as a list of edges, SIF or "
            "GraphML"
        )
    if _NETWORKX_DATA.search(sheet.lines[0]):  # write_edgelist ends a line with the edge's data.
        cells = (_NETWORKX_DATA.sub(r" \1", line).split() for line in sheet.lines)
        sheet = replace(sheet, separator="\t", lines=list(map("\t".join, cells)))
    if named_sif := suffix_of(path) == ".sif":
        sheet = _with_sif_separator(sheet, path)
    rows = sheet.probe()
    if options.gene_columns is None:
        if square := _adjacency_genes(sheet, rows):
            sheet.drop_first(square[0] + 1)
            return _read_adjacency(sheet, square[1], options.decimal)
        if not options.header and _is_sif(rows + sheet.probe(spread=True)[1:], by_name=named_sif):
            return _read_sif(sheet)
    return _read_table(sheet, options)
