"""``omicsieve select``."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import omicsieve as osv
from omicsieve.cli import options as shared


def select(
    expression: Annotated[
        Path, Argument(metavar="EXPRESSION", help="Matrix of genes and samples, either way round.")
    ],
    phenotypes: shared.Phenotypes,
    outcome: shared.Outcome,
    out: shared.Out,
    event: Annotated[
        str | None,
        Option(metavar="COL", help="The column of events, when the outcome is a survival time."),
    ] = None,
    family: Annotated[
        Literal["auto", "continuous", "binary", "survival"], Option(help="The outcome's kind.")
    ] = "auto",
    covariates: shared.Covariates = None,
    categorical: shared.Categorical = None,
    more_phenotypes: shared.MorePhenotypes = None,
    network: Annotated[
        Path | None,
        Option(metavar="FILE", help="Edge list, SIF, STRING, GraphML, or KGML file or folder."),
    ] = None,
    min_score: Annotated[
        float | None, Option(metavar="X", help="Keep the edges with at least this score.")
    ] = None,
    id_map: Annotated[
        Path | None, Option(metavar="FILE", help="Table from the network's ids to gene symbols.")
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
        float | None,
        Option(metavar="R", help="Test genes together whose correlation is above this."),
    ] = None,
    screen: Annotated[
        int | None, Option(metavar="N", help="First keep N genes, on a split of the samples.")
    ] = None,
    log_outcome: shared.LogOutcome = False,
    log_offset: shared.LogOffset = 0.0,
    log_cpm: Annotated[
        bool, Option("--log-cpm", help="Turn raw counts into log counts per million.")
    ] = False,
    most_variable: Annotated[
        int | None, Option(metavar="N", help="Keep the N genes with the largest variance.")
    ] = None,
    samples_in: shared.SamplesIn = None,
    decimal: shared.Decimal = None,
    repeats: shared.Repeats = "highest",
    gene_sets: shared.GeneSets = None,
    report: shared.Report = True,
    excel: shared.Excel = False,
    overwrite: shared.Overwrite = False,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
) -> None:
    """Select the genes that drive a trait, with the false discovery rate under control."""
    options = dict(locals())
    from omicsieve.cli import columns
    from omicsieve.cli.console import showing_progress
    from omicsieve.cli.run_folder import RunFolder
    from omicsieve.selection.grace_overview import grace_overview

    if network is None and (min_score is not None or id_map is not None):
        raise ValueError("--min-score and --id-map need --network")
    tables = [phenotypes, *(more_phenotypes or [])]
    folder = RunFolder("select", options, [expression, *tables, network, id_map, gene_sets])
    if folder.finished:
        return folder.show_again()

    sets = osv.io.read_gene_sets(gene_sets) if gene_sets else None
    edges = network and osv.read_network(network, min_score=min_score, id_map=id_map)
    traits = osv.read_phenotypes(*tables, decimal=decimal)
    values = columns.outcome(traits, outcome, log_outcome, log_offset)
    y = values if event is None else (values, columns.column(traits, event, "--event"))
    adjusted = columns.covariates(traits, covariates, categorical)
    genes = osv.read_matrix(
        expression, samples=traits.index, samples_in=samples_in, decimal=decimal, repeats=repeats
    )
    if log_cpm:
        genes = osv.io.log_cpm(genes)
    if most_variable is not None:
        genes = osv.io.most_variable(genes, most_variable)

    with showing_progress():
        result = osv.select(
            genes,
            y,
            edges,
            fdr=fdr,
            covariates=adjusted,
            family=family,
            method=method,
            aggregation=aggregation,
            draws=draws,
            covariance=covariance,
            separation=separation,
            groups=group_above,
            screen=screen,
            rng=seed,
            n_jobs=jobs,
        )
        grace = None
        if report:
            matched = result.network and result.network.edges
            grace = grace_overview(
                genes, y, matched, covariates=adjusted, family=family, rng=seed, n_jobs=jobs
            )
    return folder.write(result, {"genes": result.ranked}, sets, grace=grace)
