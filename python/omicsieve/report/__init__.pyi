from .connectivity import Subnetworks as Subnetworks
from .connectivity import subnetworks as subnetworks
from .gene_sets import enrichment as enrichment
from .page import write_report as write_report
from .paragraph import methods as methods
from .plots import plot as plot
