"""The default `select` against the knockoff packages."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

import omicsieve as osv
from bench.peers import hidimstat, knockpy
from bench.speed.harness import Agreement, Comparison, measure

FDR = 0.1
DRAWS = 25


def comparison(samples: int, modules: int, target: float, full: bool) -> Comparison:
    study = osv.simulate.paper_design(samples, modules, rng=71)
    features, outcome = study.X.to_numpy(), np.asarray(study.y)
    truth = set(np.flatnonzero(study.effects))
    genes = study.X.columns
    edges = study.network.apply(genes.get_indexer)

    def agree(ours: Sequence[int], theirs: Sequence[int]) -> Agreement:
        """The methods differ, so ours must find as many true genes, and few false ones."""
        true, false = len(truth & set(ours)), len(set(ours) - truth)
        their_true, their_false = len(truth & set(theirs)), len(set(theirs) - truth)
        return Agreement(
            true >= their_true and false <= max(their_false, FDR * len(ours)),
            f"true/false genes {true}/{false} against {their_true}/{their_false}",
        )

    peers = {"knockpy": knockpy.select} | ({"hidimstat": hidimstat.select} if full else {})
    return Comparison(
        f"Default select, {samples}×{len(genes)}",
        {"knockpy": target, "hidimstat": 200},
        lambda: measure(lambda: osv.select(features, outcome, edges, n_jobs=1).selected),
        {name: partial(run, features, outcome, FDR, DRAWS) for name, run in peers.items()},
        agree,
    )


def comparisons(full: bool) -> Iterator[Comparison]:
    yield comparison(280, 64, 120, full)
    yield comparison(300, 60, 30, full)
