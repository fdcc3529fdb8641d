import gzip

import networkx as nx
import pandas as pd
import pytest

import omicsieve as osv
from omicsieve.io.network import as_edges

PLAIN = [["TP53", "MDM2", 1.0], ["TP53", "ATM", 1.0], ["AR", "ERG", 1.0]]
WEIGHTED = [["TP53", "MDM2", 0.5], ["TP53", "ATM", -2.0], ["AR", "ERG", 0.25]]
PAIRS = "TP53,MDM2\nTP53,ATM\nAR,ERG\n"
TRIPLES = "TP53,MDM2,0.5\nTP53,ATM,-2\nAR,ERG,0.25\n"
SIF = "TP53\tpp\tMDM2\nTP53\tcontrols-state-change-of\tATM\nAR\tpd\tERG\n"
STRING = (
    "protein1 protein2 coexpression combined_score\n"
    "9606.P1 9606.P2 5 900\n9606.P2 9606.P1 5 900\n9606.P1 9606.P3 7 400\n"
)
KGML = """<?xml version="1.0"?>
<!DOCTYPE pathway SYSTEM "absent.dtd">
<pathway name="path:hsa00001">
  <entry id="1" name="hsa:1 hsa:2" type="gene"/><entry id="2" name="hsa:3" type="gene"/>
  <entry id="3" name="hsa:4" type="gene"/><entry id="4" name="cpd:C1" type="compound"/>
  <entry id="5" name="undefined" type="group"><component id="3"/></entry>
  <relation entry1="1" entry2="2" type="PPrel"/><relation entry1="2" entry2="5" type="GErel"/>
  <relation entry1="2" entry2="4" type="PCrel"/>
</pathway>"""


def rows(path, **options):
    return osv.read_network(path, **options).to_numpy().tolist()


@pytest.mark.parametrize(
    "content",
    [
        PAIRS,
        PAIRS.replace(",", " "),
        "gene1,gene2\n" + PAIRS,
        "Gene,Partner\n" + PAIRS,
        "My network\n\nsource,target\n" + PAIRS,
        "# a comment\n" + PAIRS + "#AR,SPOP\n",
        '"","from","to"\n"1","TP53","MDM2"\n"2","TP53","ATM"\n"3","AR","ERG"\n',
        '"V1" "V2"\n"1" "TP53" "MDM2"\n"2" "TP53" "ATM"\n"3" "AR" "ERG"\n',
        "from,to,pubmed\n" + PAIRS.replace("\n", ",123456\n"),
        SIF,
        "TP53 pp MDM2 ATM\nAR pp ERG\nSPOP\n",
        f"PARTICIPANT_A\tINTERACTION_TYPE\tPARTICIPANT_B\n{SIF}\nPARTICIPANT\tPARTICIPANT_TYPE\nAR\tx\n",
    ],
)
def test_unweighted_forms(save, content):
    assert rows(save(content)) == PLAIN


@pytest.mark.parametrize(
    "content",
    [
        TRIPLES,
        "a,b,strength\n" + TRIPLES,
        "Title,,\n#node1,node2,weight\n" + TRIPLES,
        TRIPLES.replace(",", ";").replace(".", ","),
        "weight,source,target\n0.5,TP53,MDM2\n-2,TP53,ATM\n0.25,AR,ERG\n",
        "tf,target,level,mor\nTP53,MDM2,A,0.5\nTP53,ATM,B,-2\nAR,ERG,A,0.25\n",
    ],
)
def test_weighted_forms(save, content):
    assert rows(save(content)) == WEIGHTED


def test_genes_named_like_a_header_keep_their_edge(save):
    assert len(rows(save("gene1,gene2\ngene2,gene3\n"))) == 2
    assert len(rows(save("BRCA1,BRCA2\nAR,ERG\n"))) == 2
    assert rows(save("from,to\n1,2\n2,3\n")) == [["1", "2", 1.0], ["2", "3", 1.0]]


def test_adjacency_matrix(save):
    assert rows(save(",A,B,C\nA,0,2,0\nB,2,0,1\nC,0,1,0\n")) == [["A", "B", 2.0], ["B", "C", 1.0]]


@pytest.mark.parametrize("cutoff", [700, 0.7])
def test_string_scores_cutoff_and_id_map(save, cutoff):
    assert [row[2] for row in rows(save(STRING))] == [0.9, 0.4]
    info = save("#string_protein_id\tpreferred_name\tsize\n9606.P1\tAR\t1\n9606.P2\tERG\t2\n", "i")
    assert rows(save(STRING), min_score=cutoff, id_map=info) == [["AR", "ERG", 0.9]]


def test_a_large_string_file_is_streamed_to_the_same_result(save, monkeypatch):
    expected = rows(save(STRING))
    monkeypatch.setattr("omicsieve.io.edge_lists._STREAM_ABOVE_BYTES", 0)
    assert rows(save(gzip.compress(STRING.encode()), "links.txt.gz")) == expected
    with pytest.raises(ValueError, match="damaged or incomplete"):
        rows(save(STRING[:-8]))


def test_kgml_file_and_folder(save, tmp_path):
    path = save(KGML, "one.xml")
    assert rows(path) == [["1", "3", 1.0], ["2", "3", 1.0], ["3", "4", 1.0]]
    save(KGML.replace("hsa:4", "hsa:5"), "two.kgml")
    symbols = save("gene,entrez\nA,1\nC,3\n", "symbols.csv")
    pairs = [a + b for a, b, _ in rows(tmp_path, id_map=symbols)]
    assert pairs == ["AC", "2C", "C4", "C5"]
    assert rows(path, id_map={1: "A"})[0][0] == "A"


def test_kgml_reads_no_outside_entity(save):
    secret = save("hsa:99", "outside.txt")
    declared = f'[<!ENTITY outside SYSTEM "{secret.as_uri()}">]'
    text = KGML.replace('SYSTEM "absent.dtd"', declared).replace(
        "</pathway>", "&outside;</pathway>"
    )
    with pytest.raises(ValueError, match="undefined entity"):
        osv.read_network(save(text, "entity.xml"))


def triples(network):
    return [list(edge) for edge in zip(*as_edges(network)[:3], strict=True)]


def test_graphml_and_graph_objects(tmp_path):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(WEIGHTED)
    assert triples(graph) == WEIGHTED
    numbered = nx.convert_node_labels_to_integers(graph, label_attribute="symbol")
    nx.write_graphml(numbered, tmp_path / "net.graphml")
    assert rows(tmp_path / "net.graphml") == WEIGHTED


def test_tables_of_edges_keep_their_labels():
    assert triples(pd.DataFrame(WEIGHTED)) == WEIGHTED
    assert as_edges([(0, 1), (1, 2)]).gene_b.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("TP53\nAR\n", {}, "two genes a row"),
        ("gene_a,gene_b\n", {}, "no edges"),
        (TRIPLES.replace("-2", "strong"), {}, "line 2: the weight 'strong'"),
        (TRIPLES.replace("0.5", ""), {}, "line 1: the edge has no weight"),
        (TRIPLES.replace("-2", "inf"), {}, "TP53 to ATM.*finite"),
        ("a,b,weight\nAR,ERG,0,5\nAR,ATM,1\n", {}, "line 2: the row has 4 cells"),
        (TRIPLES, {"min_score": 5}, "the highest is 2"),
        (PAIRS, {"id_map": {"7157": "P53"}}, "none of the network's ids"),
        ("<?xml version='1.0'?><pathway>", {}, "not valid XML"),
    ],
)
def test_refusals(save, content, options, message):
    with pytest.raises(ValueError, match=message):
        osv.read_network(save(content), **options)
