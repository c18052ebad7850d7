"""The pictures that a report shows: a group's typical members, and the worst mistakes."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from slicewise.core.arrays import Array
from slicewise.core.distances import squared_distances
from slicewise.data.dataset import Dataset
from slicewise.evaluation.metrics import METRICS
from slicewise.evaluation.out_of_fold import OutOfFold

_MISTAKES = 24


def typical_members(X: Array, inside: Array, count: int) -> Array:
    """The positions of the rows nearest to their group's mean."""
    members = np.flatnonzero(inside)
    if not len(members):
        return members
    distances = squared_distances(X[members], X[members].mean(axis=0, keepdims=True))[:, 0]
    return members[np.argsort(distances, kind="stable")[:count]]


def strip(dataset: Dataset, rows: Array) -> str | None:
    """These pictures side by side, as an address with the image inside it."""
    if not len(rows) or dataset.pictures is None:
        return None
    pictures = dataset.pictures.as_bytes(dataset.X[rows]).reshape(-1, *dataset.pictures.shape)
    spaced = np.pad(pictures, ((0, 0), (0, 0), (0, 1), (0, 0)), constant_values=255)
    joined = np.hstack(list(spaced))[:, :-1]
    Image.fromarray(joined[..., 0] if joined.shape[2] == 1 else joined).save(
        file := io.BytesIO(), "PNG"
    )
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def worst_mistakes(dataset: Dataset, held_out: OutOfFold) -> list[dict[str, Any]]:
    """The wrong classes of highest probability, or the largest errors."""
    y, classes = dataset.y[held_out.rows], dataset.classes
    wrong = np.flatnonzero(held_out.decisions != y)
    decisions = held_out.decisions[wrong]
    sizes = np.abs(decisions - y[wrong]) if classes is None else held_out.outputs[wrong, decisions]

    def label(value: Any) -> str:
        return METRICS["mae"].show(value) if classes is None else str(classes[value])

    mistakes = []
    for position in np.argsort(-sizes, kind="stable")[:_MISTAKES]:
        row = held_out.rows[wrong[position]]
        mistakes.append(
            {
                "name": f"row {dataset.row_numbers[row]}"
                if dataset.files is None
                else dataset.files[row],
                "label": label(dataset.y[row]),
                "prediction": label(decisions[position]),
                "picture": strip(dataset, np.array([row])),
            }
        )
    return mistakes
