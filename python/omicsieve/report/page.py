"""One self-contained HTML page for a result."""

import os
from importlib import resources
from typing import Any

import jinja2
import pandas as pd

from omicsieve._version import __version__
from omicsieve.prediction.result import Signature
from omicsieve.report.blocks import Findings, Listing, Section
from omicsieve.report.gene_sets import GeneSets, enrichment, uses_ranking
from omicsieve.report.hits import SIGNIFICANCE, check_result
from omicsieve.report.paragraph import describe_methods
from omicsieve.report.scan_page import describe_scan
from omicsieve.report.selection_page import describe_selection
from omicsieve.report.signature_page import describe_signature
from omicsieve.report.wording import directions
from omicsieve.selection.result import Selection
from omicsieve.storage import write_text

_SET_COLUMNS = {
    "gene_set": "Gene set",
    "size": "Tested",
    "found": "Found",
    "expected": "Expected",
    "p": "p",
    "p_bh": "BH-adjusted",
    "genes": "Genes found",
}
_RANKED_SET_COLUMNS = {
    "gene_set": "Gene set",
    "size": "Tested",
    "class": "Class",
    "direction": "Direction",
    "p": "p",
    "p_bh": "BH-adjusted",
    "leading": "Leading genes",
}


def _gene_sets(result: Any, gene_sets: GeneSets | pd.DataFrame) -> Section:
    table = gene_sets if isinstance(gene_sets, pd.DataFrame) else enrichment(result, gene_sets)
    if "p_bh" not in table or "notes" not in table.attrs:
        raise ValueError("gene_sets must be a GMT file, a mapping, or what enrichment() returned")
    note, enriched = table.attrs["notes"][0], int((table["p_bh"] <= SIGNIFICANCE).sum())
    if table.empty:
        return Section("Gene sets", [note])
    verdict = f"{enriched} sets are" if enriched > 1 else f"{'One' if enriched else 'No'} set is"
    text = f"{verdict} enriched at a false discovery rate of {SIGNIFICANCE}. {note}"
    if uses_ranking(result):
        up, down = directions(result)
        sets = table.head(min(max(enriched, 10), 50))
        sets = sets.assign(direction=sets["direction"].replace({"up": up, "down": down}))
        columns = _RANKED_SET_COLUMNS
        caption = (
            "Each set is compared with the other genes on the whole ranking, allowing for genes "
            "that rise and fall together. A mixed set has strong genes in both directions."
        )
    else:
        sets, columns = table[table["found"] > 0].head(10), _SET_COLUMNS
        if sets.empty:
            return Section("Gene sets", [f"{note} None holds a gene that was found."])
        caption = "Hypergeometric tests against the genes tested, which treat genes as independent."
    names = {"gene_set", "genes", "class", "direction", "leading"}
    return Section("Gene sets", [text], [], Listing.of(sets, columns, names, caption))


def _findings(result: Any, grace: Any, validation: Any) -> Findings:
    if isinstance(result, Signature):
        return describe_signature(result, validation)
    if validation is not None:
        raise ValueError("validation applies only to a signature")
    is_selection = isinstance(check_result(result), Selection)
    return describe_selection(result, grace) if is_selection else describe_scan(result)


def write_report(
    result: Any,
    path: str | os.PathLike[str],
    *,
    gene_sets: GeneSets | pd.DataFrame | None = None,
    grace: Any = None,
    validation: Any = None,
    title: str | None = None,
    command: str | None = None,
) -> None:
    """Write a result as one HTML page that needs no network and runs no script.

    Args:
        result: A result of ``select``, ``scan`` or ``signature``.
        path: The file to write, atomically.
        gene_sets: A GMT file or the genes of each set, to test for enrichment; or the table that
            ``enrichment`` made of them.
        grace: A fitted ``GraceCV``, whose path and cross-validation join a selection's report.
        validation: What a signature's ``validate`` returned for another cohort.
        title: The page's title. By default, the analysis and the outcome.
        command: The command line to show beside the settings.
    """
    if gene_sets is not None and isinstance(result, Signature):
        raise ValueError("gene_sets applies only to a result of select or scan")
    findings = _findings(result, grace, validation)
    with_sets = gene_sets is not None and (findings.found or uses_ranking(result))
    if gene_sets is not None and with_sets:
        checks = [section.title for section in findings.sections].index("Checks")
        findings.sections.insert(checks, _gene_sets(result, gene_sets))
    outcome = result.options["outcome"]
    paragraph, references = describe_methods(result, with_sets)
    source = resources.files(__package__).joinpath("templates/report.html.j2").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(source).render(
        title=title or (findings.title if outcome == "y" else f"{findings.title} for {outcome}"),
        findings=findings,
        notes=[note for note in result.notes if not findings.study.startswith(note)],
        methods=paragraph,
        references=references,
        options=result.options,
        command=command,
        version=__version__,
    )
    write_text(path, page)
