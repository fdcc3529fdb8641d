"""Relationship matrices as GCTA and PLINK write them, or as a square table with ids."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from omicsieve.io.files import existing, read_lines
from omicsieve.io.matrix import read_matrix
from omicsieve.io.plink_text import sample_ids
from omicsieve.storage import PathLike


def _samples(path: Path) -> pd.Index:
    """The ids in a list of FID and IID, spelled as those of PLINK genotypes are."""
    rows = [line.split() for line in read_lines(existing(path), [])]
    rows = [row for row in rows if row and not row[0].startswith("#")]
    return pd.Index(sample_ids([row[0] for row in rows], [row[-1] for row in rows]), name="sample")


def _square(values: NDArray[np.floating], samples: pd.Index, name: str) -> pd.DataFrame:
    size = len(samples)
    if len(values) == size * size:
        matrix = values.reshape(size, size)
    elif len(values) == size * (size + 1) // 2:
        matrix = np.zeros((size, size))
        matrix[np.tri(size, dtype=bool)] = values
    else:
        raise ValueError(
            f"{name} has {len(values):,} values, which is neither a square nor a triangle for "
            f"its {size:,} sample ids"
        )
    return pd.DataFrame(np.tril(matrix) + np.tril(matrix, -1).T, samples, samples)


def read_kinship(path: PathLike) -> pd.DataFrame:
    """Read GCTA's ``.grm.bin``, PLINK's ``.rel``, or a table with ids on both sides."""
    file = existing(path)
    if file.name.endswith(".grm.bin"):
        return _square(np.fromfile(file, "<f4"), _samples(file.with_suffix(".id")), file.name)
    if file.suffix == ".rel":
        cells = " ".join(read_lines(file, [])).split()
        try:
            values = np.array(cells, np.float64)
        except ValueError as error:
            raise ValueError(f"{file.name} must hold only numbers: {error}") from error
        return _square(values, _samples(Path(f"{file}.id")), file.name)
    return read_matrix(file, samples_in="rows")
