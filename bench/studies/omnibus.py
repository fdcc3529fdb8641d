"""The omnibus test beside the kernel test and a burden test, on rare variants and on real eQTLs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import stats

import omicsieve as osv
from bench.studies.common import parser, print_table
from omicsieve.io import group_variants, read_genotypes

SAMPLES, VARIANTS, LEVEL = 500, 30, 1e-3
# The share of the variants that act, the share of those that raise the outcome, and their effect.
DESIGNS = {
    "No effect": (0, 1, 0),
    "All in one direction": (1, 1, 0.24),
    "Half, in one direction": (0.5, 1, 0.42),
    "Half, in both directions": (0.5, 0.5, 0.7),
    "One variant": (1 / VARIANTS, 1, 1.6),
}


def p_values(acting: float, raising: float, effect: float, rng: np.random.Generator) -> list[float]:
    calls = rng.binomial(2, rng.uniform(0.002, 0.02, VARIANTS), (SAMPLES, VARIANTS))
    effects = np.zeros(VARIANTS)
    count = round(acting * VARIANTS)
    effects[:count] = np.where(np.arange(count) < raising * count, effect, -effect)
    y = calls @ effects + rng.standard_normal(SAMPLES)
    test = osv.kernel_test(y, [calls], subjects=False, n_jobs=1)
    return [test.test("omnibus").p, test.overall_p, stats.pearsonr(calls.sum(axis=1), y).pvalue]


def power_rows(runs: int, rng: np.random.Generator) -> Iterator[list[str]]:
    for name, design in DESIGNS.items():
        rates = np.mean([np.less_equal(p_values(*design, rng), LEVEL) for _ in range(runs)], axis=0)
        yield [name, *(f"{rate:.3f}" for rate in rates)]


def eqtl_rows(data: Path) -> Iterator[list[object]]:
    folder = data / "genotypes/geuvadis_chr22"
    genotypes = read_genotypes(folder / "geuvadis.bed")
    variants = group_variants(genotypes, folder / "genes.tsv.gz")
    expression, covariates = (
        osv.read_matrix(folder / f"{name}.csv.gz").loc[genotypes.samples]
        for name in ("expression", "covariates")
    )
    dosages = genotypes.read()
    for gene in ("PI4KAP2", "GGT1", "TTC28"):
        own = np.isin(genotypes.features, variants.loc[variants["gene"] == gene, "feature"])
        test = osv.kernel_test(
            expression[gene].to_numpy(), [dosages[:, own]], covariates.to_numpy()
        )
        yield [gene, own.sum(), f"{test.test('omnibus').p:.1e}", f"{test.overall_p:.1e}"]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=2000)
    arguments = options.parse_args()
    rng = np.random.default_rng(arguments.seed)
    print_table(["Effects", "Omnibus", "Kernel", "Burden"], power_rows(arguments.runs, rng))
    if arguments.data:
        print_table(["Gene", "SNPs", "Omnibus", "Kernel"], eqtl_rows(arguments.data))


if __name__ == "__main__":
    main()
