"""Ways to run a program as another CPU would."""

import os
import platform
import shutil

import pytest

from omicsieve import runtime

# glibc's loader then passes over the builds that need the masked instructions.
MASKS = {"baseline": "-AVX512F,-AVX2", "AVX2": "-AVX512F", "AVX-512": ""}

ON_GLIBC_X86 = platform.machine() == "x86_64" and platform.libc_ver()[0] == "glibc"
LEVELS = list(MASKS)[: list(MASKS).index(runtime.instruction_set()) + 1]

NO_AVX = ["qemu-x86_64", "-cpu", "Nehalem"]
needs_qemu = pytest.mark.skipif(
    not (ON_GLIBC_X86 and shutil.which(NO_AVX[0])), reason="needs qemu-user on x86-64 Linux"
)


def environment_for(level):
    return os.environ | {"GLIBC_TUNABLES": f"glibc.cpu.hwcaps={MASKS[level]}"}
