"""Models that choose their own representation, decomposition and learner settings."""
