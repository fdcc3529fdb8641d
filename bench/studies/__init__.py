"""Error rates and power, by simulation. Run one as `python -m bench.studies.NAME`."""
