"""An outcome, its covariates and its tables, checked and put on the same samples."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.arguments import one_of
from omicsieve.identifiers import Rows
from omicsieve.io.containers import Matrix
from omicsieve.io.genotypes import Genotypes
from omicsieve.messages import count, notes_of
from omicsieve.study import kinship as relatives
from omicsieve.study.arrays import TableLike, as_matrix
from omicsieve.study.columns import Column, Vector, as_vector, read_column, split_outcome
from omicsieve.study.constants import MIN_SAMPLES
from omicsieve.study.covariates import (
    Covariates,
    as_covariates,
    check_rank,
    design_matrix,
    split_patients,
)
from omicsieve.study.ids import SampleMatch, match_samples
from omicsieve.study.imputation import Filler
from omicsieve.study.measurements import measured, without_labelled_outcome
from omicsieve.study.outcomes import Family, check_blank_times, code_outcome, code_survival
from omicsieve.study.subjects import Codes, evident_subjects, given_subjects, marked_patients

OWN_INPUTS = ("covariates", "subjects", "kinship")  # names in ``Study.rows`` that no table may take


@dataclass
class Study:
    """Aligned inputs. Arrays may share memory with the caller's, so never write to them.

    Attributes:
        samples: The ids of the samples kept; their positions if no input had labels.
        y: The outcome: 0 and 1 if binary, the class from 0 if multiclass, the time if survival.
        event: 1 for an event and 0 for a censored time; None unless survival.
        family: "continuous", "binary", "multiclass" or "survival".
        classes: The label of each code: (control, case), (censored, event), or the classes from
            the largest down. It is empty for a continuous outcome.
        subjects: The subject of each sample, counted from 0; None if no subject has two.
        kinship: Samples by samples, or None.
        description: The sentence that summaries start with, which is also the first note.
        covariates: Samples by covariate columns, without an intercept.
        covariate_names: A name for each of those columns.
        arrays: The tables in the order given, with NaN for missing values.
        table_names: What messages call each.
        features: The column labels of each table; positions for a plain array.
        rows: For each input by name, the row that holds each kept sample.
        notes: Sentences on what was matched, coded or dropped.
        counts: ``samples`` kept, and those dropped as ``unmatched``, with a
            ``missing_outcome`` or with a ``missing_covariate``; and where they apply,
            ``cases``, ``events`` and ``subjects``.
        outcome_name: The outcome's column name, or "y".
    """

    samples: pd.Index
    y: Vector
    event: Vector | None
    family: Family
    classes: list[str]
    subjects: Codes | None
    kinship: NDArray[np.float64] | None
    description: str
    covariates: NDArray[np.float64]
    covariate_names: list[str]
    arrays: list[NDArray[np.float64]]
    table_names: list[str]
    features: list[pd.Index]
    rows: dict[str, Rows]
    notes: list[str]
    counts: dict[str, int]
    outcome_name: str

    def complete(self, position: int = 0) -> tuple[NDArray[np.float64], int, list[str]]:
        """One of ``arrays`` with nothing missing, how many values that took, and notes on it."""
        filled = int(np.isnan(self.arrays[position]).sum())
        if not filled:
            return self.arrays[position], 0, []
        tables, follows = self._completed
        name = self.table_names[position]
        donors = "samples that are alike in covariates and correlated features"
        notes = [
            f"Imputed {count(filled, 'missing value')} of {name} with the feature's values in "
            f"{donors if any(follows) else 'other samples, drawn at random'}."
        ]
        if follows[position]:
            notes.append(
                f"Which values of {name} are missing depends on the outcome. If they are missing "
                "because they are low, imputing hides that: set them to the limit of detection."
            )
        return tables[position], filled, notes

    @cached_property
    def filler(self) -> Filler:
        """Fills in features that are read later."""
        return Filler.of(self.y, self.event, self.family, self.covariates)

    @cached_property
    def _completed(self) -> tuple[list[NDArray[np.float64]], list[bool]]:
        return self.filler.fill(self.arrays)


def _take(values: NDArray[np.float64], rows: Rows) -> NDArray[np.float64]:
    """Select rows, in the layout that ``values`` has; no copy if that is all of them."""
    if len(rows) == len(values) and (rows[1:] > rows[:-1]).all():
        return values
    return values.T.take(rows, axis=-1).T if values.flags.f_contiguous else values[rows]


def _is_kernel(matrix: Matrix) -> bool:
    values = matrix.values
    return len(values) == values.shape[1] and np.allclose(values[0], values[:, 0])


def _drop_incomplete(
    match: SampleMatch, columns: list[Column], given: Covariates | None, notes: list[str]
) -> tuple[NDArray[np.bool_], dict[str, int]]:
    """Which matched samples have an outcome and all covariates, and how many lack each."""
    for column in columns:
        if np.isinf(column.values).any():
            sample = match.samples[int(np.isinf(column.values).argmax())]
            raise ValueError(f"{column.name} has an infinite value at sample {sample}")
    no_outcome = np.isnan(columns[0].values + columns[-1].values)
    incomplete = no_outcome.copy()
    if given:
        incomplete |= np.isnan(given.values[match.rows["covariates"]]).any(axis=1)
    dropped = {"outcome": int(no_outcome.sum()), "covariate": int((incomplete > no_outcome).sum())}
    reasons = [f"{count(n, 'sample')} with a missing {what}" for what, n in dropped.items() if n]
    if reasons:
        notes.append(f"Dropped {' and '.join(reasons)}.")
    return ~incomplete, {f"missing_{what}": number for what, number in dropped.items()}


def _design(
    given: Covariates | None, rows: dict[str, Rows], size: int, notes: list[str]
) -> tuple[NDArray[np.float64], list[str]]:
    """The covariate columns of the kept samples, of which there must be enough."""
    design, names = np.empty((size, 0)), list[str]()
    if given and size >= MIN_SAMPLES:
        design, names = design_matrix(given, _take(given.values, rows["covariates"]), notes)
    if size < MIN_SAMPLES + len(names):
        raise ValueError(
            f"too few samples: {size} can be used and at least {MIN_SAMPLES + len(names)} are "
            f"needed. {' '.join(notes)}".strip()
        )
    return design, names


def align(
    y: Any,
    tables: Mapping[str, TableLike],
    covariates: Any = None,
    *,
    family: str = "auto",
    case: Any = None,
    subjects: Any = None,
    kinship: Any = None,
    ids: Mapping[str, pd.Index | Genotypes] | None = None,
) -> Study:
    """Check the inputs of an analysis and put them on the same samples.

    Labelled inputs are matched by id and sorted by it; plain arrays go by position. Samples
    with a missing outcome or covariate are dropped.

    Args:
        y: The outcome, as numbers or labels, or the pair (time, event).
        tables: Matrices with samples in rows, under the names that messages call them by.
        covariates: Columns of numbers or labels to adjust for.
        family: "continuous", "binary", "multiclass", "survival", or "auto" to tell from ``y``.
        case: The value of the outcome that is the case, or of the event column that is the
            event, or a list of such values. All others are controls, or censored.
        subjects: A label a sample. None finds those that are evident from the ids, a patient
            column or near-identical profiles, and False declares the samples independent.
        kinship: Samples by samples, or genotypes to compute it from, or "genotypes" for those
            among ``tables``.
        ids: Further inputs that are read later: genotypes, or just their sample ids.
            ``Study.rows`` gives the rows to take from them.
    """
    family = one_of(family, "family", ["auto", *get_args(Family)])
    parts = split_outcome(y, family)
    first, titles = next(iter(parts)), [title for title, _ in parts.values()]
    inputs: dict[str, Any] = {name: vector for name, (_, vector) in parts.items()}
    if subjects is not None and subjects is not False:
        inputs["subjects"] = as_vector(subjects, "subjects must be one label a sample, or False")
    labels = {name: getattr(vector, "index", None) for name, vector in inputs.items()}
    sizes = {name: len(vector) for name, vector in inputs.items()}
    notes = notes_of(*inputs.values(), covariates)
    matrices = {
        name: as_matrix(without_labelled_outcome(data, titles, name, notes), name, labels[first])
        for name, data in tables.items()
    }
    given, related = as_covariates(covariates, notes), relatives.as_kinship(kinship)
    others = {**matrices, "covariates": given, "kinship": related, **(ids or {})}
    for name, other in others.items():
        if isinstance(other, Matrix | Covariates):
            labels[name], sizes[name] = other.samples, len(other.values)
        elif other is not None:
            index = other.samples if isinstance(other, Genotypes) else other
            labels[name], sizes[name] = index, len(index)
    match = match_samples(labels, sizes)
    notes += [note for matrix in matrices.values() for note in matrix.notes] + match.notes

    columns = [
        read_column(vector, title, name, notes).take(match.rows[name])
        for name, (title, vector) in parts.items()
    ]
    if len(columns) == 2:
        check_blank_times(columns[0], columns[1], case)
    patient_columns: dict[str, Vector] = {}
    if given and subjects is None:
        given, patient_columns = split_patients(given, notes)
    kept, dropped = _drop_incomplete(match, columns, given, notes)
    samples = match.samples if kept.all() else match.samples[kept]
    columns = [column.take(kept) for column in columns]
    rows = {name: positions[kept] for name, positions in match.rows.items()}
    design, covariate_names = _design(given, rows, len(samples), notes)
    if len(columns) == 2:
        outcome = code_survival(columns[0], columns[1], case)
    else:
        outcome = code_outcome(columns[0], family, case)
    if covariate_names:
        check_rank(design, covariate_names, outcome.y, first)
    arrays, features = {}, []
    for name, matrix in matrices.items():
        values = _take(matrix.values, rows[name])
        arrays[name], titled = measured(matrix, values, columns, name, notes)
        features.append(titled)

    relationships = None
    if related is not None:
        relationships = relatives.kinship_among(related, rows["kinship"], notes)
    elif kinship is not None:
        sources: list[relatives.Source] = [
            *((data, rows[name]) for name, data in others.items() if isinstance(data, Genotypes)),
            *((data, slice(None)) for data in arrays.values() if relatives.holds_genotypes(data)),
        ]
        relationships = relatives.from_genotypes(sources, notes)

    codes = None
    if "subjects" in inputs:
        codes = given_subjects(np.asarray(inputs["subjects"])[rows["subjects"]], len(samples))
    elif subjects is None:
        patients = {name: list(of[rows["covariates"]]) for name, of in patient_columns.items()}
        for name, data in {**inputs, **tables, "covariates": covariates}.items():
            if (own_ids := labels.get(name)) is not None:
                patients |= marked_patients(data, own_ids[rows[name]])
        # Relatives are alike too, and a kinship already accounts for them.
        profiles = {
            name: values
            for name, values in arrays.items()
            if kinship is None and not _is_kernel(matrices[name])
        }
        classes = outcome.y if outcome.family in ("binary", "multiclass") else None
        codes = evident_subjects(samples, patients, profiles, classes, design.shape[1], notes)

    counts = {"samples": len(samples), "unmatched": sizes[first] - len(kept)} | dropped
    analysed = count(len(samples), "sample")
    if codes is not None:
        counts["subjects"] = int(codes.max()) + 1
        analysed += f" from {count(counts['subjects'], 'subject')}"
    description = f"Analysed {analysed}: {outcome.coding}."
    return Study(
        samples=samples,
        y=outcome.y,
        event=outcome.event,
        family=outcome.family,
        classes=outcome.classes,
        subjects=codes,
        kinship=relationships,
        description=description,
        covariates=design,
        covariate_names=covariate_names,
        arrays=list(arrays.values()),
        table_names=list(arrays),
        features=features,
        rows=rows,
        notes=list(dict.fromkeys([description, *notes])),
        counts=counts | outcome.counts,
        outcome_name=titles[0] or "y",
    )
