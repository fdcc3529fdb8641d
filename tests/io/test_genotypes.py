import gzip
import pickle

import numpy as np
import pandas as pd
import pytest

from omicsieve import io

bed_reader = pytest.importorskip("bed_reader")
cyvcf2 = pytest.importorskip("cyvcf2")

COUNTS = np.array([[0, 1, 2, 2], [1, np.nan, 2, 0], [2, 0, 1, np.nan]])
POSITIONS = [100, 200, 201, 500]
VCF = (
    '##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c\n"
    "chr22 100 rs1 A G . . . GT 0|0 0|1 1|1\n"
    "chr22 200 rs2 A G . . . GT 1/0 ./. 0/0\n"
    "chr22 201 . A G,T . . . GT 1/2 2/2 0/2\n"
    "chrX 500 rs4 A G . . . GT 1 0/0 .\n"
).replace(" ", "\t")


@pytest.fixture
def plink(tmp_path):
    properties = {
        "iid": ["a", "b", "c"],
        "sid": ["rs1", "rs2", ".", "rs4"],
        "chromosome": ["22", "22", "22", "23"],
        "bp_position": POSITIONS,
    }
    bed_reader.to_bed(tmp_path / "study.v1.bed", COUNTS, properties)
    return tmp_path / "study.v1"


@pytest.fixture(params=["plink", "vcf", "vcf.gz"])
def genotypes(request, plink, save):
    if request.param == "plink":
        return io.read_genotypes(plink)
    content = gzip.compress(VCF.encode()) if request.param == "vcf.gz" else VCF
    return io.read_genotypes(save(content, f"calls.{request.param}"))


def test_counts_are_read_on_demand_and_survive_pickling(genotypes):
    assert genotypes.samples.tolist() == ["a", "b", "c"]
    assert genotypes.features[2].endswith("22:201")
    np.testing.assert_array_equal(genotypes.read(), COUNTS)
    copy = pickle.loads(pickle.dumps(genotypes))
    np.testing.assert_array_equal(copy.read([3, 1]), COUNTS[:, [3, 1]])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("genes.csv", "gene,chrom,start,end\nA,22,101,200\nB,chrX,500,600\nC,1,1,900\n"),
        ("genes.bed", "track name=genes\nchr22\t100\t200\tA\nX\t499\t600\tB\n1\t0\t900\tC\n"),
    ],
)
def test_genes_take_the_variants_in_their_window(genotypes, save, name, content):
    path = save(content, name)
    exact = io.group_variants(genotypes, path, window=0)
    assert exact.to_numpy().tolist() == [["rs2", "A"], ["rs4", "B"]]
    assert io.group_variants(genotypes, path, window=1)["gene"].tolist() == ["A", "A", "A", "B"]


def test_a_layer_takes_positions_or_a_map(plink, save):
    positions = save("symbol\tchr\tstart\tend\nA\t22\t1\t150\n", "positions.tsv")
    assert io.read_layer(plink, positions, window=0)[1]["feature"].tolist() == ["rs1"]
    assert io.read_layer(f"{plink}.bed", save("rs2,A\nrs9,B\n"))[1].shape == (1, 2)


def test_genotypes_serve_as_a_matrix(plink):
    np.testing.assert_array_equal(io.read_matrix(f"{plink}.bed").loc[["a", "b", "c"]], COUNTS)


def test_genotype_refusals(plink, save):
    with pytest.raises(ValueError, match=r"variants are on '22', 'X'.*genes on '1'"):
        io.group_variants(io.read_genotypes(plink), save("1\t0\t900\tC\n", "genes.bed"))
    with pytest.raises(ValueError, match=r"calls\.vcf cannot be read"):
        io.read_genotypes(save("not a VCF\n", "calls.vcf"))
    with pytest.raises(ValueError, match="after 3 variants"):
        io.read_genotypes(save(VCF[:-7] + "\n", "cut.vcf"))
    bed = plink.with_name("study.v1.bed")
    bed.write_bytes(bed.read_bytes()[:-1])
    with pytest.raises(ValueError, match=r"has 6 bytes.*need 7"):
        io.read_genotypes(bed)
    plink.with_name("study.v1.fam").unlink()
    with pytest.raises(FileNotFoundError, match=r"study\.v1\.fam"):
        io.read_genotypes(plink)


def vcf(*records, header=""):
    """Each record is its ALT, FORMAT and calls."""
    header += '##FORMAT=<ID=DS,Number=A,Type=Float,Description="">\n##contig=<ID=1>\n'
    lines = [
        f"1 {k + 1} v{k} A {text.replace(' ', ' . . . ', 1)}\n" for k, text in enumerate(records)
    ]
    top = VCF[: VCF.index("chr22")].replace("#CHROM", header + "#CHROM")
    return top + "".join(lines).replace(" ", "\t")


def test_alleles_are_summed_and_dosages_come_first(save):
    path = save(
        vcf(
            "C GT 0/1 1 0/0/1",
            "C GT 0/1/1/1 0/./1/1 1/0/0/1",
            "C DS 0.1 . 1.9",
            "C GT:DS 0/0:0.49 0/1:. 1:0.9",
            "C,T GT:DS 1/2:0.8,0.9 ./.:.,. 0/2:0,1",
            "C DP 1 2 3",
        )
    )
    genotypes, nan = io.read_genotypes(path), np.nan
    expected = [[1, 2, 1], [3, nan, 2], [0.1, nan, 1.9], [0.49, 1, 1.8], [1.7, nan, 1]]
    np.testing.assert_array_equal(genotypes.read().T, expected)
    assert "Left out 1 variant" in genotypes.attrs["notes"][-1]
    calls = io.read_genotypes(path, field="GT").read().T
    np.testing.assert_array_equal(calls, [*expected[:2], [0, 1, 2], [2, nan, 1]])


def test_a_cut_vcf_is_refused(save, tmp_path):
    text = vcf("C GT 0/1 0/0 1/1", "C GT 0/1 0/0 0/1")
    assert io.read_genotypes(save(text[:-1], "whole.vcf")).shape == (3, 2)
    with pytest.raises(ValueError, match="stops inside its last line"):
        io.read_genotypes(save(text[:-3], "cut.vcf"))
    reader = cyvcf2.VCF(str(save(text, "whole.vcf")))
    writer = cyvcf2.Writer(str(tmp_path / "whole.vcf.gz"), reader, mode="wz")
    for record in reader:
        writer.write_record(record)
    writer.close()
    assert io.read_genotypes(tmp_path / "whole.vcf.gz").shape == (3, 2)
    with pytest.raises(ValueError, match="lacks the block that ends"):
        io.read_genotypes(save((tmp_path / "whole.vcf.gz").read_bytes()[:-28], "cut.vcf.gz"))


def test_a_bim_may_have_spaces(plink):
    bim = plink.with_name("study.v1.bim")
    bim.write_text(bim.read_text().replace("\t", "  "))
    assert io.read_genotypes(plink).variants["position"].tolist() == POSITIONS
    bim.write_text(bim.read_text().replace("  ", "  my ", 1))
    with pytest.raises(ValueError, match="a space in a variant's id"):
        io.read_genotypes(plink)


@pytest.mark.parametrize(
    ("variants", "genes", "expected"),
    [
        ("22 23 25 26", "chr22 chrX chrM", "chr22 chrX chrX chrM"),
        ("PAR1 XY X 1", "23 1", "23 23 23 1"),
        ("23 25 X", "23 25", "23 25"),
        ("23 25", "23 24 X", "23"),
        ("23 29", "29 X", "29"),
        ("23 25", "23 25", "23 25"),
    ],
)
def test_chromosome_codes_apply_to_humans_only(save, variants, genes, expected):
    table = pd.DataFrame({"chrom": variants.split(), "position": 5})
    genotypes = io.Genotypes(pd.Index(["a"]), table, np.zeros((len(table), 1), np.int8))
    places = pd.DataFrame({"gene": genes.split(), "chrom": genes.split(), "start": 1, "end": 9})
    assert io.group_variants(genotypes, places)["gene"].tolist() == expected.split()


def test_genome_builds_are_compared(save):
    genotypes = io.read_genotypes(save(vcf("C GT 0/1 0/0 1/1", header="##reference=hs37d5.fa\n")))
    bed = "1\t0\t9\tA\n"
    for path in save(bed, "genes.hg38.bed"), save("track db=hg38\n" + bed, "genes.bed"):
        with pytest.raises(ValueError, match=r"GRCh37 and .* on GRCh38"):
            io.group_variants(genotypes, path)
    lifted = save("# GRCh38, mapped to GRCh37\n" + bed, "genes.bed")
    assert "both on" in io.group_variants(genotypes, lifted).attrs["notes"][-1]
    assert "not checked" in io.group_variants(genotypes, save(bed, "a.bed")).attrs["notes"][-1]


def test_an_annotation_of_variants_is_a_map_although_it_has_positions(plink, save):
    path = save("snp,chr,start,end,gene\nrs1,22,100,100,A\nrs2,22,200,200,B\n")
    assert io.read_layer(plink, path)[1].to_numpy().tolist() == [["rs1", "A"], ["rs2", "B"]]
