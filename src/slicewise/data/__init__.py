"""Where a study's rows come from, and how they are split into folds."""
