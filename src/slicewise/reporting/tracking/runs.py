"""One MLflow run for each data set and model, logged once."""

import hashlib
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from slicewise.evaluation.metrics import METRICS
from slicewise.models.saving import load_own
from slicewise.reporting.tracking.artifacts import write_artifacts
from slicewise.reporting.tracking.experiments import open_experiments
from slicewise.reporting.tracking.model import description_of, save_model
from slicewise.reporting.tracking.parameters import flatten

_KEY = "slicewise.key"
_RECIPE_KEYS = ("method", "task", "learner", "representation", "view", "parts")
_NUMBERS = (*METRICS, "r2", "fit_seconds", "predict_seconds", "slices")


def log_dataset(
    client: Any, name: str, summary: dict[str, Any], files: dict[str, Any], settings: dict[str, Any]
) -> dict[str, str]:
    """Each model's run id. A run is known by its settings, code, libraries and data."""
    from mlflow.entities import RunTag

    experiments = open_experiments(client, name, settings["study"])
    digest = summary["about"]["digest"]
    runs = {}
    for row in summary["leaderboard"]:
        if row["status"] != "ok":
            continue
        model = row["model"]
        version = settings["datasets"][name]["versions"][model]
        key = hashlib.sha256(f"{version} {digest}".encode()).hexdigest()[:24]
        run_id = _finished_run(client, experiments, key)
        if run_id is None:
            identity = {_KEY: key, "mlflow.source.name": "slicewise"}
            run = client.create_run(experiments[0], tags=identity, run_name=model)
            params = _parameters(name, model, summary, settings) | {"data.digest": digest}
            _fill_run(client, run, name, summary, row, params, files)
            run_id = run.info.run_id
        runs[model] = run_id
        # These depend on the other models, so they are kept up to date.
        tags = {
            "study": settings["study"],
            "verdict": row["verdict"],
            "counterpart": row["counterpart"],
            "winner": model == summary["verdict"]["winner"],
        }
        client.log_batch(
            run_id,
            tags=[RunTag(tag, "" if value is None else str(value)) for tag, value in tags.items()],
        )
    if winner := runs.get(summary["verdict"]["winner"]):
        for path in files["of_winner"]:
            client.log_artifact(winner, path)
    if not summary["verdict"].get("kept_earlier_model"):
        _unmark_earlier_winners(client, experiments, runs)
    return runs


def _finished_run(client: Any, experiments: list[str], key: str) -> Any:
    finished = []
    for run in client.search_runs(experiments, f"tags.`{_KEY}` = '{key}'"):
        if run.info.status == "FINISHED":
            finished.append(run.info.run_id)
        else:  # Left by an interrupted job.
            client.delete_run(run.info.run_id)
    return finished[0] if finished else None


def _unmark_earlier_winners(client: Any, experiments: list[str], runs: dict[str, str]) -> None:
    for run in client.search_runs(experiments, "tags.winner = 'True'"):
        if _KEY in run.data.tags and run.info.run_id not in runs.values():
            client.set_tag(run.info.run_id, "winner", "False")


def _parameters(
    name: str, model: str, summary: dict[str, Any], settings: dict[str, Any]
) -> dict[str, str]:
    recipe = summary["recipes"][model]
    return flatten(
        {
            "seed": settings["seed"],
            "data": _data_settings(settings["datasets"][name]["data"], summary["about"]["split"]),
            "versions": settings["versions"],
            **{key: recipe[key] for key in _RECIPE_KEYS},
            "model": recipe["name"],
            **recipe["settings"],
            "chosen": summary["models"][model]["chosen"],
            "metric": summary["metric"],
        }
    )


def _data_settings(given: dict[str, Any], split_kind: str) -> dict[str, Any]:
    """Without those that this kind of split ignores."""
    unused = {"cv": ["test_size"], "holdout": ["folds"]}.get(
        split_kind, ["test_size", "folds", "repeats"]
    )
    split = {
        key: value
        for key, value in given["split"].items()
        if key not in unused and value is not None
    }
    return given | {"split": split | {"kind": split_kind}}


def _metrics(summary: dict[str, Any], row: dict[str, Any]) -> list[tuple[str, Any, int]]:
    """Each with its step."""
    details, metric = summary["models"][row["model"]], METRICS[summary["metric"]]
    metrics = [(key, row.get(key), 0) for key in _NUMBERS]
    metrics += [
        (f"fold_{key}", value, step)
        for step, entry in enumerate(details["folds"])
        for key, value in entry.items()
        if key in _NUMBERS
    ]
    metrics += [
        (f"{member['member'].replace(' ', '_')}_{key}", member[key], 0)
        for member in details["members"]
        for key in ("weight", "loss_alone", "loss_without")
    ]
    for key in dict.fromkeys([metric.name, "accuracy", "rows"]):
        if values := [piece[key] for piece in details["slices"] if piece.get(key) is not None]:
            metrics += [(f"slice_{key}_min", min(values), 0), (f"slice_{key}_max", max(values), 0)]
    return [entry for entry in metrics if entry[1] is not None]


def _fill_run(
    client: Any,
    run: Any,
    name: str,
    summary: dict[str, Any],
    row: dict[str, Any],
    params: dict[str, str],
    files: dict[str, Any],
) -> None:
    from mlflow.entities import Dataset, DatasetInput, LoggedModelOutput, Metric, Param

    model, run_id, now = row["model"], run.info.run_id, int(time.time() * 1000)
    loaded = load_own(files["models"][model])
    tags = {"mlflow.note.content": description_of(loaded)}
    model_id = client.create_logged_model(run.info.experiment_id, model, run_id, tags).model_id
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_artifacts(folder, summary, summary["models"][model])
        shutil.copy(files["descriptions"][model], folder)
        if files.get("exploration"):
            shutil.copy(files["exploration"], folder)
        environment = files["environment_of"](files["models"][model])
        save_model(
            folder / "model",
            loaded,
            files["models"][model],
            environment,
            run_id=run_id,
            model_id=model_id,
        )
        # The run's own copy is what `runs:/<id>/model` finds, as the logged model has another name.
        client.log_artifacts(run_id, folder)
        client.log_model_artifacts(model_id, folder / "model")
    client.finalize_logged_model(model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
    client.log_inputs(
        run_id, [DatasetInput(Dataset(name, params["data.digest"][:12], "code", "{}"))]
    )
    metrics = [
        Metric(key, value, now, step, model_id=model_id if key in (*METRICS, "r2") else None)
        for key, value, step in _metrics(summary, row)
    ]
    client.log_batch(run_id, metrics, [Param(*pair) for pair in params.items()])
    client.set_terminated(run_id)
