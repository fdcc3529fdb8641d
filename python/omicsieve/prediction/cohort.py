"""The scores of a new cohort, which may lack genes and may come from another platform."""

import warnings
from dataclasses import dataclass

import numpy as np

from omicsieve.messages import count, examples
from omicsieve.prediction.case_mix import CaseMix
from omicsieve.prediction.constants import (
    LEAST_COHORT,
    LEAST_RECOVERED,
    LEAST_VALUES,
    SAME_SAMPLE,
    TELLING_GENES,
    WELL_RECOVERED,
)
from omicsieve.prediction.panel import Panel
from omicsieve.prediction.platform import (
    check_shape,
    equal_in_training,
    is_shifted,
    is_stretched,
    shares_codes,
)
from omicsieve.selection.inputs import Floats, Mask, Positions

_ON_ANOTHER_SCALE = "The new cohort is on another scale than the training cohort"


@dataclass
class Scores:
    """The genes' part of each linear predictor, and the variance that absent genes would add."""

    values: Floats
    lost_variance: float
    notes: list[str]


class _Reduced:
    """The signature on the genes that a cohort has: the others give way to their expectation."""

    def __init__(self, panel: Panel, present: Mask) -> None:
        self.present, self.weights, self.lost_variance = present, panel.weights[present], 0.0
        lacking = panel.genes[~present & (panel.weights != 0)]
        described = (
            f"The new cohort lacks {len(lacking):,} of the signature's "
            f"{count(int(np.count_nonzero(panel.weights)), 'gene')} ({examples(lacking)})"
        )
        if not present.any():
            raise ValueError(f"{described}, and has none that could stand in")
        self.scatter, self.notes, self.recovered = panel.scatter(present), [], 1.0
        if len(lacking):
            lost = panel.values[:, ~present] @ panel.weights[~present]
            stand_ins, self.lost_variance = self.scatter.regress(lost)
            self.weights = self.weights + stand_ins
            self.recovered = max(1 - self.lost_variance / (panel.values @ panel.weights).var(), 0)
            kept = f"{self.recovered:.0%} of the score's variance"
            if self.recovered < LEAST_RECOVERED and 2 * present.sum() < len(present):
                raise ValueError(f"{described}, and the genes that it has carry only {kept}")
            self.notes = [f"{described}. With other genes standing in, {kept} remains."]


def _holds_codes(panel: Panel, values: Floats) -> bool:
    return shares_codes(*(panel.means + panel.scales * table for table in (values, panel.values)))


def training_rows(panel: Panel, genes: Floats, namesakes: Positions) -> Positions:
    """For each sample, the training sample that it is, or -1.

    Cohorts may reuse ids, so the values must agree. Strangers may agree in calls or in a few genes,
    and there the id must agree too: ``namesakes`` has the training sample with each id, or -1.
    """
    values = (genes - panel.means) / panel.scales
    known = (~np.isnan(values)).sum(axis=1)
    differences = np.nansum((values - panel.values[namesakes]) ** 2, axis=1)
    rows = np.where(differences < SAME_SAMPLE * known, namesakes, -1)
    if not _holds_codes(panel, values):
        telling = (rows < 0) & (known >= TELLING_GENES)
        rows[telling] = equal_in_training(values[telling], panel.values)
    return rows


def _looks_rescaled(panel: Panel, reduced: _Reduced, values: Floats) -> bool:
    if _holds_codes(panel, values):
        return False
    # Training samples fit the training scatter too well to be compared with new ones.
    seen = equal_in_training(values, panel.values) >= 0
    if seen.mean() >= 0.5:
        return False
    along_outcome = (panel.outcome - panel.outcome.mean()) @ panel.values[:, reduced.present]
    scatter = reduced.scatter
    new = scatter.fill(values[~seen][:, reduced.present])
    return is_shifted(new, scatter, along_outcome) or is_stretched(new, scatter)


def _placed(
    panel: Panel, reduced: _Reduced, values: Floats, family: str, outcome_mean: float | None
) -> tuple[Floats, str]:
    """A cohort from another platform on the training scale, and a note on how it got there."""
    values = values[:, reduced.present]
    standardized = (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)
    check_shape(standardized, panel.values[:, reduced.present])
    standardized = reduced.scatter.fill(standardized)
    note = f"{_ON_ANOTHER_SCALE}, so each gene was rescaled"
    if family == "survival":
        return standardized, f"{note}. Hazards are relative to its average sample."
    mix = CaseMix(panel, reduced.present, reduced.weights)
    what = "share of cases" if family == "binary" else "mean outcome"
    if outcome_mean is None:
        share = mix.estimate(standardized, reduced.scatter)
    else:
        share = mix.share_for(outcome_mean)
    if share is None:
        raise ValueError(
            f"{_ON_ANOTHER_SCALE}, and its case mix seems to differ too, by an amount that its "
            "genes do not settle. Rescaling it could shift every prediction; "
            f"give the {what} that you expect with outcome_mean="
        )
    source = "as in training" if share == mix.share else "estimated from its genes"
    note += (
        f", for a {what} of {mix.outcome_mean(share):.3g} "
        f"({source if outcome_mean is None else 'as given'})."
    )
    return mix.place(standardized, share), note


def score_cohort(
    panel: Panel, genes: Floats, family: str, platform: str, outcome_mean: float | None
) -> Scores:
    """Score samples from their values of the panel's ``genes``, with NaN for those not measured.

    A sample with no value at all gets NaN.
    """
    if not panel.weights.any():
        return Scores(np.zeros(len(genes)), 0, [])
    known = ~np.isnan(genes)
    measured = known.any(axis=1)
    values = (genes[measured] - panel.means) / panel.scales
    reduced = _Reduced(panel, known.sum(axis=0) > 0)
    notes = []
    if platform == "other" or (platform == "auto" and _looks_rescaled(panel, reduced, values)):
        if len(values) < LEAST_COHORT:
            raise ValueError(
                f"{_ON_ANOTHER_SCALE}, and rescaling takes at least "
                f"{LEAST_COHORT} samples: {len(values)} cannot tell the platform from the patient. "
                "Predict them together with others from their platform or, if the scale is in "
                "fact the same, pass platform='same'"
            )
        varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
        usable = varies & (known.sum(axis=0) >= LEAST_VALUES)
        if (usable != reduced.present).any():
            reduced = _Reduced(panel, usable)
        ready, note = _placed(panel, reduced, values, family, outcome_mean)
        notes.append(note)
        if platform == "auto":
            warnings.warn(f"{note} If that is intended, pass platform='other'.", stacklevel=4)
    else:
        ready = reduced.scatter.fill(values[:, reduced.present])
    if gaps := int((~known[measured][:, reduced.present & (panel.weights != 0)]).sum()):
        notes.append(f"Filled in {count(gaps, 'missing value')} from each sample's other genes.")
    if reduced.recovered < WELL_RECOVERED:
        warnings.warn(f"{reduced.notes[0]} Predictions are weaker for it.", stacklevel=4)
    scores = np.full(len(genes), np.nan)
    scores[measured] = ready @ reduced.weights
    return Scores(scores, reduced.lost_variance, reduced.notes + notes)
