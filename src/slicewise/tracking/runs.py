"""One MLflow run for each data set and model, logged once."""

import hashlib
import json
import re
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from slicewise.files.writing import write_csv, write_records
from slicewise.tracking.store import artifact_root

_KEY = "slicewise.key"
_NUMBERS = (
    "accuracy",
    "balanced_accuracy",
    "macro_f1",
    "roc_auc",
    "log_loss",
    "cost",
    "rmse",
    "mae",
    "r2",
    "fit_seconds",
    "predict_seconds",
    "slices",
)


def log_dataset(
    client: Any, name: str, summary: dict[str, Any], files: dict[str, Any], settings: dict[str, Any]
) -> dict[str, str]:
    """Each model's run id. A run is known by its settings, code, libraries and data."""
    experiment, runs = _experiment(client, name, settings["study"]), {}
    for row in summary["leaderboard"]:
        if row["status"] != "ok":
            continue
        model, own = row["model"], settings["datasets"][name]
        key = hashlib.sha256(
            f"{own['lineages'][model]} {summary['about']['digest']}".encode()
        ).hexdigest()[:24]
        found = client.search_runs([experiment], f"tags.`{_KEY}` = '{key}'")
        finished = [run.info.run_id for run in found if run.info.status == "FINISHED"]
        for run in found:
            if run.info.status != "FINISHED":  # Left by an interrupted job.
                client.delete_run(run.info.run_id)
        if not finished:
            run_id = client.create_run(
                experiment, tags={_KEY: key, "mlflow.source.name": "slicewise"}, run_name=model
            ).info.run_id
            params = _flat(
                {
                    "seed": settings["seed"],
                    "data": own["data"],
                    "versions": settings["versions"],
                    **_recipe(summary["recipes"][model]),
                }
            )
            _fill_run(
                client, run_id, name, summary, row, params | {"metric": summary["metric"]}, files
            )
            finished = [run_id]
        runs[model] = finished[0]
        # These depend on the other models, so they are kept up to date.
        tags = {
            "study": settings["study"],
            "verdict": row["verdict"],
            "counterpart": row["counterpart"],
            "winner": model == summary["verdict"]["winner"],
        }
        for tag, value in tags.items():
            client.set_tag(runs[model], tag, "" if value is None else str(value))
    for run in client.search_runs([experiment], "tags.winner = 'True'"):
        if run.info.run_id not in runs.values():
            client.set_tag(run.info.run_id, "winner", "False")
    return runs


def _experiment(client: Any, name: str, study: str) -> str:
    if found := client.get_experiment_by_name(name):
        if found.lifecycle_stage != "active":
            client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)
    root = artifact_root()
    tags = {"slicewise.study": study, "mlflow.experimentKind": "custom_model_development"}
    try:
        return str(client.create_experiment(name, root and str(root / name), tags))
    except Exception:
        if found := client.get_experiment_by_name(name):  # Another study was quicker.
            return str(found.experiment_id)
        raise


def _recipe(recipe: dict[str, Any]) -> dict[str, Any]:
    shown = {
        key: recipe[key] for key in ("method", "task", "learner", "representation", "view", "parts")
    }
    return shown | {"model": recipe["name"]} | recipe["settings"]


def _flat(value: Any, prefix: str = "") -> dict[str, str]:
    if isinstance(value, dict) and value.keys() == {"class", "params"}:
        return {prefix: value["class"]} | _flat(value["params"], prefix)
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {
            prefix: (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[
                :5000
            ]
        }
    keys = {key: re.sub(r"[^\w.\- ]", "_", f"{prefix}.{key}".lstrip("."))[:250] for key in value}
    return {
        name: text for key, item in value.items() for name, text in _flat(item, keys[key]).items()
    }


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

    details, own, now = (
        summary["models"][row["model"]],
        files["models"][row["model"]],
        int(time.time() * 1000),
    )
    metrics = [Metric(key, row[key], now, 0) for key in _NUMBERS if row.get(key) is not None]
    for prefix, series in (("fold", details["folds"]), ("slice", details["slices"])):
        metrics += [
            Metric(f"{prefix}_{key}", value, now, step)
            for step, entry in enumerate(series)
            for key, value in entry.items()
            if key in (*_NUMBERS, "rows") and value is not None
        ]
    digest = summary["about"]["digest"]
    with TemporaryDirectory() as folder:
        _write_artifacts(Path(folder), summary, details, own)
        if files.get("exploration"):
            shutil.copy(files["exploration"], folder)
        client.log_artifacts(run_id, folder)
    client.log_inputs(run_id, [DatasetInput(Dataset(name, digest[:12], "code", "{}"))])
    with mlflow.start_run(run_id):
        requirements = [
            f"{package}=={params[f'versions.{package}']}"
            for package in ("slicewise", "scikit-learn", "numpy", "pandas", "skops")
        ]
        mlflow.pyfunc.log_model(
            name="model",
            loader_module="slicewise.models.pyfunc",
            data_path=own["model"],
            pip_requirements=requirements,
        )
        # Last, or MLflow would copy every metric to the model, one query each.
        client.log_batch(
            run_id, metrics, [Param(*pair) for pair in (params | {"data.digest": digest}).items()]
        )


def _write_artifacts(
    folder: Path, summary: dict[str, Any], details: dict[str, Any], files: dict[str, str]
) -> None:
    shutil.copy(files["description"], folder)
    write_records(folder / "folds.csv", details["folds"])
    if details["slices"]:
        write_records(folder / "slices.csv", details["slices"])
    if classes := summary["about"]["classes"]:
        counts = {(true, guess): count for true, guess, count in details["confusions"]}
        rows = (
            [label, *(counts.get((true, guess), 0) for guess in range(len(classes)))]
            for true, label in enumerate(classes)
        )
        write_csv(folder / "confusion_matrix.csv", [["true \\ predicted", *classes], *rows])
