"""The overall test in plain NumPy, with permutation moments by enumeration."""

from itertools import permutations

import numpy as np
from scipy import integrate, linalg, optimize, special


def contrasts(n, covariates=None):
    design = np.ones((n, 1)) if covariates is None else np.c_[np.ones(n), covariates]
    return linalg.null_space(design.T)


def classical_kernel(features):
    if np.isin(features, [0, 1, 2]).all():
        kernel = 1 - np.abs(features[:, None] - features).mean(axis=2) / 2
    else:
        scores = (features - features.mean(axis=0)) / features.std(axis=0)
        distances = np.square(scores[:, None] - scores).sum(axis=2)
        kernel = np.exp(-distances / (2 * np.median(distances[distances > 0])))
    centring = np.eye(len(kernel)) - 1 / len(kernel)
    kernel = centring @ kernel @ centring
    return kernel / kernel.diagonal().mean()


def component_sum(kernels, weight=1.0):
    return np.prod([1 + weight * kernel for kernel in kernels], axis=0) - 1


def ratio_tail(eigenvalues, ratio):
    """Imhof's integral for Pr[z'Az / z'z > ratio]."""
    weights = (eigenvalues - ratio) / np.abs(eigenvalues - ratio).max()

    def integrand(u):
        size = np.exp(-np.log1p((weights * u) ** 2).sum() / 4)
        return np.sin(np.arctan(weights * u).sum() / 2) * size / u

    return 0.5 + integrate.quad(integrand, 0, np.inf, epsabs=1e-13, limit=500)[0] / np.pi


def classical_p(y, views, covariates=None):
    basis = contrasts(len(y), covariates)
    form = basis.T @ component_sum([classical_kernel(view) for view in views]) @ basis
    residuals = basis.T @ y
    return ratio_tail(linalg.eigvalsh(form), residuals @ form @ residuals / (residuals @ residuals))


def robust_form(kernels, binary):
    """Without covariates: the matrix whose quadratic form has mean zero under permutation."""
    centring = np.eye(len(kernels[0])) - 1 / len(kernels[0])
    form = centring @ component_sum(kernels, 1.25) @ centring
    if binary:
        form = centring @ (form - np.diag(form.diagonal())) @ centring
    return form - np.trace(form) / (len(form) - 1) * centring


def pearson_tail(moments, value):
    """From the second to the fourth central moment."""
    z = value / moments[0] ** 0.5
    skewness, kurtosis = moments[1] / moments[0] ** 1.5, moments[2] / moments[0] ** 2
    squared = skewness**2
    if 2 * kurtosis < 3 * squared + 6:
        total = 6 * (kurtosis - squared - 1) / (6 + 3 * squared - 2 * kurtosis)
        width = np.sqrt(squared * (total + 2) ** 2 + 16 * (total + 1)) / 2
        first = total / 2 * (1 - (total + 2) * skewness / (2 * width))
        return special.betaincc(first, total - first, np.clip(first / total + z / width, 0, 1))
    # Pearson's differential equation, solved on a grid.
    common = 10 * kurtosis - 12 * squared - 18
    linear = skewness * (kurtosis + 3)
    quadratic = np.array([2 * kurtosis - 3 * squared - 6, linear, 4 * kurtosis - 3 * squared])
    starts = [root.real + 1e-6 for root in np.roots(quadratic) if not root.imag]
    grid = np.linspace(max([-15, *starts]), 60, 300_001)
    slope = -(common * grid + linear) / np.polyval(quadratic, grid)
    log_density = integrate.cumulative_trapezoid(slope, grid, initial=0)
    mass = integrate.cumulative_trapezoid(np.exp(log_density - log_density.max()), grid, initial=0)
    return 1 - np.interp(z, grid, mass) / mass[-1]


def robust_p(form, scores):
    """For at most nine samples, and a statistic above its mean."""
    shuffled = np.array(list(permutations(scores)))
    statistics = np.einsum("ij,ij->i", shuffled @ form, shuffled)
    basis = contrasts(len(scores))
    values, freedom = linalg.eigvalsh(basis.T @ form @ basis), len(scores) - 1
    sums = {k: np.sum(values**k) for k in (2, 3, 4)}
    spherical = np.array([2 * sums[2], 8 * sums[3], 48 * sums[4] + 12 * sums[2] ** 2])
    spherical /= np.cumprod(freedom + 2 * np.arange(4))[1:]
    value = scores @ form @ scores
    permuted = pearson_tail([np.mean(statistics**k) for k in (2, 3, 4)], value)
    same_depth = optimize.brentq(
        lambda at: pearson_tail(spherical, at) - permuted, -value, 9 * value
    )
    share = max(0.95 - 2.1 * max(3 - len(scores) * np.sum(scores**4), 0) / len(scores) ** 0.5, 0)
    corrected = permuted ** (1 - share) * ratio_tail(values, same_depth) ** share
    return max(corrected, ratio_tail(values, value) ** 1.3)


def hampel_weights(sizes, breaks):
    first, second, last = breaks
    return np.interp(sizes, [0, first, second, last], [0, first, first, 0]) / sizes


def trimmed_scores(y):
    """Without covariates, for an outcome of which under a tenth is dropped."""

    def centre_by(weigh, centre):
        for _ in range(500):
            centre = np.average(y, weights=weigh(y - centre))
        return centre

    def deviation(residuals):
        return 1.4826 * np.median(np.abs(residuals)) * np.sqrt(len(y) / (len(y) - 1))

    centre = centre_by(lambda r: np.minimum(1, 1.345 * deviation(r) / np.abs(r)), y.mean())
    scale = deviation(y - centre)
    z = (y - centre) / scale
    far = np.where(np.abs(z) > 4, z, 0)
    size = min(np.abs(far).sum() / max(np.count_nonzero(far), 1), 6.5)
    wide, closed = np.array([4.5, 6.75, 10]), size * np.array([0.6, 0.65, 0.78])

    def breaks(side):
        own = np.sum(far[side * far > 0] ** 2) / max(far @ far, 1e-300)
        closing = np.interp(far @ far / (z @ z), [0.28, 0.5], [0, 1])
        return wide + closing * np.interp(own, [0.05, 0.2], [0, 1]) * (closed - wide)

    def weigh(residuals):
        above, below = (hampel_weights(np.abs(residuals) / scale, breaks(side)) for side in (1, -1))
        return np.where(residuals > 0, above, below)

    residuals = y - centre_by(weigh, centre)
    weights = weigh(residuals)
    return weights * residuals / linalg.norm(weights * residuals), weights
