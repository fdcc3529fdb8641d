"""Gene networks as a table of edges."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .messages import count, examples, notes_of
from .samples import id_text


def _from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.shape[1] < 2:
        raise ValueError(
            f"the network needs two columns of genes and may have a third of weights, but has "
            f"{count(frame.shape[1], 'column')}"
        )
    from .edge_lists import edge_columns

    first, second, weight = edge_columns(frame)
    edges = frame.iloc[:, [first, second]].set_axis(["gene_a", "gene_b"], axis=1)
    weights = 1.0 if weight is None else frame.iloc[:, weight].to_numpy(np.float64, na_value=np.nan)
    return edges.assign(weight=weights)


def _checked(edges: pd.DataFrame, name: str, notes: list[str]) -> pd.DataFrame:
    incomplete = edges["gene_a"].isna() | edges["gene_b"].isna()
    if incomplete.any():
        notes.append(f"Left out {count(incomplete.sum(), 'edge')} of {name} with a missing gene.")
        edges = edges[~incomplete]
    wrong = ~np.isfinite(edges["weight"].to_numpy())
    if wrong.any():
        gene_a, gene_b, weight = edges[wrong].iloc[0]
        raise ValueError(
            f"the edge from {gene_a} to {gene_b} in {name} has the weight {weight}; "
            "every weight must be a finite number"
        )
    edges = edges.reset_index(drop=True)
    edges.attrs = {"notes": notes}
    return edges


def as_edges(network: Any) -> pd.DataFrame:
    """Return a network as the columns ``gene_a``, ``gene_b`` and ``weight``.

    Loops and repeated or two-way edges stay as they were given.

    Args:
        network: A path, a DataFrame or list of (gene, gene[, weight]), or a networkx graph.
    """
    if isinstance(network, str | os.PathLike):
        return read_network(network)
    notes = notes_of(network)
    if hasattr(network, "edges"):
        network = pd.DataFrame(list(network.edges(data="weight", default=1.0)), columns=range(3))
    elif not isinstance(network, pd.DataFrame | np.ndarray | list | tuple):
        raise ValueError(
            "the network must be a path, a table of edges, an adjacency matrix or a networkx "
            f"graph, not {type(network).__name__}"
        )
    return _checked(_from_frame(pd.DataFrame(network)), "the network", notes)


def _rename(edges: pd.DataFrame, id_map: Any, notes: list[str]) -> pd.DataFrame:
    from .gene_tables import symbols_for

    ids = pd.unique(edges[["gene_a", "gene_b"]].to_numpy().ravel()).tolist()
    if isinstance(id_map, Mapping | pd.Series):
        pairs = [(id_text(key), id_text(value)) for key, value in id_map.items()]
        id_map = pd.DataFrame(pairs, columns=["id", "symbol"])
    symbols = symbols_for(ids, id_map)
    unmapped = [gene for gene in ids if gene not in symbols]
    notes.append(
        f"The id map named {len(symbols):,} of the network's {len(ids):,} genes"
        + (f"; the others keep their ids ({examples(unmapped)})." if unmapped else ".")
    )
    symbols |= {gene: gene for gene in unmapped}
    return edges.assign(gene_a=edges["gene_a"].map(symbols), gene_b=edges["gene_b"].map(symbols))


def read_network(
    path: str | os.PathLike[str], *, min_score: float | None = None, id_map: Any = None
) -> pd.DataFrame:
    """Read a gene network.

    Args:
        path: An edge list, with or without a header and weights; a SIF file; a STRING export or
            bulk file; an adjacency matrix; a GraphML file; or a KEGG KGML file or folder of them.
        min_score: Keep the edges whose weight is at least this in size. STRING's scores become
            weights from 0 to 1, and for them 700 and 0.7 mean the same.
        id_map: Turns the network's ids, such as Entrez or protein ids, into symbols. A table, or
            the path of one, with a column of each; or a mapping.

    Returns:
        The columns ``gene_a``, ``gene_b`` and ``weight``, which is 1 if the file has none.
        ``attrs["notes"]`` says what was done to read the file.
    """
    from .edge_lists import read_edge_list
    from .graph_xml import is_xml, read_xml_network

    source = Path(path).expanduser()
    notes: list[str] = []
    is_string = False
    if source.is_dir() or is_xml(source):
        edges = read_xml_network(source, notes)
    else:
        edges, is_string = read_edge_list(source, notes)
    edges = _checked(edges, source.name, notes)
    if edges.empty:
        raise ValueError(f"{source.name} holds no edges between genes")
    notes.insert(0, f"Read {count(len(edges), 'edge')} from {source.name}.")
    if min_score is not None:
        cutoff = min_score / 1000 if is_string and min_score > 1 else min_score
        sizes = edges["weight"].abs()
        if not sizes.max() >= cutoff:
            raise ValueError(
                f"no edge of {source.name} reaches the score {cutoff:g}; the highest is "
                f"{sizes.max():g}"
            )
        edges = edges[sizes >= cutoff].reset_index(drop=True)
        notes.append(f"Kept {count(len(edges), 'edge')} with a score of at least {cutoff:g}.")
    if id_map is not None:
        edges = _rename(edges, id_map, notes)
    edges.attrs = {"notes": notes}
    return edges
