"""How the selected genes hang together in the network."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from omicsieve.arguments import whole_number
from omicsieve.selection.result import Selection

_MIN_BIN = 10  # genes of like degree to draw from
_BATCH = 50


@dataclass(frozen=True)
class Subnetworks:
    """The selected genes on their network.

    Attributes:
        components: The connected sets of two or more selected genes, the largest first.
        edges: The number of edges between selected genes.
        expected: The mean number between as many tested genes of like degree.
        p: The chance of at least as many edges between such genes.
        permutations: The number of random gene sets behind ``expected`` and ``p``.
    """

    components: list[list[Hashable]]
    edges: int
    expected: float
    p: float
    permutations: int


def adjacency_of(result: Selection) -> tuple[pd.Index, sparse.csr_array]:
    """Return the tested genes, and which of them the network joins, as 0 and 1."""
    if not isinstance(result, Selection) or result.network is None:
        raise ValueError("this needs the result of select with a network")
    genes = result.table.index[result.table["status"] == "tested"]
    edges = result.network.edges
    first, second = (genes.get_indexer(pd.Index(edges[end])) for end in ("gene_a", "gene_b"))
    both_ways = (np.concatenate([first, second]), np.concatenate([second, first]))
    return genes, sparse.csr_array((np.ones(2 * len(first)), both_ways), shape=(len(genes),) * 2)


def connected_sets(adjacency: sparse.csr_array) -> list[list[int]]:
    """Split a graph's nodes into connected sets, the largest first."""
    # Importing scipy's csgraph takes longer than drawing the network does.
    unseen = dict.fromkeys(range(adjacency.shape[0]))
    components = []
    while unseen:
        component = [next(iter(unseen))]
        del unseen[component[0]]
        for node in component:
            for other in adjacency.indices[adjacency.indptr[node] : adjacency.indptr[node + 1]]:
                if unseen.pop(other, True) is None:
                    component.append(int(other))
        components.append(sorted(component))
    return sorted(components, key=len, reverse=True)


def _degree_bins(degrees: NDArray[np.intp]) -> NDArray[np.intp]:
    """Give each gene a bin: equal degrees share one, and rare ones join their neighbours."""
    _, which, counts = np.unique(degrees, return_inverse=True, return_counts=True)
    bins, current, filled = np.empty(len(counts), np.intp), 0, 0
    for at in reversed(range(len(counts))):
        bins[at], filled = current, filled + counts[at]
        if filled >= _MIN_BIN:
            current, filled = current + 1, 0
    return bins[which]


def _random_edge_counts(
    adjacency: sparse.csr_array, chosen: NDArray[np.intp], sets: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Count the edges inside random gene sets that have the degrees of ``chosen``."""
    bins = _degree_bins(np.diff(adjacency.indptr))
    drawn = []
    for label, needed in zip(*np.unique(bins[chosen], return_counts=True), strict=True):
        pool = np.flatnonzero(bins == label)
        keys = rng.random((sets, len(pool)), np.float32)
        drawn.append(pool[np.argpartition(keys, needed - 1, axis=1)[:, :needed]])
    genes = np.hstack(drawn)
    counts = []
    for batch in np.array_split(genes, -(-sets // _BATCH)):
        starts = np.arange(len(batch) + 1) * len(chosen)
        shape = (len(batch), adjacency.shape[0])
        members = sparse.csr_array((np.ones(batch.size), batch.ravel(), starts), shape=shape)
        neighbours = (members @ adjacency).toarray()
        counts.append(np.take_along_axis(neighbours, batch, axis=1).sum(axis=1) / 2)
    return np.concatenate(counts)


def subnetworks(result: Selection, *, permutations: int = 999, rng: int = 0) -> Subnetworks:
    """Find the connected sets of selected genes, and test whether they share unusually many edges.

    A selection that trusted the network favoured connected genes, so for it a small p describes
    the result and does not confirm it.

    Args:
        result: A result of ``select`` with a network.
        permutations: The number of random gene sets to compare with.
        rng: Their seed.
    """
    permutations = whole_number(permutations, "permutations")
    genes, adjacency = adjacency_of(result)
    chosen = np.flatnonzero(result.table["selected"][genes])
    if len(chosen) < 2:
        return Subnetworks([], 0, 0.0, 1.0, permutations)
    inside = adjacency[chosen][:, chosen]
    edges = inside.nnz // 2
    counts = _random_edge_counts(adjacency, chosen, permutations, np.random.default_rng(rng))
    return Subnetworks(
        [genes[chosen[nodes]].tolist() for nodes in connected_sets(inside) if len(nodes) > 1],
        edges,
        float(counts.mean()),
        float(1 + (counts >= edges).sum()) / (1 + permutations),
        permutations,
    )
