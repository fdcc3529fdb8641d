"""How good predictions are, with intervals.

Each measure is a ratio of two sums over samples, so one formula gives all their standard errors.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsieve.prediction.constants import FOLD_DEPENDENCE, NORMAL_QUANTILE
from omicsieve.prediction.fit import outcome_problem
from omicsieve.runtime import control
from omicsieve.selection import _native
from omicsieve.selection.concordance import concordant_pairs
from omicsieve.selection.grace_folds import Integers
from omicsieve.selection.grace_problem import probability
from omicsieve.selection.inputs import Floats
from omicsieve.study.alignment import Study

MAIN_MEASURE = {"continuous": "r2", "binary": "auc", "survival": "c_index"}

Interval = tuple[float, float, float]  # the estimate, low and high


class Predictors(NamedTuple):
    """Linear predictors of each sample: with the genes, with the covariates alone, with neither."""

    full: Floats
    covariates: Floats
    constant: Floats


def as_prediction(predictor: Floats, family: str) -> Floats:
    """The mean, the probability of a case, or the log relative hazard."""
    return probability(predictor) if family == "binary" else predictor


def as_predictor(prediction: Floats, family: str) -> Floats:
    """The inverse of ``as_prediction``."""
    if family != "binary":
        return prediction
    chance = prediction.clip(np.finfo(float).tiny, np.nextafter(1, 0))
    return np.asarray(np.log(chance / (1 - chance)))


def prediction_table(study: Study, predictors: Predictors) -> pd.DataFrame:
    """Each sample's outcome beside its prediction."""
    columns = {"outcome": study.y} | ({} if study.event is None else {"event": study.event})
    columns["predicted"] = as_prediction(predictors.full, study.family)
    if study.covariate_names:
        columns["predicted_covariates"] = as_prediction(predictors.covariates, study.family)
    return pd.DataFrame(columns, study.samples)


class _Ratios:
    """Estimates and intervals on one set of samples."""

    def __init__(self, study: Study, dependence: float) -> None:
        self.subjects = np.arange(len(study.y)) if study.subjects is None else study.subjects
        self.dependence = dependence

    def margin(self, top: Floats, bottom: Floats, *, pairs: bool = False) -> tuple[float, float]:
        """Σtop / Σbottom and half its interval. A sum over ``pairs`` counts each pair twice."""
        if not bottom.sum() > 0:
            return np.nan, np.nan
        estimate = top.sum() / bottom.sum()
        influence = np.bincount(self.subjects, top - estimate * bottom) * (1 + pairs) / bottom.sum()
        variance = self.dependence * influence @ influence * len(influence) / (len(influence) - 1)
        return float(estimate), NORMAL_QUANTILE * float(np.sqrt(variance))

    def plain(self, top: Floats, bottom: Floats, *, pairs: bool = False) -> Interval:
        estimate, margin = self.margin(top, bottom, pairs=pairs)
        return estimate, estimate - margin, estimate + margin

    def positive(self, top: Floats, bottom: Floats) -> Interval:
        """Symmetric in the logarithm."""
        estimate, margin = self.margin(top, bottom)
        factor = np.exp(margin / estimate) if estimate > 0 else 1.0
        return estimate, estimate / factor, estimate * factor

    def r_squared(self, errors: Floats, total: Floats) -> Interval:
        unexplained, low, high = self.positive(errors, total)
        return 1 - unexplained, 1 - high, 1 - low

    def share_of_pairs(self, agreeing: Floats, pairs: Floats, rarer: float) -> Interval:
        """Symmetric in the logit. With no error at all, Wilson's bound for the rarer group."""
        share, margin = self.margin(agreeing, pairs, pairs=True)
        if share in (0, 1):
            reach = NORMAL_QUANTILE**2 / (rarer + NORMAL_QUANTILE**2)
            return share, max(share - reach, 0), min(share + reach, 1)
        logit, reach = np.log(share / (1 - share)), margin / (share * (1 - share))
        low, high = probability(np.array([logit - reach, logit + reach]))
        return share, float(low), float(high)


def _slope_terms(study: Study, predictor: Floats) -> tuple[Floats, Floats]:
    """The outcome's slope on the predictor, as Σ(slope · information + score) / Σinformation."""
    x, y = predictor - predictor.mean(), study.y
    if np.ptp(x) <= 1e-9 * np.abs(predictor).max():
        return np.zeros(len(x)), np.zeros(len(x))
    if study.family == "continuous":
        return x * (y - y.mean()), x * x
    # The slight ridge keeps the slope finite where the predictor separates the outcome.
    problem = outcome_problem(study, x[:, None] / x.std())
    fit = _native.grace_path(problem, np.zeros(1), 0, 1e-3, 1e-3, control(1))
    slope = fit["coefficients"][0, 0] / x.std()
    if study.event is None:
        chance = probability(fit["intercepts"][0] + slope * x)
        variance = chance * (1 - chance)
        x = x - variance @ x / variance.sum()
        score, information = x * (y - chance), variance * x * x
    else:
        order = np.argsort(-y)
        last_at_risk = np.searchsorted(-y[order], -y, side="right") - 1
        risk = np.exp(np.maximum(slope * x - (slope * x).max(), -300))
        total, first, second = (np.cumsum((risk * x**k)[order])[last_at_risk] for k in range(3))
        score = study.event * (x - first / total)
        information = study.event * (second / total - (first / total) ** 2)
    return slope * information + score, information


def _pairs_within(study: Study, risk: Floats, folds: Integers) -> tuple[Floats, Floats]:
    """Predictions of two folds come from different fits, and comparing them would bias C down."""
    agreeing, pairs = np.zeros((2, len(risk)))
    for fold in range(folds.max() + 1):
        rows = folds == fold
        event = None if study.event is None else study.event[rows]
        agreeing[rows], pairs[rows] = concordant_pairs(risk[rows], study.y[rows], event)
    return agreeing, pairs


def measure(study: Study, predictors: Predictors, folds: Integers | None = None) -> pd.DataFrame:
    """A row for each measure. ``folds`` says that the predictors are cross-validated."""
    ratios = _Ratios(study, 1 if folds is None else FOLD_DEPENDENCE)
    y, ones = study.y, np.ones(len(study.y))
    if study.family == "continuous":
        errors, without_genes, total = ((y - predictor) ** 2 for predictor in predictors)
        main, alone = ratios.r_squared(errors, total), ratios.r_squared(without_genes, total)
        gain = ratios.plain(without_genes - errors, total)
        others = {
            "calibration_offset": ratios.plain(y - predictors.full, ones),
            "rmse": tuple(np.sqrt(ratios.positive(errors, ones))),
        }
    else:
        folds = np.zeros(len(y), np.int64) if folds is None else folds
        agreeing, pairs = _pairs_within(study, predictors.full, folds)
        without_genes = _pairs_within(study, predictors.covariates, folds)[0]
        rarer = min(y.sum(), (1 - y).sum()) if study.event is None else study.event.sum()
        main, alone = (ratios.share_of_pairs(a, pairs, rarer) for a in (agreeing, without_genes))
        gain = ratios.plain(agreeing - without_genes, pairs, pairs=True)
        others = {}
        if study.event is None:
            residuals = y - probability(predictors.full)
            others["calibration_offset"] = ratios.plain(residuals, ones)
            others["brier"] = ratios.positive(residuals**2, ones)
    name = MAIN_MEASURE[study.family]
    rows = {name: main}
    if study.covariate_names:
        rows |= {f"{name}_covariates": alone, f"{name}_gain": gain}
    slope = ratios.plain(*_slope_terms(study, predictors.full - predictors.constant))
    rows |= {"calibration_slope": slope, **others}
    index = pd.Index(list(rows), name="measure")
    return pd.DataFrame(list(rows.values()), index, ["estimate", "low", "high"], dtype=float)
