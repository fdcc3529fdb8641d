"""A gene network, in any form, as an adjacency matrix and a Laplacian over given genes."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicsieve.gene_ids import pair_genes
from omicsieve.identifiers import id_text
from omicsieve.io.network import as_edges
from omicsieve.messages import count, examples, notes_of
from omicsieve.selection import _native
from omicsieve.selection.inputs import Floats, Positions

# A scipy.sparse.csr_array. SciPy is imported only when there is a network.
Sparse = Any


@dataclass
class Network:
    """The edges among some genes.

    Attributes:
        adjacency: Symmetric, with a zero diagonal; None if no edge joins two of the genes.
        counts: ``edges_given``, and of those the ``unknown`` (with an end that is not among the
            genes), ``self_loops``, ``zero_weight``, ``repeated`` (two-way ones too) and the
            ``edges`` kept; and ``genes_matched``, the genes with an edge kept.
        notes: The same in sentences.
    """

    adjacency: Sparse | None = None
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def laplacian(self) -> Sparse | None:
        """The normalized Laplacian of ``adjacency``."""
        if self.adjacency is None:
            return None
        from scipy import sparse

        return sparse.csr_array(_native.normalized_laplacian(self.adjacency), self.adjacency.shape)

    def among(self, genes: Positions) -> "Network":
        """The edges among the genes at these positions, in their order."""
        if self.adjacency is None or np.array_equal(genes, np.arange(self.adjacency.shape[0])):
            return self
        # Columns are picked as the rows of the transpose, whose conversion also sorts them.
        adjacency = self.adjacency[genes].T.tocsr()[genes]
        return Network(adjacency if adjacency.nnz else None)


class _Edges(NamedTuple):
    """Edges as positions in ``labels`` or, with no labels, among the genes."""

    ends: Positions  # Two rows.
    weights: Floats
    labels: list[Any] | None
    notes: list[str]


def _is_adjacency(network: Any, size: int | None) -> bool:
    """Tell a matrix from a table of edges, which has two or three columns."""
    if isinstance(network, str | os.PathLike) or hasattr(network, "edges"):
        return False
    if hasattr(network, "tocoo"):
        return True
    if isinstance(network, pd.DataFrame):
        rows, columns = network.shape
        if rows != columns or any(dtype.kind not in "biuf" for dtype in network.dtypes):
            return False
        numbered = isinstance(network.columns, pd.RangeIndex)
        same_labels = set(map(id_text, network.index)) == set(map(id_text, network.columns))
        return columns > 3 or (same_labels and (not numbered or size in (None, columns)))
    values = np.asarray(network)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        return False
    rows, columns = values.shape
    return columns not in (2, 3) or (rows == columns and size in (None, columns))


def _matrix_edges(matrix: Any, size: int | None) -> _Edges:
    from scipy import sparse

    labels, notes = None, notes_of(matrix)
    if isinstance(matrix, pd.DataFrame):
        rows, columns = (pd.Index(map(id_text, axis)) for axis in matrix.axes)
        if not rows.equals(columns) and columns.is_unique and set(rows) == set(columns):
            matrix = matrix.iloc[rows.get_indexer(columns)]
        elif not rows.equals(columns) and not isinstance(matrix.index, pd.RangeIndex):
            raise ValueError(
                f"the adjacency matrix's rows ({examples(rows)}) and columns "
                f"({examples(columns)}) must name the same genes, each once"
            )
        labels = None if isinstance(matrix.columns, pd.RangeIndex) else matrix.columns.tolist()
    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix, dtype=np.float64)
    expected = matrix.shape[0] if size is None or labels is not None else size
    if matrix.shape != (expected, expected):
        raise ValueError(
            f"the adjacency matrix must have a row and a column for each of "
            f"{count(expected, 'gene')}, but has shape {matrix.shape}"
        )
    summed = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    summed.sum_duplicates()
    summed.eliminate_zeros()
    if not np.isfinite(summed.data).all():
        raise ValueError("the adjacency matrix has a missing or infinite weight")
    # A symmetric matrix gives each edge once.
    entries = sparse.triu(summed) if (summed != summed.T).nnz == 0 else summed.tocoo()
    return _Edges(np.array([entries.row, entries.col], np.intp), entries.data, labels, notes)


def _listed_edges(network: Any, genes: pd.Index) -> _Edges:
    first, second, weights, notes = as_edges(network, genes)
    names = np.concatenate([first, second], dtype=None if first.dtype == second.dtype else object)
    codes, labels = pd.factorize(names)
    return _Edges(codes.reshape(2, -1), weights, labels.tolist(), notes)


def _symmetric(ends: Positions, weights: Floats, size: int) -> Sparse:
    """Keep one edge a pair: the largest in size and, of two opposite ones, the positive."""
    from scipy import sparse

    pairs = np.minimum(*ends).astype(np.int64) * size + np.maximum(*ends)
    order = np.argsort(pairs)
    pairs, weights = pairs[order], weights[order]
    if (repeats := pairs[1:] == pairs[:-1]).any():
        starts = np.flatnonzero(np.concatenate([[True], ~repeats]))
        high, low = np.maximum.reduceat(weights, starts), np.minimum.reduceat(weights, starts)
        pairs, weights = pairs[starts], np.where(high + low < 0, low, high)
    rows, columns = np.divmod(pairs, size)
    # In this order each row comes out sorted.
    both_ways = (np.concatenate([columns, rows]), np.concatenate([rows, columns]))
    return sparse.csr_array((np.concatenate([weights, weights]), both_ways), shape=(size, size))


def _locate(labels: list[Any], genes: pd.Index, notes: list[str]) -> tuple[Positions, list[int]]:
    """Number the genes' distinct names. Returns each label's number, or -1, and each gene's."""
    names: dict[str, int] = {}
    codes = [names.setdefault(name, len(names)) for name in map(id_text, genes.tolist())]
    pairing = pair_genes(list(map(id_text, labels)), list(names))
    if pairing.rules:
        notes.append(f"Genes of the network were matched {' and '.join(pairing.rules)}.")
    if pairing.ambiguous:
        notes.append(
            f"Left out {count(len(pairing.ambiguous), 'gene')} of the network with no single "
            f"match in X ({examples(pairing.ambiguous)})."
        )
    if labels and pairing.positions.max() < 0:
        advice = (
            "give X as a DataFrame with gene names"
            if isinstance(genes, pd.RangeIndex)
            else "read_network's id_map= turns other ids into symbols"
        )
        raise ValueError(
            f"the network ({examples(map(id_text, labels))}) shares no gene with X "
            f"({examples(names)}); {advice}"
        )
    return pairing.positions, codes


def _describe(counts: dict[str, int], genes: int) -> list[str]:
    if not counts["edges"]:
        return ["No edge of the network joins two genes of the data, so it was not used."]
    reasons = {
        "unknown": "with a gene that the data lack",
        "self_loops": "from a gene to itself",
        "zero_weight": "of weight 0",
        "repeated": "repeated or listed both ways",
    }
    left_out = [f"{counts[key]:,} {reason}" for key, reason in reasons.items() if counts[key]]
    return [
        f"Used {counts['edges']:,} of the network's {count(counts['edges_given'], 'edge')}, "
        f"which join {counts['genes_matched']:,} of the {count(genes, 'gene')}"
        + (f"; left out {', '.join(left_out)}." if left_out else ".")
    ]


def match_network(network: Any, genes: pd.Index) -> Network:
    """Put a network on the given genes, in their order.

    Direction is ignored, loops are dropped, and of several edges between two genes the one with
    the largest weight in size is kept.

    Args:
        network: None; a dense or sparse adjacency matrix in the order of ``genes``; a labelled
            adjacency frame; a table of (gene, gene[, weight]); a path; or a networkx graph.
        genes: Labels, matched with the network's by ``pair_genes``. Columns that share one share
            its edges.
    """
    if network is None:
        return Network()
    is_matrix = _is_adjacency(network, len(genes))
    edges = _matrix_edges(network, len(genes)) if is_matrix else _listed_edges(network, genes)
    ends, size = edges.ends, len(genes)
    if edges.labels is not None:
        positions, codes = _locate(edges.labels, genes, edges.notes)
        ends, size = positions[ends], 1 + max(codes, default=-1)

    known = (ends >= 0).all(axis=0)
    distinct = known & (ends[0] != ends[1])
    kept = distinct & (edges.weights != 0)
    adjacency = None
    if kept.any():
        adjacency = _symmetric(ends.compress(kept, axis=1), edges.weights[kept], size)
    used = 0 if adjacency is None else adjacency.nnz // 2
    if adjacency is not None and size < len(genes):
        adjacency = adjacency[codes][:, codes].sorted_indices()
    counts = {
        "edges_given": len(kept),
        "unknown": int(len(kept) - known.sum()),
        "self_loops": int(known.sum() - distinct.sum()),
        "zero_weight": int(distinct.sum() - kept.sum()),
        "repeated": int(kept.sum() - used),
        "edges": used,
        "genes_matched": 0 if adjacency is None else int((np.diff(adjacency.indptr) > 0).sum()),
    }
    return Network(adjacency, counts, edges.notes + _describe(counts, len(genes)))


def laplacian(adjacency: Any, genes: Any = None) -> Sparse:
    """The normalized Laplacian of a network, as a sparse matrix.

    An edge of weight w gives the entry -w/√(d₁d₂). A degree d sums the sizes of a gene's weights,
    so that negative edges keep the matrix positive semidefinite. The diagonal is 1, but a gene
    without edges has a zero row. Direction is ignored, loops are dropped, and of several edges
    between two genes the largest in size is kept.

    Args:
        adjacency: A dense, sparse or labelled square matrix or, with ``genes``, any network that
            ``select`` takes.
        genes: The genes of the rows and columns, in order. By default, the matrix's columns.
    """
    from scipy import sparse

    if genes is None:
        if not _is_adjacency(adjacency, None):
            raise ValueError(
                "laplacian needs a square adjacency matrix, or else genes=, the order of its rows"
            )
        genes = getattr(adjacency, "columns", range(np.shape(adjacency)[0]))
    result = match_network(adjacency, pd.Index(genes)).laplacian
    return sparse.csr_array((len(genes), len(genes))) if result is None else result
