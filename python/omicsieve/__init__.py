"""Biomarkers from few samples and many genes.

``select`` finds the genes that are related to a trait, with its error rates under control.
``signature`` predicts the trait from a few of them.
``kernel_test`` and ``scan`` find genes that act together across omics layers.
"""

# Names load on first use, so that the command line starts without NumPy, pandas or scikit-learn.
# __init__.pyi lists them, for the loader and for type checkers alike.
import lazy_loader

from omicsieve import _environment, _levels  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
