"""Both scans' first tiers against this machine's single-precision matrix product, on one thread.

Run as ``python -m bench.speed.first_tier``.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import omicsieve as osv
from bench import inputs, machine
from bench.speed.harness import measure
from bench.studies.common import print_table
from omicsieve.association.aligned_layers import align_layers
from omicsieve.association.scan.job import Samples, ScanJob, ScanSettings, TileMaker
from omicsieve.runtime import control


def gemm_rate() -> float:
    """NumPy's, in operations a second."""
    matrix = np.random.default_rng(0).random((2000, 2000), np.float32)
    with threadpool_limits(1):
        return 2 * len(matrix) ** 3 / measure(lambda: matrix @ matrix).seconds


def first_tile(test: str, *arguments: Any) -> tuple[Callable[[], object], int]:
    """A tile whose genes are built and whose cut nothing nears, and its number of triplets.

    What is left to time is the packing, the product and the comparison with the bounds.
    """
    study, layers = align_layers(*arguments)
    settings = ScanSettings(test, "robust", 1e-10, None, 0, 0, 0, 0, 3, None)
    maker = TileMaker(ScanJob(Samples.of(study), layers, None, settings), control(1))
    parts = [maker.describe(tile, control(1)) for tile in range(maker.scanner.gene_tiles())]
    maker.plan({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    return lambda: maker.run(0, maker.scanner.bar(), control(1)), maker.scanner.tile_size(0)


def overall(genes: tuple[int, int, int], samples: int) -> float:
    job, triplets = first_tile("overall", *inputs.null_scan(genes, samples))
    return triplets * samples * (samples + 1) / measure(job).seconds


def composite(samples: int) -> float:
    """Two unrelated binary features give a gene two directions, and a triplet 8 terms."""
    rng = np.random.default_rng(0)
    genes = {gene: [2 * gene, 2 * gene + 1] for gene in range(1000)}
    layers = [osv.Layer(1.0 * rng.integers(2, size=(samples, 2000)), genes) for _ in range(3)]
    job, triplets = first_tile("composite", rng.standard_normal(samples), layers, None)
    return triplets * 8 * 2 * samples / measure(job).seconds


def main() -> None:
    machine.restart_for_fair_timing()
    peak = gemm_rate()
    rates = {
        **{
            ("Overall, " + "×".join(map(str, genes)), samples): overall(genes, samples)
            for genes, samples in [((90, 57, 64), 108), ((160,) * 3, 108), ((100, 100, 96), 300)]
        },
        **{("Composite, 8 terms a triplet", samples): composite(samples) for samples in (108, 500)},
    }
    print_table(
        ["Tile", "n", "First tier, GFLOP/s", "NumPy float32, GFLOP/s", "Share"],
        (
            [*name, f"{rate / 1e9:.0f}", f"{peak / 1e9:.0f}", f"{rate / peak:.0%}"]
            for name, rate in rates.items()
        ),
    )


if __name__ == "__main__":
    main()
