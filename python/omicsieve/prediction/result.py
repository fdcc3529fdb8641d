"""What `signature` returns."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from numbers import Real
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from omicsieve.arguments import one_of
from omicsieve.identifiers import id_text
from omicsieve.io.containers import Matrix
from omicsieve.messages import count, examples
from omicsieve.prediction.cohort import score_cohort, training_rows
from omicsieve.prediction.fit import Baseline, among
from omicsieve.prediction.inputs import Inputs
from omicsieve.prediction.measures import (
    Predictors,
    as_prediction,
    as_predictor,
    measure,
    prediction_table,
)
from omicsieve.prediction.panel import Panel
from omicsieve.selection.inputs import Floats, Positions
from omicsieve.study.algebra import one_blas_thread
from omicsieve.study.alignment import MIN_SAMPLES, align

_SHOWN_GENES = 10
_PREDICTED = {"continuous": "mean", "binary": "probability", "survival": "log_hazard"}
# The main measure in words, and its value for a predictor that knows nothing.
_MAIN = {"continuous": ("an R²", 0), "binary": ("an AUC", 0.5), "survival": ("a Harrell's C", 0.5)}


@dataclass(frozen=True, repr=False, eq=False)
class Signature:
    """A predictor from genes, with an honest measure of how well it predicts.

    Attributes:
        table: A row for each gene of the signature, the heaviest first. ``weight`` is the change
            in the mean, log odds or log hazard for one standard deviation of the gene, and
            ``coefficient`` for one unit; ``mean`` and ``sd`` are those of the training cohort;
            ``frequency`` is the share of the cross-validation's fits that used the gene.
        performance: A row for each measure, by nested cross-validation, with its ``estimate`` and
            the ``low`` and ``high`` ends of a 95% interval. The first is ``r2``, ``auc`` or
            ``c_index``. With covariates, the same with ``_covariates`` is for those alone, and with
            ``_gain`` is what the genes add. ``calibration_slope`` should be 1, and
            ``calibration_offset`` (observed less predicted) 0. ``rmse`` and ``brier`` are errors.
        held_out: For each training sample, its ``fold``, ``outcome`` (and ``event``), and what
            the fit that never saw it ``predicted`` (and ``predicted_covariates``, without genes).
        family: "continuous", "binary" or "survival".
        classes: The labels of (control, case) or of (censored, event).
        baseline: The ``intercept``, for genes at their means, and the covariates' ``coefficients``.
        covariates_alone: The same for the model without genes.
        inputs: The names of the genes and covariates that it was built from.
        panel: The training samples' values of a few hundred genes, for reading new cohorts.
        counts: Samples and genes used or dropped.
        notes: The same in sentences.
        options: The settings of the call, and the penalties chosen.
    """

    table: pd.DataFrame
    performance: pd.DataFrame
    held_out: pd.DataFrame
    family: str
    classes: list[str]
    baseline: Baseline
    covariates_alone: Baseline
    inputs: Inputs
    panel: Panel
    counts: dict[str, int]
    notes: list[str]
    options: dict[str, Any]

    @property
    def genes(self) -> list[Hashable]:
        """Labels of the signature's genes (positions for a plain array), the heaviest first."""
        return self.table.index.tolist()

    def _predictors(
        self, X: Any, covariates: Any, platform: str, outcome_mean: Any
    ) -> tuple[Matrix, Floats, Floats]:
        """X's panel genes with the notes on them, and linear predictors with and without genes."""
        platform = one_of(platform, "platform", ["auto", "same", "other"])
        if outcome_mean is not None:
            self._check_outcome_mean(outcome_mean)
        genes = self.inputs.read_genes(X, self.panel.columns)
        design = self.inputs.read_covariates(covariates, genes)
        with one_blas_thread():
            scores = score_cohort(self.panel, genes.values, self.family, platform, outcome_mean)
        full = self.baseline(design) + scores.values
        if self.family == "binary":
            # Averaging a probability over what absent genes might add draws it towards a half.
            full /= np.sqrt(1 + np.pi * scores.lost_variance / 8)
        if unknown := int(np.isnan(full).sum()):
            lacking = count(unknown, "sample")
            scores.notes.append(f"No prediction for {lacking} without a covariate or any gene.")
        return replace(genes, notes=genes.notes + scores.notes), full, self.covariates_alone(design)

    def _check_outcome_mean(self, value: Any) -> None:
        if self.family == "survival":
            raise ValueError("outcome_mean applies only to a continuous or binary outcome")
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise ValueError(f"outcome_mean must be a number, not {value!r}")
        if self.family == "binary" and not 0 <= float(value) <= 1:
            raise ValueError(f"outcome_mean must be a share of cases, from 0 to 1, not {value!r}")

    def predict(
        self,
        X: Any,
        covariates: Any = None,
        *,
        platform: str = "auto",
        outcome_mean: float | None = None,
    ) -> pd.Series:
        """For each sample the mean, the probability of a case, or the log relative hazard.

        Args:
            X: Samples by genes, in any form that `signature` takes, or one sample as a Series.
                Genes are matched by name, and others stand in for those that it lacks.
            covariates: Needed if the signature has them.
            platform: "same" uses X as it is. "other" rescales each gene, which takes at least 20
                samples. "auto" tells which from X.
            outcome_mean: For another platform, the share of cases or the mean outcome to expect in
                X. By default it is as in training, unless X shows otherwise.

        Returns:
            A Series in the order of X. Its ``attrs["notes"]`` say what was done to X.
        """
        genes, full, _ = self._predictors(X, covariates, platform, outcome_mean)
        values = as_prediction(full, self.family)
        predicted = pd.Series(values, genes.samples, name=_PREDICTED[self.family])
        predicted.attrs["notes"] = genes.notes
        return predicted

    def validate(
        self,
        X: Any,
        y: Any,
        covariates: Any = None,
        *,
        subjects: Any = None,
        case: Any = None,
        platform: str = "auto",
        outcome_mean: float | None = None,
    ) -> pd.DataFrame:
        """The measures of ``performance`` on another cohort, whose outcome no prediction sees.

        Training samples are left out. If the cohort has hardly any others, they are measured by
        the predictions of the fits that did not see them.

        Args:
            X: As for ``predict``.
            y: The cohort's outcome.
            covariates: As for ``predict``.
            subjects: As for `signature`.
            case: The label of a case or an event, if it differs from that in training.
            platform: As for ``predict``.
            outcome_mean: As for ``predict``.

        Returns:
            A table like ``performance``. Its ``attrs`` hold ``notes`` on what was done to the
            inputs, ``predictions``, the columns of ``held_out`` as lists, and ``is_new``, whether
            those are of new samples.
        """
        genes, full, alone = self._predictors(X, covariates, platform, outcome_mean)
        table = genes.values if genes.samples is None else pd.DataFrame(genes.values, genes.samples)
        case = self.options["case"] if case is None else case
        study = align(
            y, {"the new cohort": table}, family=self.family, case=case, subjects=subjects
        )
        rows, notes = study.rows["the new cohort"], study.notes + genes.notes
        sources, has_prediction = self._training_rows(genes)[rows], ~np.isnan(full[rows])
        new, seen = np.flatnonzero(has_prediction & (sources < 0)), np.flatnonzero(sources >= 0)
        is_new = len(new) >= MIN_SAMPLES or len(seen) < MIN_SAMPLES
        if len(seen):
            which = f"{count(len(seen), 'sample')} that trained the signature"
            notes.append(
                f"Left out {which} ({examples(study.samples[seen])})."
                if is_new
                else f"This is no new cohort. The measures are of {which}, each predicted by the "
                "fit that did not see it."
            )
        study = among(study, new if is_new else seen)
        if len(study.y) < MIN_SAMPLES:
            raise ValueError(f"too few samples have a prediction. {' '.join(notes)}")
        if not np.ptp(study.y) or (study.event is not None and not study.event.any()):
            raise ValueError(f"the samples that are left all have one outcome. {' '.join(notes)}")
        full, alone, folds = (
            (full[rows[new]], alone[rows[new]], None) if is_new else self._held_out(sources[seen])
        )
        study = replace(study, covariate_names=self.inputs.covariate_names)
        predictors = Predictors(full, alone, np.full(len(full), study.y.mean()))
        measures = measure(study, predictors, folds)
        predictions = prediction_table(study, predictors).to_dict("list")
        measures.attrs = {"notes": notes, "predictions": predictions, "is_new": is_new}
        return measures

    def _training_rows(self, genes: Matrix) -> Positions:
        rows = {id_text(sample): row for row, sample in enumerate(self.held_out.index)}
        ids = range(len(genes.values)) if genes.samples is None else genes.samples
        namesakes = np.array([rows.get(id_text(sample), -1) for sample in ids], np.intp)
        with one_blas_thread():
            return training_rows(self.panel, genes.values, namesakes)

    def _held_out(self, rows: Positions) -> tuple[Floats, Floats, Positions]:
        """These training samples' linear predictors with and without genes, and their folds."""
        table = self.held_out.iloc[rows]
        full = as_predictor(table["predicted"].to_numpy(), self.family)
        alone = table.get("predicted_covariates")
        return (
            full,
            np.zeros(len(rows)) if alone is None else as_predictor(alone.to_numpy(), self.family),
            table["fold"].to_numpy(),
        )

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """Draw the plot named ``kind``; ``options`` go to the function that draws it."""
        from omicsieve.report import plot

        return plot(self, kind, **options)

    def summary(self) -> str:
        """The result in words, with the measures and the heaviest genes."""
        name, by_chance = _MAIN[self.family]
        estimate, low, high = self.performance.iloc[0]
        lines = [
            self.notes[0],
            f"The signature has {count(len(self.table), 'gene')}. In samples that it has not seen, "
            f"expect {name} of {estimate:.2f} (95% interval {low:.2f} to {high:.2f}).",
        ]
        if self.inputs.covariate_names:
            alone, gain = self.performance.iloc[1], self.performance.iloc[2]
            lines.append(
                f"The covariates alone give {alone['estimate']:.2f}, and the genes add "
                f"{gain['estimate']:.2f} ({gain['low']:.2f} to {gain['high']:.2f})."
            )
            low, by_chance = gain["low"], 0
        if not low > by_chance:
            lines.append("That is no evidence that the genes predict the outcome.")
        parts = [_wrap(lines), _listing(self.performance)]
        if len(self.table):
            more = len(self.table) - _SHOWN_GENES
            shown = _listing(self.table.head(_SHOWN_GENES)[["weight", "frequency"]])
            parts.append(shown + f"\n... and {more:,} more" * (more > 0))
        caution = "The genes were chosen to predict together: their list has no error control."
        return "\n\n".join([*parts, _wrap([caution, *self.notes[1:]])])

    def __repr__(self) -> str:
        return self.summary()


def _listing(table: pd.DataFrame) -> str:
    return table.to_string(float_format="{:.3g}".format, index_names=False)


def _wrap(sentences: list[str]) -> str:
    return "\n".join(fill(sentence, 100, subsequent_indent="  ") for sentence in sentences)
