"""One small adapter a peer. Each function times one job and returns a Timing."""
