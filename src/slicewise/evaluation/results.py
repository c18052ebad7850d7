"""What `evaluate` keeps of a model."""

from dataclasses import dataclass
from typing import Any, Literal

from slicewise.foundation.arrays import Array

# A reduction, such as one-vs-one, has several models but finds no structure. It is a baseline.
Role = Literal["flat", "reduction", "sliced"]


@dataclass(frozen=True)
class FoldResult:
    """`slices` has each test row's slice, by the final model's numbers."""

    outputs: Array
    decisions: Array
    slices: Array | None
    tree: Any
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True)
class TrainingSample:
    """The final model on a sample of its training rows."""

    rows: Array
    positions: Array
    slices: Array | None
    stability: Array | None
    silhouette: float | None


@dataclass(frozen=True)
class ModelResult:
    """`scored_on` and `saved_on` count the rows that a model learned from, if only a sample."""

    folds: dict[str, FoldResult]
    role: Role
    probabilities: bool
    dimensions: int
    description: dict[str, Any]
    slice_names: list[str]
    sample: TrainingSample
    unscored_predictions: Array
    scored_on: int | None
    saved_on: int | None
    notes: list[str]
