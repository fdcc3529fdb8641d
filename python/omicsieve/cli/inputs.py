"""Reading a command's files, each with the help of the others' ids."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from omicsieve import io
from omicsieve.cli import columns, flags
from omicsieve.cli.options import Network, Reading, Traits, given
from omicsieve.io.layers import LayerFile

_EACH_LAYER = ("samples_in", "matrix_id_column", "matrix_sheet", "feature_column", "gene_column")
_MATRIX_FLAGS = {"id_column": "--matrix-id-column", "sheet": "--matrix-sheet"}


@dataclass
class Source:
    """An omics file, and the file that puts its features in genes."""

    path: Path
    genes: Path | None = None

    @classmethod
    def parse(cls, text: str) -> "Source":
        """FILE[:MAP]. A colon may also be part of the name of a file that has no map."""
        file, colon, genes = text.partition(":")
        if not colon or Path(text).exists():
            return cls(Path(text))
        # A shell expands ~ only at the start of a word.
        return cls(Path(file), Path(genes).expanduser())


@dataclass
class ReadLayer:
    """A layer's name, its matrix or genotypes, and its (feature, gene) pairs if it has a map."""

    name: str
    data: Any
    genes: pd.DataFrame | None

    def gene_names(self) -> list[Any]:
        """The genes that the features make up."""
        if self.genes is not None:
            return self.genes["gene"].unique().tolist()
        return list(
            self.data.columns if isinstance(self.data, pd.DataFrame) else self.data.features
        )


@dataclass
class Inputs:
    """What an analysis takes.

    Attributes:
        y: The outcome, or the pair (time, event).
        design: The keywords ``covariates``, ``case`` and ``subjects``, where they were given.
        layers: The omics files.
        network: The network's edges, if there is one.
    """

    y: Any
    design: dict[str, Any]
    layers: list[ReadLayer]
    network: pd.DataFrame | None

    def features(self) -> Any:
        """The layers as ``select`` and ``signature`` take them: one table, or a dict of them."""
        from omicsieve.association.layer import Layer

        tables = {
            layer.name: layer.data if layer.genes is None else Layer(layer.data, layer.genes)
            for layer in self.layers
        }
        return (
            tables if len(tables) > 1 or self.layers[0].genes is not None else self.layers[0].data
        )


def files_of(phenotypes: Path, traits: Traits, sources: list[Source]) -> list[Path | None]:
    """The files that ``read_inputs`` reads."""
    omics = (file for source in sources for file in (source.path, source.genes))
    return [phenotypes, *(traits.more_phenotypes or []), *omics]


def for_each_layer(values: list[str] | None, flag: str, layers: int) -> list[str | None]:
    """Spread a repeatable option over the layers. "auto" leaves a layer to its default."""
    chosen = [None if value == "auto" else value for value in values or ["auto"]]
    if len(chosen) not in (1, layers):
        raise ValueError(f"give {flag} once for each of the {layers} layers, or once for all")
    return chosen * (layers // len(chosen))


def _read_network(options: Network, decimal: Any, genes: list[Any]) -> pd.DataFrame | None:
    if options.network is None:
        if unused := [f"{name}=" for name in given(**vars(options))]:
            raise ValueError(f"options such as {unused[0]} need --network")
        return None
    ends: Any = options.network_columns and tuple(
        map(str.strip, options.network_columns.split(","))
    )
    return io.read_network(
        options.network,
        min_score=options.min_score,
        id_map=options.id_map,
        gene_columns=ends,
        weight_column=options.weight_column,
        header=options.network_header,
        symbol_column=options.symbol_column,
        organism=options.organism,
        decimal=decimal,
        genes=genes,
    )


def open_layers(sources: list[Source], reading: Reading) -> list[LayerFile]:
    """Parse the omics files, which wait for the other inputs' ids."""
    each = {
        name: for_each_layer(getattr(reading, name), f"{name}=", len(sources))
        for name in _EACH_LAYER
    }
    with flags.naming(_MATRIX_FLAGS):
        return [
            LayerFile(
                source.path,
                source.genes,
                window=reading.window,
                field=reading.vcf_field,
                feature_column=each["feature_column"][at],
                gene_column=each["gene_column"][at],
                samples_in=each["samples_in"][at],
                id_column=each["matrix_id_column"][at],
                sheet=each["matrix_sheet"][at],
                decimal=reading.decimal,
                repeats=reading.repeats,
            )
            for at, source in enumerate(sources)
        ]


def finish_layers(
    files: list[LayerFile],
    reading: Reading,
    samples: Iterable[Any] | None,
    features: Iterable[Any] | None = None,
    log_cpm: Collection[int] = (),
) -> list[ReadLayer]:
    """Orient and transform the omics files.

    Args:
        files: From ``open_layers``.
        reading: The options.
        samples: The other inputs' sample ids.
        features: Their gene ids.
        log_cpm: The layers, counted from 1, that hold raw counts.
    """
    if not set(log_cpm) <= set(range(1, len(files) + 1)):
        raise ValueError(f"--log-cpm takes a layer's number, from 1 to {len(files)}")
    layers = []
    stems = [file.path.name.split(".")[0] for file in files]
    for number, (file, stem) in enumerate(zip(files, stems, strict=True), 1):
        with flags.naming(_MATRIX_FLAGS):
            data, genes = file.read(samples, features)
        if number in log_cpm:
            if not isinstance(data, pd.DataFrame):
                raise ValueError(f"--log-cpm: {file.path.name} holds genotypes, not counts")
            data = io.log_cpm(data)
        is_matrix = isinstance(data, pd.DataFrame) or (len(files) == 1 and genes is None)
        if reading.most_variable is not None and is_matrix:
            data = io.most_variable(data, reading.most_variable)
            genes = None if genes is None else genes[genes["feature"].isin(data.columns)]
        layers.append(
            ReadLayer(stem if stems.count(stem) == 1 else f"{stem} {number}", data, genes)
        )
    return layers


def _outcome_and_design(table: pd.DataFrame, traits: Traits) -> tuple[Any, dict[str, Any]]:
    if traits.subject is not None and traits.independent:
        raise ValueError("give --subject or --independent, not both")
    y: Any = columns.outcome(table, traits.outcome, traits.log_outcome, traits.log_offset)
    if traits.event is not None:
        y = (y, columns.column(table, traits.event, "--event"))
    subjects: Any = False if traits.independent else None
    if traits.subject is not None:
        subjects = columns.column(table, traits.subject, "--subject")
    return y, given(
        covariates=columns.covariates(table, traits.covariates, traits.categorical),
        case=traits.case[0] if traits.case and len(traits.case) == 1 else traits.case or None,
        subjects=subjects,
    )


def read_inputs(
    phenotypes: Path,
    traits: Traits,
    sources: list[Source],
    reading: Reading,
    network: Network | None = None,
    log_cpm: Collection[int] = (),
) -> Inputs:
    """Read the phenotypes by the omics files' labels, and those files by the phenotypes' ids."""
    tables = [phenotypes, *(traits.more_phenotypes or [])]
    files = open_layers(sources, reading)
    # A file that is also the phenotypes would find its own labels on both of its sides.
    labels = (file.possible_samples(sure=file.path in tables) for file in files)
    table = io.read_phenotypes(
        *tables,
        samples=chain.from_iterable(labels),
        id_column=traits.id_column,
        decimal=reading.decimal,
        sheet=traits.sheet,
    )
    y, design = _outcome_and_design(table, traits)
    layers = finish_layers(files, reading, table.index, None, log_cpm)
    genes = [gene for layer in layers for gene in layer.gene_names()]
    edges = _read_network(network or Network(), reading.decimal, genes)
    if edges is not None and not edges["gene_a"].isin(genes).any():
        # A matrix with both symbols and accessions may have the network's ids in its other column.
        nodes = {*edges["gene_a"], *edges["gene_b"]}
        layers = finish_layers(files, reading, table.index, nodes, log_cpm)
    return Inputs(y, design, layers, edges)
