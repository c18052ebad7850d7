"""Examine the saved model on held-out rows: where it is weak, what drives it, and its intervals."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from slicewise.columns.column import given_columns
from slicewise.core.arrays import Array, Estimator
from slicewise.core.parsed import Parsed
from slicewise.core.seeds import sample_of
from slicewise.data.folds import final_fold
from slicewise.estimators.scorecard.wording import Wording
from slicewise.evaluation.importance import (
    MAX_COLUMNS,
    importances,
    loss_increases,
    rows_to_shuffle,
)
from slicewise.evaluation.out_of_fold import OutOfFold, out_of_fold
from slicewise.evaluation.pictures import worst_mistakes
from slicewise.evaluation.results import read_predictions
from slicewise.evaluation.weak_spots.search import find_weak_spots, meets
from slicewise.evaluation.weak_spots.weaknesses import HeldOut
from slicewise.files.store import fetch
from slicewise.files.writing import read_json, write_csv, write_json
from slicewise.models.routing import apply_steps
from slicewise.models.saving import load_own
from slicewise.representations.coding import TableCoder
from slicewise.workflow.job import Job
from slicewise.workflow.stages.assembling import Assembler
from slicewise.workflow.stages.prepared import Prepared

_WEAK_SPOT_COLUMNS = (
    "rule rows weakness metric score low high elsewhere class predicted actual confirmed_on"
)
_EXAMINED_CLASSES = 5
_MAX_ROWS = 200_000
_INTERVAL_ROWS = 20_000


def run(job: Job) -> None:
    choice = read_json(job.input("choice"))
    findings: dict[str, Any] = {
        "weak_spots": None,
        "importances": [],
        "intervals": None,
        "mistakes": [],
    }
    if choice["winner"] and not choice.get("kept_earlier_model"):
        findings |= _findings(_of_model(job, choice["winner"]))
    names = _WEAK_SPOT_COLUMNS.split()
    spots = [[spot[name] for name in names] for spot in findings["weak_spots"] or []]
    write_csv(job.outputs["weak_spots"], [names, *spots])
    write_json(job.outputs["findings"], findings)


def _findings(job: Job) -> dict[str, Any]:
    prepared = Prepared.read(job, with_values=True)
    dataset = prepared.dataset
    results = partial(read_predictions, job.input("predictions"), dataset.classes)
    findings: dict[str, Any] = {}
    if dataset.pictures:
        findings["mistakes"] = worst_mistakes(dataset, out_of_fold(prepared.tests, results()))
    if dataset.columns and len(given_columns(dataset.columns)) <= MAX_COLUMNS:
        assembler, held_out = Assembler(job, prepared), out_of_fold(prepared.folds, results())
        findings["weak_spots"] = _weak_spots(prepared, held_out, assembler.scoring.positive)
        findings["importances"] = _importances(job, assembler)
    if dataset.classes is None:
        findings["intervals"] = _intervals(prepared, load_own(job.input("model")))
    return findings


def _of_model(job: Job, name: str) -> Job:
    """As if the job were that model's alone."""
    assembly = job.settings["assembly"][name]

    def named(key: str, stem: str) -> list[str]:
        return [path for path in job.inputs[key] if Path(path).name.partition(".")[0] == stem]

    def in_folder(key: str, folder: str) -> list[str]:
        return [path for path in job.inputs[key] if Path(path).parent.name == folder]

    inputs = {
        "embedding": named("embeddings", assembly["embedding"]),
        "view": named("embeddings", assembly["view"]),
        "steps": named("steps", assembly["embedding"]),
        "view_steps": named("steps", assembly["view"]),
        "plans": [path for plan in assembly["plans"] for path in named("plans", plan)],
        "shards": [
            path for part in assembly["fitted"] for path in in_folder("shards", part["name"])
        ],
        "predictions": in_folder("predictions", name),
    }
    return replace(job, inputs=job.inputs | inputs, settings=job.settings | assembly)


def _weak_spots(
    prepared: Prepared, held_out: OutOfFold, positive: int | None
) -> list[dict[str, Any]]:
    dataset, columns = prepared.dataset, prepared.dataset.columns or []
    shown = sample_of(np.arange(len(held_out.rows)), _MAX_ROWS, 0)
    rows, outputs = held_out.rows[shown], held_out.outputs[shown].astype(float)
    y, units = dataset.y[rows], prepared.units[rows]
    problems = [HeldOut(y, outputs[:, 0], units)]
    if dataset.classes is not None:
        commonest = np.argsort(-np.bincount(y), kind="stable")[:_EXAMINED_CLASSES]
        codes = commonest if positive is None else [positive]
        problems = [
            HeldOut((y == n) * 1.0, outputs[:, n], units, str(dataset.classes[n])) for n in codes
        ]
    coder = TableCoder([column.kind for column in columns]).fit(dataset.X[rows])
    spots = find_weak_spots(coder.transform(dataset.X[rows]), coder.categorical_, problems)
    if not spots:
        return []
    wording, everyone = Wording(columns, coder.features_), coder.transform(dataset.X)
    return [
        {"rule": wording.rule(path), "rows": meets(path, everyone).sum()} | scores
        for path, scores in spots
    ]


def _importances(job: Job, assembler: Assembler) -> list[dict[str, Any]]:
    prepared, scoring = assembler.prepared, assembler.scoring
    columns = given_columns(prepared.dataset.columns or [])

    def losses(estimator: Estimator, steps: list[Any], y: Array, values: Parsed) -> Array:
        X, *view = (apply_steps(own, values) for own in steps)
        answers = assembler.answer(estimator, X, view[0] if view else X)
        return scoring.metric.losses(scoring.predictions(y, *answers))

    keys = ("steps", "view_steps") if assembler.recipe["routes_on_view"] else ("steps",)
    increases, units, n_wanted = [], [], rows_to_shuffle(len(columns))
    for fold in prepared.tests:
        rows = sample_of(fold.test, n_wanted, fold.seed)
        steps = [fetch(job.input(key), fold.name) for key in keys]
        of_fold = partial(
            losses, assembler.assemble(fold).estimator, steps, prepared.dataset.y[rows]
        )
        increases.append(
            loss_increases(
                prepared.dataset.parsed[rows], list(columns.values()), of_fold, fold.seed
            )
        )
        units.append(prepared.units[rows])
        if (n_wanted := n_wanted - len(rows)) < len(rows) / 2:
            break
    found = importances(list(columns), np.hstack(increases), np.concatenate(units))
    return [entry for entry in found if not np.isnan(entry["importance"])]


def _intervals(prepared: Prepared, model: Any) -> dict[str, Any] | None:
    """Quantiles of their width and, on given test rows, which they never saw, their coverage."""
    if model.intervals is None:
        return None
    fold = final_fold(prepared.folds)
    rows = sample_of(fold.test if len(fold.test) else fold.train, _INTERVAL_ROWS, 0)
    table, y = model.explain_values(prepared.dataset.parsed[rows], None), prepared.dataset.y[rows]
    widths = (table["upper"] - table["lower"]).to_numpy()
    covered = (table["lower"] <= y) & (y <= table["upper"])
    return {
        "widths": np.quantile(widths, [0.1, 0.5, 0.9]),
        "coverage": covered.mean() if len(fold.test) else None,
    }
