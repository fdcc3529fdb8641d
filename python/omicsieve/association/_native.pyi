from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from omicsieve.runtime import Control
from omicsieve.study.alignment import Study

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
        study: Study,
        views: Sequence[_Array],
        method: Method,
        kernels: Sequence[Kernel],
        loss: Loss,
        control: Control,
        /,
    ) -> None: ...
    def overall(self, control: Control, /) -> tuple[float, float]: ...
    def overall_at_full_weight(self, control: Control, /) -> tuple[float, float]: ...
    def omnibus(self, layer: int, control: Control, /) -> tuple[float, float]: ...
    def model(self) -> dict[str, Any]: ...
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
    def layers(self, control: Control, /) -> list[tuple[KernelKind, str, _Array]]: ...
    def outcome_weights(self) -> _Array: ...

# The overall test and the scan

def prepare_gene(
    features: _Array, kernel: Kernel, method: Method, control: Control, /
) -> tuple[_Array, _Array, str]: ...
def outcome_scores(study: Study, method: Method, /) -> tuple[_Array, _Array]: ...

class ScanTest:
    __members__: ClassVar[dict[str, ScanTest]]

class ScanOptions:
    def __init__(
        self,
        test: ScanTest,
        method: Method,
        max_p: float,
        top: int,
        tuples: NDArray[np.int64] | None,
        permutations: int,
        sample: int,
        details: int,
        seed: int,
        order: int,
        background: bool,
        /,
    ) -> None: ...

class GeneSummary:
    untestable: str
    kernel: KernelKind
    features: int
    marginal_log_p: float
    downweighted: list[int]
    classical_log_p: float
    place: float

class Scanner:
    def __init__(
        self,
        study: object,
        layers: Sequence[tuple[int, Callable[[int], tuple[_Array, Kernel]]]],
        options: ScanOptions,
        control: Control,
        /,
    ) -> None: ...
    def cost(self, control: Control, /) -> tuple[float, float, float, float]: ...
    def gene_tiles(self) -> int: ...
    def gene_tile_size(self) -> int: ...
    def describe(self, tile: int, control: Control, /) -> list[GeneSummary]: ...
    def plan(self, untestable: Sequence[str], marginal_log_p: _Array, places: _Array, /) -> int: ...
    def background(self, control: Control, /) -> dict[str, Any]: ...
    def use_background(self, columns: _Array, control: Control, /) -> None: ...
    def tile_signature(self, tile: int, /) -> int: ...
    def tile_size(self, tile: int, /) -> int: ...
    def size(self) -> int: ...
    def bar(self) -> tuple[_Array, _Array]: ...
    def run(
        self, tile: int, best_log_p: _Array, permuted_log_p: _Array, control: Control, /
    ) -> dict[str, Any]: ...
    def add(
        self,
        tuples: NDArray[np.int64],
        log_p: _Array,
        untestable_count: int,
        untestable: NDArray[np.int64],
        permuted_log_p: _Array,
    ) -> None: ...
    def finish(self, control: Control, /) -> dict[str, Any]: ...
