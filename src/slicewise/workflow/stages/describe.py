"""Describe a sliced model for people: a map of its rows, and each slice in the user's columns."""

from typing import Any

import numpy as np
from sklearn.metrics import silhouette_score

from slicewise.core.arrays import Array, dense
from slicewise.core.rows import blank_out
from slicewise.core.seeds import sample_of
from slicewise.data.dataset import Dataset
from slicewise.data.folds import final_fold
from slicewise.decompositions.segments import SegmentRouter
from slicewise.evaluation.details import target_text
from slicewise.evaluation.pictures import strip, typical_members
from slicewise.evaluation.rules import RuleFinder
from slicewise.files.writing import write_json
from slicewise.models.routing import apply_steps, routing_model
from slicewise.models.saving import load_own
from slicewise.models.study_model import StudyModel
from slicewise.representations.axes import principal_axes
from slicewise.representations.coding import TableCoder, encoder_of
from slicewise.workflow.job import Job
from slicewise.workflow.stages.prepared import Prepared

OF_ONE_MODEL = True
_SAMPLE_ROWS = 5000
_SILHOUETTE_ROWS = 1500
_MAP_POINTS = 2000
# A rule for fewer of the sample's rows would be chance, and a large model has a thousand such slices.
_LEAST_RULE_ROWS = 15
_SLICE_PICTURES = 6


def run(job: Job) -> None:
    prepared, model = Prepared.read(job, with_values=True), load_own(job.input("model"))
    dataset, fold = prepared.dataset, final_fold(prepared.folds)
    rows = sample_of(fold.train, _SAMPLE_ROWS, fold.seed)
    slices, routing = model.slices(dataset.parsed[rows]), routing_model(model.estimator)
    # One raw column makes no map, so segments are drawn where their learners see them.
    steps = (
        model.representation if job.settings["by_column"] else model.view or model.representation
    )
    steps = [encoder_of(steps[0])] if isinstance(steps[0], TableCoder) else steps
    X = dense(apply_steps([*steps, *(routing[0] if routing else [])], dataset.parsed[rows]))
    shown = slice(None, None, len(rows) // _MAP_POINTS + 1)
    profile: dict[str, Any] = {
        "silhouette": None if slices is None or model.is_readable else _silhouette(X, slices),
        "slices": [] if slices is None else _slices(dataset, rows, slices, model),
        "map": {
            "positions": _positions(X)[shown],
            "y": blank_out(dataset.y[rows[shown]], dataset.labelled[rows[shown]]),
            "slices": None if slices is None else slices[shown],
        },
    }
    if dataset.pictures:
        profile["pictures"] = _pictures(dataset, rows, X, slices, len(model.slice_names()))
    write_json(job.outputs["profile"], profile)


def _pictures(
    dataset: Dataset, rows: Array, X: Array, slices: Array | None, n_slices: int
) -> list[str | None]:
    """The typical members of each slice or, for a model that slices the classes, of each class."""
    if slices is not None:
        groups, count = [slices == number for number in range(n_slices)], _SLICE_PICTURES
    elif dataset.classes is None:
        return []
    else:
        labels = np.where(dataset.labelled[rows], dataset.y[rows], -1)
        groups, count = [labels == code for code in range(labels.max() + 1)], 1
    return [strip(dataset, rows[typical_members(X, inside, count)]) for inside in groups]


def _positions(X: Array) -> Array:
    projected = principal_axes(X, 2, 0).project(X)
    return np.pad(projected, [(0, 0), (0, 2 - projected.shape[1])]).astype(np.float32)


def _silhouette(X: Array, slices: Array) -> float | None:
    few = sample_of(np.arange(len(X)), _SILHOUETTE_ROWS, 0)
    defined = 1 < len(np.unique(slices[few])) < len(few)
    return float(silhouette_score(X[few], slices[few])) if defined else None


def _slices(
    dataset: Dataset, rows: Array, slices: Array, model: StudyModel
) -> list[dict[str, Any]]:
    """Each slice's share, its target, and a rule where columns have names."""
    has_exact_names = model.is_readable or isinstance(model.estimator.router_, SegmentRouter)
    finder = (
        dataset.columns and not has_exact_names and RuleFinder(dataset.columns, dataset.X[rows])
    )
    return [
        {
            "share": float(inside.mean()),
            "target": target_text(dataset, dataset.y[rows[inside & dataset.labelled[rows]]]),
            **(finder.describe(inside) if finder and inside.sum() >= _LEAST_RULE_ROWS else {}),
        }
        for inside in (slices == number for number in range(len(model.slice_names())))
    ]
