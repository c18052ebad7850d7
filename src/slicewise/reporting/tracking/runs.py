"""One MLflow run for each data set and model, logged once."""

import hashlib
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from slicewise.evaluation.metrics import METRICS
from slicewise.files.writing import write_csv, write_records
from slicewise.reporting.tracking.experiments import open_experiments
from slicewise.reporting.tracking.parameters import flatten

_KEY = "slicewise.key"
_RECIPE_KEYS = ("method", "task", "learner", "representation", "view", "parts")
_NUMBERS = (*METRICS, "r2", "fit_seconds", "predict_seconds", "slices")


def log_dataset(
    client: Any, name: str, summary: dict[str, Any], files: dict[str, Any], settings: dict[str, Any]
) -> dict[str, str]:
    """Each model's run id. A run is known by its settings, code, libraries and data."""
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
            run_id = client.create_run(experiments[0], tags=identity, run_name=model).info.run_id
            params = _parameters(name, model, summary, settings) | {"data.digest": digest}
            _fill_run(client, run_id, name, summary, row, params, files)
        runs[model] = run_id
        # These depend on the other models, so they are kept up to date.
        tags = {
            "study": settings["study"],
            "verdict": row["verdict"],
            "counterpart": row["counterpart"],
            "winner": model == summary["verdict"]["winner"],
        }
        for tag, value in tags.items():
            client.set_tag(run_id, tag, "" if value is None else str(value))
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
            "data": settings["datasets"][name]["data"],
            "versions": settings["versions"],
            **{key: recipe[key] for key in _RECIPE_KEYS},
            "model": recipe["name"],
            **recipe["settings"],
            "chosen": summary["models"][model]["chosen"],
            "metric": summary["metric"],
        }
    )


def _fill_run(
    client: Any,
    run_id: str,
    name: str,
    summary: dict[str, Any],
    row: dict[str, Any],
    params: dict[str, str],
    files: dict[str, Any],
) -> None:
    import mlflow
    from mlflow.entities import Dataset, DatasetInput, Metric, Param

    details = summary["models"][row["model"]]
    now = int(time.time() * 1000)
    metrics = [Metric(key, row[key], now, 0) for key in _NUMBERS if row.get(key) is not None]
    for prefix, series in (("fold", details["folds"]), ("slice", details["slices"])):
        metrics += [
            Metric(f"{prefix}_{key}", value, now, step)
            for step, entry in enumerate(series)
            for key, value in entry.items()
            if key in (*_NUMBERS, "rows") and value is not None
        ]
    metrics += [
        Metric(f"{member['member'].replace(' ', '_')}_{key}", member[key], now, 0)
        for member in details["members"]
        for key in ("weight", "loss_alone", "loss_without")
        if member[key] is not None
    ]
    with TemporaryDirectory() as folder:
        _write_artifacts(Path(folder), summary, details)
        shutil.copy(files["descriptions"][row["model"]], folder)
        if files.get("exploration"):
            shutil.copy(files["exploration"], folder)
        client.log_artifacts(run_id, folder)
    client.log_inputs(
        run_id, [DatasetInput(Dataset(name, params["data.digest"][:12], "code", "{}"))]
    )
    with mlflow.start_run(run_id):
        requirements = [
            f"{package}=={params[f'versions.{package}']}"
            for package in ("slicewise", "scikit-learn", "numpy", "pandas", "skops")
        ]
        mlflow.pyfunc.log_model(
            name="model",
            loader_module="slicewise.models.pyfunc",
            data_path=files["models"][row["model"]],
            pip_requirements=requirements,
        )
        # Last, or MLflow would copy every metric to the model, one query each.
        client.log_batch(run_id, metrics, [Param(*pair) for pair in params.items()])


def _write_artifacts(folder: Path, summary: dict[str, Any], details: dict[str, Any]) -> None:
    write_records(folder / "folds.csv", details["folds"])
    if details["slices"]:
        write_records(folder / "slices.csv", details["slices"])
    if classes := summary["about"]["classes"]:
        counts = {(true, predicted): count for true, predicted, count in details["confusions"]}
        rows = (
            [label, *(counts.get((true, predicted), 0) for predicted in range(len(classes)))]
            for true, label in enumerate(classes)
        )
        write_csv(folder / "confusion_matrix.csv", [["true \\ predicted", *classes], *rows])
