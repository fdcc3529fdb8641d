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
