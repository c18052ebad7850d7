"""What the launcher loads before any job needs it."""

from importlib import import_module

import numpy as np

from slicewise.estimators.scorecard.estimators import ScorecardRegressor
from slicewise.learners.boosting.estimators import BoostingRegressor


def warm_up() -> None:
    """Compile the numba code that nearly every study runs, or load it from numba's cache."""
    X = np.random.default_rng(0).normal(size=(70, 2))
    for model in (BoostingRegressor(max_iter=1, n_jobs=1), ScorecardRegressor(2, n_jobs=1)):
        model.fit(X, X[:, 0]).predict(X)


def load_for_publishing() -> None:
    import_module("slicewise.workflow.stages.report")
    import_module("matplotlib.backends.backend_svg")
    import_module("slicewise.workflow.stages.track")
    import_module("slicewise.reporting.tracking.store").load_mlflow()
    import_module("slicewise.workflow.shipping").own_packages()
