"""What the report of a Signature says."""

import pandas as pd

from omicsieve.messages import count
from omicsieve.prediction.result import Signature
from omicsieve.report.blocks import Findings, Listing, Panel, Section, counted_facts, number
from omicsieve.report.figures import FULL, image, rows_height
from omicsieve.report.signature_plots import WEIGHTS
from omicsieve.report.wording import class_names, outcome_name

_MAX_ROWS = 200
# The main measure's name, and its value for a predictor that knows nothing.
_MAIN = {"continuous": ("R²", 0), "binary": ("AUC", 0.5), "survival": ("Harrell's C", 0.5)}
_MEASURES = {
    "r2": ("R²", "The share of the variance predicted: 0 is none, and 1 is all."),
    "auc": ("AUC", "How often a case scores above a control: 0.5 is a coin, and 1 is perfect."),
    "c_index": ("Harrell's C", "How often the earlier event has the higher risk: 0.5 is a coin."),
    "covariates": ("With the covariates alone", "The same, without any gene."),
    "gain": ("What the genes add", "The difference between the two."),
    "calibration_slope": ("Calibration slope", "Best at 1. Below 1, predictions are too extreme."),
    "calibration_offset": ("Calibration offset", "Observed less predicted, on average. Best at 0."),
    "rmse": ("Typical error", "The root mean square, in the outcome's units."),
    "brier": ("Brier score", "The mean squared error of the predicted chance."),
}


def _measures(table: pd.DataFrame) -> Listing:
    rows = []
    for measure, (estimate, low, high) in zip(table.index, table.to_numpy(), strict=True):
        name, meaning = _MEASURES.get(measure) or _MEASURES[measure.rpartition("_")[2]]
        rows.append([name, number(estimate), f"{number(low)} to {number(high)}", meaning])
    return Listing(["Measure", "Estimate", "95% interval", "Meaning"], rows, {0, 3}, "")


def _panels(result: Signature, validation: pd.DataFrame | None) -> list[Panel]:
    def panel(title: str, kind: str, caption: str, wide: bool = False) -> Panel:
        drawn = image(result, kind, *[FULL] * wide, validation=validation)
        return Panel(title, drawn, caption, wide)

    if result.family == "survival":
        caption = (
            "Kaplan–Meier curves for the thirds of the predicted risk. The numbers below count "
            "those still at risk."
        )
        return [panel("Survival by predicted risk", "performance", caption, wide=True)]
    caption = "Samples in groups of like prediction. Honest predictions lie on the dashed line."
    calibration = panel("Calibration", "calibration", caption)
    if result.family == "continuous":
        return [
            panel("Observed against predicted", "performance", "A dot is a sample."),
            calibration,
        ]
    return [
        panel("ROC curve", "performance", "The dashed line is what a coin would give."),
        calibration,
    ]


def _genes(result: Signature) -> Section:
    if result.table.empty:
        return Section("Genes", ["No gene improved the predictions, so the signature has none."])
    rows = result.table.head(_MAX_ROWS)
    columns = {"gene": "Gene", "weight": "Weight", "frequency": "Share of folds that used it"}
    caption = f"The first {len(rows)} of {len(result.table):,}." * (len(result.table) > len(rows))
    drawn = image(result, "weights", FULL, rows_height(min(len(rows), WEIGHTS)))
    text = (
        "The genes were chosen to predict together. Their list has no error control, and other "
        "genes might serve as well."
    )
    return Section(
        "Genes",
        [text],
        [Panel("The heaviest genes", drawn, "Weights are shrunken towards zero.", wide=True)],
        Listing.of(rows.assign(gene=rows.index), columns, {"gene"}, caption),
    )


def _helps(result: Signature, measures: pd.DataFrame) -> bool:
    """Whether the interval shows that the genes predict, beyond any covariates."""
    if result.inputs.covariate_names:
        return bool(measures["low"].iloc[2] > 0)
    return bool(measures["low"].iloc[0] > _MAIN[result.family][1])


def _figure(result: Signature, measures: pd.DataFrame) -> str:
    estimate, low, high = measures.iloc[0]
    sentence = f"{_MAIN[result.family][0]} is {estimate:.2f} (95% interval {low:.2f} to {high:.2f})"
    if result.inputs.covariate_names:
        sentence += f", against {measures['estimate'].iloc[1]:.2f} for the covariates alone"
    return sentence


def _headline(result: Signature, measures: pd.DataFrame, where: str) -> str:
    signature, name = f"a signature of {count(len(result.table), 'gene')}", outcome_name(result)
    share = f"{measures['estimate'].iloc[0]:.0%}"
    if not _helps(result, measures):
        rival = "the covariates alone" if result.inputs.covariate_names else "chance"
        return f"In {where}, the genes do not clearly predict {name} better than {rival}."
    signature += " with the covariates" * bool(result.inputs.covariate_names)
    if result.family == "continuous":
        return f"In {where}, {signature} predicts {share} of the variation in {name}."
    if result.family == "survival":
        return (
            f"In {where}, {signature} picks which of two has the event first, {share} of the time."
        )
    case = class_names(result, result.classes)[1]
    return f"In {where}, {signature} ranks a case ({case}) above a control {share} of the time."


def describe_signature(result: Signature, validation: pd.DataFrame | None) -> Findings:
    """Put a signature, and its validation on another cohort, into words, plots and tables."""
    text = "Each sample was predicted by a model that was built, from the start, without it."
    measures, where = result.performance, "samples that it had not seen"
    sections = [Section("Cross-validation", [text], _panels(result, None), _measures(measures))]
    lead = f"By nested cross-validation, {_figure(result, measures)}."
    facts: dict[str, int] = {
        name: result.counts[name]
        for name in ("samples", "cases", "events")
        if name in result.counts
    }
    facts |= {"genes offered": result.counts["genes"], "genes used": len(result.table)}
    if validation is None:
        lead += " A cohort from elsewhere may give less."
    else:
        panels = _panels(result, validation)
        samples = len(validation.attrs["predictions"]["outcome"])
        is_new = validation.attrs["is_new"]
        source = "of another cohort" if is_new else "held out in training"
        title = "Another cohort" if is_new else "The training samples again"
        measures, where = validation, f"{count(samples, 'sample')} {source}"
        notes = list(validation.attrs["notes"])
        sections.insert(0, Section(title, notes, panels, _measures(validation)))
        lead = f"There, {_figure(result, validation)}. {lead}"
    return Findings(
        title="Signature",
        headline=_headline(result, measures, where),
        lead=lead,
        found=_helps(result, measures),
        facts=counted_facts(facts),
        warnings=[],
        sections=[*sections, _genes(result)],
        study=result.notes[0] if validation is None else f"In training: {result.notes[0]}",
    )
