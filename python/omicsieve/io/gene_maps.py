"""Which features, such as probes or variants, make up which genes."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from omicsieve.gene_ids import pair_genes
from omicsieve.identifiers import id_text
from omicsieve.io.files import existing, first_bytes, read_lines, suffix_of
from omicsieve.io.gene_positions import has_positions, positions_in
from omicsieve.io.gene_sets import read_gmt, with_second_cells
from omicsieve.io.gene_tables import (
    FEATURE_TITLE,
    gene_columns,
    id_columns,
    only_other_column,
    open_gene_table,
)
from omicsieve.io.genotypes import Genotypes
from omicsieve.io.gtf import is_gtf
from omicsieve.io.text_table import NO_NAME, Cells, Column, TextTable
from omicsieve.io.variant_groups import DEFAULT_WINDOW, group_variants
from omicsieve.messages import count, examples
from omicsieve.storage import PathLike

Pairs = list[tuple[str, str]]

# A bar before a number is part of one name, as in TCGA's TP53|7157.
_SEVERAL = re.compile(r"\s*(?:;|,|///|\|(?!\d+$))\s*")
_NO_GENE = NO_NAME | {"NONE", "intergenic"}  # As variant annotators write it.
_PROBE_BYTES, _PROBE_LINES = 2**20, 40
_MAGMA_PLACE = re.compile(r"\w+:\d+:\d+")


def _items(cell: str) -> list[str]:
    return [name for name in _SEVERAL.split(cell) if name not in _NO_GENE]


def _features(cell: str, known: set[str]) -> list[str]:
    """The features in a cell. One that is known as a whole, such as a protein group, stays so."""
    if cell in known:
        return [cell]
    return (
        cell.split()
        if " " in cell and not known.isdisjoint(cell.split()) and not _SEVERAL.search(cell)
        else _items(cell)
    )


def _pairs(columns: list[Cells], known: set[str]) -> Pairs:
    features, genes = columns
    filled = ~(pd.isna(features) | pd.isna(genes))
    rows = zip(features[filled].tolist(), genes[filled].tolist(), strict=True)
    return [
        (feature, gene) for a, b in rows for feature in _features(a, known) for gene in _items(b)
    ]


def _held(names: list[str], known: list[str]) -> frozenset[int]:
    """The known features that are among these names."""
    return frozenset(pair_genes(names, known).positions.tolist()) - {-1}


def _feature_columns(table: TextTable, known: list[str] | None) -> list[int]:
    """The columns that hold the most features of the data or, without them, are so titled."""
    titled = table.titled(FEATURE_TITLE)
    if known is None:
        others = [at for at in range(table.width) if at not in gene_columns(table)]
        return titled or (others[:1] if table.width == 2 else [])
    whole = set(known)
    columns = id_columns(table)
    table.columns(columns)
    held = {
        at: len(_held([name for cell in table.names(at) for name in _features(cell, whole)], known))
        for at in columns
    }
    if not any(held.values()):
        raise ValueError(
            f"{table.name} has none of the data's features ({examples(known)}); its columns are "
            f"{table.describe(range(table.width))}"
        )
    best = [at for at in columns if held[at] == max(held.values())]
    return [at for at in best if at in titled] or best


def _gene_candidates(table: TextTable, keys: list[int], known: list[str] | None) -> list[int]:
    if table.width == 2:
        return only_other_column(table, keys)
    # Where the features are genes already, their other ids do not group them.
    are_symbols = known is not None and not set(keys).isdisjoint(gene_columns(table))
    found = gene_columns(table, besides=keys)
    return [] if are_symbols and has_positions(table) else found


def _table_pairs(
    table: TextTable, known: list[str] | None, feature: Column | None, gene: Column | None
) -> tuple[Pairs, str]:
    """Return the pairs of a table, and the column of their genes."""
    genes = [] if gene is None else [table.position(gene, "gene_column")]
    if feature is not None:
        keys = [table.position(feature, "feature_column")]
    elif genes and table.width == 2:
        keys = [1 - genes[0]]
    else:
        keys = _feature_columns(table, known)
    genes = genes or _gene_candidates(table, keys, known)
    if not (keys and genes) and has_positions(table):
        raise ValueError(
            f"{table.name} needs a column of features and one named like 'gene'. A table of genes' "
            "positions serves only for PLINK and VCF files"
        )
    whole = set(known or ())
    choices = {(key, at): _pairs(table.columns([key, at]), whole) for key in keys for at in genes}
    if not keys or len({frozenset(choices[key, at]) for key in keys for at in genes[:1]}) > 1:
        raise table.doubt("the features", keys, "feature_column")
    if len(set(map(frozenset, choices.values()))) != 1:
        others = [at for at in range(table.width) if at not in keys]
        raise table.doubt("the genes", genes or others, "gene_column")
    return choices[keys[0], genes[0]], table.label(genes[0])


def _filled(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip() and line[0] != "#"]


def _listed_pairs(file: Path, known: list[str] | None) -> Pairs | None:
    """The pairs of a file with a set a line and a member a cell: GMT, MAGMA's or SAIGE's."""
    if suffix_of(file) == ".gmt":
        sets = with_second_cells(read_gmt(file), set(known or ()))
        return [(member, line.name) for line in sets for member in line.members]
    start = first_bytes(file, _PROBE_BYTES).decode(errors="replace")
    separator = "\t" if "\t" in start else None if " " in start else ","
    top = [line.split(separator) for line in _filled(start.splitlines())[:_PROBE_LINES]]
    is_magma = all(len(row) > 2 and _MAGMA_PLACE.fullmatch(row[1]) for row in top)
    is_saige = all(len(row) > 2 and row[1] in ("var", "anno", "weight") for row in top)
    features = set(known or ())
    # In a table, the columns of one row spell one feature. Here a row has several.
    several = any(len(features.intersection(row[1:])) > 1 for row in top)
    if not top or not (
        is_magma or is_saige or (several and features.isdisjoint(r[0] for r in top))
    ):
        return None
    rows = (
        [cell.strip() for cell in line.split(separator)] for line in _filled(read_lines(file, []))
    )
    skipped = 2 if is_magma or is_saige else 1
    kept = (row for row in rows if not is_saige or row[1:2] == ["var"])
    return [(member, row[0]) for row in kept for member in row[skipped:] if member not in NO_NAME]


def _as_map(pairs: Pairs, known: list[str] | None, name: str, source: str = "") -> pd.DataFrame:
    """Keep the pairs whose feature the data have, spelled as they spell it."""
    notes = []
    if known is not None:
        listed = list(dict.fromkeys(feature for feature, _ in pairs))
        pairing = pair_genes(listed, known)
        places = zip(listed, pairing.positions.tolist(), strict=True)
        spelled = {feature: known[at] for feature, at in places if at >= 0}
        if listed and not spelled:
            raise ValueError(
                f"{name} has none of the data's features ({examples(known)}); it lists "
                f"{examples(listed)}"
            )
        pairs = [(spelled[feature], gene) for feature, gene in pairs if feature in spelled]
        if pairing.rules:
            notes.append(f"Features of {name} were matched {' and '.join(pairing.rules)}.")
    if not pairs:
        raise ValueError(f"{name} gives no feature a gene")
    result = pd.DataFrame(list(dict.fromkeys(pairs)), columns=["feature", "gene"])
    features, genes = (result[column].nunique() for column in result)
    summary = f"{name} puts {count(features, 'feature')} in {count(genes, 'gene')}"
    result.attrs["notes"] = [
        f"{summary}, from its column {source}." if source else f"{summary}.",
        *notes,
    ]
    return result


def _names_variants(table: TextTable, variants: list[str]) -> bool:
    """Whether a table with positions is an annotation of these variants, and not of genes."""
    titled = table.titled(FEATURE_TITLE)
    return any(not set(table.names(at)).isdisjoint(variants) for at in titled)


def _read(
    path: PathLike,
    features: Iterable[Any] | None,
    feature_column: Column | None,
    gene_column: Column | None,
    genotypes: Genotypes | None = None,
    window: int = DEFAULT_WINDOW,
) -> pd.DataFrame:
    file = existing(path)
    known = None if features is None else list(map(id_text, features))
    is_named = feature_column is not None or gene_column is not None
    if not is_named and not is_gtf(file) and (listed := _listed_pairs(file, known)) is not None:
        return _as_map(listed, known, file.name)
    table = open_gene_table(file, [feature_column, gene_column], known or ())
    is_placed = feature_column is None and has_positions(table)
    if genotypes is not None and is_placed and not _names_variants(table, known or []):
        return group_variants(genotypes, positions_in(table, gene_column), window=window)
    pairs, source = _table_pairs(table, known, feature_column, gene_column)
    return _as_map(pairs, known, file.name, source if table.width > 2 else "")


def read_gene_map(
    path: PathLike,
    features: Iterable[Any] | None = None,
    *,
    feature_column: Column | None = None,
    gene_column: Column | None = None,
) -> pd.DataFrame:
    """Read which features, such as probes or variants, belong to which genes.

    Args:
        path: A table with a column of features and one of genes, where a cell may name several,
            separated by ``;``, ``,`` or ``///``. Or a list of sets: GMT, regenie's set list,
            MAGMA's annotation or SAIGE's group file.
        features: The features of the data. They tell which column is which, and the result
            keeps only them.
        feature_column: Its title, or its number counted from 1.
        gene_column: Likewise.

    Returns:
        The columns ``feature`` and ``gene``, as ``Layer`` takes them.
    """
    return _read(path, features, feature_column, gene_column)


def read_layer_genes(
    data: pd.DataFrame | Genotypes,
    genes: PathLike,
    *,
    window: int = DEFAULT_WINDOW,
    feature_column: Column | None = None,
    gene_column: Column | None = None,
) -> pd.DataFrame:
    """Read a layer's gene map or, for genotypes, make it from a file of genes' positions."""
    if isinstance(data, Genotypes):
        return _read(genes, data.features, feature_column, gene_column, data, window)
    return _read(genes, data.columns, feature_column, gene_column)
