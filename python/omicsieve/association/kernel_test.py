"""Kernel machine tests of one gene in each of several omics layers."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.arguments import one_of
from omicsieve.association import _native
from omicsieve.association.inputs import align_outcome, in_fitted_order, named_blocks
from omicsieve.association.kernels import Kernel, as_kernel, native_loss, native_method
from omicsieve.association.new_samples import match_new_samples
from omicsieve.association.reml import RemlFit
from omicsieve.association.square import aligned_square, fitted_columns
from omicsieve.messages import count, examples
from omicsieve.runtime import control
from omicsieve.study.alignment import Study
from omicsieve.study.arrays import in_row_order
from omicsieve.study.covariates import as_covariates
from omicsieve.study.model import describe_model, model_notes

Array = NDArray[np.float64]
KernelChoice = str | Kernel | None

_MOST_VIEWS = 5
_TESTS = ("overall", "marginal", "omnibus", "interaction", "composite")
# Printing runs every test only if samples times components is at most this.
_QUICK_TO_PRINT = 4000
# A classical p-value that is worth a sentence if the robust test has under half of its logarithm.
_STRIKING_P = 1e-4


class Finding(NamedTuple):
    """One row of ``KernelTest.table``."""

    test: str
    component: str
    statistic: float
    p: float
    neg_log10_p: float
    status: str


class KernelTest:
    """What ``kernel_test`` returns. Each test is run when it is first read, and only once.

    Attributes:
        names: The views' names. A component is named by its views, joined by ":".
        samples: The ids of the samples analysed, or their positions.
        counts: The samples kept and dropped, and the values ``imputed``.
        options: The ``method``, ``loss`` and ``kernels`` as they were asked for.
        model: What the null model used: steps, curves, unequal variances, subjects and kinship.
    """

    def __init__(
        self,
        study: Study,
        options: dict[str, Any],
        covariates: Any,
        n_jobs: int | None,
    ) -> None:
        kernels = options["kernels"]
        self.names: list[str] = list(kernels)
        self.samples = study.samples
        self.counts = study.counts | {"imputed": 0}
        self.options = options
        self._study, self._covariates, self._n_jobs = study, covariates, n_jobs
        self._findings: dict[tuple[str, int], tuple[float, float]] = {}
        self._views = []
        for position, (name, kernel) in enumerate(kernels.items()):
            if kernel.kind == "precomputed":
                values = aligned_square(study, position, name)
            else:
                values, filled, notes = study.complete(position)
                self.counts["imputed"] += filled
                study.notes += notes
            # Copies, as the caller may change the arrays before a prediction is made.
            self._views.append(values.copy())
        study.y, study.covariates = study.y.copy(), study.covariates.copy()
        self._compiled = self._compile()
        self.model = describe_model(self._compiled.model(), study)

    def _compile(self) -> _native.KernelTest:
        return _native.KernelTest(
            self._study,
            self._views,
            native_method(self.options["method"]),
            [kernel.native() for kernel in self.options["kernels"].values()],
            native_loss(self.options["loss"]),
            control(self._n_jobs),
        )

    def __getstate__(self) -> dict[str, Any]:
        compiled = ("_compiled", "_layers")
        return {name: value for name, value in vars(self).items() if name not in compiled}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._compiled = self._compile()

    @property
    def overall_p(self) -> float:
        """That no component has any variance. NaN if a view is untestable."""
        return math.exp(self._run("overall", self._everything)[1])

    @property
    def composite_p(self) -> float:
        """That the product of all the views has no variance, given every other component."""
        return math.exp(self._run("composite", self._everything)[1])

    def test(self, kind: str, *views: str | int) -> Finding:
        """Run one test.

        Args:
            kind: "overall"; "marginal" for one view, ignoring the others; "omnibus" for that
                test combined with a burden test and the view's best feature; "interaction" for a
                product, given the components of lower order; or "composite" for any component,
                given all the others.
            views: The component's views, by name or by position from 0. By default all of them.
        """
        kind = one_of(kind, "the test", _TESTS)
        component = 0
        for view in views or self.names:
            if view not in (self.names if isinstance(view, str) else range(len(self.names))):
                raise ValueError(f"there is no view {view!r}: the views are {self.names}")
            component |= 1 << (self.names.index(view) if isinstance(view, str) else int(view))
        if kind == "overall" and component != self._everything:
            raise ValueError("the overall test takes all the views")
        if kind == "omnibus" and component.bit_count() > 1:
            raise ValueError("an omnibus test takes one view")
        if kind == ("interaction" if component.bit_count() == 1 else "marginal"):
            raise ValueError("a marginal test takes one view, and an interaction test two or more")
        return self._finding(kind, component)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every test of every component, with the fields of ``Finding`` as columns."""
        components = _native.all_components(len(self.names))
        tests = [("overall", self._everything)]
        if self._study.family == "multiclass":
            tests += [("marginal", c) for c in components if c.bit_count() == 1]
            return pd.DataFrame([self._finding(*test) for test in tests])
        tests += [("marginal" if c.bit_count() == 1 else "interaction", c) for c in components]
        tests += [("composite", component) for component in components]
        return pd.DataFrame([self._finding(*test) for test in tests])

    @cached_property
    def fit(self) -> RemlFit:
        """The variance components, fixed effects and BLUPs of the model with every component."""
        names = [self._name(component) for component in _native.all_components(len(self.names))]
        return RemlFit.from_native(self._compiled.fit(control(self._n_jobs)), names, self._study)

    @property
    def kernels(self) -> dict[str, str]:
        """The kind of kernel that each view got."""
        return {name: layer[0].name for name, layer in self._layers.items()}

    @property
    def untestable(self) -> dict[str, str]:
        """The views that cannot be tested, with the reason."""
        return {name: layer[1] for name, layer in self._layers.items() if layer[1]}

    @property
    def weights(self) -> pd.DataFrame:
        """Each sample's weight from 0 to 1, for its ``outcome`` and in each view."""
        columns = [self._compiled.outcome_weights(), *(layer[2] for layer in self._layers.values())]
        return pd.DataFrame(np.column_stack(columns), self.samples, ["outcome", *self.names])

    @property
    def notes(self) -> list[str]:
        """Sentences on what was analysed, modelled, imputed, dropped or untestable."""
        notes = self._study.notes + model_notes(self.model)
        notes += [f"{name} is untestable: {reason}." for name, reason in self.untestable.items()]
        for name, weights in self.weights.items():
            if len(ids := self.samples[weights.to_numpy() == 0]):
                outliers = count(len(ids), "outlier")
                notes.append(f"Gave no weight to {outliers} in {name}: {examples(ids, 10)}.")
        return notes + self._outlier_finding

    @cached_property
    def _outlier_finding(self) -> list[str]:
        """Outliers may be errors or the finding, which the data cannot tell, so both are given."""
        outliers = self.samples[(self.weights < 1).any(axis=1).to_numpy()]
        if outliers.empty:
            return []
        log_p = self._compiled.overall_at_full_weight(control(self._n_jobs))[1]
        if (
            not log_p < math.log(_STRIKING_P)
            or self._run("overall", self._everything)[1] < log_p / 2
        ):
            return []
        return [
            f"With every sample at full weight, the classical overall test has p = "
            f"{math.exp(log_p):.2g}. That rests on {count(len(outliers), 'outlying sample')}, "
            f"which may be errors or a real subgroup: {examples(outliers, 10)}."
        ]

    def predict(self, views: Any, covariates: Any = None) -> Array | pd.Series:
        """The outcomes of new samples under ``fit``: a Series if they have ids.

        The robust method predicts a binary outcome as a probability.

        Args:
            views: The same features of the new samples; missing values get the fitted medians.
                A precomputed view is the kernel between new (rows) and fitted samples (columns).
            covariates: Of the new samples, with the columns that the test had.
        """
        study, fit = self._study, self.fit
        tables, columns = in_fitted_order(views, self.names, "view"), list(study.features)
        for position, (name, kernel) in enumerate(self.options["kernels"].items()):
            if kernel.kind == "precomputed":
                tables[name] = fitted_columns(
                    tables[name], len(columns[position]), study.rows[name]
                )
                columns[position] = self.samples
        arrays, design, samples = match_new_samples(
            tables, columns, covariates, as_covariates(self._covariates), study.covariate_names
        )
        arrays = [
            np.where(np.isnan(new), np.median(known, axis=0), new)
            for new, known in zip(arrays, self._views, strict=True)
        ]
        predicted = self._compiled.predict(
            fit.components,
            fit.fixed_effects,
            fit.dual_coefficients,
            arrays,
            design,
            control(self._n_jobs),
        )
        return predicted if samples is None else pd.Series(predicted, samples, name="predicted")

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """Draw the ``"p_values"`` or the ``"variance"`` shares, and return the axes.

        Args:
            kind: Which of the two; by default the first.
            options: Passed to the plot, such as ``ax``.
        """
        from omicsieve.report import plot

        return plot(self, kind, **options)

    def __repr__(self) -> str:
        views = ", ".join(f"{name} ({kind})" for name, kind in self.kernels.items())
        head = f"Kernel machine test ({self.options['method']}) of {views}"
        if len(self.samples) * self._everything <= _QUICK_TO_PRINT or "table" in vars(self):
            table, hint = self.table, []
        else:
            table, hint = pd.DataFrame([self.test("overall")]), ["The other tests are in .table."]
        body = table.to_string(index=False, float_format="{:.3g}".format)
        analysed, *notes = self.notes
        return "\n".join([analysed, head, "", body, "", *notes, *hint]).rstrip()

    @property
    def _everything(self) -> int:
        return 2 ** len(self.names) - 1

    @cached_property
    def _layers(self) -> dict[str, tuple[_native.KernelKind, str, Array]]:
        return dict(zip(self.names, self._compiled.layers(control(self._n_jobs)), strict=True))

    def _views_of(self, component: int) -> list[str]:
        return [name for k, name in enumerate(self.names) if component >> k & 1]

    def _name(self, component: int) -> str:
        return ":".join(self._views_of(component))

    def _run(self, kind: str, component: int) -> tuple[float, float]:
        # Every other component is of lower order than the product of all the views.
        if kind == "marginal" or (kind == "composite" and component == self._everything):
            kind = "interaction"
        if (kind, component) not in self._findings:
            settings = control(self._n_jobs)
            which = {"overall": (), "omnibus": (component.bit_length() - 1,)}.get(
                kind, (component,)
            )
            self._findings[kind, component] = getattr(self._compiled, kind)(*which, settings)
        return self._findings[kind, component]

    def _finding(self, kind: str, component: int) -> Finding:
        statistic, log_p = self._run(kind, component)
        status = "tested"
        if math.isnan(log_p):
            reasons = [
                f"{name} has {self.untestable[name]}"
                for name in self._views_of(component)
                if name in self.untestable
            ]
            status = "untestable: " + (
                "; ".join(reasons) or "the rest of the model leaves nothing of it"
            )
        name = "all" if kind == "overall" else self._name(component)
        return Finding(kind, name, statistic, math.exp(log_p), abs(log_p) / math.log(10), status)


def _kernel_of_each(kernels: Any, names: list[str]) -> dict[str, Kernel]:
    if isinstance(kernels, str) or not isinstance(kernels, Collection):
        return dict.fromkeys(names, as_kernel(kernels))
    if isinstance(kernels, Mapping):
        if unknown := [name for name in kernels if name not in names]:
            raise ValueError(f"kernels names {examples(unknown)}, but the views are {names}")
        return {name: as_kernel(kernels.get(name)) for name in names}
    if len(kernels) != len(names):
        raise ValueError(
            f"there are {count(len(names), 'view')} and {count(len(kernels), 'kernel')}"
        )
    return dict(zip(names, map(as_kernel, kernels), strict=True))


def kernel_test(
    y: Any,
    views: Any,
    covariates: Any = None,
    *,
    subjects: Any = None,
    kinship: Any = None,
    case: Any = None,
    family: str = "auto",
    kernels: KernelChoice | Sequence[KernelChoice] | Mapping[str, KernelChoice] = None,
    method: str = "robust",
    loss: str = "huber",
    n_jobs: int | None = None,
) -> KernelTest:
    """Test whether one gene in each of 1 to 5 omics layers, or their products, explain a trait.

    Args:
        y: A measurement, two or more classes, or the pair (time, event). Samples without it or a
            covariate are dropped.
        views: For each layer a table of samples by features, as a sequence or a mapping from
            names. Labelled inputs are matched by sample id.
        covariates: Numbers or categories. The intercept is always added.
        subjects: A label a sample, where a subject has several. The robust method finds evident
            ones by itself, unless this is False.
        kinship: A relationship matrix of samples by samples, for relatives.
        case: The label of the cases, or of the event.
        family: "continuous", "binary", "multiclass" or "survival", where y leaves a doubt.
        kernels: A kernel's name or a ``Kernel``: one for all the views, or one for each. By default
            IBS for dosages of 0, 1 and 2, and Gaussian otherwise. For ``"precomputed"`` the view
            is the kernel matrix itself.
        method: "robust" withstands outliers and outcomes that are not normal; "classical" is the
            standard kernel machine with exact p-values; "paper" is RobKMR as published.
        loss: Of the KIRWLS centring under ``method="paper"``, as in ``kirwls``.
        n_jobs: Threads. By default every core that the process may use.
    """
    tables = named_blocks(views, "view")
    if len(tables) > _MOST_VIEWS:
        raise ValueError(
            f"there must be 1 to {_MOST_VIEWS} views, each a table of samples by features, "
            f"not {len(tables)}"
        )
    chosen = _kernel_of_each(kernels, list(tables))
    for name, kernel in chosen.items():
        if kernel.kind == "precomputed":
            tables[name] = in_row_order(tables[name], name)
    options = {
        "method": native_method(method).name,
        "loss": native_loss(loss).name,
        "kernels": chosen,
    }
    if subjects is None and options["method"] != "robust":
        subjects = False
    study = align_outcome(
        y, tables, covariates, family=family, case=case, subjects=subjects, kinship=kinship
    )
    return KernelTest(study, options, covariates, n_jobs)
