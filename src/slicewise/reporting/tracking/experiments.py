"""The experiment that takes a data set's runs."""

from itertools import count
from typing import Any

from slicewise.reporting.tracking.location import artifact_root, tracking_uri

STUDY_TAG = "slicewise.study"


def open_experiments(client: Any, dataset: str, study: str) -> list[str]:
    """The ids of the experiments that may hold its runs. New runs go to the first.

    The one with its name may be closed to us. Then `name (2)` stands in, and so on.
    """
    usable: list[str] = []
    read_only: list[str] = []
    for number in count(1):
        name = dataset if number == 1 else f"{dataset} ({number})"
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            break
        if experiment.lifecycle_stage != "active":
            if STUDY_TAG not in experiment.tags:
                continue
            client.restore_experiment(experiment.experiment_id)
        (usable if _takes_artifacts(experiment) else read_only).append(experiment.experiment_id)
    return (usable or [_create(client, name, study)]) + read_only


def _takes_artifacts(experiment: Any) -> bool:
    """One that `mlflow server` made takes them only through the server."""
    needs_server = experiment.artifact_location.startswith("mlflow-artifacts:")
    return not needs_server or tracking_uri().startswith(("http:", "https:"))


def _create(client: Any, name: str, study: str) -> str:
    root = artifact_root()
    tags = {STUDY_TAG: study, "mlflow.experimentKind": "custom_model_development"}
    try:
        return str(client.create_experiment(name, root and str(root / name), tags))
    except Exception:
        if experiment := client.get_experiment_by_name(name):  # Another study was quicker.
            return str(experiment.experiment_id)
        raise
