import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.spatial.distance import cdist, pdist

import omicsieve as osv
from oracles.variance import centred, reference_case

# ρ'(d) / d, for d in units of the median distance.
WEIGHTS = {
    "squares": lambda d: np.ones_like(d),
    "absolute": lambda d: 1 / d,
    "huber": lambda d: np.minimum(1, 1 / d),
    "hampel": lambda d: np.interp(d, [0, 2, 4, 8], [0, 2, 2, 0]) / d,
    "tukey": lambda d: np.maximum(1 - (d / 4.685) ** 2, 0) ** 2,
    "cauchy": lambda d: 1 / (1 + (d / 2.385) ** 2),
    "welsch": lambda d: np.exp(-((d / 2.985) ** 2)),
    "geman_mcclure": lambda d: (1 + d**2) ** -2,
}


@pytest.mark.parametrize(("n", "features"), [(5, 1), (38, 7), (67, 500)])
def test_every_kernel_follows_its_definition(n, features):
    rng = np.random.default_rng(n)
    dosages = rng.binomial(2, rng.uniform(0.1, 0.9, features), (n, features)).astype(float)
    dosages[:2] = [[0], [1]]
    values = rng.normal(size=(n, features))
    values[1] = values[0]
    frequency = dosages.mean(axis=0) / 2
    beta = stats.beta.pdf(np.minimum(frequency, 1 - frequency), 1, 25) ** 2
    own = rng.random(features)
    squares = cdist(values, values, "sqeuclidean")
    apart = pdist(values, "sqeuclidean")
    for data, kernel, expected in [
        (dosages, None, 1 - cdist(dosages, dosages, "cityblock") / (2 * features)),
        (
            dosages,
            "weighted_ibs",
            1 - cdist(dosages, dosages, "cityblock", w=beta) / (2 * beta.sum()),
        ),
        (dosages, "weighted_linear", dosages * beta @ dosages.T),
        (values, osv.Kernel("weighted_linear", weights=own), values * own @ values.T),
        (values, "linear", values @ values.T),
        (values, None, np.exp(-squares / (2 * np.median(apart[apart > 0])))),
        (values, osv.Kernel("gaussian", width=3), np.exp(-squares / 18)),
        (values, osv.Kernel("polynomial", degree=3, offset=2), (values @ values.T + 2) ** 3),
    ]:
        np.testing.assert_allclose(
            osv.gram_matrix(data, kernel), expected, atol=1e-12 * np.abs(expected).max()
        )


@pytest.mark.parametrize("case", ["B", "C"])
def test_kirwls_matches_the_authors(case):
    _, views, _, expected = reference_case(case)
    for k, view in enumerate(views):
        fit = osv.kirwls(osv.gram_matrix(view, expected["kernels"][k]))
        assert fit.iterations == expected["kirwls"][k]["iterations"]
        np.testing.assert_allclose(fit.weights, expected["kirwls"][k]["weights"], rtol=1e-10)
        np.testing.assert_allclose(
            fit.centered[0, :5], expected["components"][k]["row1_first5"], atol=1e-10
        )


@pytest.mark.parametrize("loss", WEIGHTS)
def test_kirwls_reaches_each_loss_s_fixed_point(loss):
    points = np.random.default_rng(1).normal(size=(60, 3))
    points[:4] += np.array([[3], [5], [9], [30]])
    kernel = points @ points.T
    fit = osv.kirwls(kernel, loss, tol=1e-14, max_iter=2000)
    distances = np.linalg.norm(points - fit.weights @ points, axis=1)
    scale = np.median(distances)
    weights = WEIGHTS[loss](distances / scale)
    np.testing.assert_allclose(fit.weights, weights / weights.sum(), atol=1e-7)
    np.testing.assert_allclose(fit.centered, centred(kernel, fit.weights), atol=1e-9)

    grid = np.linspace(1e-9, distances.max() / scale, 20_001)
    losses = integrate.cumulative_trapezoid(grid * WEIGHTS[loss](grid), grid, initial=0)
    unit = scale if loss == "absolute" else scale**2
    assert fit.objective == pytest.approx(
        unit * np.interp(distances / scale, grid, losses).mean(), rel=1e-4
    )
    assert (np.linalg.norm(fit.weights @ points) < 0.5) == (loss != "squares")


@pytest.mark.parametrize("loss", WEIGHTS)
def test_kirwls_when_most_samples_coincide(loss):
    carriers = (np.arange(40) < 3).astype(float)
    for kernel in (np.outer(carriers, carriers), np.ones((40, 40))):
        fit = osv.kirwls(kernel, loss)
        assert fit.weights.sum() == pytest.approx(1)
        assert np.isfinite(fit.centered).all()


def test_labels_are_kept_and_columns_matched():
    features = pd.DataFrame(np.random.default_rng(2).normal(size=(8, 2)), list("abcdefgh"))
    kernel = osv.gram_matrix(features)
    pd.testing.assert_frame_equal(osv.kirwls(kernel).table, osv.kirwls(kernel.iloc[:, ::-1]).table)
    assert list(osv.kirwls(kernel).table.index) == list("abcdefgh")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: osv.gram_matrix(np.eye(3), "rbf2"), "kernel must be one of"),
        (lambda: osv.gram_matrix(5 * np.eye(3), "weighted_ibs"), "dosages from 0 to 2"),
        (lambda: osv.gram_matrix(np.eye(3), osv.Kernel("weighted_ibs", weights=[1])), "3 features"),
        (lambda: osv.kirwls(np.ones((3, 4))), "square"),
        (lambda: osv.kirwls(np.tri(3)), "symmetric"),
        (lambda: osv.kirwls(1 - np.eye(3)), "semidefinite"),
        (lambda: osv.kirwls(np.eye(3), "hampel", constants=[3, 2, 1]), "rising"),
        (lambda: osv.Kernel("gaussian", width="a"), "width must be positive"),
        (lambda: osv.Kernel("linear", width=2), "has no width"),
        (lambda: osv.kirwls(np.eye(3), max_iter=0.5), "max_iter"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
