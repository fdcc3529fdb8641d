"""Network-guided knockoff selection."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.io.messages import count, examples
from omicsieve.io.study import align
from omicsieve.runtime import control

from .aggregation import AGGREGATIONS
from .candidates import find_candidates
from .draws import Drawer, penalty_grid
from .model import Positions, model_options
from .network import Network, match_network
from .result import KnockoffQuality, NetworkUse, Selection
from .settings import settle, whole_number

DIAGNOSTIC_LIMIT = 1.0


def select(
    X: Any,
    y: Any,
    network: Any = None,
    *,
    fdr: float = 0.1,
    covariates: Any = None,
    aggregation: str | None = None,
    rng: Any = 0,
    n_jobs: int | None = None,
    family: str = "auto",
    method: str = "adaptive",
    draws: int | None = None,
    copies: int | None = None,
    covariance: Any = None,
    separation: str | None = None,
    groups: Any = None,
    screen: int | None = None,
    quantile: float | str = 0.3,
    correction: str = "bh",
    offset: int = 1,
    penalties: Any = None,
) -> Selection:
    """Select the genes that tell about an outcome given all other genes, at a false discovery rate.

    Labelled inputs are aligned by label. Samples with a missing outcome or covariate are dropped,
    and a missing value in X becomes its gene's median.

    Args:
        X: Samples by genes: an array, a DataFrame, a sparse matrix or AnnData.
        y: The outcome: numbers, two labels, or (time, event).
        network: None, a (sparse) adjacency matrix, a table of (gene, gene[, weight]), a networkx
            graph or a path. Weights may be negative.
        fdr: The false discovery rate to hold.
        covariates: Columns of numbers or labels. They are never penalized, and the knockoffs
            condition on them.
        aggregation: How the draws are combined: "vote" (the default), "evalue", "quantile" (the
            default of ``method="paper"``) or "single".
        rng: A seed, a NumPy generator, or None for a new seed.
        n_jobs: The most threads to use. The result does not depend on it.
        family: "continuous", "binary", "survival", or "auto" to tell from ``y``.
        method: "adaptive", or "paper" for Grace-AKO as published: Ledoit-Wolf covariance, SDP
            knockoffs, a cross-validated Grace fit in each draw and quantile aggregation. With
            ``aggregation="single"`` that is Grace-KO.
        draws: Draws for each number of knockoffs; 25 by default.
        copies: Knockoffs a gene. By default the vote uses 1 and 2, and then enough to select a
            single gene; "evalue" uses 2 and the others 1.
        covariance: "factor" (factors plus blocks, the default), "ledoit_wolf", or the genes' own
            covariance matrix given the covariates, of which the correlations are used.
        separation: How s is chosen: "maxent" (the default), "mvr", "sdp" or "equi".
        groups: Select groups of genes as wholes, with the FDR counted over groups. A label for each
            gene, a mapping from gene to group, a correlation above which genes are joined, or
            "auto" for a correlation of 0.9.
        screen: Keep only this many genes, those most correlated with the outcome in a third of
            the samples, and select on the other samples.
        quantile: For quantile aggregation: the quantile, or "adaptive".
        correction: For quantile aggregation: "bh" (Benjamini-Hochberg) or "by"
            (Benjamini-Yekutieli).
        offset: For "quantile" and "single": 0 drops the "1 +" from the count of false discoveries,
            as the paper's code does, and with it the control of the FDR.
        penalties: For ``method="paper"``, what to cross-validate: "paper" (its grids, the
            default), "auto" (l1 scaled to the outcome), or a mapping that replaces some of the
            paper's ``l1``, ``l_graph`` and ``l2``.
    """
    settings = settle(
        fdr=fdr,
        method=method,
        aggregation=aggregation,
        draws=draws,
        copies=copies,
        quantile=quantile,
        correction=correction,
        offset=offset,
        rng=rng,
    )
    paper = method == "paper"
    if penalties is not None and not paper:
        raise ValueError("penalties applies only to method='paper'")
    screen = None if screen is None else whole_number(screen, "screen")
    quiet = control(n_jobs)
    study = align(y, {"X": X}, covariates, family=family)
    labels = study.features[0]
    if covariance is None:
        covariance = "ledoit_wolf" if paper else "factor"
    options = model_options(
        covariance, separation or ("sdp" if paper else "maxent"), groups, labels
    )
    candidates = find_candidates(study, screen, settings.rng, quiet)
    genes = candidates.genes
    given_network = match_network(network, labels)
    tested_network = _among(given_network, genes)
    grid = penalty_grid(penalties or "paper", candidates.outcome) if paper else []
    if grid and tested_network.adjacency is None:
        grid[1] = [0.0]

    model = options.take(genes).fit(
        candidates.values, candidates.covariates, control(n_jobs, "Modelling genes")
    )
    factors, blocks, largest_block, group_of, twins = model.summary()
    representatives = np.unique(group_of, return_index=True)[1]
    drawer = Drawer(
        model,
        representatives,
        candidates.outcome,
        tested_network.laplacian,
        grid,
        settings,
        control(n_jobs, "Drawing knockoffs"),
    )
    verdict = AGGREGATIONS[settings.aggregation](drawer, settings)
    made, diagnostic = drawer.draws, model.diagnostic(quiet)

    def column(values: NDArray[Any], untested: Any = 0) -> NDArray[Any]:
        filled = np.full(len(labels), untested, values.dtype)
        filled[genes] = values
        return filled

    columns = {
        "selected": column(verdict.selected[group_of]),
        "frequency": column(verdict.frequency[group_of]),
        **{
            name: column(scores[group_of], name == "p_value")
            for name, scores in verdict.scores.items()
        },
        "statistic": column(made.statistics.mean(axis=0)[group_of]),
        "effect": column(made.effects.mean(axis=0)),
        "separation": column(model.separation(settings.copies[0], quiet)),
        "diagnostic": column(diagnostic),
        **candidates.marginal,
    }
    notes = study.notes + candidates.notes + given_network.notes
    guarantee = verdict.guarantee
    if options.group_names is not None:
        columns["group"] = options.group_names.to_numpy()[options.groups]
    elif options.grouped:
        columns["group"] = labels.to_numpy(object, copy=True)
        columns["group"][genes] = columns["group"][genes[representatives[group_of]]]
    if options.grouped:
        guarantee += " The FDR counts groups: one is true if any of its genes is."
        notes.append(
            f"Tested {count(len(representatives), 'group')}, and selected "
            f"{verdict.selected.sum():,}."
        )
    notes += _twin_notes(labels[genes], twins, group_of)
    quality = KnockoffQuality(
        options.covariance,
        factors,
        blocks,
        largest_block,
        float(diagnostic.mean()),
        DIAGNOSTIC_LIMIT,
    )
    if paper and not made.statistics.any():
        notes.append("Every fit was empty: the l1 penalties are too large. Try penalties='auto'.")
    return Selection(
        table=pd.DataFrame(columns, labels.to_flat_index().rename("gene")),
        family=study.family,
        guarantee=guarantee,
        explanation=verdict.explanation,
        network=None
        if network is None
        else _network_use(given_network, tested_network, labels[genes], made.trust.mean()),
        knockoffs=quality,
        draws=pd.DataFrame(
            {"copies": made.copies, "selected": made.selected.sum(axis=1), "trust": made.trust}
        ),
        counts=study.counts
        | {"genes": len(labels), "genes_tested": len(genes), "imputed": candidates.imputed},
        notes=notes,
        options=asdict(settings)
        | {
            "outcome": study.outcome_name,
            "covariates": study.covariate_names,
            "covariance": options.covariance,
            "separation": options.separation,
            "groups": "given"
            if options.groups is not None
            else options.group_correlation
            if options.grouped
            else None,
            "screen": screen,
            "penalties": dict(zip(("l1", "l_graph", "l2"), grid, strict=True)) if grid else None,
        },
    )


def _among(network: Network, genes: Positions) -> Network:
    """The edges among the genes at these positions, in their order."""
    if network.adjacency is None:
        return network
    adjacency = network.adjacency[genes][:, genes]
    adjacency.sort_indices()
    return Network(adjacency if adjacency.nnz else None)


def _network_use(given: Network, tested: Network, labels: pd.Index, trust: float) -> NetworkUse:
    first, second, weights = np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
    linked = 0
    if (adjacency := tested.adjacency) is not None:
        degrees = np.diff(adjacency.indptr)
        rows = np.repeat(np.arange(len(labels)), degrees)
        upper = rows < adjacency.indices
        first, second, weights = rows[upper], adjacency.indices[upper], adjacency.data[upper]
        linked = int(np.count_nonzero(degrees))
    edges = pd.DataFrame({"gene_a": labels[first], "gene_b": labels[second], "weight": weights})
    return NetworkUse(edges, linked, given.counts["edges_given"], float(trust))


def _twin_notes(labels: pd.Index, twins: NDArray[np.int64], groups: NDArray[np.int64]) -> list[str]:
    """Name the near-identical genes that are not in one group."""
    split = np.flatnonzero((twins >= 0) & (groups[twins] != groups))
    if len(split) == 0:
        return []
    pairs = sorted({(min(gene, twins[gene]), max(gene, twins[gene])) for gene in split})
    named = "; ".join(f"{examples([labels[a]])} and {examples([labels[b]])}" for a, b in pairs[:5])
    return [
        f"{len(split):,} genes have a near-identical twin (correlation above 0.99), so neither is "
        f"likely to be selected: {named}{'; ...' if len(pairs) > 5 else ''}. groups='auto' tests "
        "them together."
    ]
