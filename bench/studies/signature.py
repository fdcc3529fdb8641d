"""Whether a signature's estimated performance is honest, and holds on another platform."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

import omicsieve as osv
from bench.peers import r
from bench.studies.common import mean_and_error, parser, print_table
from bench.studies.signature_data import RealOutcome, on_another_platform, real_outcomes
from omicsieve.selection.concordance import concordance

SHUFFLED = ["Prostate, log PSA", "Prostate, Gleason 8 or more", "Colon, survival"]
MIXED = ["Prostate, ERG fusion", "Prostate, Gleason 8 or more", "Breast, ER", "Breast, HER2"]
SHARES = [0, 0.25, 0.5, 0.75, 1]


def _cell(runs: Any) -> str:
    return "{:.3f} ({:.3f})".format(*mean_and_error(runs))


def shuffled_row(real: RealOutcome, runs: int, rng: np.random.Generator) -> list[Any]:
    found = []
    for _ in range(runs):
        outcome = real.outcome.sample(frac=1, random_state=rng).set_axis(real.X.index)
        model = osv.signature(real.X, real._replace(outcome=outcome).y(real.X.index))
        found.append(model.performance.iloc[0])
    estimates, lows, _ = np.transpose(found)
    claims = (lows > (0 if model.family == "continuous" else 0.5)).sum()
    return [real.name, found[0].name, _cell(estimates), f"{claims} of {runs}"]


def _simulated(family: str, signal: float, rng: np.random.Generator) -> tuple[Any, Any]:
    """3,120 samples of 200 genes in 20 modules. Ten of the genes carry the signal."""
    X = 0.6 * rng.standard_normal((3120, 20)).repeat(10, axis=1)
    X += 0.8 * rng.standard_normal(X.shape)
    effect = signal * X[:, :50:5].sum(axis=1) / X[:, :50:5].sum(axis=1).std()
    if family == "continuous":
        return X, effect + 1.5 * rng.standard_normal(len(X))
    if family == "binary":
        return X, effect + rng.logistic(size=len(X)) > 0.5
    time, end = rng.exponential(np.exp(-0.7 * effect)), rng.exponential(2, len(X))
    return X, np.rec.fromarrays([time < end, np.minimum(time, end)])


def coverage_row(family: str, signal: float, runs: int, rng: np.random.Generator) -> list[Any]:
    found = []
    for _ in range(runs):
        X, y = _simulated(family, signal, rng)
        model = osv.signature(X[:120], y[:120])
        truth = model.validate(X[120:], y[120:], subjects=False, platform="same").iloc[0, 0]
        found.append(np.array([*model.performance.iloc[0], truth]))
    estimates, lows, highs, truths = np.transpose(found)
    covered = ((lows <= truths) & (truths <= highs)).sum()
    cells = [f"{truths.mean():.3f}", _cell(estimates - truths), f"{covered} of {runs}"]
    return [family, signal, *cells]


def _glmnet_scores(real: RealOutcome, tests: list[pd.Index]) -> Iterator[float]:
    held_out = np.array([real.X.index.isin(test) for test in tests])
    inputs: dict[str, Any] = {"x": real.X, "y": real.outcome, "held_out": held_out.T}
    predictions = r.run("glmnet", "predict_held_out", **inputs).answer
    for rows, predicted in zip(held_out, predictions.T, strict=True):
        y, *event = real.outcome.to_numpy()[rows].T
        if event or set(y) <= {0, 1}:
            yield concordance(predicted[rows], y, event[0] if event else None)
        else:
            yield float(1 - ((y - predicted[rows]) ** 2).mean() / y.var())


class Splits:
    """Signatures of one outcome, each built on a random two thirds of the samples."""

    def __init__(self, real: RealOutcome, count: int, rng: np.random.Generator) -> None:
        self.real, self.rng = real, rng
        self.splits = [real.split(rng) for _ in range(count)]
        self.models = [osv.signature(real.X.loc[train], real.y(train)) for train, _ in self.splits]
        self.held_out = [model.validate(X, y)["estimate"] for model, X, y in self.tests()]

    def tests(self) -> Iterator[tuple[osv.Signature, pd.DataFrame, Any]]:
        for model, (_, test) in zip(self.models, self.splits, strict=True):
            yield model, self.real.X.loc[test], self.real.y(test)

    def performance_row(self) -> list[Any]:
        estimates, lows, highs = np.transpose([model.performance.iloc[0] for model in self.models])
        found = np.array([measures.iloc[0] for measures in self.held_out])
        peer = np.array(list(_glmnet_scores(self.real, [test for _, test in self.splits])))
        covered = f"{((lows <= found) & (found <= highs)).sum()} of {len(found)}"
        means = [f"{values.mean():.3f}" for values in (estimates, found, peer)]
        measure = self.held_out[0].index[0]
        # Splits overlap, which Nadeau and Bengio allow for by the ratio of their two parts.
        error = (found - peer).std(ddof=1) * np.sqrt(1 / len(found) + 1 / 2)
        lead = f"{(found - peer).mean():.3f} ({error:.3f})"
        return [self.real.name, measure, *means[:2], covered, means[2], lead]

    def platform_row(self) -> list[Any]:
        moved = []
        for model, X, y in self.tests():
            with suppress(ValueError):
                moved.append(model.validate(on_another_platform(X, self.rng), y)["estimate"])
        both = pd.DataFrame(self.held_out), pd.DataFrame(moved)
        cells = [" / ".join(f"{table.iloc[:, 0].mean():.3f}" for table in both)]
        cells.append(" / ".join(f"{table['calibration_slope'].median():.2f}" for table in both))
        if "calibration_offset" in both[0]:
            offsets = (table["calibration_offset"].abs().mean() for table in both)
            cells.append(" / ".join(f"{offset:.3f}" for offset in offsets))
        else:
            cells.append("")
        return [self.real.name, *cells, len(self.models) - len(moved)]

    def _mix_cell(self, share: float) -> str:
        errors = []
        for model, X, y in self.tests():
            groups = [(y.index[y == 1], share), (y.index[y == 0], 1 - share)]
            size = min(len(samples) / part for samples, part in groups if part)
            X = X.loc[[name for samples, part in groups for name in samples[: int(size * part)]]]
            with suppress(ValueError):
                moved = model.predict(on_another_platform(X, self.rng))
                errors.append(abs(moved.mean() - model.predict(X, platform="same").mean()))
        refused = len(self.models) - len(errors)
        cells = [f"{np.mean(errors):.2f}"] if errors else []
        return ", ".join(cells + [f"{refused} refused"] * bool(refused))

    def mix_row(self) -> list[Any]:
        return [self.real.name, *map(self._mix_cell, SHARES)]

    def single_row(self) -> list[Any]:
        model, X, _ = next(self.tests())
        cells = []
        for table in X, on_another_platform(X, self.rng):
            predicted = 0
            for _, sample in table.iterrows():
                with suppress(ValueError):
                    predicted += len(model.predict(sample))
            cells.append(f"{len(X) - predicted} of {len(X)}")
        return [self.real.name, *cells]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--runs", type=int, default=60, help="shuffled or simulated studies")
    arguments.add_argument("--splits", type=int, default=6, help="splits of each real outcome")
    options = arguments.parse_args()
    rng, runs = np.random.default_rng(options.seed), options.runs
    warnings.filterwarnings("ignore", "The new cohort (is on another scale|lacks)")
    print_table(
        ["Outcome", "Signal", "True value", "Estimate less truth", "Interval holds it"],
        (
            coverage_row(family, signal, runs, rng)
            for family in ("continuous", "binary", "survival")
            for signal in (1, 2)
        ),
    )
    if options.data is None:
        return
    reals = list(real_outcomes(options.data))
    print_table(
        ["Shuffled outcome", "Measure", "Estimate", "Interval above chance"],
        (shuffled_row(real, runs, rng) for real in reals if real.name in SHUFFLED),
    )
    studies = [Splits(real, options.splits, rng) for real in reals]
    mixed = [study for study in studies if study.real.name in MIXED]
    print_table(
        ["Outcome", "Performance", "Calibration slope", "Size of the offset", "Refused"],
        (study.platform_row() for study in studies),
    )
    print_table(
        ["Outcome", *(f"{share:.0%} cases" for share in SHARES)],
        (study.mix_row() for study in mixed),
    )
    print_table(
        ["Outcome", "Refused, same platform", "Refused, another platform"],
        (study.single_row() for study in mixed),
    )
    print_table(
        ["Outcome", "Measure", "Estimate", "Held out", "In the interval", "cv.glmnet", "Our lead"],
        (study.performance_row() for study in studies),
    )


if __name__ == "__main__":
    main()
