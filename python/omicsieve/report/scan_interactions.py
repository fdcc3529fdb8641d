"""The sections of a composite scan's report."""

from itertools import combinations

import pandas as pd

from omicsieve.association.scan.result import ScanResult
from omicsieve.messages import count
from omicsieve.report import scan_wording as words
from omicsieve.report.blocks import Listing, Panel, Section, name_some, p_value
from omicsieve.report.figures import HALF, image
from omicsieve.report.hits import gene_columns, knows_signals, records, significant, unit_of
from omicsieve.report.wording import interval

_MAX_ROWS = 20
_PLOTTED = 3
_POINTS = {
    "continuous": "Means",
    "binary": "Shares of cases",
    "survival": "Observed over expected events",
}


def _keys(result: ScanResult, table: pd.DataFrame) -> list[tuple[object, ...]]:
    return list(table[gene_columns(result)].itertuples(index=False, name=None))


def leading_hits(result: ScanResult) -> pd.DataFrame:
    """The significant hits that are signals or the best of their group, with what is known."""
    hits = significant(result)
    if "group" not in hits:
        return hits.head(_MAX_ROWS)
    signals = set(_keys(result, result.signals))
    hits = hits.assign(
        distinct=pd.Series([key in signals for key in _keys(result, hits)], hits.index, bool),
        alike=(hits["group"].map(hits["group"].value_counts()) - 1).astype(int),
    )
    hits = hits[hits["distinct"] | (hits["group"] == hits.index)]
    hits = hits.sort_values("distinct", ascending=False, kind="stable")
    known = result.interactions.set_index("hit").drop(columns=[*gene_columns(result), "p"])
    return hits.head(max(_MAX_ROWS, len(signals))).join(known)


def _hits_listing(result: ScanResult, hits: pd.DataFrame) -> Listing:
    genes = gene_columns(result)
    shown = hits.assign(p=hits["neg_log10_p"].map(p_value))
    caption = f"{len(hits):,} of {count(len(significant(result)), 'significant hit')}."
    if "effect" in hits:
        for place, column in enumerate(genes, 1):
            shown[column] = [
                str(gene) if pd.isna(lead) or str(lead) == str(gene) else f"{gene} ({lead})"
                for gene, lead in zip(hits[column], hits[f"feature_{place}"], strict=True)
            ]
        rows = records(hits)
        shown["direction"] = [row.direction or "–" for row in rows]
        shown["size"] = [
            "–" if pd.isna(r.effect) else interval(r.effect, r.low, r.high) for r in rows
        ]
        caption += (
            " A distinct hit passes Bonferroni given the distinct ones before it; the others may "
            "only echo those. The size "
            f"is the change in {words.effect_scale(result)} for the product of the lead features "
            "(in brackets, where a gene has its own), each in standard deviations. Its 95% "
            "interval does not allow for the search, which favours overestimates."
        )
    columns = dict(zip(genes, words.member_names(result), strict=True)) | {
        "p": "p",
        "distinct": "Distinct",
        "direction": "Direction",
        "size": "Size (95% interval)",
        "p_bonferroni": "Bonferroni",
        "p_bh": "BH",
        "p_familywise": "Family-wise",
    }
    return Listing.of(shown, columns, {*genes, "size"}, caption)


def _pictures(result: ScanResult, explained: pd.DataFrame) -> Section:
    is_adjusted = bool(result.options["covariates"]) or len(result.background) > 0
    if explained["distinct"].any():
        explained = explained[explained["distinct"]]
    rows = [row for row in records(explained) if words.has_features(result, row)]
    panels = []
    for row in rows[: _PLOTTED if is_adjusted else _PLOTTED + 1]:
        title, caption = words.tuple_name(result, row), words.explain_direction(result, row)
        panels.append(Panel(title, image(result, "interaction", HALF, 3.9, hit=row.Index), caption))
        if is_adjusted:
            drawing = image(result, "interaction", HALF, 3.9, hit=row.Index, adjusted=True)
            caption = "What is left once the covariates and the background are allowed for."
            panels.append(Panel("The same, adjusted", drawing, caption))
    gaps = "Lines that are not parallel show an interaction."
    if result.order == 3:
        gaps = (
            "In a three-way interaction, the gap between the two blue lines changes from left to "
            "right, and that between the orange and red ones changes differently."
        )
    if result.options["family"] != "continuous":
        gaps += f" The test judges that on the scale of {words.effect_scale(result)}."
    text = (
        f"{_POINTS[result.options['family']]}, with 95% intervals and the numbers of samples. "
        f"Features with many values are cut into thirds or halves. {gaps}"
    )
    return Section("What the interactions look like", [text] * bool(panels), panels)


def _lower_orders(result: ScanResult, explained: pd.DataFrame) -> Section:
    places = range(1, result.order + 1)
    columns = {"tuple": "Hit"} | {f"p_{place}": f"Gene {place} alone" for place in places}
    columns |= {f"p_{a}x{b}": f"{a} × {b}" for a, b in combinations(places, 2)}
    named = explained.assign(tuple=[words.tuple_name(result, r) for r in records(explained)])
    caption = (
        "Unadjusted p-values, given the covariates but not the background. A hit's own test "
        "already allows for these effects, so it does not need them to be significant."
    )
    return Section("Effects of lower order", listing=Listing.of(named, columns, {"tuple"}, caption))


def _groups(result: ScanResult, hits: pd.DataFrame) -> Section:
    passing, rows = significant(result), []
    for hit in records(hits[(hits["alike"] > 0) & (hits["group"] == hits.index)]):
        others = passing[passing["group"] == hit.Index].iloc[1:]
        names = [" × ".join(map(str, key)) for key in _keys(result, others)]
        rows.append((words.tuple_name(result, hit), len(names), name_some(names, 5)))
    if not rows:
        return Section("Near-identical hits")
    text = (
        "The genes of these hits are so correlated that their products are nearly the same. "
        "Read each group as one finding: the data say little about which member is the true one."
    )
    columns = {"best": "Best hit", "size": "Others", "names": "Which"}
    table = pd.DataFrame(rows, columns=list(columns))
    return Section("Near-identical hits", [text], [], Listing.of(table, columns, {"best", "names"}))


def background_section(result: ScanResult) -> Section:
    """What every test was adjusted for."""
    if not result.options.get("background"):
        return Section("Background")
    if result.background.empty:
        text = "It is empty: nothing of lower order, and no broad structure, is significant."
        return Section("Background", [text])
    names = [
        f"{count(row.components, 'principal component')} of {row.layer}"
        if row.kind == "structure"
        else words.tuple_name(result, row)
        for row in records(result.background)
    ]
    kinds = {"gene": "lead gene", "pair": "interacting pair", "structure": "broad structure"}
    table = result.background.assign(name=names, kind=result.background["kind"].map(kinds))
    text = (
        "A product of genes can stand in for any effect that the model lacks, such as a third "
        f"gene's. So every {unit_of(result)} was tested beyond these, which were found first."
    )
    columns = {"name": "Adjusted for", "kind": "Kind", "p": "p when added"}
    return Section("Background", [text], [], Listing.of(table, columns, {"name", "kind"}))


def interaction_sections(result: ScanResult) -> list[Section]:
    """The significant interactions: their sizes, pictures, lower orders and groups."""
    hits = leading_hits(result)
    sections = [Section("Interactions", listing=_hits_listing(result, hits))]
    if knows_signals(result):
        explained = hits[hits.index.isin(result.interactions["hit"])]
        if len(explained):
            sections += [_pictures(result, explained), _lower_orders(result, explained)]
        sections.append(_groups(result, hits))
    return sections
