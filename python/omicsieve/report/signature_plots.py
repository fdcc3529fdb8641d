"""Plots of a Signature's predictions: those held out in training, or for another cohort."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from omicsieve.prediction.result import Signature
from omicsieve.report import curves, style
from omicsieve.report.style import BLUE, RED
from omicsieve.report.wording import class_names, outcome_name

WEIGHTS = 20
_BINS = 6
_SCALES = {"continuous": "the outcome", "binary": "log odds", "survival": "log hazard"}


def _predictions(result: Signature, validation: pd.DataFrame | None) -> pd.DataFrame:
    if validation is None:
        return result.held_out
    if "predictions" not in getattr(validation, "attrs", {}):
        raise ValueError("validation must be the table that the signature's validate() returned")
    return pd.DataFrame(validation.attrs["predictions"])


def performance(result: Signature, ax: Axes, *, validation: pd.DataFrame | None = None) -> None:
    """The outcome against its prediction, a ROC curve, or survival by predicted risk."""
    rows = _predictions(result, validation)
    outcome, predicted = rows["outcome"].to_numpy(float), rows["predicted"].to_numpy()
    if result.family == "continuous":
        style.dots(ax, predicted, outcome, f"{BLUE}90")
        ax.axline((outcome.mean(), outcome.mean()), slope=1, **style.GUIDE)
        style.label_axes(ax, "Predicted", f"Observed: {outcome_name(result)}")
    elif result.family == "survival":
        curves.draw_survival(ax, outcome, rows["event"].to_numpy(float), curves.thirds(predicted))
        name = "Time" if result.options["outcome"] == "y" else style.short(outcome_name(result), 20)
        style.label_axes(ax, f"{name}, by predicted risk")
    else:
        scores = {"signature": (predicted, outcome == 1)}
        if "predicted_covariates" in rows:
            scores["covariates alone"] = (rows["predicted_covariates"].to_numpy(), outcome == 1)
        # The table's areas, which compare samples only within a fold.
        measures = result.performance if validation is None else validation
        curves.draw_roc(ax, scores, measures["estimate"].tolist())


def calibration(result: Signature, ax: Axes, *, validation: pd.DataFrame | None = None) -> None:
    """The mean outcome against the mean prediction, in bins of equal size, with 95% intervals."""
    if result.family == "survival":
        raise ValueError("a survival signature ranks risks; see its calibration_slope instead")
    rows = _predictions(result, validation)
    bins = min(_BINS, max(len(rows) // 10, 1))
    grouped = rows.groupby(np.ceil(rows["predicted"].rank(pct=True).to_numpy() * bins))
    predicted, observed = grouped["predicted"].mean(), grouped["outcome"].mean()
    if result.family == "binary":
        low, high = curves.share_interval(grouped["outcome"].sum(), grouped.size())
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        style.label_axes(ax, "Predicted chance", "Observed share of cases")
    else:
        margin = curves.Z * grouped["outcome"].sem()
        low, high = observed - margin, observed + margin
        style.label_axes(ax, "Mean prediction", "Mean outcome")
    ax.axline((predicted.mean(), predicted.mean()), slope=1, **style.GUIDE)
    ax.vlines(predicted, low, high, color=BLUE)
    ax.plot(predicted, observed, "o", color=BLUE)


def boxes(result: Signature, ax: Axes, *, validation: pd.DataFrame | None = None) -> None:
    """The predicted chance in each class."""
    if result.family != "binary":
        raise ValueError(f"this plot needs a binary outcome, not {result.family}")
    rows = _predictions(result, validation)
    outcome, names = rows["outcome"].to_numpy(), class_names(result, result.classes)
    groups = {name: outcome == code for code, name in enumerate(names)}
    curves.draw_boxes(ax, rows["predicted"].to_numpy(), groups, [style.GREEN, style.ORANGE])
    ax.set_ylabel("Predicted chance")


def weights(result: Signature, ax: Axes, *, top: int = WEIGHTS) -> None:
    """The heaviest genes."""
    genes = result.table.head(top)
    if genes.empty:
        style.say_instead(ax, "No gene improved the predictions.")
        return
    style.name_rows(ax, genes.index)
    style.bars(ax, genes["weight"], np.where(genes["weight"] > 0, RED, BLUE))
    ax.axvline(0, color=style.DARK, linewidth=0.8)
    ax.set_xlabel(f"Change in {_SCALES[result.family]} per SD of the gene")
    style.key(ax, {"raises the prediction": RED, "lowers it": BLUE})
