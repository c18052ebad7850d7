"""What each of the launcher's processes loads before a job needs it. They share the imports here."""

import os
from importlib import import_module

import numpy as np

from slicewise.estimators.scorecard.estimators import ScorecardRegressor
from slicewise.learners.boosting.estimators import BoostingRegressor

import_module("slicewise.config.methods")


def warm_up() -> None:
    """Compile the numba code that nearly every study runs, or load it from numba's cache."""
    X = np.random.default_rng(0).normal(size=(70, 2))
    for model in (BoostingRegressor(max_iter=1, n_jobs=1), ScorecardRegressor(2, n_jobs=1)):
        model.fit(X, X[:, 0]).predict(X)


def _for_jobs() -> None:
    stages = "prepare embed decompose train predict assemble describe control select"
    stages += " scorecard examine compare collect"
    for stage in stages.split():
        import_module(f"slicewise.workflow.stages.{stage}")
    import_module("pyarrow.pandas_compat")
    warm_up()


def _for_snakemake() -> None:
    import_module("snakemake.cli")
    import_module("slicewise.workflow.session")


def _for_publishing() -> None:
    os.nice(3)  # Its jobs come last.
    import_module("slicewise.workflow.stages.report")
    import_module("matplotlib.backends.backend_svg")
    import_module("slicewise.workflow.stages.track")
    import_module("slicewise.models.study_model")
    import_module("slicewise.reporting.tracking.store").load_mlflow()
    import_module("slicewise.workflow.shipping").own_packages()


LOADERS = {"jobs": _for_jobs, "snakemake": _for_snakemake, "publishing": _for_publishing}
