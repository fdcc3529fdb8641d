import pickle

import numpy as np
import pandas as pd

from omicsieve import Layer
from omicsieve.association.aligned_layers import align_layers
from omicsieve.io import Genotypes, relationship_matrix

RNG = np.random.default_rng(5)
IDS = pd.Index([f"s{at}" for at in range(30)])
Y = pd.Series(RNG.normal(size=30), IDS)


def test_genotypes_on_disk_are_read_filled_and_related_as_a_table_is():
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, 0.3, (600, 30)).astype(np.int8)
    calls[rng.random(calls.shape) < 0.05] = -127
    variants = pd.DataFrame({"chrom": "1", "position": 10 * np.arange(600)}).rename("v{}".format)
    genotypes = Genotypes(IDS[::-1], variants, calls)
    table = pd.DataFrame(calls.T, IDS[::-1], variants.index)
    genes = {"inside": ["v3", "v4", "v5"], "across": ["v255", "v256"], "last": ["v599"]}
    study, (lazy,) = align_layers(Y, [Layer(genotypes, genes)], None, kinship="genotypes")
    _, (held,) = align_layers(Y, [Layer(table, genes)], None)
    for gene in range(3):
        values, _, imputed = pickle.loads(pickle.dumps(lazy)).read(gene)
        np.testing.assert_array_equal(values, held.read(gene)[0])
        assert imputed == held.read(gene)[2] == (table[genes[lazy.genes[gene]]] < 0).sum().sum()
    assert lazy.take(np.array([2, 0])).locations["bp"].tolist() == [5990, 40]
    np.testing.assert_allclose(study.kinship, relationship_matrix(table).loc[IDS, IDS], atol=1e-12)


def test_positions_match_other_spellings_and_add_to_those_of_genotypes(tmp_path):
    rng = np.random.default_rng(0)
    (path := tmp_path / "genes.tsv").write_text("gene\tchrom\tstart\tend\nHLA-A\t6\t70\t90\n")
    variants = pd.DataFrame({"chrom": "1", "position": [10, 20]}, ["v0", "v1"])
    genotypes = Genotypes(IDS, variants, rng.binomial(2, 0.3, (2, 30)).astype(np.int8))
    layers = {
        "snps": Layer(genotypes, {"HLA.A": ["v0"], "B2M": ["v1"]}, positions=path),
        "rna": Layer(pd.DataFrame({"ENSG1": rng.normal(size=30)}, IDS), positions=path),
    }
    study, (snps, rna) = align_layers(Y, layers, None)
    assert snps.locations.to_numpy().tolist() == [["6", 70], ["1", 20]]
    assert rna.locations is None
    assert study.notes[-1].startswith("No gene of rna")


def test_a_gene_map_finds_other_spellings():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30, 3)), IDS, ["HLA.A", "ENSG00000900001.7", "B2M"])
    genes = {"g": ["HLA-A", "ENSG00000900001"], "h": ["B2M", "absent"]}
    positions = pd.DataFrame({"gene": ["h"], "chrom": [15], "start": [44]})
    _, (layer,) = align_layers(Y, [Layer(table, genes, positions=positions)], None)
    assert [columns.tolist() for columns in layer.columns] == [[0, 1], [2]]
    assert layer.locations.loc["h"].tolist() == ["15", 44]
