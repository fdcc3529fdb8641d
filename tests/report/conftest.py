import numpy as np
import pandas as pd
import pytest

import omicsieve as osv

HOSTILE = '<img src=x onerror="alert(1)">$\\oops$ 基因'


@pytest.fixture(scope="session")
def hostile():
    """A name that is markup to a browser and a broken formula to matplotlib."""
    return HOSTILE


@pytest.fixture(scope="session")
def study():
    """Sixty genes on a chain, the first eight of which drive y."""
    rng = np.random.default_rng(0)
    genes = [HOSTILE, "$\\bad$", *(f"G{at}" for at in range(2, 60))]
    X = pd.DataFrame(rng.normal(size=(120, 60)), columns=genes).add_prefix("S", axis=0)
    noise = pd.Series(rng.normal(size=120), X.index, name=HOSTILE)
    network = pd.DataFrame({"gene_a": genes[:-1], "gene_b": genes[1:]})
    return X, (X.iloc[:, :8].sum(axis=1) + noise).rename(HOSTILE), noise, network


@pytest.fixture(scope="session")
def results(study):
    X, y, noise, network = study
    outlying = (3 * X[HOSTILE] + noise).rename(HOSTILE)
    outlying["S0"] = 100
    layers = {HOSTILE: X.iloc[:, :6], "$\\bad$": X.iloc[:, 8:14]}
    return {
        "selection": osv.select(X, y, network),
        "empty selection": osv.select(X, noise, network, aggregation="evalue"),
        "scan": osv.scan(outlying, layers, details=3),
        "empty scan": osv.scan(noise, layers, max_p=1e-6),
    }
