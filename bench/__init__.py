"""Speed against the peers (`python -m bench`), and studies of error rates and power."""
