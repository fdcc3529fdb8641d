"""Ways to run a program as another CPU would."""

import os
import shutil
from pathlib import Path

import pytest

from omicsieve import _native, runtime

# glibc's loader then passes over the builds that need the masked instructions.
MASKS = {"baseline": "-AVX512F,-AVX2", "AVX2": "-AVX512F", "AVX-512": ""}

# Other platforms, and development builds, have one level.
PORTABLE = (Path(_native.__file__).parent / "lib" / "glibc-hwcaps").is_dir()
_BEST = list(MASKS).index(runtime.instruction_set())
LEVELS = list(MASKS)[0 if PORTABLE else _BEST : _BEST + 1]

NO_AVX = ["qemu-x86_64", "-cpu", "Nehalem"]
needs_qemu = pytest.mark.skipif(
    not (PORTABLE and shutil.which(NO_AVX[0])), reason="needs qemu-user and a portable build"
)


def environment_for(level):
    return os.environ | {"GLIBC_TUNABLES": f"glibc.cpu.hwcaps={MASKS[level]}"}
