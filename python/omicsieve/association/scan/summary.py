"""A scan's result as text."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from omicsieve.messages import count

if TYPE_CHECKING:
    from omicsieve.association.scan.result import ScanResult

_UNITS = {1: "gene", 2: "pair", 3: "triplet"}
_SCALES = {"binary": "log odds", "survival": "log hazard"}
_SHOWN = 10


def _genes(result: "ScanResult", row: Any) -> str:
    """The genes in a row of any table, each with its layer if there are several."""
    named = []
    for place, layer in enumerate(result.gene_layers, 1):
        gene = getattr(row, f"gene_{place}")
        if gene is not None:
            named.append(f"{gene} ({layer})" if len(result.layers) > 1 else str(gene))
    return " x ".join(named)


def _rows(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples())


def _p(neg_log10_p: float) -> str:
    return f"p = {10**-neg_log10_p:.2g}" if neg_log10_p < 300 else "p < 1e-300"


def _more(table: pd.DataFrame) -> list[str]:
    return [f"  and {len(table) - _SHOWN:,} more"] if len(table) > _SHOWN else []


def background_sentence(result: "ScanResult") -> str:
    """What a composite scan was adjusted for."""
    if not result.options.get("background"):
        return "Each tuple was tested by itself, with no background."
    parts = [
        f"{count(row.components, 'principal component')} of {row.layer}"
        if row.kind == "structure"
        else _genes(result, row)
        for row in _rows(result.background)
    ]
    found = ", ".join(parts) or "no gene or component, since none is significant"
    return f"Adjusted for a background of {found}; and for unmeasured causes, as far as they show."


def _effects(result: "ScanResult") -> dict[str, str]:
    scale = _SCALES.get(result.options["family"], "outcome")
    effects = {}
    for row in _rows(result.interactions.dropna(subset="effect")):
        features = [getattr(row, f"feature_{place + 1}") for place in range(result.order)]
        through = "" if None in features else f" of {' x '.join(map(str, features))}"
        effects[_genes(result, row)] = (
            f"; {scale} {row.effect:+.3g} ({row.low:.3g} to {row.high:.3g}) per SD{through}"
        )
    return effects


def _signals(result: "ScanResult", is_composite: bool) -> list[str]:
    signals = result.signals
    noun = "interaction" if is_composite else "signal"
    if signals.empty:
        if result.significant["bonferroni"] and result.order > 1:
            return ["No distinct signal: in no hit does every gene contribute."]
        return [f"No {noun} passes Bonferroni."]
    effects = _effects(result) if is_composite else {}
    given = ", each given those above it" if len(signals) > 1 else ""
    lines = [f"{count(len(signals), f'distinct {noun}')}{given}:"]
    for row in _rows(signals.head(_SHOWN)):
        genes = _genes(result, row)
        lines.append(f"  {genes}: {_p(row.neg_log10_p)}{effects.get(genes, '')}")
    return lines + _more(signals)


def _counts(result: "ScanResult", listed: int) -> str:
    def passing(rule: str, name: str) -> str:
        number = result.significant[rule]
        claim = f"{number:,} {'passes' if number == 1 else 'pass'} {name}"
        if result.counts_are_exact[rule]:
            return claim
        return f"at least {claim}" if number else f"no listed test passes {name}"

    verdict = f"{passing('bonferroni', 'Bonferroni')} and {passing('bh', 'Benjamini-Hochberg')}"
    if listed and not any(result.significant.values()):
        verdict = "none of them passes Bonferroni or Benjamini-Hochberg"
    best = "the best " if result.truncated else ""
    return f"{best}{listed:,} with p <= {result.options['max_p']:.3g}; {verdict} at 0.05"


def _fragile(result: "ScanResult") -> list[str]:
    if result.fragile.empty:
        return []
    lines = ["Resting on a few samples that were treated as outliers, so check their data:"]
    for row in _rows(result.fragile.head(_SHOWN)):
        lines.append(
            f"  {row.gene} ({result.layers[row.layer - 1]}): classical p = {row.classical_p:.2g}, "
            f"from samples {row.samples}"
        )
    return lines + _more(result.fragile)


def summarize(result: "ScanResult") -> str:
    """What was analysed, the distinct findings, the counts and the notes."""
    options, hits = result.options, result.table.dropna(subset="p")
    is_composite = options["test"] == "composite" and result.order > 1
    unit = "matched gene" if options.get("matched") else _UNITS[result.order]
    # Beside a signal, most hits of the overall test are that signal with any passenger.
    has_passengers = len(result.signals) and result.order > 1 and not is_composite
    heading = (
        f"{options['test'].capitalize()} test ({options['method']}) of "
        f"{count(result.n_tests, unit)} in {result.n_samples:,} samples"
    )
    counts = _counts(result, len(hits))
    lines = [result.description, f"{heading}." if has_passengers else f"{heading}: {counts}"]
    # A result of format 1 has no model, and nobody looked for its signals.
    if result.model is not None:
        lines += [background_sentence(result)] * is_composite + _signals(result, is_composite)
    if has_passengers:
        lines.append(f"Most hits repeat a signal beside other genes. The table has {counts}.")
    lines += _fragile(result)
    if "group" in hits:
        hits = hits[hits["group"] == hits.index].drop(columns="group")
    if len(hits) and not has_passengers:
        shown = hits.head(_SHOWN).drop(columns="status")
        lines.append(shown.to_string(index=False, float_format="{:.3g}".format))
    return "\n".join(line for line in dict.fromkeys(lines + result.notes) if line)
