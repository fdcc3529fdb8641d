import gzip

import pandas as pd
import pytest

from omicsieve import io
from omicsieve.gene_ids import pair_genes


@pytest.mark.parametrize(
    "content",
    [
        "cg1,A\ncg1,B\ncg2,B\n",
        "gene\tfeature\nA\tcg1\nB\tcg1\nB\tcg2\n",
        "IlmnID,CHR,UCSC_RefGene_Name\ncg1,1,A;A;B\ncg2,1,B\ncg3,2,\n",
        "probeID,CpG_chrm,genesUniq,geneNames\ncg1,chr1,A;B,A;A;B\ncg2,chr2,B,B\ncg3,chr2,-,.\n",
        "ID\tGene Title\tGene Symbol\ncg1\tkinase\tA /// B\ncg2\tligase\tB\n",
        "ENTITY_STABLE_ID\tNAME\tDESCRIPTION\ncg1\tA;B\tBody\ncg2\tB\tTSS200\n",
        "[Heading]\nLoci Count,2\n[Assay]\nIlmnID,Name,CHR,UCSC_RefGene_Name\ncg1,cg1,1,A;B\n"
        "cg2,cg2,1,B\n[Controls]\n276,STAINING,Red,DNP\n",
    ],
)
def test_gene_maps(save, content):
    for features in (None, ["cg1", "cg2"]):
        pairs = io.read_gene_map(save(content), features).to_numpy().tolist()
        assert pairs == [["cg1", "A"], ["cg1", "B"], ["cg2", "B"]]
    with pytest.raises(ValueError, match=r"none of the data's features \('rs1'\)"):
        io.read_gene_map(save(content), ["rs1"])


@pytest.mark.parametrize("content", ["gene,chrom,start,end\nA,1,5,9\nB,1,7,8\n", "1\t4\t9\tA\n"])
def test_positions_are_not_taken_for_a_map_to_chromosomes(save, content):
    with pytest.raises(ValueError, match="only for PLINK and VCF"):
        io.read_gene_map(save(content), ["A", "B"])


@pytest.mark.parametrize(
    ("title", "cell"),
    [("position", "1,250,500"), ("position_kb", "1250.5"), ("Pos (Mb)", "1,2505")],
)
def test_one_position_a_gene(save, title, cell):
    table = io.read_gene_positions(save(f"gene\tchrom\t{title}\nA\t17\t{cell}\n"))
    assert table.to_numpy().tolist() == [["A", "17", 1_250_500, 1_250_500]]


def test_gene_sets(save):
    sets = io.read_gene_sets(save("WP1\tRepair\tATM\tTP53\t\r\nAR_UP\thttp://x\tAR\tAR\n"))
    assert sets == {"WP1: Repair": ["ATM", "TP53"], "AR_UP": ["AR"]}
    with pytest.raises(ValueError, match="line 1"):
        io.read_gene_sets(save("WP1,Repair,ATM\n"))


def test_gene_tuples(save):
    assert io.read_gene_tuples(save("gene_1\tgene_2\tp\nA\tB\t0.1\n"), 2) == [("A", "B")]
    titled = save("My pairs\n\np,gene_2,gene_1\n0.1,B,A\n")
    assert io.read_gene_tuples(titled, 2) == [("A", "B")]
    assert io.read_gene_tuples(save("gene1\ngene2\n"), 1) == [("gene1",), ("gene2",)]
    with pytest.raises(ValueError, match="line 1: a tuple needs 3 genes"):
        io.read_gene_tuples(save("A,B\nC,D\n"), 3)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("regenie.txt", "A 1 100 rs1,rs2\nB 2 500 rs2,rs3,rs4\n"),
        ("regenie.tsv", "A\t1\t100\trs1,rs2\nB\tX\t500\trs2,rs3,rs4\n"),
        ("lists.txt", "A rs1,rs2\nB rs2,rs3,rs4\n"),
        ("sets.gmt", "A\tfirst\trs1\trs2\nB\tsecond\trs2\trs3\trs4\n"),
        ("bare.gmt", "A\trs1\trs2\nB\trs2\trs3\trs4\n"),
        ("gmt.txt", "A\tfirst\trs1\trs2\nB\tsecond\trs2\trs3\trs4\n"),
        ("magma.annot", "# window_up = 0\nA\t1:1:9\trs1\trs2\nB\t2:1:9\trs2\trs3\trs4\n"),
        ("saige.txt", "A var rs1 rs2\nA anno lof lof\nB var rs2 rs3 rs4\nB anno lof lof lof\n"),
        ("rows.csv", "A,rs1,rs2\nB,rs2,rs3,rs4\n"),
        ("cells.tsv", "set\tsnps\nA\trs1 rs2\nB\trs2|rs3|rs4\n"),
        ("skat.SetID", "A rs1\nA rs2\nB rs2\nB rs3\nB rs4\n"),
    ],
)
def test_sets_are_read_whole(save, name, content):
    pairs = io.read_gene_map(save(content, name), ["rs1", "rs2", "rs3", "rs4"])
    assert (pairs["gene"] + pairs["feature"]).tolist() == ["Ars1", "Ars2", "Brs2", "Brs3", "Brs4"]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("cg1,1\ncg2,X\n", 2),
        ("probe,island\ncg1,1\ncg2,X\n", "island"),
        ("probe,chr\ncg1,1\ncg2,X\n", "chr"),
        ("probe,region,locus\ncg1,Island,1\ncg2,Shore,X\n", "locus"),
        ("probe,gene,nearest_gene\ncg1,A,1\ncg2,B,X\n", "nearest_gene"),
        ("cg1\t1\t100\t1\ncg2\t2\t200\tX\n", 4),
    ],
)
def test_no_column_is_taken_for_want_of_a_better_one(save, content, column):
    with pytest.raises(ValueError, match=r"gene_column=. The candidates are"):
        io.read_gene_map(save(content), ["cg1", "cg2"])
    pairs = io.read_gene_map(save(content), ["cg1", "cg2"], gene_column=column)
    assert pairs["gene"].tolist() == ["1", "X"]


def test_a_map_spells_features_as_the_data_do(save):
    pairs = io.read_gene_map(save("1007_s_at,A\nhsa-mir-21,B\n"), ["X1007_s_at", "hsa.mir.21"])
    assert pairs["feature"].tolist() == ["X1007_s_at", "hsa.mir.21"]


def test_gene_names_match_only_where_there_is_one_way():
    known = [
        "HLA.A",
        "ENSG00000000001.7",
        "7",
        "007",
        "ENSG00000000002.1",
        "ENSG00000000002.2",
        "Myc",
    ]
    wanted = ["HLA-A", "ENSG00000000001", "007", "ENSG00000000002", "MYC", "HLAA", "7", "07"]
    assert pair_genes(wanted, known).positions.tolist() == [0, 1, 3, -1, 6, -1, 2, -1]


GTF = (
    '#!genome-build GRCh38.p14\n1|x|gene|100|200|.|+|.|gene_id "E1"; gene_name "A";\n'
    '1|x|exon|100|150|.|+|.|gene_id "E1"; gene_name "A";\nX|x|gene|300|400|.|-|.|gene_id "B";\n'
)


@pytest.mark.parametrize(
    "content",
    [
        GTF,
        '1|x|exon|100|120|.|+|.|gene_id "A";\n1|x|exon|180|200|.|+|.|gene_id "A";\n'
        'X|x|CDS|300|400|.|-|0|gene_id "B";\n',
        "##gff-version 3\n1|x|region|1|900|.|.|.|ID=1\n1|x|gene|100|200|.|+|.|ID=gene:E1;Name=A\n"
        "1|x|mRNA|100|150|.|+|.|ID=T1;Name=A-1\nX|x|ncRNA_gene|300|400|.|-|.|ID=gene:B\n##FASTA\n>1\n",
        "79501|1|100|200|+|A\n1|X|300|400|-|B\n",
        "A|1|100|200\nB|X|300|400\n",
        "#bin|name|chrom|strand|txStart|txEnd|name2\n1|NM_1|1|+|99|200|A\n1|NM_2|X|-|299|400|B\n",
        "#hg38.knownGene.chrom|hg38.knownGene.txStart|hg38.knownGene.txEnd|hg38.kgXref.geneSymbol\n"
        "1|99|200|A\nX|299|400|B\n",
        "A|NM_1|1|+|99|200|110|190|1|99,|200,\nB|NM_2|X|-|299|400|310|390|1|299,|400,\n",
        "Gene stable ID|Chromosome/scaffold name|Transcript start (bp)|Gene start (bp)|"
        "Gene end (bp)|Gene name\nE1|1|120|100|200|A\nE2|X|320|300|400|B\nE3|1|5|5|9|\n",
        "browser position 1:1-9\ntrack name=genes\n1|99|200|A|0|+\nX|299|400|B|0|-\n",
    ],
)
def test_each_format_of_positions_by_its_own_rules(save, content):
    genes = io.read_gene_positions(save(content.replace("|", "\t")))
    assert genes.to_numpy().tolist() == [["A", "1", 100, 200], ["B", "X", 300, 400]]


def test_a_gtf_names_its_build_and_its_ids(save):
    packed = gzip.compress(GTF.replace("|", "\t").encode())
    path = save(packed, "genes.gtf.gz")
    assert io.read_gene_positions(path).attrs["build"] == "GRCh38"
    assert io.read_gene_positions(path, gene_column="gene_id")["gene"].tolist() == ["E1", "B"]
    with pytest.raises(ValueError, match="damaged or incomplete"):
        io.read_gene_positions(save(packed[:-12], "genes.gtf.gz"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\t19\t500\t900\n2\t12\t300\t400\n", "must be a BED, GTF"),
        ("gene,chr,start,end\nA,1,7.5,7.6\n", "line 2: the start '7.5' is not a position"),
        ("chr,start,end,pid,type\n1,5,9,A,coding\n", r"gene_column=.*'pid'.*'type'"),
    ],
)
def test_positions_in_doubt_are_refused(save, content, message):
    with pytest.raises(ValueError, match=message):
        io.read_gene_positions(save(content))


def test_gmt_members_lose_their_weights_and_no_gene_becomes_a_description(save):
    sets = io.read_gene_sets(save("A\t\tTP53,1.0\tMDM2,1.0\nB\tTP53\tBAX\n"))
    assert sets == {"A": ["TP53", "MDM2"], "B": ["TP53", "BAX"]}


def test_our_own_hits_come_back_as_tuples(tmp_path):
    genes = ["-2", "'=x", "gene_2", "'a"]
    io.write_table(pd.DataFrame({"gene_1": genes, "p": 0.1}), tmp_path / "hits.tsv")
    assert io.read_gene_tuples(tmp_path / "hits.tsv", 1) == [(gene,) for gene in genes]
