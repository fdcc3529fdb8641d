"""How far two seeds of `select` agree on real outcomes."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import omicsieve as osv
from bench.studies.common import parser, print_table
from bench.studies.selection_data import real_matrix

_PHENOTYPES = {
    "prostate": "prostate/tcga_prad_pheno.csv.gz",
    "breast": "expression/tcga_brca_pheno.csv.gz",
    "colon": "expression/colon_pheno.csv.gz",
}


def outcomes(folder: Path) -> Iterator[tuple[str, str, Any]]:
    """The cohort, a name and the values of each outcome."""
    prostate, breast, colon = (pd.read_csv(folder / at, index_col=0) for at in _PHENOTYPES.values())
    subtype = breast["pam50"].dropna()
    yield "prostate", "log PSA", np.log(prostate["psa_preop"])
    yield "prostate", "progression", (prostate["pfi_days"], prostate["pfi_event"])
    for name in "gleason", "gleason_8plus", "erg_fusion", "purity", "ar_score":
        yield "prostate", name, prostate[name]
    for name in "er_positive", "pr_positive", "her2_positive", "tmb", "pam50":
        yield "breast", name, breast[name]
    yield "breast", "basal", subtype == "Basal-like"
    yield "breast", "luminal B against A", subtype[subtype.str.startswith("Lum")]
    yield "colon", "survival", (colon["os_months"], colon["os_event"])


def jaccards(found: list[set[Any]]) -> list[float]:
    """Of the pairs of seeds that select anything."""
    return [len(a & b) / len(a | b) for a, b in combinations(found, 2) if a | b]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=5)
    arguments = options.parse_args()
    if arguments.data is None:
        options.error("this study needs --data")
    rows, indices = [], []
    for cohort, name, outcome in outcomes(arguments.data):
        genes, network = real_matrix(arguments.data, cohort)
        results = [
            osv.select(genes, outcome, network, rng=arguments.seed + seed, n_jobs=arguments.jobs)
            for seed in range(arguments.seeds)
        ]
        found = [set(result.selected) for result in results]
        index = ""
        if any(found):
            indices.append(np.mean(jaccards(found)))
            index = f"{indices[-1]:.2f}"
        always = sorted(set.intersection(*found))
        named = ", ".join(always[:4]) + f" and {len(always) - 4} more" * (len(always) > 4)
        draws = np.mean([len(result.draws) for result in results])
        size = np.mean(list(map(len, found)))
        rows.append([cohort, name, f"{size:.1f}", named, f"{draws:.0f}", index])
    rows.append(["mean", "", "", "", "", f"{np.mean(indices):.2f}"])
    print_table(["Cohort", "Outcome", "Genes", "Under every seed", "Draws", "Jaccard"], rows)


if __name__ == "__main__":
    main()
