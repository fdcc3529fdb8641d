"""A new cohort's tables, in the terms of the training cohort's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from omicsieve.gene_ids import pair_genes
from omicsieve.identifiers import id_text, pair_ids, unmatched_error
from omicsieve.io.containers import Matrix
from omicsieve.messages import count, examples
from omicsieve.selection.inputs import Floats, Positions
from omicsieve.study.alignment import Study
from omicsieve.study.arrays import as_matrix
from omicsieve.study.covariates import Covariates, as_covariates, design_like


def _texts(labels: pd.Index) -> list[str]:
    return [id_text(label) for label in labels]


def _take(values: Floats, positions: Positions, axis: int) -> Floats:
    """Rows or columns, with NaN for a position of -1."""
    return np.where(np.expand_dims(positions < 0, 1 - axis), np.nan, values.take(positions, axis))


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a signature was built from.

    Attributes:
        genes: The labels of all columns of X; their positions if it had none.
        covariates: The names of the covariates as given.
        levels: For each categorical one, by its position, its labels.
        covariates_named: Whether they were a table with names.
        covariate_names: The names of their columns in the model.
    """

    genes: pd.Index
    covariates: list[str]
    levels: dict[int, list[str]]
    covariates_named: bool
    covariate_names: list[str]

    @classmethod
    def of(cls, study: Study, covariates: Any) -> "Inputs":
        """Of a study that was aligned with these covariates."""
        given = as_covariates(covariates)
        if given is None:
            return cls(study.features[0], [], {}, False, [])
        named = given.samples is not None
        return cls(study.features[0], given.names, given.levels, named, study.covariate_names)

    def read_genes(self, X: Any, columns: Positions) -> Matrix:
        """X's values of these training columns, with NaN for a gene that it lacks."""
        if isinstance(X, pd.Series):
            X = X.to_frame().T
        elif isinstance(X, np.ndarray) and X.ndim == 1:
            X = X[None]
        matrix = as_matrix(X, "X")
        values, samples, labels = matrix.values, matrix.samples, matrix.features
        if (
            labels is None
            or labels.equals(self.genes)
            or (isinstance(self.genes, pd.RangeIndex) and labels.dtype.kind not in "iu")
        ):
            if values.shape[1] != len(self.genes):
                raise ValueError(
                    f"the new cohort has {count(values.shape[1], 'column')} and the training "
                    f"cohort had {len(self.genes):,}; to match genes by name, both need column "
                    "names"
                )
            return Matrix(values[:, columns], samples, self.genes[columns], matrix.notes)
        wanted = _texts(self.genes[columns])
        pairing = pair_genes(wanted, _texts(labels))
        notes = matrix.notes
        if samples is not None and 2 * (pairing.positions >= 0).sum() < len(wanted):
            across = pair_genes(wanted, _texts(samples))
            is_turned = (across.positions >= 0).sum() > (pairing.positions >= 0).sum()
            if is_turned and samples.dtype.kind not in "iu":
                values, samples, pairing = values.T, labels, across
                notes = [*notes, "The new cohort has its genes in rows."]
        if (pairing.positions < 0).all():
            raise ValueError(
                f"the new cohort's genes ({examples(labels)}) do not match the signature's "
                f"({examples(wanted)}); both must use the same kind of name"
            )
        notes = notes + [f"Matched gene names {rule}." for rule in pairing.rules]
        if pairing.ambiguous:
            notes.append(f"Left out genes with several matches: {examples(pairing.ambiguous)}.")
        return Matrix(_take(values, pairing.positions, 1), samples, self.genes[columns], notes)

    def read_covariates(self, covariates: Any, genes: Matrix) -> Floats:
        """The model's covariate columns for the samples of ``genes``, with NaN where unknown."""
        rows = len(genes.values)
        if not self.covariate_names:
            return np.empty((rows, 0))
        if isinstance(covariates, pd.Series) and rows == 1 and self.covariates[0] in covariates:
            covariates = covariates.to_frame().T.infer_objects()
        given = as_covariates(covariates)
        if given is None:
            raise ValueError(
                f"the signature uses covariates ({examples(self.covariates)}): give covariates="
            )
        marker = pd.Index([]) if self.covariates_named else None
        fitted = Covariates(np.empty((0, 0)), marker, self.covariates, self.levels)
        values = given.values
        if genes.samples is None or given.samples is None or given.samples.equals(genes.samples):
            if len(values) != rows:
                raise ValueError(
                    f"covariates have {count(len(values), 'row')} but the new cohort has {rows:,}"
                )
        else:
            ours, theirs = _texts(genes.samples), _texts(given.samples)
            pairing = pair_ids(ours, theirs, shared=True)
            if (pairing.positions < 0).all():
                raise unmatched_error("the new cohort", ours, "covariates", theirs, pairing)
            given.values = _take(values, pairing.positions, 0)
        return design_like(given, fitted, self.covariate_names)
