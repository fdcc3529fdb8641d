"""Gene networks as a table of edges."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.identifiers import id_text
from omicsieve.io.containers import from_arrow_like
from omicsieve.messages import count, examples, notes_of

_COLUMNS = ["gene_a", "gene_b", "weight"]


class Edges(NamedTuple):
    """An entry for each edge, and what was done to get them."""

    gene_a: NDArray[Any]
    gene_b: NDArray[Any]
    weight: NDArray[np.float64]
    notes: list[str]


def _from_frame(frame: pd.DataFrame, genes: pd.Index | None, notes: list[str]) -> Edges:
    if frame.shape[1] < 2:
        raise ValueError(
            f"the network needs two columns of genes and may have a third of weights, but has "
            f"{count(frame.shape[1], 'column')}"
        )
    ends, weight = (0, 1), 2 if frame.shape[1] > 2 else None
    if frame.columns.tolist() != _COLUMNS[: frame.shape[1]]:
        from omicsieve.io import edge_columns
        from omicsieve.io.text_table import TextTable

        table = TextTable.of_frame(frame, "the network")
        try:
            ends = edge_columns.gene_columns(table, genes=_as_text(genes))
            weight = edge_columns.weight_column(table, ends)
        except ValueError as error:
            raise ValueError(
                f"the network's columns are in doubt ({table.describe(range(table.width))}); keep "
                "two of genes and at most one of weights, and call them gene_a, gene_b and weight"
            ) from error
        if weight is None and (unused := edge_columns.other_numbers(table, ends)):
            notes.append(
                f"Every edge of the network has the weight 1; to use {table.label(unused[0])} as "
                "weights, call that column 'weight'."
            )
    weights = np.ones(len(frame))
    if weight is not None:
        numbers = pd.to_numeric(frame.iloc[:, weight], errors="coerce")
        weights = numbers.to_numpy(np.float64, na_value=np.nan)
    first, second = (np.asarray(frame.iloc[:, end]) for end in ends)
    return Edges(first, second, weights, notes)


def _as_text(genes: Iterable[Any] | None) -> list[str] | None:
    return None if genes is None else list(map(id_text, genes))


def _complete(edges: Edges, name: str) -> Edges:
    """The edges that name both genes. It notes the others, and checks the weights."""
    complete = ~(pd.isna(edges.gene_a) | pd.isna(edges.gene_b))
    if left_out := int(np.count_nonzero(~complete)):
        edges.notes.append(f"Left out {count(left_out, 'edge')} of {name} with a missing gene.")
    if len(wrong := np.flatnonzero(complete & ~np.isfinite(edges.weight))):
        gene_a, gene_b, weight = (values[wrong[0]] for values in edges[:3])
        raise ValueError(
            f"the edge from {gene_a} to {gene_b} in {name} has the weight {weight}; "
            "every weight must be a finite number"
        )
    return Edges(
        edges.gene_a[complete], edges.gene_b[complete], edges.weight[complete], edges.notes
    )


def as_edges(network: Any, genes: pd.Index | None = None) -> Edges:
    """Return a network as arrays.

    Loops and repeated or two-way edges stay as they were given.

    Args:
        network: A path, a DataFrame or list of (gene, gene[, weight]), or a networkx graph.
        genes: The genes of the data, which decide between several kinds of id.
    """
    if isinstance(network, str | os.PathLike):
        network = read_network(network, genes=genes)
    notes, network = notes_of(network), from_arrow_like(network)
    if isinstance(network, np.ndarray | list | tuple):
        network = pd.DataFrame(network)
    elif hasattr(type(network), "edges"):
        network = pd.DataFrame(list(network.edges(data="weight", default=1.0)), columns=_COLUMNS)
    elif not isinstance(network, pd.DataFrame):
        raise ValueError(
            "the network must be a path, a table of edges, an adjacency matrix or a networkx "
            f"graph, not {type(network).__name__}"
        )
    return _complete(_from_frame(network, genes, notes), "the network")


def _rename(edges: pd.DataFrame, symbols: dict[str, list[str]], ids: list[str]) -> pd.DataFrame:
    """An id that stands for several genes gives its edges to each of them."""
    names = {gene: symbols.get(gene, [gene]) for gene in ids}
    several = any(len(genes) > 1 for genes in names.values())
    lookup = pd.Series(names if several else {gene: genes[0] for gene, genes in names.items()})
    for end in _COLUMNS[:2]:
        edges = edges.assign(**{end: edges[end].map(lookup)})
        edges = edges.explode(end, ignore_index=True) if several else edges
    return edges


def _above(edges: pd.DataFrame, cutoff: float, name: str, notes: list[str]) -> pd.DataFrame:
    sizes = edges["weight"].abs()
    if not sizes.max() >= cutoff:
        raise ValueError(
            f"no edge of {name} reaches the score {cutoff:g}; the highest is {sizes.max():g}"
        )
    edges = edges[sizes >= cutoff].reset_index(drop=True)
    notes.append(f"Kept {count(len(edges), 'edge')} with a score of at least {cutoff:g}.")
    return edges


def read_network(
    path: str | os.PathLike[str],
    *,
    min_score: float | None = None,
    id_map: Any = None,
    genes: Iterable[Any] | None = None,
    gene_columns: tuple[str | int, str | int] | None = None,
    weight_column: str | int | None = None,
    symbol_column: str | int | None = None,
    header: bool | None = None,
    organism: int | str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a gene network. A column is named by its title, or by its number counted from 1.

    Args:
        path: An edge list; a SIF, STRING or BioGRID file; an adjacency matrix; a GraphML file; or
            a KEGG KGML file or folder of them.
        min_score: Keep the edges whose weight is at least this in size. STRING's scores become
            weights from 0 to 1, and for them 700 and 0.7 mean the same.
        id_map: Turns the network's ids, such as Entrez or protein ids, into symbols. A table, or
            the path of one, with a column of each; or a mapping.
        genes: The genes of the data. Where a file has several kinds of id, they decide.
        gene_columns: The two columns of genes.
        weight_column: The column or GraphML attribute of weights, or "none".
        symbol_column: The column of the id map or, without one, the GraphML attribute that names
            the genes.
        header: Whether an edge list has a header.
        organism: The NCBI taxonomy id to take from a BioGRID file of several organisms.
        decimal: The decimal mark of the weights.

    Returns:
        The columns ``gene_a``, ``gene_b`` and ``weight``, which is 1 if the file has none.
        ``attrs["notes"]`` says what was done to read the file.
    """
    from omicsieve.io.edge_lists import STRING_SCALE, NetworkOptions, read_edge_list
    from omicsieve.io.graph_xml import is_xml, read_xml_network
    from omicsieve.io.id_maps import symbols_for
    from omicsieve.io.numbers import check_decimal

    check_decimal(decimal)
    source, known = Path(path).expanduser(), _as_text(genes)
    options = NetworkOptions(gene_columns, weight_column, None, header, organism, decimal, known)
    if id_map is None:
        options.symbol_column = symbol_column
    notes: list[str] = []
    read = read_xml_network if source.is_dir() or is_xml(source) else read_edge_list
    found = read(source, options, notes)
    weights = np.ones(len(found.gene_a)) if found.weight is None else found.weight
    listed = _complete(Edges(found.gene_a, found.gene_b, weights, notes), source.name)
    edges = pd.DataFrame(dict(zip(_COLUMNS, listed[:3], strict=True)))
    if edges.empty:
        raise ValueError(f"{source.name} holds no edges between genes")
    notes.insert(0, f"Read {count(len(edges), 'edge')} from {source.name}.")
    advice = f"; weight_column= can name one of {', '.join(found.unused[:8])}" * bool(found.unused)
    if min_score is not None and found.weight is None:
        raise ValueError(f"min_score needs weights, and {source.name} has none so titled{advice}")
    if advice:
        notes.append(f"Every edge of {source.name} has the weight 1{advice}.")
    if min_score is not None:
        cutoff = min_score / STRING_SCALE if found.is_string and min_score > 1 else min_score
        edges = _above(edges, cutoff, source.name, notes)
    if id_map is not None:
        ids = pd.unique(edges[_COLUMNS[:2]].to_numpy().ravel()).tolist()
        symbols = symbols_for(ids, id_map, symbol_column, known)
        unmapped = [gene for gene in ids if gene not in symbols]
        notes.append(
            f"The id map named {len(symbols):,} of the network's {len(ids):,} genes"
            + (f"; the others keep their ids ({examples(unmapped)})." if unmapped else ".")
        )
        edges = _rename(edges, symbols, ids)
    edges.attrs = {"notes": notes}
    return edges
