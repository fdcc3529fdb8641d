"""``omicsieve select``."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import omicsieve as osv
from omicsieve.cli import options as shared

if TYPE_CHECKING:
    import pandas as pd


def _group_above(text: str | None) -> str | float | None:
    if text is None or text == "auto":
        return text
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"--group-above takes a correlation or auto, not {text!r}") from None


def _tables(result: Any) -> dict[str, "pd.DataFrame"]:
    if result.markers is None:
        return {"genes": result.ranked}
    listed = [", ".join(map(str, genes)) for genes in result.markers["look_alikes"]]
    return {"genes": result.ranked, "markers": result.markers.assign(look_alikes=listed)}


def select(
    expression: Annotated[
        str, Argument(metavar="EXPRESSION", help="Matrix of genes and samples, either way round.")
    ],
    phenotypes: shared.Phenotypes,
    traits: shared.Traits,
    network: shared.Network,
    *,
    family: Annotated[
        Literal["auto", "continuous", "binary", "multiclass", "survival"],
        Option(help="The outcome's kind."),
    ] = "auto",
    layer: Annotated[
        list[str] | None,
        Option(
            metavar="FILE[:MAP]",
            help="A further omics layer to select from. MAP puts its features in genes.",
        ),
    ] = None,
    fdr: Annotated[float, Option(metavar="Q", help="The false discovery rate to hold.")] = 0.1,
    method: Annotated[
        Literal["adaptive", "paper"], Option(help="paper is Grace-AKO as published.")
    ] = "adaptive",
    aggregation: Annotated[
        Literal["vote", "evalue", "quantile", "single"] | None,
        Option(help="How the draws are combined.  [default: vote]"),
    ] = None,
    draws: Annotated[int | None, Option(metavar="N", help="Knockoff draws.")] = None,
    covariance: Annotated[
        Literal["factor", "ledoit_wolf"] | None, Option(help="The model of the genes.")
    ] = None,
    separation: Annotated[
        Literal["maxent", "mvr", "sdp", "equi"] | None,
        Option(help="How far knockoffs are set from their genes."),
    ] = None,
    group_above: Annotated[
        str | None,
        Option(metavar="R|auto", help="Test genes together whose correlation is above this."),
    ] = None,
    screen: Annotated[
        int | None, Option(metavar="N", help="First keep N genes, on a split of the samples.")
    ] = None,
    log_cpm: Annotated[
        bool, Option("--log-cpm", help="Turn EXPRESSION's raw counts into log counts per million.")
    ] = False,
    reading: shared.Reading,
    gene_sets: shared.GeneSets = None,
    run: shared.Run,
) -> None:
    """Find the genes related to a trait: markers, and a selection with a false discovery rate."""
    options = dict(locals())
    from omicsieve.cli import inputs
    from omicsieve.cli.console import showing_progress
    from omicsieve.cli.run_folder import RunFolder
    from omicsieve.selection.grace_overview import grace_overview

    sources = [inputs.Source.parse(text) for text in [expression, *(layer or [])]]
    files = [*inputs.files_of(phenotypes, traits, sources), network.network, network.id_map]
    with RunFolder("select", options, [*files, gene_sets]) as folder:
        if folder.finished:
            return folder.show_again()
        sets = osv.io.read_gene_sets(gene_sets) if gene_sets else None
        study = inputs.read_inputs(phenotypes, traits, sources, reading, network, [1] * log_cpm)
        X = study.features()
        common: dict[str, Any] = {"family": family, "rng": run.seed, "n_jobs": run.jobs}
        with showing_progress():
            result = osv.select(
                X,
                study.y,
                study.network,
                fdr=fdr,
                method=method,
                aggregation=aggregation,
                draws=draws,
                covariance=covariance,
                separation=separation,
                groups=_group_above(group_above),
                screen=screen,
                **study.design,
                **common,
            )
            grace = None
            has_path = not isinstance(X, dict) and result.family != "multiclass"
            if run.report and has_path:
                matched = result.network and result.network.edges
                grace = grace_overview(X, study.y, matched, **study.design, **common)
        return folder.write(result, _tables(result), sets, grace=grace)
