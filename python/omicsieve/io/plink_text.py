"""PLINK's text tables: .fam, .psam, .raw, .traw, and files of phenotypes or covariates."""

import re
from collections.abc import Sequence

from omicsieve.io.files import suffix_of
from omicsieve.io.id_columns import KnownSamples, has_repeats, is_word
from omicsieve.io.missing import MISSING_NUMBER
from omicsieve.io.sheet import Sheet
from omicsieve.messages import count, examples

MISSING_CODE = -9
PEDIGREE = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
TRAW_LABELS = ["CHR", "SNP", "(C)M", "POS", "COUNTED", "ALT"]
NOT_SAMPLE_IDS = {"FID", "PAT", "MAT"}

# The titles that PLINK 2 gives the columns of a file with no header.
_UNTITLED = {
    **dict.fromkeys((".pheno", ".phen", ".phe"), "PHENO"),
    **dict.fromkeys((".cov", ".covar", ".qcovar"), "COVAR"),
    ".eigenvec": "PC",
}
_MISSING_CELL = re.compile(r"-9(\.0*)?")
_STATUS_TITLE = re.compile(r"pheno|status|affect|case|disease|^aff$", re.IGNORECASE)


def implied_header(sheet: Sheet) -> list[str] | None:
    """The header of a file whose extension is PLINK's and that has none of its own."""
    suffix = suffix_of(sheet.name)
    if sheet.separator != "\t" or (suffix != ".fam" and suffix not in _UNTITLED):
        return None
    first = sheet.lines[0].split()
    if "IID" in " ".join([*sheet.comments[-1:], *first]).upper() or len(first) < 3:
        return None
    if suffix != ".fam" and any(map(is_word, first[2:])):
        return None
    sheet.lines[:] = ["\t".join(line.split()) for line in sheet.lines]
    if suffix == ".fam":
        titles, stem = PEDIGREE, "PHENO"
        numbers = range(2, len(first) - 4)
    else:
        titles, stem = PEDIGREE[:2], _UNTITLED[suffix]
        numbers = range(1, len(first) - 1)
    return [*titles, *(f"{stem}{number}" for number in numbers)]


def id_columns(header: Sequence[str]) -> int:
    """How many of PLINK's id columns a header starts with: FID and IID, IID alone, or none."""
    titles = [title.upper().lstrip("#") for title in header[:2]]
    return 2 if titles == ["FID", "IID"] else int(titles[0] == "IID")


def sample_ids(
    families: Sequence[str], members: Sequence[str], known: KnownSamples | None = None
) -> list[str]:
    """IID or FID_IID: as the other inputs have it, and else the shorter that is unique."""
    joined = [f"{family}_{member}" for family, member in zip(families, members, strict=True)]
    if has_repeats(members) or (known and len(known.among(joined)) > len(known.among(members))):
        return joined
    return list(members)


def clear_missing_codes(sheet: Sheet, header: Sequence[str], columns: list[list[str]]) -> None:
    """Empty the cells that PLINK takes as missing: -9, and 0 in a status or a sex of 1 and 2."""
    all_phenotypes = _UNTITLED.get(suffix_of(sheet.name)) == "PHENO"
    cleared = {}
    for at in range(id_columns(header), len(header)):
        title, cells = header[at], columns[at]
        values = set(cells) - MISSING_NUMBER
        codes = set(filter(_MISSING_CELL.fullmatch, values))
        if title.upper() in ("PAT", "MAT"):
            continue
        if values - codes == {"0", "1", "2"}:
            if all_phenotypes or title.upper() == "SEX" or _STATUS_TITLE.search(title):
                codes.add("0")
            else:
                sheet.notes.append(
                    f"Kept the zeros in column {title!r} of {sheet.name}; if it is a status of "
                    "1 and 2 in which 0 is unknown, write those as -9."
                )
        if codes:
            cleared[title] = sum(cell in codes for cell in cells)
            columns[at] = ["" if cell in codes else cell for cell in cells]
    if cleared:
        sheet.notes.append(
            f"Took {count(sum(cleared.values()), 'cell')} of {sheet.name} as missing, by PLINK's "
            f"codes: -9, and 0 beside 1 and 2 ({examples(cleared)})."
        )
