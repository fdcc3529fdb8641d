"""Protease positions selected for resistance to seven drugs, against the list of known ones."""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd

import omicsieve as osv
from bench.studies.common import parser, print_table
from bench.studies.selection_data import hiv_drug

FDR = 0.2
SEEDS = 10
DRUGS = ["APV", "ATV", "IDV", "LPV", "NFV", "RTV", "SQV"]


def rows(arguments: argparse.Namespace) -> Iterator[list[object]]:
    listed = set(pd.read_csv(arguments.data / "hiv/PI_tsm_2005.csv")["position"])
    totals = np.zeros((SEEDS, 2))
    for drug in DRUGS:
        mutations, resistance = hiv_drug(arguments.data, drug)
        counts = []
        for seed in range(arguments.seed, arguments.seed + SEEDS):
            result = osv.select(mutations, resistance, fdr=FDR, rng=seed, n_jobs=arguments.jobs)
            positions = {int(str(name)[1:].split(".")[0]) for name in result.selected}
            counts.append((len(positions & listed), len(positions - listed)))
        totals += counts
        yield [drug, *(f"{median:g}" for median in np.median(counts, axis=0))]
    yield ["All seven", *(f"{median:g}" for median in np.median(totals, axis=0))]


def main() -> None:
    options = parser(__doc__)
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("this study needs --data")
    print_table(["Drug", "Listed positions", "Unlisted positions"], rows(arguments))


if __name__ == "__main__":
    main()
