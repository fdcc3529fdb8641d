"""An omics layer: a table of features, and the genes that they make up."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.association.kernels import Kernel, as_kernel
from omicsieve.association.square import in_row_order
from omicsieve.io.genotypes import Genotypes, is_genotype_file, read_genotypes
from omicsieve.io.messages import count, examples, notes_of
from omicsieve.io.samples import id_text
from omicsieve.io.study import Study, TableLike, align, as_table, impute
from omicsieve.storage import file_checksum

Positions = NDArray[np.intp]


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
    """

    def __init__(
        self,
        data: TableLike,
        genes: Any = None,
        kernel: str | Kernel | None = None,
        *,
        name: str | None = None,
    ) -> None:
        self.kernel = as_kernel(kernel)
        self.name = name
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
        self.genes = genes if genes is None or isinstance(genes, str | Path) else _as_pairs(genes)

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        return f"Layer{name} with the {self.kernel.kind} kernel"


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


def _group(
    pairs: pd.DataFrame, features: pd.Index, name: str, notes: list[str]
) -> tuple[pd.Index, list[Positions]]:
    """Each gene's columns, in the table's order. Labels are compared as text, so 7 is "7"."""
    known: dict[str, list[int]] = {}
    for column, feature in enumerate(features.tolist()):
        known.setdefault(id_text(feature), []).append(column)
    members: dict[Any, set[int]] = {}
    absent = set()
    for feature, gene in zip(pairs["feature"].tolist(), pairs["gene"].tolist(), strict=True):
        columns = known.get(id_text(feature), [])
        members.setdefault(gene, set()).update(columns)
        if not columns:
            absent.add(feature)
    used = set().union(*members.values())
    if not used:
        raise ValueError(
            f"no feature in the genes of {name} is one of its columns: the pairs begin with "
            f"{examples(pairs['feature'])} and the columns are {examples(features)}"
        )
    if absent:
        notes.append(f"The table of {name} lacks {count(len(absent), 'feature')} of its genes.")
    if unused := len(features) - len(used):
        notes.append(f"Left out {count(unused, 'feature')} of {name} that no gene holds.")
    genes = pd.Index(list(members), tupleize_cols=False)
    return genes, [np.array(sorted(columns), np.intp) for columns in members.values()]


@dataclass
class AlignedLayer:
    """A layer on the samples of a study. It is what a worker receives.

    Attributes:
        source: Samples by features, genotypes, or precomputed kernels side by side.
        rows: The rows of the source that the study uses, if it is genotypes.
        columns: Of each gene.
    """

    name: str
    source: NDArray[np.float64] | Genotypes
    rows: Positions | None
    genes: pd.Index
    columns: list[Positions]
    kernel: Kernel

    def take(self, positions: Positions) -> "AlignedLayer":
        """The layer with these genes alone."""
        return replace(
            self, genes=self.genes[positions], columns=[self.columns[k] for k in positions]
        )

    def read(self, gene: int) -> tuple[NDArray[np.float64], Kernel, int]:
        """A gene's complete features, its kernel, and the number of values that were imputed."""
        columns, kernel = self.columns[gene], self.kernel
        if isinstance(self.source, Genotypes):
            values, imputed = impute(self.source.read(columns)[self.rows])
        else:
            values, imputed = impute(self.source[:, columns])
        if kernel.weights is not None:
            kernel = replace(kernel, weights=[kernel.weights[column] for column in columns])
        return values, kernel, imputed

    def checksum(self) -> str:
        """Changes with anything that changes a kernel or a gene's name."""
        digest = hashlib.sha256(repr((asdict(self.kernel), list(map(str, self.genes)))).encode())
        source = self.source.source if isinstance(self.source, Genotypes) else self.source
        if isinstance(source, Path):
            digest.update(file_checksum(source).encode())
        else:
            for start in range(0, len(source), 64):
                digest.update(source[start : start + 64].tobytes())
        for positions in (*self.columns, () if self.rows is None else self.rows):
            digest.update(np.append(positions, -1).astype(np.int64).tobytes())
        return digest.hexdigest()


def _kernel_tables(kernels: Mapping[Any, TableLike], name: str) -> list[pd.DataFrame]:
    """Precomputed kernels, each with its rows and its columns in the order of the first's rows."""
    tables: list[pd.DataFrame] = []
    for gene, matrix in kernels.items():
        label = f"the kernel of gene {gene!r} in {name}"
        table = as_table(in_row_order(matrix, label), label)
        samples = (tables[0] if tables else table).index
        rows = np.arange(len(table)) if not tables else table.index.get_indexer_for(samples)
        if len(table) != len(samples) or len(rows) != len(samples) or (rows < 0).any():
            raise ValueError(f"{label} must have the same samples as the layer's first kernel")
        if table.isna().any(axis=None):
            raise ValueError(f"{label} has missing values")
        tables.append(table.iloc[rows, rows])
    return tables


def _named(layers: Any) -> dict[str, Layer]:
    if isinstance(layers, Mapping):
        given = [(str(name), layer) for name, layer in layers.items()]
    else:
        listed = layers if isinstance(layers, list | tuple) else [layers]
        given = [
            ((layer.name or "") if isinstance(layer, Layer) else "", layer) for layer in listed
        ]
    if not 1 <= len(given) <= 3:
        raise ValueError(f"a scan takes 1, 2 or 3 layers, not {len(given)}")
    named: dict[str, Layer] = {}
    for number, (name, layer) in enumerate(given, 1):
        name = name or f"layer {number}"
        is_taken = name in named or name == "covariates"
        named[f"{name} (layer {number})" if is_taken else name] = (
            layer if isinstance(layer, Layer) else Layer(layer)
        )
    return named


def align_layers(y: Any, layers: Any, covariates: Any) -> tuple[Study, list[AlignedLayer]]:
    """Put the arguments of a scan on the same samples. What happened is in the study's notes."""
    named = _named(layers)
    tables, ids, kernels = {}, {}, {}
    for name, layer in named.items():
        if isinstance(layer.data, Genotypes):
            ids[name] = layer.data.samples
        elif isinstance(layer.data, Mapping):
            kernels[name] = _kernel_tables(layer.data, name)
            is_labelled = isinstance(next(iter(layer.data.values())), pd.DataFrame)
            tables[name] = kernels[name][0] if is_labelled else kernels[name][0].to_numpy()
        else:
            tables[name] = layer.data
    study = align(y, tables, covariates, ids=ids)
    if study.family == "survival":
        raise ValueError("the kernel tests take a continuous or a binary outcome, not survival")

    arrays = dict(zip(tables, zip(study.arrays, study.features, strict=True), strict=True))
    aligned = []
    for name, layer in named.items():
        rows = study.rows[name]
        if name in kernels:
            stacked = np.hstack([table.to_numpy()[np.ix_(rows, rows)] for table in kernels[name]])
            blocks = list(np.arange(stacked.shape[1]).reshape(-1, len(rows)))
            genes = pd.Index(list(layer.data))
            aligned.append(AlignedLayer(name, stacked, None, genes, blocks, layer.kernel))
            continue
        source, features = (layer.data, layer.data.features) if name in ids else arrays[name]
        if name in ids:
            study.notes += notes_of(source)
        genes, columns = _genes_of(layer, features, name, study.notes)
        aligned.append(
            AlignedLayer(name, source, rows if name in ids else None, genes, columns, layer.kernel)
        )
    return study, aligned


def _genes_of(
    layer: Layer, features: pd.Index, name: str, notes: list[str]
) -> tuple[pd.Index, list[Positions]]:
    weights, pairs = layer.kernel.weights, layer.genes
    if weights is not None and len(weights) != len(features):
        raise ValueError(f"{name} has {len(features):,} features and {len(weights):,} weights")
    if pairs is None and features.is_unique:
        return features, list(np.arange(len(features))[:, None])
    if pairs is None:
        repeated = examples(features[features.duplicated()].unique())
        notes.append(f"Columns of {name} with the same label make one gene: {repeated}.")
        pairs = pd.DataFrame({"feature": features, "gene": features})
    elif not isinstance(pairs, pd.DataFrame):
        from omicsieve.io.gene_tables import read_gene_map

        pairs = read_gene_map(pairs, features)
    notes += notes_of(pairs)
    return _group(pairs, features, name, notes)
