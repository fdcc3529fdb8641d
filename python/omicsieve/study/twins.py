"""Samples whose profiles are so alike that they come from one subject."""

import numpy as np
from numpy.typing import NDArray

from omicsieve._native import benjamini_hochberg
from omicsieve.study import constants as k
from omicsieve.study.algebra import one_blas_thread, standard_scores

Floats = NDArray[np.float64]
Profiles = NDArray[np.float32]
Links = NDArray[np.intp]  # a row for each pair of samples

_BLOCK = 512  # samples whose distances are held at once
_RESOLUTION = 1e-4  # of a cosine in float32
_NO_LINKS: Links = np.empty((0, 2), np.intp)


def _measured_columns(values: Floats) -> NDArray[np.intp]:
    """The most variable continuous features. In calls and genotypes, equal rows are natural."""
    probe = np.sort(values[:: -(-len(values) // k.PROBE_ROWS)].T, axis=1)  # NaN sorts last
    known = (probe == probe).sum(axis=1)
    low, middle, high = (probe[np.arange(len(probe)), (known - 1) * q // 4] for q in (1, 2, 3))
    distinct = 1 + (probe[:, 1:] > probe[:, :-1]).sum(axis=1)
    usable = np.flatnonzero((distinct >= k.MIN_DISTINCT) & (middle < high) & (low < high))
    return usable[np.lexsort((middle[usable], (low - high)[usable]))[: k.MAX_PROFILE]]


def _is_segmented(profiles: Profiles) -> bool:
    """Whether most features have a near copy. Strangers then share whole segments by nature."""
    probe = profiles[:: -(-len(profiles) // k.PROBE_ROWS)]
    probe = probe - probe.mean(axis=0)
    probe /= np.linalg.norm(probe, axis=0)
    correlations = np.abs(probe[:, :: -(-probe.shape[1] // k.PROBE_ROWS)].T @ probe)
    copies = (correlations > k.SEGMENT_CORRELATION).sum(axis=1) - 1
    return bool((copies > 0).mean() > 0.5)


def _flattened(profiles: Profiles) -> Profiles:
    """Shrink the leading components to the size of the next, so that no batch hides a repeat."""
    shared = min(k.SHARED_COMPONENTS, min(profiles.shape) // k.SHARED_COMPONENTS)
    basis = np.random.default_rng(0).standard_normal((profiles.shape[1], shared + 4), np.float32)
    for _ in range(k.POWER_STEPS):
        basis = np.linalg.qr(profiles.T @ (profiles @ basis))[0]
    scores, sizes, turn = np.linalg.svd(profiles @ basis, full_matrices=False)
    excess = sizes[:shared] - sizes[shared]
    flat: Profiles = profiles - (scores[:, :shared] * excess) @ (turn[:shared] @ basis.T)
    return flat


def _neighbours(profiles: Profiles, number: int) -> tuple[NDArray[np.intp], Floats]:
    """Each sample's nearest others by the angle between profiles, and the log of each distance."""
    profiles = profiles / np.linalg.norm(profiles, axis=1, keepdims=True).clip(_RESOLUTION)
    nearest, cosines = [], []
    for start in range(0, len(profiles), _BLOCK):
        block = profiles[start : start + _BLOCK] @ profiles.T
        np.fill_diagonal(block[:, start:], -np.inf)
        best = np.argpartition(block, -number, axis=1)[:, -number:]
        found = np.take_along_axis(block, best, axis=1)
        order = np.argsort(-found, axis=1)
        nearest.append(np.take_along_axis(best, order, axis=1))
        cosines.append(np.take_along_axis(found, order, axis=1))
    squares = (1 - np.vstack(cosines).astype(np.float64)).clip(_RESOLUTION)
    return np.vstack(nearest), np.log(squares) / 2


def _wide_gaps(log_distances: Floats) -> NDArray[np.bool_]:
    """For each sample and each neighbour, whether the gap to the next is too wide for chance.

    Among independent samples that fill D dimensions, m D log(d[m + 1] / d[m]) is exponential for
    each rank m. Few dimensions give wide gaps by chance, and so ask for wider ones.
    """
    gaps = np.diff(log_distances, axis=1)
    spacings = gaps * np.arange(1, gaps.shape[1] + 1)
    per_dimension = max(np.median(spacings) / np.log(2), _RESOLUTION**2)
    q_values = np.column_stack([benjamini_hochberg(p) for p in np.exp(-spacings.T / per_dimension)])
    strict, lenient = (q_values <= fdr for fdr in k.GAP_FDRS)
    wide = np.where(lenient.mean(axis=0) > k.COMMON_GAP, lenient, strict)
    wide &= gaps > -np.log(k.GAP_RATIO)
    return wide[:, : 1 - k.BACKGROUND]


def _mutual(nearest: NDArray[np.intp], merits: NDArray[np.number]) -> Links:
    """The pairs that each find the other before their gap of most merit, if that is positive."""
    size = len(merits)
    repeats = (merits.argmax(axis=1) + 1) * merits.any(axis=1)
    first, rank = np.nonzero(np.arange(merits.shape[1]) < repeats[:, None])
    second = nearest[first, rank]
    links = np.column_stack([first, second])[np.isin(first * size + second, second * size + first)]
    # A sample whose neighbours mostly disown it is at the edge of a cluster.
    is_member = 2 * np.bincount(links[:, 0], minlength=size) > repeats
    return np.asarray(links[is_member[links].all(axis=1)])


def twin_links(values: Floats) -> tuple[Links, Links]:
    """The pairs of near-identical samples: up to the last wide gap, and up to the widest."""
    if values.shape[1] < k.MIN_PROFILE or len(values) <= k.SHARED_COMPONENTS:
        return _NO_LINKS, _NO_LINKS
    columns = _measured_columns(values)
    if len(columns) < k.MIN_PROFILE:
        return _NO_LINKS, _NO_LINKS
    profiles = standard_scores(values[:, columns])
    rows = np.flatnonzero(np.count_nonzero(profiles, axis=1) >= k.MIN_PROFILE // 2)
    most = min(k.MAX_REPEATS - 1, len(rows) // 4)
    with one_blas_thread():
        if len(rows) <= k.SHARED_COMPONENTS or _is_segmented(profiles):
            return _NO_LINKS, _NO_LINKS
        nearest, log_distances = _neighbours(_flattened(profiles[rows]), most + k.BACKGROUND)
    wide = _wide_gaps(log_distances)
    tight = _mutual(nearest, wide * np.diff(log_distances, axis=1)[:, :most])
    return rows[np.vstack([tight, _mutual(nearest, wide * np.arange(1, most + 1))])], rows[tight]
