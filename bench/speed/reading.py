"""Reading an expression table, against pandas.read_csv."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import omicsieve as osv
from bench.speed.harness import Agreement, Comparison, Timing, measure

# The goal is to take at most 1.5 times as long, though read_matrix also works out the layout.
TARGET = 1 / 1.5


def _write(path: Path, rows: list[str], columns: list[str]) -> None:
    rng = np.random.default_rng(0)
    spellings = np.array([f"{value:.4f}" for value in rng.normal(8, 2, 100_000)], dtype=object)
    with path.open("w") as file:
        file.write(",".join(["id", *columns]) + "\n")
        for row in rows:
            file.write(",".join([row, *rng.choice(spellings, len(columns))]) + "\n")


def _ours(path: Path, small: Path) -> Timing:
    return measure(lambda: osv.read_matrix(path), lambda: osv.read_matrix(small))


def _pandas(path: Path, small: Path) -> Timing:
    return measure(lambda: pd.read_csv(path, index_col=0), lambda: pd.read_csv(small))


def _agree(ours: pd.DataFrame, theirs: pd.DataFrame) -> Agreement:
    theirs = theirs if theirs.shape == ours.shape else theirs.T
    same = ours.index.equals(theirs.index) and np.array_equal(ours, theirs)
    return Agreement(same, "same values" if same else "values differ")


def comparisons(full: bool) -> Iterator[Comparison]:
    samples = [f"sample{at}" for at in range(1000)]
    genes = [f"gene{at}" for at in range(20_000)]
    layouts = {"1,000 × 20,000 CSV, genes in rows": (genes, samples)}
    if full:
        layouts["1,000 × 20,000 CSV, samples in rows"] = (samples, genes)
        layouts["24 × 20,000 CSV, genes in rows"] = (genes, samples[:24])
    with tempfile.TemporaryDirectory() as folder:
        path, small = Path(folder, "table.csv"), Path(folder, "small.csv")
        _write(small, samples[:5], genes[:5])
        for layout, (rows, columns) in layouts.items():
            _write(path, rows, columns)
            yield Comparison(
                f"Read a {layout}",
                TARGET,
                partial(_ours, path, small),
                {"pandas": partial(_pandas, path, small)},
                _agree,
            )
