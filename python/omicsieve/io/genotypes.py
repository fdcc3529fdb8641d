"""Genotypes from PLINK and VCF files, read a few variants at a time."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from omicsieve.arguments import one_of
from omicsieve.io.files import existing, first_bytes
from omicsieve.io.genome import build_in_name
from omicsieve.io.missing import MISSING_GENOTYPE
from omicsieve.io.plink_text import sample_ids
from omicsieve.io.vcf import read_vcf
from omicsieve.messages import count, optional_module

_PLINK_SUFFIXES = (".bed", ".bim", ".fam")
_VCF_SUFFIXES = (".vcf", ".vcf.gz", ".vcf.bgz", ".bcf")
_OTHER_SUFFIXES = (".pgen", ".bgen", ".ped")
_BED_START = b"\x6c\x1b\x01"
_PLINK_FIELDS = 6
_DOSAGE_DECIMALS = 6  # All that single precision holds of a number up to 2.


@dataclass(eq=False, repr=False)
class Genotypes:
    """Allele counts that stay on disk until they are asked for.

    Attributes:
        samples: The sample ids.
        variants: ``chrom`` and ``position`` of each variant, indexed by its id.
        source: A PLINK ``.bed`` file, or int8 counts or float32 dosages, a row a variant.
        attrs: ``attrs["notes"]`` says what was read, and ``attrs["build"]`` is the genome build
            that the file names, or None.
    """

    samples: pd.Index
    variants: pd.DataFrame
    source: Path | NDArray[Any]
    attrs: dict[str, Any] = field(default_factory=dict)

    @property
    def features(self) -> pd.Index:
        """The variants' ids."""
        return self.variants.index

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of samples and variants."""
        return len(self.samples), len(self.variants)

    def read(self, columns: ArrayLike | None = None) -> NDArray[np.float64]:
        """Return samples by variants: copies or dosages of the counted allele, NaN if missing.

        Args:
            columns: The variants' positions in ``features``; None for all.
        """
        positions = np.arange(self.shape[1]) if columns is None else np.asarray(columns, np.intp)
        if not isinstance(self.source, Path):
            counts = np.asarray(self.source[positions]).T
            if counts.dtype.kind == "f":
                return counts.astype(np.float64).round(_DOSAGE_DECIMALS)
            return np.where(counts == MISSING_GENOTYPE, np.nan, counts)
        open_bed = optional_module("bed_reader", "genotypes", "Reading PLINK files").open_bed
        bed = open_bed(self.source, *self.shape, num_threads=1, skip_format_check=True)
        return bed.read(np.s_[:, positions], dtype="float64")

    def __repr__(self) -> str:
        return f"Genotypes of {count(self.shape[0], 'sample')} at {count(self.shape[1], 'variant')}"


def _variants(ids: Any, chromosomes: Any, positions: Any) -> pd.DataFrame:
    """Index variants by id; one with no id, or a shared one, is named for where it is."""
    table = pd.DataFrame({"chrom": chromosomes, "position": np.asarray(positions, np.int64)})
    names = pd.Series(ids, dtype=object)
    unusable = names.isna() | (names == ".") | names.duplicated(keep=False)
    if unusable.any():
        places = table["chrom"][unusable] + ":" + table["position"][unusable].astype(str)
        copy = places.groupby(places).cumcount()
        names[unusable] = places.where(copy == 0, places + ":" + (copy + 1).astype(str))
    return table.set_axis(pd.Index(names))


def plink_files(path: Path) -> list[Path]:
    """The .bed, .bim and .fam that go with one of them, or with their prefix."""
    prefix = path.with_suffix("") if path.suffix in _PLINK_SUFFIXES else path
    return [Path(f"{prefix}{suffix}") for suffix in _PLINK_SUFFIXES]


def _is_vcf(file: Path) -> bool:
    return file.name.lower().endswith(_VCF_SUFFIXES) or (
        file.is_file() and first_bytes(file).startswith((b"##fileformat=VCF", b"BCF\2"))
    )


def is_genotype_file(path: str | os.PathLike[str]) -> bool:
    """Whether a path names a VCF file, a PLINK file, or the prefix of PLINK files."""
    file = Path(path).expanduser()
    is_prefix = not file.is_file() and Path(f"{file}.bed").is_file()
    return is_prefix or file.suffix.lower() in _PLINK_SUFFIXES + _OTHER_SUFFIXES or _is_vcf(file)


def _plink_table(file: Path) -> pd.DataFrame:
    """Read a .bim or .fam, in which any white space separates the fields."""
    try:
        table = pd.read_csv(file, sep=r"\s+", header=None, dtype=object, na_filter=False)
    except ValueError as error:
        raise ValueError(f"{file.name} is not a valid PLINK file: {str(error).strip()}") from error
    if table.shape[1] < _PLINK_FIELDS or (table[_PLINK_FIELDS - 1] == "").any():
        raise ValueError(f"{file.name} is not a valid PLINK file: a line needs six fields")
    return table


def _read_plink(files: list[Path]) -> Genotypes:
    optional_module("bed_reader", "genotypes", "Reading PLINK files")
    for file in files:
        if not file.is_file():
            raise FileNotFoundError(f"there is no file {file}; PLINK data are .bed, .bim and .fam")
    with files[0].open("rb") as bed:
        if bed.read(len(_BED_START)) != _BED_START:
            raise ValueError(f"{files[0].name} is not a PLINK 1 file; write it with --make-bed")
    markers, people = map(_plink_table, files[1:])
    if markers.shape[1] > _PLINK_FIELDS:
        raise ValueError(
            f"{files[1].name} has over six fields in a line; look for a space in a variant's id"
        )
    samples = pd.Index(sample_ids(people[0].tolist(), people[1].tolist()), name="sample")
    positions = pd.to_numeric(markers[3], errors="coerce")
    if positions.isna().any():
        row = int(positions.isna().argmax())
        raise ValueError(f"{files[1].name}, line {row + 1}: {markers[3][row]!r} is not a position")
    variants = _variants(markers[1].tolist(), markers[0].tolist(), positions)
    expected = len(_BED_START) + (len(samples) + 3) // 4 * len(variants)
    if (found := files[0].stat().st_size) != expected:
        raise ValueError(
            f"{files[0].name} has {found:,} bytes, but the {len(samples):,} samples and "
            f"{len(variants):,} variants of its .fam and .bim need {expected:,}"
        )
    return Genotypes(samples, variants, files[0].resolve())


def read_genotypes(path: str | os.PathLike[str], *, field: str | None = None) -> Genotypes:
    """Open genotypes for reading gene by gene.

    Args:
        path: A PLINK ``.bed`` file or its prefix, whose allele 1 is counted; or a VCF or BCF
            file, compressed or not, whose alternative alleles are counted.
        field: "GT" to read a VCF's calls even where it has dosages, or "DS" to insist on those.
    """
    file = Path(path).expanduser()
    if field is not None:
        field = one_of(field, "field", ["gt", "ds"]).upper()
    if file.suffix.lower() in _OTHER_SUFFIXES:
        raise ValueError(
            f"{file.name}: {file.suffix} files are not read; convert it with PLINK's --make-bed "
            "or --export vcf"
        )
    notes: list[str] = []
    build = None
    if _is_vcf(file):
        samples, records, values, build, notes = read_vcf(existing(file), field)
        variants = _variants(*map(list, zip(*records, strict=True)))
        genotypes = Genotypes(pd.Index(samples, name="sample"), variants, values)
    else:
        genotypes = _read_plink(plink_files(file))
    sizes = f"{count(genotypes.shape[0], 'sample')} and {count(genotypes.shape[1], 'variant')}"
    genotypes.attrs["notes"] = [f"Read {sizes} from {file.name}.", *notes]
    genotypes.attrs["build"] = build or build_in_name(file.name)
    return genotypes
