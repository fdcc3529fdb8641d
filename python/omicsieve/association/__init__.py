"""Robust kernel machine tests (RobKMR)."""
