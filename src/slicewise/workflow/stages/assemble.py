"""Assemble the final model, and save it with its slices."""

from typing import Any

import numpy as np
import pyarrow as pa

from slicewise.core.arrays import Array, Estimator, blocks
from slicewise.core.seeds import sample_of
from slicewise.data.folds import Fold, final_fold
from slicewise.decompositions.describing import describe
from slicewise.evaluation.out_of_fold import out_of_fold
from slicewise.evaluation.results import read_predictions, write_table
from slicewise.files.store import fetch
from slicewise.files.writing import read_json, write_yaml
from slicewise.models.intervals import Intervals
from slicewise.models.novelty import Novelty
from slicewise.models.privacy import ignores_features
from slicewise.models.routing import routing_model
from slicewise.models.saving import save
from slicewise.models.study_model import StudyModel
from slicewise.representations.coding import encoder_of
from slicewise.workflow.job import Job
from slicewise.workflow.stages.assembling import Assembled, Assembler
from slicewise.workflow.stages.prepared import Prepared

OF_ONE_MODEL = True
_NOVELTY_ROWS = 5000
_INTERVAL_ROWS = 20_000
_LEAST_ERROR_RATIO = 0.7


def run(job: Job) -> None:
    prepared = Prepared.read(job, with_values=True)
    dataset, fold, assembler = (
        prepared.dataset,
        final_fold(prepared.folds),
        Assembler(job, prepared),
    )
    final, steps = assembler.assemble(fold), fetch(job.input("steps"), "final")
    sample = dataset.parsed[sample_of(fold.train, _NOVELTY_ROWS, fold.seed)]
    model = StudyModel(
        assembler.recipe["name"],
        dataset.target,
        dataset.columns,
        dataset.X.shape[1],
        steps,
        fetch(job.input("view_steps"), "final") if assembler.recipe["routes_on_view"] else None,
        final.estimator,
        assembler.scoring.decision_costs(final.estimator),
        Novelty.fit(encoder_of(steps[0]).transform(sample), fold.seed),
        _intervals(job, prepared, final, steps[0]) if dataset.classes is None else None,
        dataset.pictures,
    )
    save(model, job.outputs["model"])
    write_yaml(job.outputs["description"], _description(model, final))
    parts = blocks(len(dataset.y) if model.slice_names() else 0, 50_000)
    slices = np.concatenate(
        [np.zeros(0, int), *(model.slices(dataset.parsed[part]) for part in parts)]
    )
    names = pa.array(model.slice_names(), pa.string()).take(slices)
    columns = {"position": np.arange(len(slices)), "slice": slices, "name": names}
    write_table(job.outputs["slices"], pa.table(columns))


def _intervals(
    job: Job, prepared: Prepared, final: Assembled, first_step: Estimator
) -> Intervals | None:
    """From held-out errors, but never those of given test rows, on which they are to be checked."""
    dataset, last = prepared.dataset, final_fold(prepared.folds)
    folds = [fold for fold in prepared.folds if len(fold.test) and fold is not last]
    if not folds:
        return None
    held_out = out_of_fold(folds, read_predictions(job.input("predictions"), None))
    shown = sample_of(np.arange(len(held_out.rows)), _INTERVAL_ROWS, last.seed)
    rows, predictions = held_out.rows[shown], held_out.decisions[shown]
    ratios = _error_ratios(read_json(job.input("scores"))["own_losses"], folds, last)
    errors = (dataset.y[rows] - predictions) * ratios[held_out.folds[shown]]
    encoder = encoder_of(first_step)
    # The final encoder knows these rows' targets, so its learned columns would give their errors away.
    usable = ~encoder.learned_columns & (not ignores_features(final.estimator))
    X = encoder.transform(dataset.parsed[rows]) * usable
    lowest = 0.0 if final.rows.y[final.rows.known].min() >= 0 else -np.inf
    return Intervals.fit(X, predictions, errors, lowest, last.seed)


def _error_ratios(own_losses: dict[str, float | None], folds: list[Fold], last: Fold) -> Array:
    """For each fold: how much smaller the final model's errors are, as it has more rows. 1 if unknown."""
    ratios = np.ones(len(folds))
    for role in ("test", "selection"):
        numbers = [number for number, fold in enumerate(folds) if fold.role == role]
        losses = [own_losses.get(fold.name) for fold in (last, *(folds[n] for n in numbers))]
        if numbers and all(losses):
            final, *others = np.array(losses)
            ratios[numbers] = np.clip(final / np.mean(others), _LEAST_ERROR_RATIO, 1)
    return ratios


def _description(model: StudyModel, final: Assembled) -> dict[str, Any]:
    description = describe(final.plan, final.rows.classes, final.rows.y)
    if routing := routing_model(final.estimator):
        pairs = zip(model.slice_names(), routing[1].models_, strict=False)
        description["slices"] = [{"id": name, "rows": piece.n_rows} for name, piece in pairs]
    learner: Estimator = next(iter(final.estimator.estimators_), None)
    if len(final.estimator.models_) == 1 and hasattr(learner, "search_"):
        description["members"] = learner.members_
        description["chosen"] = {
            key: value for key, value in learner.settings_.items() if key != "gains"
        }
    return description
