from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from omicsieve.runtime import Control

from .grace import Problem

_Floats = NDArray[np.float64]
_Integers = NDArray[np.int64]

class Family:
    __members__: ClassVar[dict[str, Family]]
    continuous: ClassVar[Family]
    binary: ClassVar[Family]
    survival: ClassVar[Family]

def grace_path(
    problem: Problem, l1: _Floats, l_graph: float, l2: float, tol: float, control: Control, /
) -> dict[str, Any]: ...
def grace_largest_l1(problem: Problem, control: Control, /) -> float: ...
def grace_folds(problem: Problem, count: int, seed: int, /) -> _Integers: ...
def grace_cross_validate(
    problem: Problem,
    l1: _Floats,
    l_graph: _Floats,
    l2: _Floats,
    folds: _Integers,
    tol: float,
    control: Control,
    /,
) -> dict[str, Any]: ...

class SeparationMethod:
    __members__: ClassVar[dict[str, SeparationMethod]]
    maxent: ClassVar[SeparationMethod]
    mvr: ClassVar[SeparationMethod]
    sdp: ClassVar[SeparationMethod]
    equi: ClassVar[SeparationMethod]

class SeparationOptions:
    def __init__(
        self, method: SeparationMethod, knockoffs: int, entropy_factor: float, tol: float, /
    ) -> None: ...

def solve_separation(
    covariance: _Floats, options: SeparationOptions, control: Control, /
) -> _Floats: ...
def solve_group_separation(
    covariance: _Floats, groups: _Integers, options: SeparationOptions, control: Control, /
) -> _Floats: ...
