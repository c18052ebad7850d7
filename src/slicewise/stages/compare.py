"""Set a data set's models side by side: the leaderboard, the verdict and the winning model."""

import shutil
from collections.abc import Iterator
from typing import Any

import numpy as np

from slicewise.evaluation.claims import check_claim
from slicewise.evaluation.details import cluster_profiles, model_details
from slicewise.evaluation.leaderboard import leaderboard
from slicewise.evaluation.results import Field
from slicewise.evaluation.verdict import headline
from slicewise.files.store import UpstreamFailureError, fetch
from slicewise.files.writing import atomic, write_csv, write_json, write_records
from slicewise.foundation.arrays import Array, blocks
from slicewise.foundation.rows import blank_out
from slicewise.models.saving import load_own, save_failure
from slicewise.recipes.methods import with_defaults
from slicewise.stages.assembling import Assembler
from slicewise.stages.control import random_control
from slicewise.stages.folds import Prepared
from slicewise.stages.job import Job, cause_of, log

_MAP_POINTS = 2000


def run(job: Job) -> None:
    prepared, files = Prepared.read(job.inputs["prepared"], with_values=True), job.inputs["models"]
    assembler = Assembler(prepared, job.settings, files)
    results, failures = {}, {}
    for name in sorted(files):
        try:
            results[name] = fetch(files[name]["scores"], "result")
        except UpstreamFailureError as failure:
            failures[name] = str(failure)
    field = Field(
        prepared.dataset,
        prepared.folds,
        assembler.metric,
        assembler.costs,
        assembler.models,
        results,
    )
    verdict, board = headline(field), leaderboard(field, failures)
    routed = [name for name, result in results.items() if result.slice_names]
    users_own = [name for name in routed if _is_users_own(field.recipes[name])]
    discovered = field.best([name for name in routed if name not in users_own])
    clustered = (
        verdict["best_sliced"]
        if verdict["best_sliced"] in routed
        else discovered or field.best(routed)
    )
    details = {name: model_details(field, name) for name in results}
    for name in (each for each in routed if each in (clustered, discovered, *users_own)):
        for entry, profile in zip(
            details[name]["slices"], cluster_profiles(field, name), strict=True
        ):
            entry.update(profile)
    tree = field.best([name for name in results if details[name]["tree"]])
    summary = {
        "about": fetch(job.inputs["prepared"], "about"),
        "metric": field.metric.name,
        "verdict": verdict,
        "control": _control(field, assembler, verdict),
        "leaderboard": board,
        "claims": [check_claim(field, claim) for claim in job.settings["claims"]],
        "clustered": clustered,
        "maps": [_map(field, name) for name in (clustered, tree) if name],
        "models": details,
        "recipes": {name: with_defaults(recipe) for name, recipe in field.recipes.items()},
    }
    write_records(job.outputs["leaderboard"], board)
    write_json(job.outputs["summary"], summary)
    write_csv(
        job.outputs["predictions"],
        _predictions(field, verdict, clustered and files[clustered]["model"]),
    )
    if verdict["winner"] is None:
        save_failure("every model failed.", job.outputs["model"])
    else:
        with atomic(job.outputs["model"]) as partial:
            shutil.copyfile(files[verdict["winner"]]["model"], partial)


def _is_users_own(recipe: dict[str, Any]) -> bool:
    return bool(recipe["routes_on_view"] and recipe["view"]["columns"])


def _control(field: Field, assembler: Assembler, verdict: dict[str, Any]) -> dict[str, Any] | None:
    if verdict["outcome"] == "none":
        return None
    try:
        return random_control(field, assembler, verdict["best_sliced"])
    except ValueError as error:  # A learner may refuse a random slice; the verdict stands.
        log.exception("The control failed.")
        return {"model": verdict["best_sliced"], "failure": cause_of(error)}


def _map(field: Field, name: str) -> dict[str, Any]:
    portrait = field.results[name].portrait
    shown = slice(None, None, len(portrait.rows) // _MAP_POINTS + 1)
    rows = portrait.rows[shown]
    return {
        "model": name,
        "positions": portrait.positions[shown].astype(np.float32),
        "y": blank_out(field.dataset.y[rows], field.dataset.labelled[rows]),
        "slices": None if portrait.slices is None else portrait.slices[shown],
    }


def _out_of_fold(field: Field, name: str) -> Array:
    """From a test fold if the row is in one, else from a selection fold; the final model's if unlabelled."""
    dataset, result = field.dataset, field.results[name]
    predictions = np.full(len(dataset.y), None)
    for fold in [*field.selection_folds(), *reversed(field.tests)]:
        decisions = result.folds[fold.name].decisions
        predictions[fold.test] = (
            decisions if dataset.classes is None else dataset.classes[decisions]
        )
    predictions[~dataset.labelled] = result.unlabelled
    return predictions


def _predictions(
    field: Field, verdict: dict[str, Any], clustered_model: str | None
) -> Iterator[Any]:
    dataset = field.dataset
    labels = dataset.y if dataset.classes is None else dataset.classes[dataset.y]
    table = {"row": dataset.row_numbers, "label": blank_out(labels, dataset.labelled)}
    if dataset.given_test.any():
        table["part"] = np.where(dataset.given_test, "test", "train")
    if clustered_model:
        model = load_own(clustered_model)
        slices = [model.slices(dataset.X[block]) for block in blocks(len(labels), 50_000)]
        table["slice"] = np.array(model.slice_names(), object)[np.concatenate(slices)]
    for column, key in (("prediction", "winner"), ("sliced_prediction", "best_sliced")):
        if verdict[key]:
            table[column] = _out_of_fold(field, verdict[key])
    yield list(table)
    yield from zip(*(column.tolist() for column in table.values()), strict=True)
