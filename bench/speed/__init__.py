"""Timed cases. Each module has `comparisons(full)`, which yields what to measure."""
