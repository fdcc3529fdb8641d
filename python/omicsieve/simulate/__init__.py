"""Simulated studies with a known answer, among them the designs of both papers."""

from .association import layer_effects, omics_study, omics_triplet, omics_views, robkmr_triplet

__all__ = ["layer_effects", "omics_study", "omics_triplet", "omics_views", "robkmr_triplet"]
