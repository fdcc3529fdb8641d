"""What `select` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import pandas as pd

_SHOWN_GENES = 20
_NEAREST_MISSES = 5
_SHOWN_COLUMNS = ["group", "frequency", "e_value", "p_value", "effect", "correlation", "marginal_p"]


@dataclass(frozen=True)
class NetworkUse:
    """How much of the network matched the genes, and how far the data supported it.

    Attributes:
        edges: The matched edges, as ``gene_a``, ``gene_b`` and ``weight``.
        genes_matched: Tested genes with at least one edge.
        edges_given: Edges in the network as it was given.
        trust: From 0 (ignored) to 1 (followed in full), averaged over the draws.
    """

    edges: pd.DataFrame
    genes_matched: int
    edges_given: int
    trust: float


@dataclass(frozen=True)
class KnockoffQuality:
    """The model that the knockoffs came from, and how well it fits.

    Attributes:
        covariance: ``"factor"``, ``"ledoit_wolf"`` or ``"given"``.
        factors: Principal components that the knockoffs share with the genes.
        blocks: Sets of genes modelled jointly once the factors are removed.
        largest_block: Genes in the largest of them.
        diagnostic: The mean of the table's ``diagnostic`` over the tested genes. Valid knockoffs
            give about 0.
        limit: A diagnostic above this means that the knockoffs are too easy to tell apart.
    """

    covariance: str
    factors: int
    blocks: int
    largest_block: int
    diagnostic: float
    limit: float


@dataclass(frozen=True, repr=False)
class Selection:
    """The genes that `select` chose, with the evidence for every gene.

    Attributes:
        table: A row for each gene, in the order of X. Its columns:

            - ``selected``
            - ``frequency``: the share of draws that selected the gene; in a vote, the highest
              share among the sets of draws.
            - ``statistic``: the mean knockoff statistic, positive where the gene beats its
              knockoffs.
            - ``effect``: the mean shrunken coefficient, in standard deviations of the outcome
              for one of the gene. Positive means a higher value, a case, or a higher hazard.
            - ``correlation``, ``marginal_p``: the gene alone against the outcome, given the
              covariates, with no correction for multiple testing.
            - ``separation``: 1 minus the gene's correlation with its knockoff. A gene near 0
              cannot be told from the genes that it resembles.
            - ``diagnostic``: how much more the part of the gene that knockoffs replace is
              correlated with other genes than noise would be (a ratio of mean squares, minus 1).
            - ``status``: ``"tested"``, or why the gene could not be.
            - ``e_value``, ``p_value``, ``group``: only with the options that produce them.
        family: ``"continuous"``, ``"binary"`` or ``"survival"``.
        guarantee: What is proved, and what is only measured, about the error rate.
        explanation: How the genes were chosen or, if none was, why.
        network: None if no network was given.
        knockoffs: The knockoff model and its diagnostic.
        draws: A row for each knockoff draw: ``copies``, ``selected`` (a count) and ``trust``.
        counts: Samples and genes used, dropped or imputed.
        notes: The same in sentences, with anything else that needs attention.
        options: The settings of the call.
    """

    table: pd.DataFrame
    family: str
    guarantee: str
    explanation: str
    network: NetworkUse | None
    knockoffs: KnockoffQuality
    draws: pd.DataFrame
    counts: dict[str, int]
    notes: list[str]
    options: dict[str, Any]

    @property
    def selected(self) -> list[Hashable]:
        """Labels of the selected genes (positions for a plain array), in the order of X."""
        return self.table.index[self.table["selected"]].tolist()

    @property
    def ranked(self) -> pd.DataFrame:
        """The table with the selected genes first, by falling evidence."""
        return self.table.sort_values(["selected", "frequency", "statistic"], ascending=False)

    @property
    def nearest_misses(self) -> pd.DataFrame:
        """The table's rows for the few unselected genes that came closest."""
        ranked = self.ranked
        return ranked[~ranked["selected"] & (ranked["status"] == "tested")].head(_NEAREST_MISSES)

    def summary(self) -> str:
        """The result in words, with the selected genes or the nearest misses."""
        count = len(self.selected)
        lines = [
            f"Selected {count:,} of {self.counts['genes_tested']:,} genes at a false discovery "
            f"rate of {self.options['fdr']:g} ({self.counts['samples']:,} samples, "
            f"{self.family} outcome).",
            self.explanation,
        ]
        rows = self.ranked.head(min(count, _SHOWN_GENES)) if count else self.nearest_misses
        columns = [name for name in _SHOWN_COLUMNS if name in rows]
        listing = rows[columns].to_string(float_format="{:.3g}".format, index_names=False)
        if not count:
            listing = f"Nearest misses:\n{listing}"
        elif count > _SHOWN_GENES:
            listing += f"\n... and {count - _SHOWN_GENES:,} more"
        details = [*self._describe_inputs(), f"Guarantee: {self.guarantee}", *self.notes]
        return "\n\n".join([_wrap(lines), listing, _wrap(details)])

    def plot(self, kind: str = "frequency", **options: Any) -> Any:
        """Draw the result with matplotlib.

        Args:
            kind: ``"frequency"``, ``"effects"``, ``"marginal"``, ``"network"``, ``"diagnostic"``
                or ``"enrichment"``.
            **options: Passed to the plot, such as ``ax``.
        """
        from omicsieve.report import plot

        return plot(self, kind, **options)

    def __repr__(self) -> str:
        return self.summary()

    def _describe_inputs(self) -> list[str]:
        model = self.knockoffs
        verdict = "fine" if model.diagnostic <= model.limit else "too high"
        lines = [
            f"Knockoff diagnostic: {model.diagnostic:.2f} ({verdict}; limit {model.limit:.2f})."
        ]
        if self.network is not None:
            lines.append(f"Trust in the network: {self.network.trust:.2f} of 1.")
        return lines


def _wrap(sentences: list[str]) -> str:
    return "\n".join(fill(sentence, 100, subsequent_indent="  ") for sentence in sentences)
