"""Variance components of several kernels, by restricted maximum likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.arguments import whole_number
from omicsieve.association import _native
from omicsieve.association.inputs import align_outcome, in_fitted_order, named_blocks
from omicsieve.association.new_samples import match_new_samples
from omicsieve.association.square import aligned_square, cut_square, fitted_columns
from omicsieve.runtime import control
from omicsieve.study.alignment import Study
from omicsieve.study.arrays import in_row_order
from omicsieve.study.covariates import as_covariates

Array = NDArray[np.float64]


@dataclass(repr=False, eq=False)
class RemlFit:
    """The fit of y ~ N(Xβ, σ²I + Σ τⱼKⱼ). Arrays over components start with the noise.

    Attributes:
        names: "noise", then each kernel's name.
        components: σ² and the τⱼ.
        standard_errors: From the average information; NaN on the boundary or if not identifiable.
        shares: Of the variance that the covariates leave. They sum to 1.
        at_boundary: Whether the estimate is zero.
        identifiable: False where the data cannot tell this component from the others, or where
            its kernel has rank one.
        fixed_effects: β, with the intercept first.
        fixed_standard_errors: Of β.
        covariate_names: The columns of X after the intercept.
        dual_coefficients: Py, with a value for each sample.
        random_effects: The BLUPs τⱼKⱼPy, samples by kernels.
        samples: The ids of those samples.
        loglik: -(log|V| + log|X'V⁻¹X| + y'Py) / 2.
        iterations: The steps taken.
        converged: Whether they met the tolerance.
        notes: Sentences on what was matched or dropped.
    """

    names: list[str]
    components: Array
    standard_errors: Array
    shares: Array
    at_boundary: NDArray[np.bool_]
    identifiable: NDArray[np.bool_]
    fixed_effects: Array
    fixed_standard_errors: Array
    covariate_names: list[str]
    dual_coefficients: Array
    random_effects: Array
    samples: pd.Index
    loglik: float
    iterations: int
    converged: bool
    notes: list[str]

    @classmethod
    def from_native(
        cls, fit: _native.RemlFit, kernel_names: Sequence[str], study: Study, **fields: Any
    ) -> Self:
        """Label a compiled fit."""
        return cls(
            ["noise", *kernel_names],
            fit.components,
            fit.standard_errors,
            fit.shares,
            np.array(fit.at_boundary),
            np.array(fit.identifiable),
            fit.fixed_effects,
            fit.fixed_standard_errors,
            study.covariate_names,
            fit.dual_coefficients,
            fit.blups,
            study.samples,
            fit.loglik,
            fit.iterations,
            fit.converged,
            study.notes,
            **fields,
        )

    @property
    def table(self) -> pd.DataFrame:
        """A row for each component."""
        columns = {
            "variance": self.components,
            "standard_error": self.standard_errors,
            "share": self.shares,
            "at_boundary": self.at_boundary,
            "identifiable": self.identifiable,
        }
        return pd.DataFrame(columns, pd.Index(self.names, name="component"))

    @property
    def coefficients(self) -> pd.DataFrame:
        """The fixed effects' ``estimate`` and ``standard_error``, by covariate."""
        columns = {"estimate": self.fixed_effects, "standard_error": self.fixed_standard_errors}
        return pd.DataFrame(columns, ["intercept", *self.covariate_names])

    @property
    def blups(self) -> pd.DataFrame:
        """``random_effects`` with their labels."""
        return pd.DataFrame(self.random_effects, self.samples, self.names[1:])

    def __repr__(self) -> str:
        state = "converged" if self.converged else "NOT converged"
        tables = (
            table.to_string(float_format="{:.4g}".format)
            for table in (self.table, self.coefficients)
        )
        head = f"REML, {state} after {self.iterations} steps: log-likelihood {self.loglik:.4f}"
        return "\n\n".join([head, *tables, "\n".join(self.notes)])


@dataclass(repr=False, eq=False)
class MatrixFit(RemlFit):
    """A ``RemlFit`` of the caller's own kernel matrices, which can predict from more of them."""

    _covariates: Any = field(kw_only=True)
    _columns: list[tuple[int, NDArray[np.intp]]] = field(kw_only=True)

    def predict(self, kernel_matrices: Any, covariates: Any = None) -> Array | pd.Series:
        """The predicted outcomes of new samples: a Series if they have ids.

        Args:
            kernel_matrices: For each kernel, its values between the new samples (rows) and the
                fitted ones (columns). Unlabelled columns follow the matrix that was fitted.
            covariates: Of the new samples, with the columns that the fit had.
        """
        tables = in_fitted_order(kernel_matrices, self.names[1:], "kernel")
        for (name, table), (width, kept) in zip(tables.items(), self._columns, strict=True):
            tables[name] = fitted_columns(table, width, kept)
        arrays, design, samples = match_new_samples(
            tables,
            [self.samples] * len(tables),
            covariates,
            as_covariates(self._covariates),
            self.covariate_names,
        )
        predicted = _native.predict(
            self.components, self.fixed_effects, self.dual_coefficients, arrays, design
        )
        return predicted if samples is None else pd.Series(predicted, samples, name="predicted")


def _is_plain(block: Any, size: int) -> bool:
    return type(block) is np.ndarray and block.dtype == np.float64 and 0 < len(block) == size


def reml(
    y: Any,
    kernel_matrices: Any,
    covariates: Any = None,
    *,
    tol: float = 1e-6,
    max_iter: int = 100,
    n_jobs: int | None = None,
) -> MatrixFit:
    """Fit y ~ N(Xβ, σ²I + Σ τⱼKⱼ) over τ ≥ 0.

    Args:
        y: The outcome. Samples where it or a covariate is missing are dropped.
        kernel_matrices: One matrix of samples by samples, a sequence of them, or a mapping from
            names. They are used as given, with no centring or scaling.
        covariates: Numbers or categories. The intercept is always added.
        tol: Stop when a step promises less than half of this in log-likelihood.
        max_iter: Or after this many steps.
        n_jobs: Threads. By default every core that the process may use.
    """
    max_iter = whole_number(max_iter, "max_iter", 10**9)
    named = named_blocks(kernel_matrices, "kernel")
    squares = {name: in_row_order(block, name) for name, block in named.items()}
    first = next(iter(squares))
    size = np.shape(squares[first])[0]
    if all(_is_plain(block, size) for block in squares.values()):
        # The compiled code checks the values, so one column is enough to align them all.
        study = align_outcome(y, {first: squares[first][:, 0]}, covariates, subjects=False)
        columns = [(size, study.rows[first])] * len(squares)
        matrices = [cut_square(block, study.rows[first]) for block in squares.values()]
    else:
        study = align_outcome(y, squares, covariates, subjects=False)
        columns = [(np.shape(block)[0], study.rows[name]) for name, block in squares.items()]
        matrices = [aligned_square(study, position, name) for position, name in enumerate(named)]
    fit = _native.reml(study.y, matrices, study.covariates, tol, max_iter, control(n_jobs))
    return MatrixFit.from_native(fit, list(named), study, _covariates=covariates, _columns=columns)
