"""The tuples of genes that a scan is limited to."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.association.aligned_layers import AlignedLayer
from omicsieve.gene_ids import pair_genes
from omicsieve.identifiers import id_text
from omicsieve.messages import count, examples

Tuples = NDArray[np.int64]


def _positions(layer: AlignedLayer, labels: Any) -> Tuples:
    """Of the labels among the layer's genes, by the rules for gene names; else -1."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    pairing = pair_genes(list(map(id_text, distinct)), list(map(id_text, layer.genes)))
    return pairing.positions.astype(np.int64)[codes]


def matched_tuples(layers: list[AlignedLayer], notes: list[str]) -> Tuples:
    """Each gene that every layer has, against itself."""
    tuples = np.column_stack([_positions(layer, layers[0].genes) for layer in layers])
    tuples = tuples[(tuples >= 0).all(axis=1)]
    if not len(tuples):
        sides = "; ".join(f"{layer.name} has {examples(layer.genes)}" for layer in layers)
        raise ValueError(f"no gene is in every layer, so none can be matched: {sides}")
    sizes = ", ".join(f"{len(layer.genes):,} in {layer.name}" for layer in layers)
    notes.append(f"Matched {count(len(tuples), 'gene')} across the layers, of {sizes}.")
    return tuples


def chosen_tuples(layers: list[AlignedLayer], chosen: Any, notes: list[str]) -> Tuples:
    """The positions of the user's tuples of gene labels, each once.

    ``layers`` has the layer of each gene of a tuple, so one layer may come several times.
    """
    names = [f"gene_{number + 1}" for number in range(len(layers))]
    table = pd.DataFrame(chosen if hasattr(chosen, "shape") else list(chosen))
    if set(names) <= set(table.columns):
        beyond = table.filter([f"gene_{len(layers) + 1}"]).dropna(axis=1, how="all")
        table = table[[*names, *beyond.columns]]
    if table.empty or table.shape[1] != len(layers):
        raise ValueError(
            f"tuples needs at least one row of {count(len(layers), 'gene')}, one for each layer or "
            f"as many as order= says, but has shape {table.shape}"
        )
    columns = []
    for layer, (_, labels) in zip(layers, table.items(), strict=True):
        columns.append(_positions(layer, labels))
        if (columns[-1] < 0).any():
            raise ValueError(
                f"tuples names genes that {layer.name} does not have: "
                f"{examples(labels[columns[-1] < 0].unique())}. It has {examples(layer.genes)}"
            )
    tuples = np.column_stack(columns)
    if layers[0] is layers[-1]:
        tuples.sort(axis=1)
        if (twice := (np.diff(tuples) == 0).any(axis=1)).any():
            raise ValueError(f"tuples names a gene twice in {table[twice].iloc[0].tolist()}")
    tuples = np.unique(tuples, axis=0)
    if repeats := len(table) - len(tuples):
        notes.append(f"Dropped {count(repeats, 'repeated tuple')}.")
    return tuples


def restrict(
    layers: list[AlignedLayer], tuples: Tuples | None, needs_all: bool
) -> tuple[list[AlignedLayer], Tuples | None, list[pd.Index]]:
    """Keep the genes that the scan uses, and number the tuples by them.

    A scan with a background ``needs_all``, since any gene may belong in it.

    Returns:
        The layers, the tuples, and each layer's genes that are dropped for having no feature.
    """
    if tuples is None:
        filled = [np.array([len(columns) > 0 for columns in layer.columns]) for layer in layers]
        pairs = list(zip(layers, filled, strict=True))
        kept = [layer if used.all() else layer.take(np.flatnonzero(used)) for layer, used in pairs]
        return kept, None, [layer.genes[~used] for layer, used in pairs]
    nothing = [pd.Index([])] * len(layers)
    if needs_all:
        return layers, tuples, nothing
    kept, numbers = [], []
    for layer, genes in zip(layers, np.hsplit(tuples, len(layers)), strict=True):
        used, inverse = np.unique(genes, return_inverse=True)
        kept.append(layer.take(used))
        numbers.append(inverse.reshape(genes.shape))
    return kept, np.hstack(numbers).astype(np.int64), nothing
