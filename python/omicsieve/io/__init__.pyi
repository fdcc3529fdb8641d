from .network import as_edges as as_edges
from .study import Study as Study
from .study import align as align
