"""Compiling the numba code that every study runs, or loading it from numba's cache."""

import numpy as np

from slicewise.estimators.scorecard.estimators import ScorecardRegressor
from slicewise.learners.boosting.estimators import BoostingRegressor


def warm_up() -> None:
    X = np.random.default_rng(0).normal(size=(70, 2))
    for model in (BoostingRegressor(max_iter=1, n_jobs=1), ScorecardRegressor(2, n_jobs=1)):
        model.fit(X, X[:, 0]).predict(X)
