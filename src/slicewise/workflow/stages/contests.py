"""Reading a data set's models back, side by side."""

from typing import Any

from slicewise.evaluation.contest import Contest
from slicewise.evaluation.results import ModelFacts, ModelResult, read_predictions
from slicewise.evaluation.scoring import Scoring
from slicewise.files.failures import failure_in
from slicewise.files.writing import read_json
from slicewise.workflow.job import Job
from slicewise.workflow.stages.prepared import Prepared


def read_contest(job: Job, prepared: Prepared) -> Contest:
    """The job's `predictions` and `scores` are in the order of its `models`."""
    recipes = {recipe["name"]: recipe for recipe in job.settings["models"]}
    results, failures = {}, {}
    # A model that was scored can still fail to be saved.
    assembled = job.inputs.get("models") or job.inputs.get("descriptions") or job.inputs["scores"]
    files = job.inputs["predictions"], job.inputs["scores"], assembled
    for name, path, scores, last in zip(recipes, *files, strict=True):
        if cause := failure_in(path) or failure_in(last):
            failures[name] = cause
        else:
            folds = read_predictions(path, prepared.dataset.classes)
            results[name] = ModelResult(folds, ModelFacts(**read_json(scores)))
    scoring = Scoring.choose(prepared.dataset, prepared.folds, **job.settings["scoring"])
    results = _without_needless_twins(recipes, results)
    return Contest(
        prepared.dataset, prepared.folds, prepared.units, scoring, recipes, results, failures
    )


def _without_needless_twins(
    recipes: dict[str, Any], results: dict[str, ModelResult]
) -> dict[str, ModelResult]:
    """The twin of a model that turned out flat is that model once more."""
    needed = {
        recipe["twin"]
        for name, recipe in recipes.items()
        if name not in results or results[name].facts.role == "sliced"
    }
    return {
        name: result
        for name, result in results.items()
        if name in needed or not recipes[name].get("only_a_twin")
    }
