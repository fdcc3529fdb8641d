"""adelie's lasso path, as a `lasso.Fit`."""

from bench.peers.lasso import Array
from bench.speed.harness import import_peer


def fit(features: Array, outcome: Array, lambdas: Array, tolerance: float) -> Array:
    adelie = import_peer("adelie")
    state = adelie.grpnet(
        features,
        adelie.glm.gaussian(outcome),
        lmda_path=lambdas,
        intercept=False,
        tol=tolerance,
        max_iters=10**7,
        early_exit=False,
        progress_bar=False,
    )
    return state.betas.toarray()
