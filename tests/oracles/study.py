"""Repeats and missingness in plain NumPy, from docs/methods/study.md."""

import numpy as np
import pandas as pd
from scipy import spatial, stats

from oracles.algebra import off


def first_table(study):
    return pd.DataFrame(study.arrays[0], study.samples, study.features[0])


def wide_gaps(distances):
    """For each sample and each of its sorted distances but the last."""
    gaps = np.diff(np.log(distances), axis=1)
    spacings = gaps * np.arange(1, gaps.shape[1] + 1)
    q = stats.false_discovery_control(0.5 ** (spacings / np.median(spacings)), axis=0)
    fdr = np.where((q <= 0.25).mean(axis=0) > 0.2, 0.25, 0.01)
    return (q <= fdr) & (gaps > -np.log(0.95)), gaps


def mutual_links(claims):
    returned = [{j for j in own if i in claims[j]} for i, own in enumerate(claims)]
    members = {i for i, own in enumerate(claims) if 2 * len(returned[i]) > len(own)}
    return {(i, j) for i in members for j in returned[i] & members}


def profile_links(values):
    """For a complete table of 20 to 1,000 continuous features, with no segments."""
    left, sizes, right = np.linalg.svd(stats.zscore(values).clip(-4, 4), full_matrices=False)
    profiles = left * np.minimum(sizes, sizes[min(8, min(values.shape) // 8)]) @ right
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    distances = spatial.distance.cdist(profiles, profiles)
    most = min(23, len(values) // 4)
    nearest = np.argsort(distances, axis=1)[:, 1 : most + 6]
    wide, gaps = wide_gaps(np.take_along_axis(distances, nearest, axis=1))
    widest, last = [], []
    for own, is_wide, sizes in zip(nearest, wide[:, :most], gaps, strict=True):
        ranks = np.flatnonzero(is_wide)
        widest.append(set(own[: ranks[sizes[ranks].argmax()] + 1]) if len(ranks) else set())
        last.append(set(own[: ranks[-1] + 1]) if len(ranks) else set())
    return mutual_links(widest) | mutual_links(last)


def follows_outcome(missing, y, covariates):
    """For a continuous or binary outcome."""
    n = len(y)
    contrast = off(np.c_[np.ones(n), covariates], stats.rankdata(y) / n)

    def passes(columns):
        exponent = np.log(4 * columns.shape[1] / 0.01)
        variances = n * columns.var(axis=0) * contrast.var()
        bounds = np.sqrt(2 * variances * exponent) + abs(contrast).max() * exponent / 3
        return (abs(contrast @ columns) > bounds).any()

    totals = stats.rankdata(missing.sum(axis=1))[:, None] / n
    return passes(missing[:, missing.any(axis=0)]) or passes(totals)
