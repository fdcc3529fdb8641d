"""Whether new samples were measured on the training cohort's scale."""

import numpy as np

from omicsieve.prediction.constants import (
    CHANCE_EXPONENT,
    DISTANCE_MARGIN,
    HARMLESS_LOG_SCALE,
    HARMLESS_SHIFT,
    LEAST_COHORT,
    MOST_CODES,
    MOST_STRETCHED,
    SAME_SAMPLE,
    UNLOGGED_FACTOR,
    UNLOGGED_SKEWNESS,
)
from omicsieve.prediction.panel import Scatter
from omicsieve.selection.inputs import Floats, Positions

_BLOCK_SAMPLES = 1024  # whose distances are held at once


def _chance_factor(dimensions: int) -> float:
    """How far chance takes a chi-square above its mean (Laurent and Massart's bound)."""
    share = CHANCE_EXPONENT / dimensions
    return 1 + 2 * float(np.sqrt(share)) + 2 * share


def equal_in_training(values: Floats, training: Floats) -> Positions:
    """For each sample, a training sample that has all its values that are not NaN, or -1."""
    found, squares = [], training.T**2
    for block in np.array_split(values, 1 + len(values) // _BLOCK_SAMPLES):
        known, filled = ~np.isnan(block), np.nan_to_num(block)
        lengths = squares.sum(axis=0) if known.all() else known @ squares
        distances = lengths - 2 * filled @ training.T
        least = distances.min(axis=1) + (filled**2).sum(axis=1)
        found.append(
            np.where(least < SAME_SAMPLE * known.sum(axis=1), distances.argmin(axis=1), -1)
        )
    return np.concatenate(found)


def shares_codes(values: Floats, training: Floats) -> bool:
    """Whether training had only a few values, as calls do, and these hold no other."""
    codes = np.unique(training.round(6))
    known = values[~np.isnan(values)]
    return len(codes) <= MOST_CODES and bool(np.isin(known.round(6), codes).all())


def is_shifted(values: Floats, scatter: Scatter, along_outcome: Floats) -> bool:
    """Whether the cohort's mean lies where no mix of training patients would.

    Other patients move genes together, as they vary in training, and that is a short distance.
    Another platform moves each gene on its own, and that is a long one.
    """
    samples, genes = values.shape
    mean, pull = values.mean(axis=0), scatter.precision @ along_outcome
    distance = mean @ scatter.precision @ mean - (mean @ pull) ** 2 / (along_outcome @ pull)
    typical, extreme = scatter.distances.mean(), scatter.distances.max()
    # One of the samples may be as unusual as any in training, and the others are typical.
    others = (samples - 1) / samples**2 + 1 / len(scatter.distances)
    by_chance = extreme / samples**2 + _chance_factor(genes) * others * typical
    limit = DISTANCE_MARGIN * by_chance + HARMLESS_SHIFT * typical
    return bool(distance > limit)


def is_stretched(values: Floats, scatter: Scatter) -> bool:
    """Whether many genes changed in the spread that the other genes do not explain."""
    if len(values) < LEAST_COHORT:
        return False
    variances = scatter.residuals.var(axis=0)
    ratios = (values @ scatter.precision).var(axis=0, ddof=1) / variances
    kurtosis = (scatter.residuals**4).mean(axis=0) / variances**2
    errors = np.sqrt((kurtosis - 1) / 4 * (1 / len(values) + 1 / len(scatter.distances)))
    changed = np.abs(np.log(np.maximum(ratios, 1e-300))) / 2 > HARMLESS_LOG_SCALE + errors
    return bool(changed.mean() > MOST_STRETCHED)


def check_shape(standardized: Floats, training: Floats) -> None:
    """Refuse raw values for logarithms, or the reverse, which no shift and scale can mend."""
    new, old = (np.median(np.nanmean(values**3, axis=0)) for values in (standardized, training))
    if abs(new - old) > UNLOGGED_SKEWNESS and min(new, old) < max(new, old) / UNLOGGED_FACTOR:
        logged, raw = ("training", "new") if new > old else ("new", "training")
        raise ValueError(
            f"the {logged} cohort looks log-transformed and the {raw} one does not (a typical "
            f"gene's skewness is {new:.1f}, and was {old:.1f} in training); transform both in the "
            "same way"
        )
