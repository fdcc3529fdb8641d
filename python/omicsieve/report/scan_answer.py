"""The top of a scan's report: what was analysed, the answer and the warnings."""

import math

from omicsieve.association.scan.result import ScanResult
from omicsieve.messages import count
from omicsieve.report import hits
from omicsieve.report import scan_wording as words
from omicsieve.report.blocks import name_some, number, p_value
from omicsieve.report.citations import study_words
from omicsieve.report.hits import SIGNIFICANCE, records, unit_of
from omicsieve.report.scan_interactions import leading_hits
from omicsieve.report.wording import gene_name

_HIGH_INFLATION = 1.5
_LEAST_SAMPLE = 20  # tests, for their median to say anything
_RATE = f"at a false discovery rate of {SIGNIFICANCE}"


def study(result: ScanResult) -> str:
    """The outcome, the samples and the layers."""
    options, sizes = result.options, result.genes["layer"].value_counts()
    who = study_words(
        options["outcome"], options["family"], result.n_samples, options["covariates"]
    )
    layers = ", ".join(
        f"{name} ({count(int(sizes.get(number, 0)), 'gene')})"
        for number, name in enumerate(result.layers, 1)
    )
    return f"{result.description or f'Analysed {who}.'} Scanned {layers}."


def _passing(result: ScanResult) -> str:
    """How many tests pass Benjamini-Hochberg."""
    passing, tests = result.significant["bh"], count(result.n_tests, unit_of(result))
    what = "are significant" if passing > 1 else "is significant"
    if hits.tests_interactions(result):
        what = f"{'have' if passing > 1 else 'has'} a significant interaction"
    is_bound = not result.counts_are_exact["bh"] and passing < result.n_tests
    many = f"{'At least ' * is_bound}{passing:,}" if passing else "None"
    if is_bound and passing - 1 == result.options["top"]:
        many = f"Over {passing - 1:,}"
    return f"{many} of {tests} {what} {_RATE}"


def _best(result: ScanResult) -> list[str]:
    best = next(iter(records(result.table.head(1).dropna(subset="p"))), None)
    if best is None:
        return [f"No {unit_of(result)} has p ≤ {result.options['max_p']:.3g}, so none is listed."]
    name = gene_name(best.gene_1) if unit_of(result) == "gene" else words.tuple_name(result, best)
    sentences = [f"The best is {name}, with p = {p_value(best.neg_log10_p)}."]
    if not result.significant["bh"]:
        chance = best.p_bonferroni
        often = f"in up to {chance:.0%} of such scans" if chance < 0.5 else "often"
        sentences.append(f"Chance alone gives one as good {often}.")
    return sentences


def _name_signals(result: ScanResult, limit: int = 5) -> str:
    named = [
        f"{words.tuple_name(result, row)}, p = {p_value(row.neg_log10_p)}"
        for row in records(result.signals.head(limit))
    ]
    rest = len(result.signals) - limit
    return "; ".join(named) + f"; and {rest:,} more" * (rest > 0)


def _of_genes(result: ScanResult) -> tuple[str, list[str]]:
    passing = hits.significant(result)["gene_1"].tolist()
    if len(passing) < 2:
        return _passing(result), _best(result)
    if result.signals.empty:
        return _passing(result), [*_best(result), f"Also significant: {name_some(passing[1:])}."]
    signals = count(len(result.signals), "distinct signal")
    return _passing(result), [f"They come down to {signals}: {_name_signals(result)}."]


def _of_signals(result: ScanResult) -> tuple[str, list[str]]:
    signals, unit = result.signals, unit_of(result)
    among = f"among {count(result.n_tests, unit)}"
    alone = result.genes[hits.is_strong_alone(result)].sort_values("marginal_p")["gene"].tolist()
    carried = (
        f"{_passing(result)}, but one strong gene makes a hit of every {unit} that holds it, so "
        "that is no count of findings."
    )
    if len(signals):
        lead = [f"{_name_signals(result)}.", *[carried] * (result.significant["bh"] > 1)]
        return f"{count(len(signals), 'distinct signal')} {among}", lead
    if not result.significant["bh"]:
        return _passing(result), _best(result)
    if hits.knows_signals(result):
        unsplit = "None both passes Bonferroni and needs each of its genes."
        return f"No distinct signal {among}", [f"{_passing(result)}.", unsplit]
    if alone:
        verb = "are" if len(alone) > 1 else "is"
        headline = f"{count(len(alone), 'gene')} {verb} significant alone, in a scan of "
        return headline + count(result.n_tests, unit), [f"{name_some(alone)}.", carried]
    return _passing(result), _best(result)


def _of_interactions(result: ScanResult) -> tuple[str, list[str]]:
    headline, lead = _passing(result), _best(result)
    if result.significant["bh"] and len(leading := leading_hits(result)):
        first = records(leading)[0]
        if first.Index in result.interactions["hit"].tolist():
            lead.append(words.explain_direction(result, first))
        if alike := getattr(first, "alike", 0):
            lead.append(f"It stands for {count(alike, 'near-identical hit')} as well.")
    if len(result.signals):
        if result.significant["bh"] > len(result.signals):
            lead.append(f"{headline}, but one true interaction can make many hits.")
        among = count(result.n_tests, unit_of(result))
        headline = f"{count(len(result.signals), 'distinct interaction')} among {among}"
    elif result.significant["bh"] and not result.significant["bonferroni"]:
        lead.append("None passes Bonferroni.")
    if len(result.background):
        lead.append(f"All were tested beyond a background of {words.background_words(result, 4)}.")
    return headline, lead


def answer(result: ScanResult) -> tuple[str, str]:
    """The headline, and the sentences under it."""
    if hits.tests_interactions(result):
        headline, lead = _of_interactions(result)
    else:
        headline, lead = (_of_signals if hits.has_passengers(result) else _of_genes)(result)
    return headline, " ".join(lead)


def _inflation(result: ScanResult) -> float:
    """Of a few tests, or of tuples that were chosen for their promise, it means nothing."""
    is_telling = len(result.sample) >= _LEAST_SAMPLE and not result.options.get("chosen_tuples")
    return result.inflation if is_telling else math.nan


def warnings(result: ScanResult) -> list[str]:
    """What to know before trusting the answer."""
    unit, any_hit, found = unit_of(result), result.significant["bh"] > 0, []
    if not hits.knows_signals(result) and hits.has_passengers(result) and any_hit:
        found.append(
            "This result was stored by a version that did not look for distinct signals. Run the "
            f"scan again to learn which {unit}s need all of their genes."
        )
    if hits.tests_interactions(result) and any_hit and not result.options.get("background"):
        found.append(
            f"Each {unit} was tested by itself, with no background. A hit may stand in for the "
            "plain effect of another gene that its product follows."
        )
    if result.shortlist_too_short:
        found.append(
            "The shortlist may have been too short, so further interactions may be missing. Those "
            "listed are valid. A larger max_p or top widens it."
        )
    if len(result.fragile):
        found.append(
            "Significant only through a few outlying samples, and listed below: "
            f"{name_some(result.fragile['gene'].tolist(), 6)}."
        )
    if _inflation(result) > _HIGH_INFLATION and any_hit:
        found.append(
            f"The inflation factor is {result.inflation:.1f}. Either many genes carry signal, or "
            "something that the covariates miss, such as batch or ancestry, acts on many at once."
        )
    if result.truncated and not hits.has_passengers(result):
        found.append("The list was cut at its limit, so its BH-adjusted values are upper bounds.")
    return found


def facts(result: ScanResult) -> dict[str, str]:
    """The numbers in the boxes."""
    units, passing = f"{unit_of(result)}s", result.significant["bonferroni"]
    counted = {
        "pass Bonferroni": "≥ " * (not result.counts_are_exact["bonferroni"]) + number(passing)
    }
    if hits.has_passengers(result):
        counted = {"genes significant alone": number(int(hits.is_strong_alone(result).sum()))}
    return {
        "samples": number(result.n_samples),
        f"{units} tested": number(result.n_tests),
        **counted,
        "inflation factor": number(_inflation(result)),
        f"test, {result.options['method']}": result.options["test"],
    }
