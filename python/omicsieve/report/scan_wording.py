"""A scan's tuples, background and effects in plain words."""

from numbers import Integral
from typing import Any

import pandas as pd

from omicsieve.association.scan.result import ScanResult
from omicsieve.messages import count
from omicsieve.report.blocks import name_some
from omicsieve.report.hits import gene_columns, layer_names
from omicsieve.report.wording import class_names, gene_name, outcome_name


def member_names(result: ScanResult) -> list[str]:
    """What to call each place in a tuple: its layer, unless all have the same one."""
    if result.order == len(result.layers):
        return layer_names(result)
    return ["First gene", "Second gene", "Third gene"][: result.order]


def tuple_name(result: ScanResult, row: Any) -> str:
    """Write the genes of a row of any of a scan's tables, as ``A (snps) × B (expression)``."""
    genes = (getattr(row, column) for column in gene_columns(result))
    return " × ".join(
        f"{gene_name(gene)} ({layer})" if len(result.layers) > 1 else gene_name(gene)
        for gene, layer in zip(genes, member_names(result), strict=True)
        if not pd.isna(gene)
    )


def feature_names(result: ScanResult, interaction: Any) -> list[str]:
    """An interaction's lead features, with their layers where the names alone are alike."""
    leads = (getattr(interaction, f"feature_{place + 1}") for place in range(result.order))
    names = [f"column {lead}" if isinstance(lead, Integral) else str(lead) for lead in leads]
    return [
        f"{name} ({layer})" if names.count(name) > 1 else name
        for name, layer in zip(names, member_names(result), strict=True)
    ]


def has_features(result: ScanResult, interaction: Any) -> bool:
    """A precomputed kernel has none."""
    features = (getattr(interaction, f"feature_{place + 1}") for place in range(result.order))
    return not any(map(pd.isna, features))


def case_name(result: ScanResult) -> str:
    """Say who a binary outcome's cases are, as ``ER = 1``."""
    classes = result.options.get("classes")
    return class_names(result, classes)[1] if classes else "cases"


def effect_scale(result: ScanResult) -> str:
    """What an interaction's size is measured in."""
    return {
        "binary": f"the log odds of {case_name(result)}",
        "survival": "the log hazard",
    }.get(result.options["family"], outcome_name(result))


def explain_direction(result: ScanResult, interaction: Any) -> str:
    """Say in a sentence which way an interaction goes."""
    if interaction.direction not in ("positive", "negative") or not has_features(
        result, interaction
    ):
        return "It has no simple direction in one feature of each gene."
    first, second, *third = feature_names(result, interaction)
    if third:
        return (
            f"As {third[0]} rises, the interaction of {first} and {second} on "
            f"{effect_scale(result)} becomes more {interaction.direction}."
        )
    return (
        f"With both {first} and {second} high, {effect_scale(result)} is "
        f"{'higher' if interaction.effect > 0 else 'lower'} than their separate effects predict."
    )


def background_words(result: ScanResult, limit: int = 6) -> str:
    """List what a composite scan was adjusted for, by kind."""
    parts = []
    for kind, noun in (("gene", "lead gene"), ("pair", "pair")):
        rows = result.background[result.background["kind"] == kind].itertuples()
        if names := [tuple_name(result, row) for row in rows]:
            parts.append(f"{count(len(names), noun)}: {name_some(names, limit)}")
    structure = result.background[result.background["kind"] == "structure"]
    for layer, components in zip(structure["layer"], structure["components"], strict=True):
        parts.append(f"{count(components, 'principal component')} of {layer}")
    return "; ".join(parts)
