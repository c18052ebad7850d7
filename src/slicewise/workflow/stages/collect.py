"""Collect each row's slice and out-of-fold predictions in one table for people."""

import numpy as np
import pandas as pd

from slicewise.core.arrays import Array, blocks
from slicewise.core.rows import blank_out
from slicewise.data.folds import left_to_final_model
from slicewise.evaluation.out_of_fold import out_of_fold
from slicewise.evaluation.results import has_probabilities, read_predictions, read_table
from slicewise.files.frames import write_frames
from slicewise.files.writing import read_json
from slicewise.models.saving import load_own
from slicewise.workflow.job import Job
from slicewise.workflow.stages.prepared import Prepared


def run(job: Job) -> None:
    prepared, summary = Prepared.read(job, with_values=True), read_json(job.input("summary"))
    dataset, names = prepared.dataset, job.settings["names"]
    labels = dataset.y if dataset.classes is None else dataset.classes[dataset.y]
    table = {"row": dataset.row_numbers}
    if dataset.files is not None:
        table["file"] = dataset.files
    table["label"] = blank_out(labels, dataset.labelled)
    if dataset.given_test.any():
        table["part"] = np.where(dataset.given_test, "test", "train")
    if summary["clustered"]:
        slices = read_table(job.inputs["slices"][names.index(summary["clustered"])])
        table["slice"] = slices["name"].to_numpy()
    further: dict[str, Array] = {}
    for key in ("winner", "best_sliced"):
        if summary["verdict"][key] in summary["models"]:
            number = names.index(summary["verdict"][key])
            columns = _out_of_fold(
                prepared, job.inputs["predictions"][number], job.inputs["models"][number]
            )
            if key == "best_sliced":
                table["sliced_prediction"] = columns["prediction"]
            else:
                table["prediction"], further = columns.pop("prediction"), columns
    frame = pd.DataFrame(table | further)
    write_frames(job.outputs["table"], (frame.iloc[block] for block in blocks(len(frame), 100_000)))


def _out_of_fold(prepared: Prepared, held_out_path: str, model_path: str) -> dict[str, Array]:
    """From a test fold if the row is in one, else from a selection fold, else the final model's."""
    dataset, classes = prepared.dataset, prepared.dataset.classes
    held_out = out_of_fold(prepared.folds, read_predictions(held_out_path, classes))
    predictions, folds = np.full((2, len(dataset.y)), None)
    outputs = np.full((len(dataset.y), held_out.outputs.shape[1]), np.nan)
    predictions[held_out.rows] = (
        held_out.decisions if classes is None else classes[held_out.decisions]
    )
    folds[held_out.rows] = np.array([fold.name for fold in prepared.folds])[held_out.folds]
    outputs[held_out.rows] = held_out.outputs
    if (left := left_to_final_model(dataset, prepared.folds)).any():
        model = load_own(model_path)
        answers = model.outputs(dataset.parsed[left])
        predictions[left], folds[left], outputs[left] = model.decisions(answers), "final", 0
        positions = (
            np.zeros(1, int) if classes is None else np.searchsorted(classes, model.classes_)
        )
        outputs[np.ix_(left, positions)] = answers
    columns = {"prediction": predictions}
    if classes is not None and has_probabilities(held_out_path):
        columns |= {
            f"probability_{label}": own.round(6)
            for label, own in zip(classes, outputs.T, strict=True)
        }
    return columns | {
        "fold": folds,
        "why_blank": _why_blank(prepared, np.equal(folds, np.array(None))),
    }


def _why_blank(prepared: Prepared, blank: Array) -> Array:
    reasons = np.where(blank, "no fold held it out", "").astype(object)
    if (times := prepared.dataset.times) is not None:
        first = min(times[fold.test].min() for fold in prepared.folds if len(fold.test))
        reasons[blank & (times < first)] = "among the earliest rows, which only train"
    return reasons
