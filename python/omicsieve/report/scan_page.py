"""What the report of a ScanResult says."""

import numpy as np
import pandas as pd

from omicsieve.association.scan.result import ScanResult
from omicsieve.messages import count
from omicsieve.report import hits, scan_answer
from omicsieve.report.blocks import Findings, Listing, Panel, Section, name_some, number, p_value
from omicsieve.report.figures import FULL, image, rows_height
from omicsieve.report.hits import gene_columns, layer_names, unit_of
from omicsieve.report.scan_interactions import background_section, interaction_sections
from omicsieve.report.scan_plots import downweighted
from omicsieve.report.scan_wording import member_names, tuple_name

_MAX_ROWS = 15


def _cut(shown: pd.DataFrame, whole: pd.DataFrame) -> str:
    return f"The first {len(shown):,} of {len(whole):,} are shown. " * (len(shown) < len(whole))


def _overview(result: ScanResult) -> Section:
    unit = unit_of(result)
    order = "Genes in the order of their files, since no positions were given."
    if "bp" in result.genes and result.genes["bp"].notna().any():
        order = "Genes by their positions where known, and otherwise in the order of their files."
    dots = "Each dot is a gene alone, and the dashed line is Bonferroni's limit for those."
    if hits.tests_interactions(result):
        test = "test across the layers" if unit == "gene" else f"best listed {unit}"
        dots = f"Each dot is a gene's {test}, and the dashed line is Bonferroni's limit."
    elif result.signals[gene_columns(result)].count().sum() > len(result.signals):
        dots += " Joined dots are a signal of several genes, at its own p-value."
    drawing = image(result, "manhattan", FULL)
    return Section("Overview", [], [Panel("All genes", drawing, f"{order} {dots}", wide=True)])


def _signals(result: ScanResult) -> Section:
    signals = result.signals
    if signals.empty:
        return Section("Signals")
    sizes = signals[gene_columns(result)].notna().sum(axis=1)
    table = signals.assign(
        name=[tuple_name(result, row) for row in signals.itertuples()],
        kind=sizes.map({1: "gene", 2: "pair", 3: "triplet"}),
        p=signals["neg_log10_p"].map(p_value),
    )
    columns = {"name": "Signal", "kind": "Kind", "p": "p", "p_bonferroni": "Bonferroni"}
    text = "Each signal adds to those above it, and its p-value is given them."
    if result.order > 1:
        text += " A pair or a triplet is a signal only if each of its genes contributes."
    caption = "The strongest of similar genes stands for them all, and need not be the cause."
    return Section("Signals", [text], [], Listing.of(table, columns, {"name", "kind"}, caption))


def _strong_genes(result: ScanResult) -> Section:
    genes = result.genes.assign(
        signal=np.isin(np.arange(len(result.genes)), hits.gene_rows(result, result.signals))
    )[hits.is_strong_alone(result)]
    if genes["signal"].all():
        return Section("Genes significant alone")
    table = genes.sort_values("marginal_neg_log10_p", ascending=False).head(_MAX_ROWS)
    table = table.assign(
        layer=[layer_names(result)[layer - 1] for layer in table["layer"]],
        p=table["marginal_neg_log10_p"].map(p_value),
    )
    columns = {"gene": "Gene", "layer": "Layer", "p": "p"}
    caption = f"These pass Bonferroni over the genes. {_cut(table, genes)}"
    if hits.knows_signals(result):
        columns["signal"] = "In a signal"
        caption += "Those in no signal add too little once the signals are known."
    listing = Listing.of(table, columns, {"gene", "layer"}, caption)
    return Section("Genes significant alone", listing=listing)


def _best_tests(result: ScanResult, title: str, among: pd.DataFrame | None = None) -> Section:
    genes = gene_columns(result)
    rows = (result.table if among is None else among).dropna(subset="p")
    if rows.empty:
        return Section(title)
    caption, rows = _cut(rows.head(_MAX_ROWS), rows), rows.head(_MAX_ROWS)
    rows = rows.assign(p=rows["neg_log10_p"].map(p_value))
    if result.order > 1 and result.options["test"] == "overall":
        rows = rows.merge(
            result.components[[*genes, "composite_p"]].drop_duplicates(genes), how="left"
        )
        caption += "The interaction p is that of the composite test, and is not adjusted."
    names = ["Gene"] if unit_of(result) == "gene" else member_names(result)
    columns = dict(zip(genes, names, strict=False)) | {
        "p": "p",
        "p_bh": "BH-adjusted",
        "p_bonferroni": "Bonferroni",
        "p_familywise": "Family-wise",
        "composite_p": "Interaction p",
    }
    return Section(title, listing=Listing.of(rows, columns, set(genes), caption))


def _shares(result: ScanResult) -> Section:
    rows = min(len(result.components), result.significant["bh"], 12)
    if not rows or result.components["share_noise"].head(rows).isna().all():
        return Section("Variance shares")
    drawing = image(result, "variance", FULL, rows_height(rows), top=rows)
    caption = "Estimated by REML. Picking the best tests overstates their shares."
    return Section("Variance shares", [], [Panel("The first hits", drawing, caption, wide=True)])


def _findings(result: ScanResult) -> list[Section]:
    """Only the signals, where any hit may hold a passenger."""
    any_hit, overview = result.significant["bh"] > 0, _overview(result)
    if hits.has_passengers(result) and (len(result.signals) or hits.is_strong_alone(result).any()):
        if hits.knows_signals(result):
            return [_signals(result), overview, _strong_genes(result)]
        others = hits.hits_without_strong_gene(result)
        return [_strong_genes(result), overview, _best_tests(result, "Hits without them", others)]
    if not any_hit or hits.significant(result).empty:
        title = "Best tests" if any_hit else "Best tests, none significant"
        return [_signals(result), overview, _best_tests(result, title), background_section(result)]
    if hits.has_passengers(result):
        return [overview, _best_tests(result, "Best tests, which may not need all of their genes")]
    if hits.tests_interactions(result):
        return [*interaction_sections(result), background_section(result), overview]
    return [_signals(result), overview, _best_tests(result, "Hits"), _shares(result)]


def _fragile(result: ScanResult) -> Section:
    title, fragile = "Findings that rest on a few samples", result.fragile
    if fragile.empty:
        return Section(title)
    table = fragile.assign(
        layer=[layer_names(result)[layer - 1] for layer in fragile["layer"]],
        p=["untestable" if np.isnan(p) else number(p) for p in fragile["p"]],
    ).head(10 * _MAX_ROWS)
    text = (
        "The classical test finds these genes, and the robust test does not, because it treats the "
        "samples named as outliers. They may be a rare subgroup with a true effect, or errors that "
        "the outcome and the gene share. Check their data."
    )
    columns = {
        "gene": "Gene",
        "layer": "Layer",
        "classical_p": "Classical p",
        "p": "Robust p",
        "samples": "Samples",
    }
    listing = Listing.of(table, columns, {"gene", "layer", "samples"}, _cut(table, fragile))
    return Section(title, [text], [], listing)


def _checks(result: ScanResult) -> Section:
    doubted = len(downweighted(result))
    dropped = int((result.sample_weights["outcome_weight"] == 0).sum())
    drawn = count(len(result.sample), "test")
    drawn = f"{drawn} drawn at random" if len(result.sample) < result.n_tests else f"all {drawn}"
    text = []
    panels = [
        Panel(
            "QQ plot",
            image(result, "qq"),
            f"The p-values of {drawn}. With no signal they follow the diagonal. The band is for "
            "independent tests; those that share genes stray further.",
        )
    ]
    if doubted:
        panels.append(
            Panel(
                "Down-weighted samples",
                image(result, "samples"),
                "For a layer, the share of its genes in which the sample is an outlier. For the "
                "outcome, the weight taken from it."
                + f" {count(dropped, 'sample')} lost all weight."
                * (dropped > 0),
            )
        )
    elif result.options["method"] == "robust":
        text.append("No sample was down-weighted much, in the outcome or across a layer.")
    if len(result.untestable):
        reasons = result.untestable.groupby("reason")["gene"]
        text += [f"Not tested ({why}): {name_some(genes.tolist())}." for why, genes in reasons]
    return Section("Checks", text, panels)


def describe_scan(result: ScanResult) -> Findings:
    """Put a scan into words, plots and tables."""
    headline, lead = scan_answer.answer(result)
    found = len(result.signals) > 0 or result.significant["bh"] > 0
    if hits.has_passengers(result) and hits.knows_signals(result):
        found = len(result.signals) > 0
    return Findings(
        title="Interaction scan" if hits.tests_interactions(result) else "Kernel scan",
        study=scan_answer.study(result),
        headline=headline,
        lead=lead,
        found=found,
        facts=scan_answer.facts(result),
        warnings=scan_answer.warnings(result),
        sections=[*_findings(result), _fragile(result), _checks(result)],
    )
