"""Set a data set's models side by side: the leaderboard, the verdict and the winning model."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from slicewise.data.folds import left_to_final_model
from slicewise.evaluation.claims import check_claims
from slicewise.evaluation.contest import Contest
from slicewise.evaluation.details import cluster_profiles, model_details
from slicewise.evaluation.gains import Gains, measure_gains
from slicewise.evaluation.leaderboard import leaderboard
from slicewise.evaluation.metrics import Answers
from slicewise.evaluation.selection import select_model
from slicewise.evaluation.verdict import TITLES, decide_verdict
from slicewise.evaluation.wording import saved_line, slicing_line
from slicewise.files.store import UpstreamFailureError, fetch
from slicewise.files.writing import write_csv, write_json, write_records
from slicewise.foundation.arrays import Array, blocks
from slicewise.foundation.rows import blank_out
from slicewise.models.saving import load_own, save_failure
from slicewise.recipes.methods import with_defaults
from slicewise.stages.assembling import Assembler
from slicewise.stages.control import on_random_slices
from slicewise.stages.folds import Prepared
from slicewise.stages.job import Job, cause_of, log
from slicewise.stages.saved_model import SavedModel

_MAP_POINTS = 2000


def run(job: Job) -> None:
    prepared, files = Prepared.read(job.inputs["prepared"], with_values=True), job.inputs["models"]
    assembler = Assembler(prepared, job.settings, files)
    contest, about = _read_contest(assembler), fetch(job.inputs["prepared"], "about")
    gains = measure_gains(contest, lambda name: _control(assembler, name))
    verdict = _verdict(contest, gains)
    saved, saved_text = _save_model(contest, files, job.outputs["model"])
    lines = [verdict.pop("text"), saved_text, about["split_text"]]
    verdict |= saved | {"text": "\n".join(lines)}
    board = leaderboard(contest, gains)
    details, clustered = _details(contest, verdict["best_sliced"])
    trees = contest.ranked([name for name in details if details[name]["tree"]])
    summary = {
        "about": about,
        "metric": contest.metric.name,
        "decision_metric": contest.scoring.decision_metric.name,
        "verdict": verdict,
        "leaderboard": board,
        "claims": check_claims(contest, job.settings["claims"]),
        "clustered": clustered,
        "maps": [_map(contest, name) for name in (clustered, *trees[:1]) if name],
        "models": details,
        "recipes": {name: with_defaults(recipe) for name, recipe in contest.recipes.items()},
    }
    write_records(job.outputs["leaderboard"], board)
    write_json(job.outputs["summary"], _without_nan(summary))
    write_csv(
        job.outputs["predictions"],
        _predictions(contest, verdict, clustered and files[clustered]["model"]),
    )


def _read_contest(assembler: Assembler) -> Contest:
    results, failures, recipes = {}, {}, assembler.models
    for name in sorted(assembler.files):
        try:
            results[name] = fetch(assembler.files[name]["scores"], "result")
        except UpstreamFailureError as failure:
            failures[name] = str(failure)
    # The twin of a model that turned out flat is that model once more.
    needed = {
        recipe["twin"]
        for name, recipe in recipes.items()
        if name in failures or results[name].role == "sliced"
    }
    results = {
        name: result
        for name, result in results.items()
        if name in needed or not recipes[name].get("only_a_twin")
    }
    prepared = assembler.prepared
    return Contest(
        prepared.dataset,
        prepared.folds,
        prepared.units,
        assembler.scoring,
        recipes,
        results,
        failures,
    )


def _control(assembler: Assembler, name: str) -> Answers | str:
    try:
        return on_random_slices(assembler, name)
    except ValueError as error:  # A learner may refuse a random slice.
        log.exception("The control of %s failed.", name)
        return cause_of(error)


def _verdict(contest: Contest, gains: dict[str, Gains]) -> dict[str, Any]:
    verdict = decide_verdict(contest, gains)
    sliced, flat = (contest.ranked(contest.with_role(role)) for role in ("sliced", "flat"))
    summary: dict[str, Any] = {
        "outcome": verdict.outcome,
        "title": TITLES[verdict.outcome],
        "text": slicing_line(contest, verdict, gains),
        "best_sliced": verdict.champion or next(iter(sliced), None),
        "best_flat": next(iter(flat), None),
    }
    if verdict.champion is None:
        return summary
    rival, gain = next(iter(gains[verdict.champion].over.items()))
    return summary | {
        "best_baseline": rival,
        "sliced_score": contest.score(verdict.champion),
        "flat_score": contest.score(rival),
        "gain": asdict(gain),
        "useful_gain": verdict.useful_gain,
    }


def _save_model(contest: Contest, files: dict[str, Any], path: str) -> tuple[dict[str, Any], str]:
    """What the summary says of the saved model, and its line of the verdict."""
    saved = SavedModel(path)
    if earlier := saved.restore_if_lost(contest):
        text = f"Kept {earlier} from an earlier run, since this run could not train it."
        return {"winner": earlier, "kept_earlier_model": True}, text
    if (selection := select_model(contest)) is None:
        save_failure("every model failed.", path)
        return {"winner": None}, "No model was saved."
    saved.save(files[selection.winner]["model"], selection.winner, contest.dataset.target)
    summary = {"winner": selection.winner, "winner_score": contest.metric.score(selection.answers)}
    return summary, saved_line(contest, selection)


def _details(contest: Contest, best_sliced: str | None) -> tuple[dict[str, Any], str | None]:
    """Each model's details, and the routed model whose slices the report features."""
    routed = contest.ranked([name for name in contest.results if contest.results[name].slice_names])
    users_own = [name for name in routed if _is_users_own(contest.recipes[name])]
    discovered = [name for name in routed if name not in users_own]
    featured = best_sliced if best_sliced in routed else next(iter(discovered or routed), None)
    details = {name: model_details(contest, name) for name in contest.results}
    for name in (each for each in routed if each in (featured, *discovered[:1], *users_own)):
        profiles = cluster_profiles(contest, name)
        for entry, profile in zip(details[name]["slices"], profiles, strict=True):
            entry.update(profile)
    return details, featured


def _is_users_own(recipe: dict[str, Any]) -> bool:
    return bool(recipe["routes_on_view"] and recipe["view"]["columns"])


def _without_nan(content: Any) -> Any:
    """JSON has no NaN. An undefined score becomes null."""
    if isinstance(content, dict):
        return {key: _without_nan(value) for key, value in content.items()}
    if isinstance(content, list):
        return [_without_nan(item) for item in content]
    return None if isinstance(content, float) and np.isnan(content) else content


def _map(contest: Contest, name: str) -> dict[str, Any]:
    sample = contest.results[name].sample
    shown = slice(None, None, len(sample.rows) // _MAP_POINTS + 1)
    rows = sample.rows[shown]
    return {
        "model": name,
        "positions": sample.positions[shown].astype(np.float32),
        "y": blank_out(contest.dataset.y[rows], contest.dataset.labelled[rows]),
        "slices": None if sample.slices is None else sample.slices[shown],
    }


def _out_of_fold(contest: Contest, name: str) -> Array:
    """From a test fold if the row is in one, else from a selection fold; else the final model's."""
    dataset, result = contest.dataset, contest.results[name]
    predictions = np.full(len(dataset.y), None)
    for fold in [*contest.selection_folds, *reversed(contest.tests)]:
        decisions = result.folds[fold.name].decisions
        predictions[fold.test] = (
            decisions if dataset.classes is None else dataset.classes[decisions]
        )
    predictions[left_to_final_model(dataset, contest.folds)] = result.unscored_predictions
    return predictions


def _predictions(
    contest: Contest, verdict: dict[str, Any], clustered_model: str | None
) -> Iterator[Any]:
    dataset = contest.dataset
    labels = dataset.y if dataset.classes is None else dataset.classes[dataset.y]
    table = {"row": dataset.row_numbers, "label": blank_out(labels, dataset.labelled)}
    if dataset.given_test.any():
        table["part"] = np.where(dataset.given_test, "test", "train")
    if clustered_model:
        model = load_own(clustered_model)
        slices = [model.slices(dataset.X[block]) for block in blocks(len(labels), 50_000)]
        table["slice"] = np.array(model.slice_names(), object)[np.concatenate(slices)]
    for column, key in (("prediction", "winner"), ("sliced_prediction", "best_sliced")):
        if verdict[key] in contest.results:
            table[column] = _out_of_fold(contest, verdict[key])
    yield list(table)
    yield from zip(*(column.tolist() for column in table.values()), strict=True)
