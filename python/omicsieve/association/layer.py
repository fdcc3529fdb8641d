"""An omics layer: a table of features, and the genes that they make up."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from omicsieve.association.kernels import Kernel, as_kernel
from omicsieve.identifiers import id_text
from omicsieve.io.genotypes import is_genotype_file, read_genotypes
from omicsieve.messages import notes_of
from omicsieve.study.arrays import TableLike


class Layer:
    """One kind of measurement, for :func:`omicsieve.scan`.

    Args:
        data: Samples by features: an array, a DataFrame, a sparse matrix, an AnnData object, a
            path, or genotypes from ``read_genotypes``, which are read gene by gene. With
            ``kernel="precomputed"``, a dict that gives each gene's kernel matrix.
        genes: Which features make up each gene, as (feature, gene) pairs, a table or a file of
            them, or a dict from each gene to its features. A feature may be in several genes, and
            a plain array's features are its column numbers. By default each column is a gene.
        kernel: A name or a ``Kernel``, whose weights then cover every column. By default IBS for a
            gene of dosages (0, 1, 2), and Gaussian for any other.
        name: What results and messages call the layer.
        positions: Where the genes lie, for plots: a table indexed by gene or with a ``gene``
            column, with ``chrom`` and one of ``position``, ``bp`` and ``start``; or a file for
            ``read_gene_positions``. Genotypes bring their own for the genes that it lacks.
    """

    def __init__(
        self,
        data: TableLike,
        genes: Any = None,
        kernel: str | Kernel | None = None,
        *,
        name: str | None = None,
        positions: pd.DataFrame | str | os.PathLike[str] | None = None,
    ) -> None:
        self.kernel = as_kernel(kernel)
        self.name = name
        self.positions = None if positions is None else _as_locations(positions)
        if (self.kernel.kind == "precomputed") != isinstance(data, Mapping):
            raise ValueError(
                'a layer takes a table, or else kernel="precomputed" with a dict from each gene to '
                "its kernel matrix"
            )
        if isinstance(data, Mapping) and (genes is not None or not data):
            raise ValueError("precomputed kernels need at least one matrix, and take no genes=")
        if isinstance(data, str | os.PathLike) and is_genotype_file(Path(data)):
            data = read_genotypes(Path(data))
        self.data = data
        if isinstance(genes, str | os.PathLike):
            genes = Path(genes)
        self.genes = genes if genes is None or isinstance(genes, Path) else _as_pairs(genes)

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        return f"Layer{name} with the {self.kernel.kind} kernel"


def _as_locations(table: Any) -> pd.DataFrame:
    """The columns ``chrom`` and ``bp``, indexed by the gene as text."""
    if isinstance(table, str | os.PathLike):
        from omicsieve.io.gene_positions import read_gene_positions

        table = read_gene_positions(table)
    titles = set(table.columns) if isinstance(table, pd.DataFrame) else set()
    place = next((title for title in ("position", "bp", "start") if title in titles), None)
    if place is None or "chrom" not in titles:
        raise ValueError("positions must be a table with chrom, and with position, bp or start")
    genes = pd.Index(map(id_text, table["gene"] if "gene" in titles else table.index))
    columns = {"chrom": table["chrom"].map(id_text, na_action="ignore"), "bp": table[place]}
    return pd.DataFrame(columns).astype({"bp": float}).set_axis(genes)[~genes.duplicated()]


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _as_pairs(genes: Any) -> pd.DataFrame:
    notes = notes_of(genes)
    if isinstance(genes, pd.DataFrame):
        named = {"feature", "gene"} <= set(genes.columns)
        genes = genes[["feature", "gene"]] if named else genes
    else:
        if isinstance(genes, Mapping) and all(map(_is_list, genes.values())):
            genes = [(feature, gene) for gene, features in genes.items() for feature in features]
        elif isinstance(genes, Mapping | pd.Series):
            genes = genes.items()
        rows = list(genes) if _is_list(genes) else []
        genes = pd.DataFrame([list(row) for row in rows] if all(map(_is_list, rows)) else rows)
    if genes.shape[1] != 2 or genes.empty:
        raise ValueError(
            "genes must be (feature, gene) pairs or a dict from each gene to its features, but has "
            f"shape {genes.shape}"
        )
    pairs = genes.set_axis(["feature", "gene"], axis=1).dropna()
    pairs.attrs["notes"] = notes
    return pairs
