from collections.abc import Sequence
from typing import ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from omicsieve.runtime import Control

_Array: TypeAlias = NDArray[np.float64]

# Kernels and tails

class _Enum:
    __members__: ClassVar[dict[str, Self]]
    @property
    def name(self) -> str: ...

class Method(_Enum): ...
class KernelKind(_Enum): ...
class Loss(_Enum): ...

class Kernel:
    def __init__(
        self,
        kind: KernelKind,
        width: float,
        degree: int,
        offset: float,
        weights: Sequence[float],
        /,
    ) -> None: ...

def gram_matrix(features: _Array, kernel: Kernel, control: Control, /) -> _Array: ...
def kirwls(
    kernel: _Array,
    loss: Loss,
    constants: Sequence[float],
    tolerance: float,
    max_iterations: int,
    control: Control,
    /,
) -> tuple[_Array, _Array, _Array, float, int, bool]: ...
def chi2_mixture_log_sf(x: _Array, weights: _Array, df: _Array, control: Control, /) -> _Array: ...

# REML and the tests of one gene in each layer

class RemlFit:
    components: _Array
    standard_errors: _Array
    shares: _Array
    at_boundary: list[bool]
    identifiable: list[bool]
    fixed_effects: _Array
    fixed_standard_errors: _Array
    dual_coefficients: _Array
    blups: _Array
    loglik: float
    iterations: int
    converged: bool

def reml(
    y: _Array,
    kernels: Sequence[_Array],
    covariates: _Array | None,
    tolerance: float,
    max_iterations: int,
    control: Control,
    /,
) -> RemlFit: ...
def predict(
    components: _Array,
    fixed_effects: _Array,
    dual_coefficients: _Array,
    kernels: Sequence[_Array],
    covariates: _Array | None,
    /,
) -> _Array: ...
def all_components(layers: int, /) -> list[int]: ...

class KernelTest:
    def __init__(
        self,
        y: _Array,
        views: Sequence[_Array],
        covariates: _Array | None,
        method: Method,
        kernels: Sequence[Kernel],
        control: Control,
        /,
    ) -> None: ...
    def overall(self, control: Control, /) -> tuple[float, float]: ...
    def interaction(self, component: int, control: Control, /) -> tuple[float, float]: ...
    def composite(self, component: int, control: Control, /) -> tuple[float, float]: ...
    def fit(self, control: Control, /) -> RemlFit: ...
    def predict(
        self,
        components: _Array,
        fixed_effects: _Array,
        dual_coefficients: _Array,
        views: Sequence[_Array],
        covariates: _Array | None,
        control: Control,
        /,
    ) -> _Array: ...
    def layers(self) -> list[tuple[KernelKind, str, _Array]]: ...
    def outcome_weights(self) -> _Array: ...
