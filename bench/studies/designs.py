"""The family-wise error of null scans, on designs that break a straight-line model of equal errors.

Every test of every scan is null. A scan errs if it has a hit at a family-wise 0.05.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

import omicsieve as osv
from bench.studies.common import parser, print_table
from bench.studies.rare_events import Array

Generator = np.random.Generator
Scan = dict[str, Any]


@cache
def tumours(data: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    genes = osv.read_matrix(data / "expression/tcga_brca_expr.csv.gz")
    clinic = pd.read_csv(data / "expression/tcga_brca_pheno.csv.gz", index_col=0)
    return genes, clinic.loc[genes.index]


def following(hidden: Array, rng: Generator, genes: int = 60) -> list[Array]:
    """One layer, whose genes follow `hidden` to different degrees."""
    hidden = (hidden - hidden.mean()) / hidden.std()
    return [np.outer(hidden, rng.normal(size=genes)) + rng.normal(size=(len(hidden), genes))]


def confounded(effect: Array, covariate: Array, family: str, rng: Generator) -> Scan:
    effect = (effect - effect.mean()) / effect.std()
    y: Any = 0.8 * effect + rng.normal(size=len(effect))
    if family == "binary":
        y = 1.0 * (1.3 * effect + rng.logistic(size=len(effect)) > 0.5)
    elif family == "survival":
        deaths, ends = rng.exponential(np.exp(-0.8 * effect)), rng.exponential(2, len(effect))
        y = (np.minimum(deaths, ends), deaths <= ends)
    return {"y": y, "layers": following(effect, rng), "covariates": covariate[:, None]}


def batches(count: int, family: str) -> Callable[[Generator, Path], Scan]:
    def design(rng: Generator, _: Path) -> Scan:
        batch = rng.integers(count, size=180)
        return confounded(rng.normal(size=count)[batch], 101.0 + batch, family, rng)

    return design


def ages(shape: Callable[[Array], Array], family: str) -> Callable[[Generator, Path], Scan]:
    def design(rng: Generator, _: Path) -> Scan:
        age = rng.normal(55, 12, 160).round()
        return confounded(shape(age), age, family, rng)

    return design


def spread_genes(rng: Generator, data: Path, n: int, sizes: tuple[int, ...]) -> tuple[list, Array]:
    """Layers of genes that vary most in ER-negative tumours, and which tumours those are."""
    genes, clinic = tumours(data)
    rows = rng.permutation(len(genes))[:n]
    values, negative = genes.to_numpy()[rows], clinic["er_positive"].to_numpy()[rows] == 0
    spread = np.argsort(values[~negative].std(axis=0) / values[negative].std(axis=0))[:300]
    return [values[:, rng.choice(spread, size, replace=False)] for size in sizes], 1.0 * negative


def noisy_subtype(rng: Generator, data: Path) -> Scan:
    layers, negative = spread_genes(rng, data, 120, (10, 10, 10))
    y = rng.standard_t(5, len(negative)) * (1 + 1.5 * negative)
    return {"y": y, "layers": layers, "covariates": np.c_[negative, rng.normal(size=len(y))]}


def noise_rises_with_age(rng: Generator, _: Path) -> Scan:
    age = rng.uniform(20, 80, 150)
    spread = np.exp((age - 50) / 35)
    genes = rng.normal(size=(150, 80)) * spread[:, None]
    return {"y": spread * rng.normal(size=150), "layers": [genes], "covariates": age[:, None]}


def rare_variants(rng: Generator, _: Path) -> Scan:
    """Of three centres, the first has more variants and a noisier outcome."""
    centre = rng.choice(["A", "B", "C"], 240, p=[0.25, 0.4, 0.35])
    frequencies = np.outer(np.where(centre == "A", 4, 1), rng.uniform(0.001, 0.006, 1500))
    genes = {gene: list(range(15 * gene, 15 * gene + 15)) for gene in range(100)}
    return {
        "y": rng.normal(size=240) * np.where(centre == "A", 1.7, 1),
        "layers": [osv.Layer(1.0 * rng.binomial(2, frequencies), genes)],
        "covariates": pd.DataFrame({"centre": centre}),
    }


def drawn_cases(rng: Generator, data: Path) -> Scan:
    layers, negative = spread_genes(rng, data, 140, (8, 8))
    y = 1.0 * (rng.random(len(negative)) < 0.03 + 0.5 * negative)
    return {"y": y, "layers": layers, "covariates": negative[:, None], "permutations": 19}


def drawn_survival(rng: Generator, data: Path) -> Scan:
    layers, negative = spread_genes(rng, data, 140, (8, 8))
    deaths = rng.exponential(np.exp(-negative))
    ends = rng.exponential(0.15 + 2 * negative)
    y = (np.minimum(deaths, ends), deaths <= ends)
    return {"y": y, "layers": layers, "covariates": negative[:, None], "permutations": 19}


def drawn_siblings(rng: Generator, _: Path) -> Scan:
    """A composite scan, in which the genes and the cases both run in families of four."""
    shared = rng.normal(size=(30, 7)).repeat(4, axis=0)
    values = 2 * shared + rng.normal(size=(120, 7))
    return {
        "y": 1.0 * (values[:, 0] > 0.7),
        "layers": [values[:, 1:4], values[:, 4:]],
        "kinship": np.kron(np.eye(30), (1 + np.eye(4)) / 2),
        "test": "composite",
        "permutations": 19,
    }


def missing_in_controls(rng: Generator, _: Path) -> Scan:
    y, genes = 1.0 * (np.arange(120) < 40), rng.lognormal(size=(120, 60))
    genes[rng.random(genes.shape) < 0.4 * (1 - y[:, None])] = np.nan
    return {"y": y, "layers": [genes]}


def repeats(outcome: str, declared: bool) -> Callable[[Generator, Path], Scan]:
    def design(rng: Generator, data: Path) -> Scan:
        counts = np.full(70, 2) if outcome == "tissue" else rng.integers(1, 4, 70)
        subjects = np.repeat(np.arange(70), counts)
        genes = tumours(data)[0].sample(70, random_state=rng).sample(150, axis=1, random_state=rng)
        values = genes.to_numpy()[subjects]
        values += 0.3 * values.std(axis=0) * rng.normal(size=values.shape)
        own = rng.normal(size=70)[subjects]
        y = {
            "subject": 1.0 * (own > 0.3),
            "visit": own + 0.6 * rng.normal(size=len(own)),
            "tissue": np.arange(len(own)) % 2,
        }[outcome]
        return {"y": y, "layers": [values], "subjects": subjects if declared else None}

    return design


def classes(rng: Generator, data: Path) -> Scan:
    genes, clinic = tumours(data)
    rows = rng.permutation(np.flatnonzero(clinic["pam50"].fillna("Normal-like") != "Normal-like"))[
        :150
    ]
    y = rng.permutation(clinic["pam50"].to_numpy()[rows])
    return {"y": y, "layers": [genes.iloc[rows].sample(50, axis=1, random_state=rng).to_numpy()]}


DESIGNS: dict[str, Callable[[Generator, Path], Scan]] = {
    "3 numbered batches": batches(3, "continuous"),
    "12 numbered batches": batches(12, "continuous"),
    "5 numbered batches, binary": batches(5, "binary"),
    "5 numbered batches, survival": batches(5, "survival"),
    "V-shaped age": ages(lambda age: abs(age - 55), "continuous"),
    "Wavy age": ages(lambda age: np.sin(age / 5), "continuous"),
    "A step at one age": ages(lambda age: 1.0 * (age > 60), "continuous"),
    "U-shaped age, binary": ages(lambda age: np.cos((age - 50) / 14), "binary"),
    "U-shaped age, survival": ages(lambda age: np.cos((age - 50) / 14), "survival"),
    "A noisy subtype, t₅ errors": noisy_subtype,
    "Noise that rises with age": noise_rises_with_age,
    "Rare variants in three centres": rare_variants,
    "Family-wise draws, cases follow a subtype": drawn_cases,
    "Family-wise draws, censoring follows a subtype": drawn_survival,
    "Family-wise draws, composite test, cases among siblings": drawn_siblings,
    "Values missing in controls": missing_in_controls,
    "1 to 3 samples a subject, undeclared, binary": repeats("subject", False),
    "1 to 3 visits a subject": repeats("visit", True),
    "Tumour and normal": repeats("tissue", True),
    "Four classes": classes,
}


def errs(scan: Scan, seed: int) -> bool:
    scan["layers"] = [v if isinstance(v, osv.Layer) else osv.Layer(v) for v in scan["layers"]]
    hits = osv.scan(**scan, max_p=0.05, top=1, details=0, sample=0, rng=seed, n_jobs=1).table
    return bool((hits["p_familywise" if "permutations" in scan else "p_bonferroni"] <= 0.05).any())


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--match", default="", help="only rows whose name holds this")
    options.add_argument("--runs", type=int, default=400)
    arguments = options.parse_args()
    if not arguments.data:
        options.error("this study needs --data")

    def row(name: str) -> list[str]:
        rng = np.random.default_rng([arguments.seed, crc32(name.encode())])
        scans = (DESIGNS[name](rng, arguments.data) for _ in range(arguments.runs))
        rate = np.mean([errs(scan, seed) for seed, scan in enumerate(scans)])
        return [name, f"{rate:.3f}"]

    print(f"A rate of 0.05 has a standard error of {np.sqrt(0.05 * 0.95 / arguments.runs):.3f}.")
    print_table(["Design", "Family-wise error"], (row(n) for n in DESIGNS if arguments.match in n))


if __name__ == "__main__":
    main()
