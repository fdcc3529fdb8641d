"""What several twins share."""

import numpy as np
from scipy import special, stats


def off(design, values):
    """The residuals of least squares."""
    return values - design @ np.linalg.lstsq(design, values, rcond=None)[0]


def normal_scores(values):
    """Blom's."""
    return special.ndtri((stats.rankdata(values) - 3 / 8) / (len(values) + 1 / 4))
