"""Enrichment of a result in sets of genes."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve._native import benjamini_hochberg
from omicsieve.gene_ids import pair_genes
from omicsieve.io.gene_sets import read_gene_sets
from omicsieve.messages import count, examples
from omicsieve.report.hits import check_result, found_and_tested
from omicsieve.selection.result import Selection

GeneSets: TypeAlias = str | os.PathLike[str] | Mapping[str, Iterable[Any]]

_COLUMNS = {"gene_set": object, "size": int, "found": int, "expected": float, "p": float}
_LEADING_GENES = 8


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _hypergeometric_tail(overlap: int, size: int, found: int, tested: int) -> float:
    if overlap == 0:
        return 1.0
    ways = _log_choose(tested, found)
    terms = (
        math.exp(_log_choose(size, k) + _log_choose(tested - size, found - k) - ways)
        for k in range(overlap, min(size, found) + 1)
    )
    return min(math.fsum(terms), 1.0)


def _members(
    sets: Mapping[str, list[str]], symbols: list[str], least: int
) -> Iterator[tuple[str, list[str]]]:
    """Each set that has enough of these genes, with them as the data spell them."""
    listed = list(dict.fromkeys(chain.from_iterable(sets.values())))
    positions = pair_genes(listed, symbols).positions.tolist()
    spelling = {name: symbols[at] for name, at in zip(listed, positions, strict=True) if at >= 0}
    for name, genes in sets.items():
        inside = sorted({spelling[gene] for gene in genes if gene in spelling})
        if len(inside) >= least:
            yield name, inside


def _symbols(result: Selection) -> NDArray[np.object_]:
    """The gene that each row of the table belongs to, which in several layers is not its label."""
    names = result.table.get("symbol", result.table.index)
    return np.array(list(map(str, names)), object)


def _on_the_ranking(result: Selection, members: list[list[str]]) -> dict[str, list[Any]]:
    """The columns that the tests on the whole ranking give."""
    from omicsieve.report.set_tests import SetTester  # scipy, which a scan does without

    assert result.ranking is not None
    tester, symbols = SetTester(result.ranking), _symbols(result)
    rows_of: dict[str, list[int]] = {}
    for row in np.flatnonzero(tester.tested).tolist():
        rows_of.setdefault(symbols[row], []).append(row)
    columns: dict[str, list[Any]] = {"p": [], "direction": [], "correlation": [], "leading": []}
    classes = []
    for genes in members:
        rows = np.array([row for gene in genes for row in rows_of[gene]])
        p, direction, column = tester.test(rows)
        z_scores = result.ranking.z_scores[rows, column]
        strength = {"up": z_scores, "down": -z_scores, "mixed": np.abs(z_scores)}[direction]
        leading = list(dict.fromkeys(symbols[rows[np.argsort(-strength, kind="stable")]]))
        values = (p, direction, tester.correlation(rows), " ".join(leading[:_LEADING_GENES]))
        for cells, value in zip(columns.values(), values, strict=True):
            cells.append(value)
        classes.append(column)
    if result.family == "multiclass" and result.patients is not None:
        columns["class"] = [result.patients.classes[column] for column in classes]
    return columns


def uses_ranking(result: Any) -> bool:
    """Whether a result's gene sets are tested on the whole ranking, and not only by overlap."""
    return isinstance(result, Selection) and result.ranking is not None


def _found_and_tested(result: Any) -> tuple[set[str], set[str]]:
    if not uses_ranking(result):
        return found_and_tested(result)
    symbols, tested = _symbols(result), result.ranking.profiles.any(axis=0)
    return set(symbols[result.table["selected"].to_numpy() & tested]), set(symbols[tested])


def enrichment(result: Any, gene_sets: GeneSets, *, min_size: int = 3) -> pd.DataFrame:
    """Test each gene set against the other genes tested.

    For a selection, the test asks whether the set's genes are more associated with the outcome
    than the others are. It uses every gene, selected or not, and allows for their correlation.

    For a scan it is hypergeometric, on the genes in tuples that pass Benjamini-Hochberg at 0.05,
    leaving out the partners of a gene that drives its hits or passes Bonferroni alone.

    Args:
        result: A result of ``select`` or ``scan``.
        gene_sets: The path of a GMT file, or the genes of each set.
        min_size: Skip the sets with fewer tested genes than this.

    Returns:
        A row a set, by rising p: ``gene_set``, ``size`` (its tested genes), ``found`` (those
        selected, or in hits), ``expected``, ``p``, ``p_bh`` and ``genes`` (those found). A
        selection adds ``direction`` ("up", "down" or "mixed"), ``correlation`` (the mean within
        the set), ``leading`` (its strongest genes), ``p_overlap`` (the hypergeometric test of
        ``found``) and, with several classes, ``class``. ``attrs["notes"]`` counts the sets tested.
    """
    found, tested = _found_and_tested(check_result(result))
    given = gene_sets if isinstance(gene_sets, Mapping) else read_gene_sets(gene_sets)
    sets = {name: list(map(str, genes)) for name, genes in given.items()}
    members = dict(_members(sets, sorted(tested), max(min_size, 1)))
    rows, hits = [], [[gene for gene in genes if gene in found] for genes in members.values()]
    for (name, genes), own in zip(members.items(), hits, strict=True):
        p = _hypergeometric_tail(len(own), len(genes), len(found), len(tested))
        rows.append((name, len(genes), len(own), len(genes) * len(found) / len(tested), p))
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    table["genes"] = [" ".join(own) for own in hits]
    note = (
        f"{len(table):,} of {count(len(sets), 'gene set')} hold at least {min_size} of the "
        f"{count(len(tested), 'gene')} tested"
    )
    if uses_ranking(result):
        overlap = table["p"].copy()
        table = table.assign(**_on_the_ranking(result, list(members.values())), p_overlap=overlap)
        note += "."
    else:
        note += f", of which {len(found):,} count as found."
    table.insert(5, "p_bh", benjamini_hochberg(table["p"].to_numpy(float)))
    table = table.sort_values("p", kind="stable", ignore_index=True)
    if table.empty:
        listed = chain.from_iterable(sets.values())
        note += f" The sets list {examples(listed)}; the data have {examples(sorted(tested))}."
    table.attrs["notes"] = [note]
    return table
