import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import omicsieve as osv
from omicsieve.selection.network import match_network

GENES = pd.Index(["TP53", "MDM2", "ERG", "AR", "KLK3"])
EDGES = [("TP53", "MDM2", -2.0), ("MDM2", "AR", 1.0), ("KLK3", "AR", 0.5)]
ADJACENCY = np.zeros((5, 5))
ADJACENCY[[0, 1, 3], [1, 3, 4]] = ADJACENCY[[1, 3, 4], [0, 1, 3]] = -2, 1, 0.5


def test_the_laplacian_is_networkxs_for_positive_weights():
    nx = pytest.importorskip("networkx")
    graph = nx.les_miserables_graph()
    graph.add_node("alone")
    expected = nx.normalized_laplacian_matrix(graph).toarray()
    for found in osv.laplacian(nx.to_numpy_array(graph)), osv.laplacian(graph, list(graph)):
        assert sparse.issparse(found)
        np.testing.assert_allclose(found.toarray(), expected, atol=1e-15)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.integers(-3, 3)), min_size=1))
def test_any_edges_give_a_valid_laplacian_in_any_order(edges):
    edges = pd.DataFrame([(0, 1, 1), *edges], columns=["gene_a", "gene_b", "weight"])
    L = osv.laplacian(edges, range(6)).toarray()
    np.testing.assert_array_equal(L, L.T)
    np.testing.assert_array_equal(L, osv.laplacian(edges[::-1], range(6)).toarray())
    spectrum = np.linalg.eigvalsh(L)
    assert -1e-12 < spectrum[0] <= spectrum[-1] < 2 + 1e-12


def test_every_form_of_a_network_gives_the_same_matrix(tmp_path):
    nx = pytest.importorskip("networkx")
    table = pd.DataFrame(EDGES, columns=["source", "target", "weight"])
    table.to_csv(tmp_path / "edges.tsv", sep="\t", index=False)
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(EDGES)
    labelled = pd.DataFrame(ADJACENCY, GENES, GENES)
    entries = sparse.coo_array(ADJACENCY)
    repeated = sparse.coo_array(
        (entries.data.repeat(2) / 2, (entries.row.repeat(2), entries.col.repeat(2))), (5, 5)
    )
    for form in (
        *(EDGES, table, tmp_path / "edges.tsv", graph, repeated, sparse.lil_matrix(ADJACENCY)),
        *(ADJACENCY, ADJACENCY.tolist(), np.triu(ADJACENCY), pd.DataFrame(ADJACENCY)),
        *(labelled.iloc[::-1, [2, 0, 1, 4, 3]], labelled.drop(index="ERG", columns="ERG")),
    ):
        np.testing.assert_array_equal(match_network(form, GENES).adjacency.toarray(), ADJACENCY)
    assert repeated.nnz == 12


def test_a_small_square_table_of_edges_is_not_taken_for_a_matrix():
    for edges in [[7157, 4193], [4193, 367]], pd.DataFrame([[7157, 4193], [4193, 367]]):
        network = match_network(edges, pd.Index(["367", "4193", "7157", "1"]))
        assert network.counts["edges"] == 2


def test_what_was_left_out_is_counted():
    untidy = [("AR", "MDM2", 0.3), ("TP53", "MDM2", -2), ("AR", "AR", 1), ("AR", "MYC", 1)]
    network = match_network([*EDGES, *untidy, ("ERG", "AR", 0)], GENES)
    np.testing.assert_array_equal(network.adjacency.toarray(), ADJACENCY)
    assert network.notes == [
        "Used 3 of the network's 8 edges, which join 4 of the 5 genes; left out 1 with a gene that "
        "the data lack, 1 from a gene to itself, 1 of weight 0, 2 repeated or listed both ways."
    ]
    assert network.laplacian[0, 1] == pytest.approx(2 / np.sqrt(2 * 3))


def test_columns_with_one_name_share_its_edges():
    network = match_network([("a", "b")], pd.Index(["a", "b", "a"]))
    np.testing.assert_array_equal(network.adjacency.toarray(), [[0, 1, 0], [1, 0, 1], [0, 1, 0]])


def test_a_network_with_no_edge_among_the_genes_is_unused():
    network = match_network([("TP53", "MYC")], GENES)
    assert network.laplacian is None
    assert "not used" in network.notes[0]
    assert osv.laplacian(np.zeros((3, 3))).toarray().tolist() == [[0] * 3] * 3


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ([(7157, 4193)], r"network \('7157', '4193'\) shares no gene with X \('TP53', 'MDM2'"),
        (np.ones((4, 4)), r"each of 5 genes, but has shape \(4, 4\)"),
        (np.full((5, 5), np.nan), "missing or infinite weight"),
        (pd.DataFrame(ADJACENCY, list("abcde"), GENES), "must name the same genes"),
        (3, "must be a path"),
    ],
)
def test_bad_networks_are_named(network, message):
    with pytest.raises(ValueError, match=message):
        match_network(network, GENES)


def test_edges_need_an_order_of_genes():
    with pytest.raises(ValueError, match="genes="):
        osv.laplacian(EDGES)


@pytest.mark.parametrize("genes", [[0, 1, 2, 3, 4], [4, 0, 3, 1], [3, 4, 2, 1, 0]])
def test_a_part_of_a_network_follows_the_order_of_its_genes(genes):
    part = match_network(EDGES, GENES).among(np.array(genes)).adjacency
    np.testing.assert_array_equal(part.toarray(), ADJACENCY[np.ix_(genes, genes)])
    assert part.has_sorted_indices


def test_genes_match_as_samples_do():
    genes = pd.Index(["HLA.A", "ENSG00000000001.7", "B2M"])
    network = match_network([("HLA-A", "B2M"), ("B2M", "ENSG00000000001")], genes)
    assert network.counts["edges"] == 2
    assert "R's changes" in network.notes[0]
