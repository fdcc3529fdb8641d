"""The layers of a scan on the same samples, with each gene's columns found."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.association.inputs import align_outcome
from omicsieve.association.kernels import Kernel
from omicsieve.association.layer import Layer
from omicsieve.gene_ids import pair_genes
from omicsieve.identifiers import id_text
from omicsieve.io.genotypes import Genotypes
from omicsieve.messages import count, examples, notes_of
from omicsieve.storage import file_checksum
from omicsieve.study.alignment import OWN_INPUTS, Study
from omicsieve.study.arrays import TableLike, as_table, in_row_order
from omicsieve.study.imputation import Filler

Positions = NDArray[np.intp]

_BLOCK = 256  # variants
_BLOCKS_KEPT = 16


def _group(
    pairs: pd.DataFrame, features: pd.Index, name: str, notes: list[str]
) -> tuple[pd.Index, list[Positions]]:
    """Each gene's columns, in the table's order. Labels are compared as text, so 7 is "7"."""
    labels = features.tolist()
    known: dict[str, list[int]] = {}
    found = [known.setdefault(text, []) for text in map(id_text, labels)]
    for column, columns in enumerate(found):
        columns.append(column)
    # Most labels are spelled as the table spells them, and are found without another conversion.
    as_spelled = dict(zip(labels, found, strict=True))
    listed = pairs["feature"].tolist()
    others = [label for label in dict.fromkeys(listed) if label not in as_spelled]
    if others:
        # Names that the table has as written go first, so that no other spelling takes them.
        exact = [id_text(label) for label in dict.fromkeys(listed) if label in as_spelled]
        pairing, options = (
            pair_genes([*map(id_text, others), *exact], list(known)),
            list(known.values()),
        )
        for label, at in zip(others, pairing.positions.tolist(), strict=False):
            as_spelled[label] = options[at] if at >= 0 else []
        if pairing.rules:
            notes.append(f"Features of {name} were matched {' and '.join(pairing.rules)}.")
    members: defaultdict[Any, list[int]] = defaultdict(list)
    absent = set()
    for feature, gene in zip(listed, pairs["gene"].tolist(), strict=True):
        columns = as_spelled[feature]
        members[gene] += columns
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
    return genes, [np.array(sorted(set(columns)), np.intp) for columns in members.values()]


@dataclass
class AlignedLayer:
    """A layer on the samples of a study. It is what a worker receives.

    Attributes:
        source: Complete samples by features, genotypes, or precomputed kernels side by side.
        rows: The rows of the source that the study uses, if it is genotypes.
        columns: Of each gene.
        features: The labels of the source's columns; None for precomputed kernels.
        locations: ``chrom`` and ``bp`` of each gene, if they are known.
        imputed: For each column of a table, how many values were filled in, if any were.
        filler: Fills in genotypes as they are read.
    """

    name: str
    source: NDArray[np.float64] | Genotypes
    rows: Positions | None
    genes: pd.Index
    columns: list[Positions]
    kernel: Kernel
    features: pd.Index | None = None
    locations: pd.DataFrame | None = None
    imputed: Positions | None = None
    filler: Filler | None = None
    _blocks: dict[int, NDArray[np.float64]] = field(default_factory=dict, init=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_blocks": {}}

    def take(self, positions: Positions) -> "AlignedLayer":
        """The layer with these genes alone."""
        return replace(
            self,
            genes=self.genes[positions],
            columns=[self.columns[k] for k in positions],
            locations=None if self.locations is None else self.locations.iloc[positions],
        )

    def _calls(self, genotypes: Genotypes, columns: Positions) -> NDArray[np.float64]:
        """Small genes come from a block of neighbouring variants, since each read opens a file."""
        start = int(columns[0]) // _BLOCK * _BLOCK if len(columns) else 0
        if not len(columns) or columns[-1] >= start + _BLOCK:
            return genotypes.read(columns)[self.rows]
        block = self._blocks.get(start)
        if block is None:
            if len(self._blocks) >= _BLOCKS_KEPT:
                self._blocks.clear()
            variants = np.arange(start, min(start + _BLOCK, genotypes.shape[1]))
            block = self._blocks[start] = np.asfortranarray(genotypes.read(variants)[self.rows])
        return block[:, columns - start]

    def read(self, gene: int) -> tuple[NDArray[np.float64], Kernel, int]:
        """A gene's complete features, its kernel, and the number of values that were imputed."""
        columns, kernel = self.columns[gene], self.kernel
        if isinstance(self.source, Genotypes):
            values = self._calls(self.source, columns)
            imputed = int(np.count_nonzero(np.isnan(values)))
            if imputed and self.filler:
                values = self.filler.fill([values])[0][0]
        else:
            values = self.source[:, columns]
            imputed = 0 if self.imputed is None else int(self.imputed[columns].sum())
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
        is_taken = name in named or name in OWN_INPUTS
        named[f"{name} (layer {number})" if is_taken else name] = (
            layer if isinstance(layer, Layer) else Layer(layer)
        )
    return named


def align_layers(
    y: Any, layers: Any, covariates: Any, **design: Any
) -> tuple[Study, list[AlignedLayer]]:
    """Put the arguments of a scan on the same samples. What happened is in the study's notes.

    ``design`` is ``family``, ``case``, ``subjects`` and ``kinship``, as ``align`` takes them.
    """
    named = _named(layers)
    tables, ids, kernels = {}, {}, {}
    for name, layer in named.items():
        if isinstance(layer.data, Genotypes):
            ids[name] = layer.data
        elif isinstance(layer.data, Mapping):
            kernels[name] = _kernel_tables(layer.data, name)
            is_labelled = isinstance(next(iter(layer.data.values())), pd.DataFrame)
            tables[name] = kernels[name][0] if is_labelled else kernels[name][0].to_numpy()
        else:
            tables[name] = layer.data
    study = align_outcome(y, tables, covariates, ids, **design)

    aligned = []
    for name, layer in named.items():
        rows = study.rows[name]
        if name in kernels:
            stacked = np.hstack([table.to_numpy()[np.ix_(rows, rows)] for table in kernels[name]])
            blocks = list(np.arange(stacked.shape[1]).reshape(-1, len(rows)))
            genes = pd.Index(list(layer.data))
            aligned.append(AlignedLayer(name, stacked, None, genes, blocks, layer.kernel))
            continue
        if name in ids:
            features = layer.data.features
            study.notes += notes_of(layer.data)
            genes, columns = _genes_of(layer, features, name, study.notes)
            one = AlignedLayer(name, layer.data, rows, genes, columns, layer.kernel, features)
            one.filler = study.filler
        else:
            position = study.table_names.index(name)
            features = study.features[position]
            genes, columns = _genes_of(layer, features, name, study.notes)
            values, filled, notes = study.complete(position)
            study.notes += notes
            one = AlignedLayer(name, values, None, genes, columns, layer.kernel, features)
            one.imputed = np.isnan(study.arrays[position]).sum(axis=0) if filled else None
        one.locations = _locations(layer, one, study.notes)
        aligned.append(one)
    return study, aligned


def _locations(layer: Layer, aligned: AlignedLayer, notes: list[str]) -> pd.DataFrame | None:
    """Each gene's place: as given, or else that of its middle variant."""
    genes, own = aligned.genes, None
    if isinstance(layer.data, Genotypes):
        variants = layer.data.variants[["chrom", "position"]].reset_index(drop=True)
        middles = [found[len(found) // 2] if len(found) else -1 for found in aligned.columns]
        own = variants.reindex(middles).set_axis(genes).rename(columns={"position": "bp"})
    if layer.positions is None:
        return own
    rows = pair_genes(list(map(id_text, genes)), layer.positions.index.tolist()).positions
    if (rows < 0).all():
        if own is None:
            notes.append(
                f"No gene of {aligned.name} ({examples(genes)}) is among those with a position "
                f"({examples(layer.positions.index)})."
            )
        return own
    given = layer.positions.reset_index(drop=True).reindex(rows).set_axis(genes)
    return given if own is None else given.fillna(own.astype({"chrom": object}))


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
        from omicsieve.io.gene_maps import read_gene_map

        pairs = read_gene_map(pairs, features)
    notes += notes_of(pairs)
    return _group(pairs, features, name, notes)
