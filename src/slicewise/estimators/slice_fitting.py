"""Fitting one slice: the step that every method, and both drivers, share."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from slicewise.decompositions.plan import Slice
from slicewise.foundation.arrays import Array, Estimator, Matrix, row_hashes
from slicewise.foundation.parameters import weight_keyword
from slicewise.foundation.rows import Rows
from slicewise.foundation.seeds import derive_seed, seeded_clone
from slicewise.foundation.temperature import softmax_rows
from slicewise.foundation.threads import parallel_map
from slicewise.learners.base import Learner

# Many learners need a few rows of each class. Up to these sizes, a refusal is put down to that.
_TINY_ROWS = 30
_TINY_CLASS = 5
_INNER_FOLDS = 3


@dataclass(frozen=True)
class SliceModel:
    """A slice's model, answering in the columns of the whole problem.

    Without an `estimator` it answers with `mean`. `refusal` is the learner's reason, if it had one.
    """

    estimator: Estimator
    columns: Array
    mean: Array
    n_rows: int
    refusal: str | None = None

    def outputs(self, X: Matrix) -> Array:
        if self.estimator is None:
            return np.tile(self.mean, (X.shape[0], 1))
        return self.aligned(learner_outputs(self.estimator, X))

    def aligned(self, own: Array) -> Array:
        if len(self.columns) == len(self.mean):
            return own
        outputs = np.zeros((len(own), len(self.mean)))
        outputs[:, self.columns] = own
        return outputs


@dataclass(frozen=True)
class FittedSlice:
    """The model and, on request, what it predicts for some of its rows without having seen them."""

    model: SliceModel
    held_out_rows: Array
    held_out: Array
    seconds: float


def learner_outputs(estimator: Estimator, X: Matrix) -> Array:
    """Rows by outputs, from the most telling method that the learner has."""
    if isinstance(estimator, Learner):
        return estimator.outputs(X)
    if not hasattr(estimator, "classes_"):
        return np.asarray(estimator.predict(X), dtype=float).reshape(-1, 1)
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X), dtype=float)
    pairwise = getattr(estimator, "decision_function_shape", None) == "ovo"
    if hasattr(estimator, "decision_function") and not (pairwise and len(estimator.classes_) > 2):
        scores = np.asarray(estimator.decision_function(X), dtype=float)
        return (
            softmax_rows(scores) if scores.ndim == 2 else expit(np.column_stack([-scores, scores]))
        )
    return np.asarray(estimator.predict(X)[:, None] == estimator.classes_, dtype=float)


def fit_slice(
    learner: Estimator, rows: Rows, piece: Slice, seed: int, hold_out: Array | None
) -> FittedSlice:
    """`hold_out` marks, among all rows, those for which held-out predictions are wanted."""
    started = time.perf_counter()
    if piece.unlabelled is not None and getattr(learner, "learns_from_unlabelled_rows", False):
        piece = replace(piece, rows=np.union1d(piece.rows, piece.unlabelled))
    if piece.learner_params:
        learner = clone(learner).set_params(**piece.learner_params)
    own = _slice_rows(rows, piece)
    wanted = np.zeros(len(own), bool) if hold_out is None else hold_out[piece.rows]
    uninformed = rows.prior if piece.positive is None else np.full(2, 0.5)
    model, held_out = _fit_holding_out(
        learner, own, wanted, uninformed, derive_seed(seed, piece.id)
    )
    return FittedSlice(model, piece.rows[wanted], held_out, time.perf_counter() - started)


def _fit_holding_out(
    learner: Estimator, rows: Rows, wanted: Array, uninformed: Array, seed: int
) -> tuple[SliceModel, Array]:
    """The model on all `rows`, and outputs for the `wanted` ones from models that never saw them."""
    copy = seeded_clone(learner, seed)
    if wanted.any() and hasattr(copy, "fit_holding_out") and not _nothing_to_learn(rows):
        closed_form = copy.fit_holding_out(rows, wanted)
        model = _model(copy, rows)
        return model, model.aligned(closed_form)
    return _fit(copy, rows), cross_predict(learner, rows, wanted, uninformed, seed)


def cross_predict(
    learner: Estimator, rows: Rows, wanted: Array, uninformed: Array, seed: int
) -> Array:
    outputs = np.tile(uninformed, (int(wanted.sum()), 1))

    def predict_fold(fold: int) -> None:
        inside = rows.units % _INNER_FOLDS == fold
        if (inside & wanted).any() and rows.labelled[~inside].any():
            model = _fit(seeded_clone(learner, seed), rows.take(np.flatnonzero(~inside)))
            outputs[inside[wanted]] = model.outputs(rows.X[inside & wanted])

    if wanted.any():
        parallel_map(predict_fold, range(_INNER_FOLDS))
    return outputs


def _slice_rows(rows: Rows, piece: Slice) -> Rows:
    own = rows.take(piece.rows)
    if piece.weights is not None:
        own = replace(own, weights=piece.weights * (1 if own.weights is None else own.weights))
    if piece.positive is not None:
        own = replace(own, y=piece.positive[own.y].astype(int), classes=np.arange(2))
    return own


def _nothing_to_learn(rows: Rows) -> bool:
    if not np.ptp(rows.y[rows.known]):
        return True
    # The first and last rows nearly always differ, which spares hashing the rest.
    return all(len(np.unique(row_hashes(X))) == 1 for X in (rows.X[[0, -1]], rows.X))


def _model(estimator: Estimator, rows: Rows, refusal: str | None = None) -> SliceModel:
    columns = np.zeros(1, int) if rows.classes is None else np.unique(rows.y[rows.known])
    return SliceModel(estimator, columns, rows.prior, len(rows.known), refusal)


def _fit(learner: Estimator, rows: Rows) -> SliceModel:
    options = None if isinstance(learner, Learner) else fit_options(learner, rows)
    if _nothing_to_learn(rows):
        return _model(None, rows)
    try:
        if options is None:
            learner.fit_rows(rows)
        else:
            learner.fit(rows.X, rows.labels, **options)
        # Some only object when they predict, such as k neighbours among fewer rows.
        if len(rows) <= _TINY_ROWS and not np.isfinite(learner_outputs(learner, rows.X[:1])).all():
            raise ValueError("The learner's output is not finite.")
    except ValueError as error:
        rarest = np.inf if rows.classes is None else np.unique(rows.y, return_counts=True)[1].min()
        if len(rows) > _TINY_ROWS and rarest > _TINY_CLASS:
            raise
        return _model(None, rows, f"{type(error).__name__}: {error}")
    return _model(learner, rows)


def fit_options(learner: Estimator, rows: Rows) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if rows.weights is not None:
        keyword = weight_keyword(learner)
        if keyword is None:
            raise TypeError(
                f"{type(learner).__name__} takes no sample_weight, which weighted rows and fuzzy "
                "clusters need. Choose a learner that does, or leave the weights out."
            )
        options[keyword] = rows.weights
    if rows.groups is not None and has_fit_parameter(learner, "groups"):
        options["groups"] = rows.groups
    return options
