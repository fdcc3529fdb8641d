"""Runs an R peer's script on NumPy inputs. R times itself, so its start-up is not counted."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import ArrayLike

from bench.speed.harness import SECONDS_A_JOB, MissingPeerError, Timing

_HERE = Path(__file__).parent


def version(package: str) -> str | None:
    """None if R or the package is missing."""
    if shutil.which("Rscript") is None:
        return None
    command = ["Rscript", "-e", f"cat(format(packageVersion('{package}')))"]
    return subprocess.run(command, capture_output=True, text=True).stdout or None


def run(package: str, job: str, **inputs: ArrayLike) -> Timing:
    """Time the function ``job`` of the script named after ``package``.

    That function gets the inputs by name and does any set-up. It returns the function to time,
    whose value, a number, vector or matrix, is the answer.
    """
    if version(package) is None:
        raise MissingPeerError(package)
    with TemporaryDirectory() as folder:
        for name, value in inputs.items():
            array = np.atleast_1d(np.asarray(value, dtype=float))
            np.r_[array.ndim, array.shape, array.ravel("F")].tofile(f"{folder}/{name}")
        script = _HERE / f"{package.lower()}.R"
        command = ["Rscript", _HERE / "timing.R", script, job, folder, str(SECONDS_A_JOB)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds, dimensions, *rest = np.fromfile(f"{folder}/.result")
    shape, values = rest[: int(dimensions)], rest[int(dimensions) :]
    return Timing(seconds, np.reshape(values, [int(size) for size in shape], order="F"))
