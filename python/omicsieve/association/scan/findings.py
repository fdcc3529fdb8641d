"""A scan's signals, its background and its interactions, with their labels."""

from typing import Any

import numpy as np
import pandas as pd

from omicsieve.association.scan.job import Arrays, ScanJob
from omicsieve.association.scan.result import GENE_COLUMNS
from omicsieve.association.scan.tables import among_all, gene_columns, p_columns


def _labels(values: list[Any]) -> pd.Series:
    """As objects, so that a gene numbered 7 stays 7 beside a missing one."""
    return pd.Series(values, dtype=object)


def _members(job: ScanJob, findings: Arrays) -> dict[str, pd.Series]:
    tuples = findings["tuples"].reshape(-1, job.settings.order)
    columns = {name: _labels([None] * len(tuples)) for name in GENE_COLUMNS}
    for name, places, layer in zip(GENE_COLUMNS, tuples.T, job.layer_numbers, strict=False):
        labels = job.layers[layer].genes.take(np.maximum(places, 0)).tolist()
        known = zip(labels, places >= 0, strict=True)
        columns[name] = _labels([label if is_there else None for label, is_there in known])
    return columns


def signals_table(job: ScanJob, signals: Arrays) -> pd.DataFrame:
    """The distinct findings, in the order in which they were made."""
    adjusted = np.minimum(np.exp(signals["log_p"]) * signals["tests"], 1)
    columns = p_columns(signals["log_p"]) | {"p_bonferroni": adjusted}
    return pd.DataFrame(_members(job, signals) | columns)


def background_table(job: ScanJob, background: Arrays) -> pd.DataFrame:
    """Lead genes and pairs, then the layers whose principal components were taken."""
    names = np.array([job.layers[layer].name for layer in job.layer_numbers], object)
    is_member = background["tuples"].reshape(-1, job.settings.order) >= 0
    layers = np.flatnonzero(background["components"])
    kinds = ["gene" if row.sum() == 1 else "pair" for row in is_member]
    owners = [", ".join(dict.fromkeys(names[row])) for row in is_member]
    table = pd.DataFrame(
        {
            "kind": _labels(kinds + ["structure"] * len(layers)),
            "layer": _labels(owners + [job.layers[layer].name for layer in layers]),
            **{
                name: _labels([*genes, *[None] * len(layers)])
                for name, genes in _members(job, background).items()
            },
            "components": np.append(np.zeros(len(kinds), int), background["components"][layers]),
            "p": np.exp(np.append(background["log_p"], background["components_log_p"][layers])),
        }
    )
    return table if job.settings.background else table[:0]


def _leading(job: ScanJob, found: Arrays) -> tuple[Any, Any]:
    """A row for each explained hit: its genes, and the lead feature among each gene's."""
    explained, order = found["interactions"], job.settings.order
    tuples = found["tuples"].reshape(-1, order)[explained["hits"]]
    return tuples, explained["lead_features"].reshape(-1, order)


def interactions_table(job: ScanJob, genes: Arrays, found: Arrays) -> pd.DataFrame:
    """The direction, size and lower orders of the best hit of each leading group."""
    explained = found["interactions"]
    tuples, leads = _leading(job, found)
    columns = {"hit": explained["hits"], **gene_columns(job, tuples)}
    columns["p"] = np.exp(found["log_p"][explained["hits"]])
    for k, number in enumerate(job.layer_numbers):
        layer = job.layers[number]
        columns[f"feature_{k + 1}"] = _labels(
            [
                None if layer.features is None else layer.features[layer.columns[gene][lead]]
                for gene, lead in zip(tuples[:, k], leads[:, k], strict=True)
            ]
        )
    effect, low, high = explained["effects"].reshape(-1, 3).T
    direction = np.select([low > 0, high < 0, low <= high], ["positive", "negative", "unclear"], "")
    columns |= {"effect": effect, "low": low, "high": high, "direction": direction}
    alone = np.exp(genes["marginal_log_p"][among_all(job, tuples)])
    columns |= {f"p_{k}": p for k, p in enumerate(alone.T, 1)}
    pairs = np.exp(explained["pair_log_p"].T)
    return pd.DataFrame(columns | dict(zip(("p_1x2", "p_1x3", "p_2x3"), pairs, strict=False)))


def profiles_table(job: ScanJob, found: Arrays, samples: pd.Index) -> pd.DataFrame:
    """What a plot of each explained hit needs. A precomputed kernel has no feature to show."""
    hits = found["interactions"]["hits"]
    tuples, leads = _leading(job, found)
    outcome = {
        "outcome": job.samples.y,
        "event": job.samples.event,
        "residual": found["interactions"]["residuals"],
    }
    columns = {
        "hit": np.repeat(hits, len(samples)),
        "sample": samples.take(np.tile(np.arange(len(samples)), len(hits))),
    } | {name: np.tile(own, len(hits)) for name, own in outcome.items() if own is not None}
    for k, number in enumerate(job.layer_numbers):
        layer, values = job.layers[number], np.full((len(hits), len(samples)), np.nan)
        for row in range(0 if layer.features is None else len(hits)):
            values[row] = layer.read(tuples[row, k])[0][:, leads[row, k]]
        columns[f"value_{k + 1}"] = values.ravel()
    return pd.DataFrame(columns)
