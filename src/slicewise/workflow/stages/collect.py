"""Collect each row's slice and out-of-fold predictions in one table for people."""

from itertools import chain

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.rows import blank_out
from slicewise.data.folds import left_to_final_model
from slicewise.evaluation.results import read_predictions, read_table
from slicewise.files.writing import read_json, write_csv
from slicewise.models.saving import load_own
from slicewise.workflow.job import Job
from slicewise.workflow.stages.prepared import Prepared


def run(job: Job) -> None:
    prepared, summary = Prepared.read(job, with_values=True), read_json(job.input("summary"))
    dataset, names = prepared.dataset, job.settings["names"]
    labels = dataset.y if dataset.classes is None else dataset.classes[dataset.y]
    table = {"row": dataset.row_numbers, "label": blank_out(labels, dataset.labelled)}
    if dataset.given_test.any():
        table["part"] = np.where(dataset.given_test, "test", "train")
    if summary["clustered"]:
        slices = read_table(job.inputs["slices"][names.index(summary["clustered"])])
        table["slice"] = slices["name"].to_numpy()
    for column, key in (("prediction", "winner"), ("sliced_prediction", "best_sliced")):
        if summary["verdict"][key] in summary["models"]:
            number = names.index(summary["verdict"][key])
            paths = job.inputs["predictions"][number], job.inputs["models"][number]
            table[column] = _out_of_fold(prepared, *paths)
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    write_csv(job.outputs["table"], chain([list(table)], rows))


def _out_of_fold(prepared: Prepared, held_out: str, final_model: str) -> Array:
    """From a test fold if the row is in one, else from a selection fold, else the final model's."""
    dataset = prepared.dataset
    results, predictions = (
        read_predictions(held_out, dataset.classes),
        np.full(len(dataset.y), None),
    )
    for fold in (fold for fold in reversed(prepared.folds) if len(fold.test)):
        decisions = results[fold.name].decisions
        predictions[fold.test] = (
            decisions if dataset.classes is None else dataset.classes[decisions]
        )
    if (left := left_to_final_model(dataset, prepared.folds)).any():
        model = load_own(final_model)
        predictions[left] = model.decisions(model.outputs(dataset.parsed[left]))
    return predictions
