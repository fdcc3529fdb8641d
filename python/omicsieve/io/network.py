"""Gene networks as a table of edges."""

import os
from typing import Any

import numpy as np
import pandas as pd


def as_edges(network: Any) -> pd.DataFrame:
    """Return a path, a table of edges or a networkx graph as gene_a, gene_b and weight."""
    if isinstance(network, str | os.PathLike):
        network = pd.read_csv(network, sep="\t")
    elif hasattr(network, "edges"):
        network = pd.DataFrame(network.edges(data="weight", default=1.0), columns=range(3))
    weight = network.iloc[:, 2].to_numpy(np.float64) if network.shape[1] > 2 else 1.0
    genes = network.iloc[:, :2].set_axis(["gene_a", "gene_b"], axis=1)
    return genes.assign(weight=weight).reset_index(drop=True)
