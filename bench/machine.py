"""The hardware and versions that a figure was measured with, and a fair environment."""

import os
import platform
import sys
from importlib import metadata
from pathlib import Path

_PYTHON_PEERS = ["adelie", "glum", "hidimstat", "knockpy", "scikit-learn", "numpy", "pandas"]
_R_PEERS = ["glmnet", "knockoff", "SKAT", "gaston"]


def restart_for_fair_timing() -> None:
    """Give the peers their best BLAS kernels, on one thread. BLAS reads both as it loads."""
    fair = {
        name: value
        for name, value in os.environ.items()
        if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    } | dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
    if fair != dict(os.environ):
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], fair)


def describe_hardware() -> str:
    import omicsieve
    from omicsieve import runtime

    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    return (
        f"omicsieve {omicsieve.__version__} ({runtime.instruction_set()}) on "
        f"{names[0] if names else platform.processor()}, {runtime.available_threads()} cores, "
        f"Python {platform.python_version()}"
    )


def describe_peers() -> str:
    from bench.peers import r

    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    versions = {name: installed.get(name) for name in _PYTHON_PEERS}
    versions |= {f"R {name}": r.version(name) for name in _R_PEERS}
    return ", ".join(f"{name} {version or 'missing'}" for name, version in versions.items())
