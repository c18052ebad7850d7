"""Fitting one slice: the step that every method, and both drivers, share."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from slicewise.core.arrays import Array, Estimator, Matrix, normalise_rows, row_hashes
from slicewise.core.parameters import weight_keyword
from slicewise.core.rows import INNER_FOLDS, Rows
from slicewise.core.seeds import derive_seed, seeded_clone
from slicewise.core.temperature import softmax_rows
from slicewise.core.threads import parallel_map
from slicewise.decompositions.plan import Slice
from slicewise.learners.base import Learner


@dataclass(frozen=True)
class SliceModel:
    """A slice's model, answering in the columns of the whole problem.

    Without an `estimator` it answers with `mean`. `refusal` is the learner's error, if it refused
    the slice. Assembling then puts a flat model here, and for a two-sided slice also `sides`:
    classes by the two sides.
    """

    estimator: Estimator
    columns: Array
    mean: Array
    n_rows: int
    refusal: str | None = None
    sides: Array | None = None

    def outputs(self, X: Matrix) -> Array:
        if self.estimator is None:
            return np.tile(self.mean, (X.shape[0], 1))
        return on_sides(self.aligned(learner_outputs(self.estimator, X)), self.sides)

    def aligned(self, present_outputs: Array) -> Array:
        if len(self.columns) == len(self.mean):
            return present_outputs
        outputs = np.zeros((len(present_outputs), len(self.mean)))
        outputs[:, self.columns] = present_outputs
        return outputs


@dataclass(frozen=True)
class FittedSlice:
    """The model and, on request, what it predicts for some of its rows without having seen them.

    `held_out` is NaN where the learner refused an inner fold, and `inner_refusal` says why.
    """

    model: SliceModel
    held_out_rows: Array
    held_out: Array
    seconds: float
    inner_refusal: str | None = None


def on_sides(outputs: Array, sides: Array | None) -> Array:
    """A model's probabilities over all classes, as those of a two-sided slice's sides."""
    return outputs if sides is None else normalise_rows(outputs @ sides)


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
        if scores.ndim == 2:
            return softmax_rows(scores)
        return expit(np.column_stack([-scores, scores]))
    return np.asarray(estimator.predict(X)[:, None] == estimator.classes_, dtype=float)


def fit_slice(
    learner: Estimator,
    rows: Rows,
    piece: Slice,
    seed: int,
    hold_out: Array | None,
    may_refuse: bool = True,
) -> FittedSlice:
    """`hold_out` marks, among all rows, those for which held-out predictions are wanted.

    The learner's error is kept as a refusal or, unless `may_refuse`, raised.
    """
    started = time.perf_counter()
    if piece.unlabelled is not None and getattr(learner, "learns_from_unlabelled_rows", False):
        piece = replace(piece, rows=np.union1d(piece.rows, piece.unlabelled))
    if piece.learner_params:
        learner = clone(learner).set_params(**piece.learner_params)
    own = slice_rows(rows, piece)
    wanted = np.zeros(len(own), bool) if hold_out is None else hold_out[piece.rows]
    uninformed = rows.prior if piece.positive is None else np.full(2, 0.5)
    seed = derive_seed(seed, piece.id)
    model, held_out, inner_refusal = _fit_holding_out(
        learner, own, wanted, uninformed, seed, may_refuse, piece.fit_params or {}
    )
    seconds = time.perf_counter() - started
    return FittedSlice(model, piece.rows[wanted], held_out, seconds, inner_refusal)


def _fit_holding_out(
    learner: Estimator,
    rows: Rows,
    wanted: Array,
    uninformed: Array,
    seed: int,
    may_refuse: bool,
    fit_params: dict[str, Any],
) -> tuple[SliceModel, Array, str | None]:
    """The model on all `rows`, and what `cross_predict` gives."""
    copy = seeded_clone(learner, seed)
    if wanted.any() and hasattr(copy, "fit_holding_out") and not _nothing_to_learn(rows):
        closed_form = copy.fit_holding_out(rows, wanted)
        model = _model(copy, rows)
        return model, model.aligned(closed_form), None
    model = _fit(copy, rows, may_refuse, **fit_params)
    if model.refusal:
        return model, np.full((int(wanted.sum()), len(uninformed)), np.nan), None
    return model, *cross_predict(learner, rows, wanted, uninformed, seed, may_refuse)


def cross_predict(
    learner: Estimator,
    rows: Rows,
    wanted: Array,
    uninformed: Array,
    seed: int,
    may_refuse: bool = True,
) -> tuple[Array, str | None]:
    """Outputs for the `wanted` rows from models that never saw them, and the first refusal.

    The rows of a fold that the learner refuses get NaN.
    """
    outputs = np.tile(uninformed, (int(wanted.sum()), 1))
    if not wanted.any():
        return outputs, None

    def predict_fold(fold: int) -> str | None:
        in_fold = rows.inner_folds == fold
        if not (in_fold & wanted).any() or not rows.labelled[~in_fold].any():
            return None
        model = _fit(seeded_clone(learner, seed), rows.take(np.flatnonzero(~in_fold)), may_refuse)
        answers = np.nan if model.refusal else model.outputs(rows.X[in_fold & wanted])
        outputs[in_fold[wanted]] = answers
        return model.refusal

    refusals = parallel_map(predict_fold, range(INNER_FOLDS))
    return outputs, next(filter(None, refusals), None)


def slice_rows(rows: Rows, piece: Slice) -> Rows:
    subset = rows.take(piece.rows)
    if piece.weights is not None:
        weights = piece.weights if subset.weights is None else piece.weights * subset.weights
        subset = replace(subset, weights=weights)
    if piece.positive is not None:
        subset = replace(subset, y=piece.positive[subset.y].astype(int), classes=np.arange(2))
    return subset


def _nothing_to_learn(rows: Rows) -> bool:
    if not np.ptp(rows.y[rows.known]):
        return True
    # The first and last rows nearly always differ, which spares hashing the rest.
    return all(len(np.unique(row_hashes(X))) == 1 for X in (rows.X[[0, -1]], rows.X))


def _model(estimator: Estimator, rows: Rows, refusal: str | None = None) -> SliceModel:
    columns = np.zeros(1, int) if rows.classes is None else np.unique(rows.y[rows.known])
    return SliceModel(estimator, columns, rows.prior, len(rows.known), refusal)


def _fit(learner: Estimator, rows: Rows, may_refuse: bool, **fit_params: Any) -> SliceModel:
    options = None if getattr(learner, "takes_rows", False) else fit_options(learner, rows)
    if _nothing_to_learn(rows):
        return _model(None, rows)
    try:
        if options is None:
            learner.fit_rows(rows, **fit_params)
        else:
            learner.fit(rows.X, rows.labels, **options)
            # Some only object when they predict, such as k neighbours among fewer rows.
            if not np.isfinite(learner_outputs(learner, rows.X[:1])).all():
                raise ValueError("The learner's output is not finite.")
    except Exception as error:  # Libraries have errors of their own, such as LightGBMError.
        if not may_refuse or isinstance(error, MemoryError | Warning):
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
