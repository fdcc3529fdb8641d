"""The genes of a GTF or GFF3 annotation, which may be gigabytes of exons."""

import io
import re
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from omicsieve.io.files import decompressed, first_bytes, suffix_of
from omicsieve.io.text_table import TextTable

_SIGNATURE = re.compile(
    rb"^(##gff-version|##format: g[tf]f|#!genome-build"
    rb"|[^\t\n]+\t[^\t\n]*\t\w+\t\d+\t\d+\t[^\t\n]+\t[-+.?]\t[012.]\t)",
    re.MULTILINE,
)
_GENE_TYPES = frozenset({"gene", "ncRNA_gene", "pseudogene"})
_ATTRIBUTE = re.compile(r'(?:^|;) *"?(gene_id|gene_name|gene|Name|ID)[ =]"*([^";]*)')
_FIELDS = 9


def is_gtf(path: Path) -> bool:
    """Whether a file's extension or first lines say that it is GTF or GFF."""
    return suffix_of(path) in (".gtf", ".gff", ".gff3") or bool(
        _SIGNATURE.search(first_bytes(path))
    )


def _gene_of(attributes: str, *, is_gene: bool) -> tuple[str, str]:
    """A record's gene id and name. Only on a gene's own record do ID and Name refer to it."""
    found = dict(_ATTRIBUTE.findall(attributes))
    own_id, own_name = (found.get(key, "") if is_gene else "" for key in ("ID", "Name"))
    gene_id = found.get("gene_id") or own_id.removeprefix("gene:")
    name = found.get("gene_name") or found.get("gene") or own_name or gene_id
    return unquote(gene_id or name), unquote(name)


def read_gtf(path: Path) -> TextTable:
    """Return a row for each gene. In a file without gene records, a gene spans its other ones."""
    comments: list[str] = []
    spans: dict[tuple[str, str, str], tuple[int, int]] = {}
    has_genes = False
    with decompressed(path) as file:
        for number, line in enumerate(io.TextIOWrapper(file, "utf-8-sig", "replace"), 1):
            cells = line.split("\t", 3)
            if has_genes and len(cells) == 4 and cells[2] not in _GENE_TYPES:
                continue
            if line.startswith("##FASTA"):
                break
            if line.startswith(("#", "track ", "browser ")) or not line.strip():
                comments += [] if spans else [line]
                continue
            cells = line.rstrip("\n").split("\t")
            if len(cells) < _FIELDS or not (cells[3].isdecimal() and cells[4].isdecimal()):
                raise ValueError(f"line {number} is not a GTF or GFF record of {_FIELDS} fields")
            if cells[2] in _GENE_TYPES and not has_genes:
                has_genes, spans = True, {}
            gene_id, name = _gene_of(cells[8], is_gene=has_genes)
            if name:
                start, end = int(cells[3]), int(cells[4])
                known = spans.get((gene_id, name, cells[0]), (start, end))
                spans[gene_id, name, cells[0]] = min(start, known[0]), max(end, known[1])
    if not spans:
        raise ValueError(f"{path.name} has no record that names a gene")
    rows = [(*gene, str(start), str(end)) for gene, (start, end) in spans.items()]
    titles = ["gene_id", "gene_name", "chrom", "start", "end"]
    table = TextTable.of_frame(pd.DataFrame(rows, columns=titles, dtype=object), path.name)
    table.comments = comments
    return table
