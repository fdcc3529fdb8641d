"""``omicsieve scan``."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import omicsieve as osv
from omicsieve.cli import options as shared


def _connect(scheduler: str | None) -> AbstractContextManager[Any]:
    from omicsieve.messages import optional_module

    if scheduler is None:
        return nullcontext()
    return optional_module("distributed", "dask", "--scheduler").Client(scheduler)


def _tables(result: Any) -> dict[str, Any]:
    tables = {
        "hits": result.table,
        "signals": result.signals,
        "hits_by_gene": result.genes,
        "components": result.components,
        "untestable": result.untestable,
    }
    occasional = {name: getattr(result, name) for name in ("interactions", "background", "fragile")}
    return tables | {name: table for name, table in occasional.items() if len(table)}


def scan(
    phenotypes: shared.Phenotypes,
    traits: shared.Traits,
    *,
    layer: Annotated[
        list[str],
        Option(
            metavar="FILE[:MAP]",
            help="A matrix, PLINK or VCF file. MAP puts its features in genes: a table of feature "
            "and gene, a table of gene positions, or a BED file. Give one, two or three.",
        ),
    ],
    family: Annotated[
        Literal["auto", "continuous", "binary", "multiclass", "survival"],
        Option(help="The outcome's kind."),
    ] = "auto",
    test: Annotated[
        Literal["overall", "composite", "omnibus"],
        Option(
            help="overall: any effect of the genes. composite: only the interaction of them all. "
            "omnibus: for one layer, kernel, burden and best-feature tests combined."
        ),
    ] = "overall",
    order: Annotated[
        int | None,
        Option(metavar="2|3", help="Test the distinct pairs or triplets of a single layer."),
    ] = None,
    background: Annotated[
        Literal["auto", "none"],
        Option(help="Whether a composite scan adjusts for the strong effects of other genes."),
    ] = "auto",
    method: Annotated[
        Literal["robust", "classical", "paper"], Option(help="paper is RobKMR as published.")
    ] = "robust",
    kernel: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="One for each layer: auto, ibs, weighted_ibs, linear, weighted_linear, gaussian "
            "or polynomial.  [default: auto]",
        ),
    ] = None,
    matched: Annotated[
        bool, Option("--matched", help="Test each gene against itself across the layers.")
    ] = False,
    tuples: Annotated[
        Path | None,
        Option(metavar="FILE", help="Test only these rows of genes, with a column a layer."),
    ] = None,
    max_p: Annotated[
        float | None,
        Option(
            metavar="P",
            help="Keep the tests with at most this p.  "
            "[default: 0.001, and all that are significant]",
        ),
    ] = None,
    top: Annotated[
        int, Option(metavar="N", min=0, help="Keep at most this many; 0 keeps all.")
    ] = 10_000,
    permutations: Annotated[
        int, Option(metavar="N", help="Permutations, for family-wise p-values.")
    ] = 0,
    positions: Annotated[
        Path | None,
        Option(metavar="FILE", help="The genes' positions, for the report's plot by chromosome."),
    ] = None,
    kinship: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="The samples' kinship matrix, genotypes to compute it from, or the word "
            "genotypes for those among the layers.",
        ),
    ] = None,
    log_cpm: Annotated[
        list[int] | None,
        Option(metavar="LAYER", help="Turn this layer (from 1) into log counts per million."),
    ] = None,
    reading: shared.Reading,
    gene_sets: shared.GeneSets = None,
    run: shared.Run,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
) -> None:
    """Test genes, pairs or triplets across omics layers. Repeat the command to resume it."""
    options = dict(locals())
    from omicsieve.cli import inputs
    from omicsieve.cli.console import showing_progress
    from omicsieve.cli.run_folder import RunFolder

    kernels = inputs.for_each_layer(kernel, "--kernel", len(layer))
    sources = [inputs.Source.parse(text) for text in layer]
    relatives = None if kinship in (None, "genotypes") else Path(str(kinship))
    files = [*inputs.files_of(phenotypes, traits, sources), tuples, relatives, positions, gene_sets]
    with RunFolder("scan", options, files) as folder:
        if folder.finished:
            return folder.show_again()
        sets = osv.io.read_gene_sets(gene_sets) if gene_sets else None
        chosen = tuples and osv.io.read_gene_tuples(tuples, order or len(layer))
        study = inputs.read_inputs(phenotypes, traits, sources, reading, log_cpm=log_cpm or [])
        places = osv.io.read_gene_positions(positions) if positions else None
        layers = [
            osv.Layer(read.data, read.genes, name, name=read.name, positions=places)
            for read, name in zip(study.layers, kernels, strict=True)
        ]
        with _connect(scheduler) as client, showing_progress():
            result = osv.scan(
                study.y,
                layers,
                test=test,
                order=order,
                background=None if background == "none" else background,
                method=method,
                family=family,
                max_p=max_p,
                kinship=kinship,
                matched=matched,
                tuples=chosen,
                top=top or None,
                permutations=permutations,
                rng=run.seed,
                n_jobs=run.jobs,
                out=run.out,
                overwrite=run.overwrite,
                client=client,
                **study.design,
            )
        return folder.write(result, _tables(result), sets)
