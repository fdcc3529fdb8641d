"""Network-guided knockoff selection (Grace-AKO)."""
