"""The choice of a kernel, and the Gram matrix it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from omicsieve.arguments import one_of, whole_number
from omicsieve.association import _native
from omicsieve.runtime import control
from omicsieve.study.arrays import as_table

_KINDS = _native.KernelKind.__members__
_METHODS = _native.Method.__members__
_LOSSES = _native.Loss.__members__


def native_method(method: str) -> _native.Method:
    """The compiled form of ``"robust"``, ``"classical"`` or ``"paper"``."""
    return _METHODS[one_of(method, "method", _METHODS)]


def native_loss(loss: str) -> _native.Loss:
    """The compiled form of a KIRWLS loss."""
    return _LOSSES[one_of(loss, "loss", _LOSSES)]


@dataclass(frozen=True)
class Kernel:
    """A kernel with its parameters. Where the defaults will do, its name alone is enough.

    Args:
        kind: ``"auto"`` (IBS if every value is 0, 1 or 2, else Gaussian), ``"ibs"``, ``"linear"``,
            ``"gaussian"``, ``"weighted_ibs"``, ``"weighted_linear"``, ``"polynomial"``, or
            ``"precomputed"`` when the data are the kernel matrix itself.
        width: Of the Gaussian kernel. By default the median distance between samples. It is in
            standard deviations of the features, but for dosages and under ``method="paper"``.
        degree, offset: The polynomial kernel is ``(x @ z + offset) ** degree``.
        weights: Of the weighted kernels, one for each feature in column order. By default the
            squared Beta(1, 25) density at the minor allele frequency, as in SKAT.
    """

    kind: str = "auto"
    width: float | None = None
    degree: int = 2
    offset: float = 1.0
    weights: Sequence[float] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", one_of(self.kind, "kernel", _KINDS))
        if self.width is not None and not (isinstance(self.width, Real) and self.width > 0):
            raise ValueError(f"the kernel width must be positive, not {self.width!r}")
        if self.width is not None and self.kind not in ("auto", "gaussian"):
            raise ValueError(f"the {self.kind} kernel has no width; only the gaussian one does")
        object.__setattr__(self, "degree", whole_number(self.degree, "the polynomial degree", 20))
        if not isinstance(self.offset, Real):
            raise ValueError(f"the polynomial offset must be a number, not {self.offset!r}")
        if self.weights is not None:
            object.__setattr__(self, "weights", tuple(map(float, self.weights)))

    def native(self) -> _native.Kernel:
        """The compiled form."""
        return _native.Kernel(
            _KINDS[self.kind], self.width or 0.0, self.degree, self.offset, self.weights or ()
        )


_AUTOMATIC = Kernel()


def as_kernel(kernel: str | Kernel | None) -> Kernel:
    """A ``Kernel`` from one, from its name, or from ``None`` for the automatic choice."""
    if kernel is None:
        return _AUTOMATIC
    return kernel if isinstance(kernel, Kernel) else Kernel(kernel)


def gram_matrix(
    features: ArrayLike, kernel: str | Kernel | None = None, *, n_jobs: int | None = None
) -> NDArray[np.float64] | pd.DataFrame:
    """The kernel matrix between samples, with no standardizing and no centring.

    Args:
        features: Samples by features, with no missing value. A DataFrame gives a labelled result.
        kernel: A name or a ``Kernel``.
        n_jobs: Threads. By default every core that the process may use.
    """
    table = as_table(features, "features")
    matrix = _native.gram_matrix(table.to_numpy(), as_kernel(kernel).native(), control(n_jobs))
    if isinstance(features, pd.DataFrame | pd.Series):
        return pd.DataFrame(matrix, index=table.index, columns=table.index)
    return matrix
