"""Plan, fit each slice, assemble.

`fit` runs the three steps in memory. The workflow runs the same steps and stores their results.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.linear_model import Ridge
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from slicewise.core.arrays import Array, Estimator, Matrix, blocks
from slicewise.core.conditioning import Conditioner, conditioned, may_shift_for
from slicewise.core.parameters import (
    as_floats,
    check_flag,
    checked_input,
    takes_nan,
    takes_sparse,
)
from slicewise.core.rows import Rows
from slicewise.core.seeds import as_seed, sample_of, seeded_clone
from slicewise.core.temperature import fit_sharpness, softmax_rows
from slicewise.core.threads import parallel_map
from slicewise.decompositions.plan import Decomposition, Plan, Slice, Whole
from slicewise.estimators.fallback import with_fallback
from slicewise.estimators.leaning import fit_leaning
from slicewise.estimators.slice_fitting import FittedSlice, fit_slice
from slicewise.learners.base import Learner
from slicewise.learners.logistic import LogisticClassifier, LogisticStack

_HELD_OUT_ROWS = 6000
_LEAST_HELD_OUT_SHARE = 0.1
_PREDICTION_BLOCK_ROWS = 20_000
_PREDICTION_BLOCK_CELLS = 20_000_000
_STACK_BLOCK_CELLS = 2**16
# Below this many rows, starting threads costs more than it saves.
_LEAST_PARALLEL_ROWS = 256


@dataclass(frozen=True)
class Query:
    """Rows to predict: as given, as the router sees them, and how to ask one slice or all."""

    X: Matrix
    routed_on: Matrix
    ask: Callable[[int, Array | None], Array]
    n_jobs: int | None
    ask_stack: Callable[[], Array] | None = None

    def ask_all(self, n_slices: int) -> Array:
        """Slices by rows: each two-sided model's probability of its second side."""
        if self.ask_stack is not None:
            return self.ask_stack()
        answers = parallel_map(lambda n: self.ask(n, None)[:, 1], range(n_slices), self.n_jobs)
        return np.reshape(answers, (n_slices, self.X.shape[0]))


class SlicedEstimator(BaseEstimator):
    """A method names its decomposition, and says in `_combine` how slices' outputs become one."""

    decomposition_type: ClassVar[type[Any]]
    # The parameters that make its slices random, where shuffling the rows' features does not.
    random_slices: ClassVar[dict[str, Any]] = {}
    # A method without one of these parameters keeps the value here.
    estimator: Estimator = None
    view: Estimator = None
    calibrate: bool = False
    n_jobs: int | None = None
    random_state: Any = None

    def decomposition(self) -> Decomposition:
        settings = {
            field.name: getattr(self, field.name) for field in fields(self.decomposition_type)
        }
        return self.decomposition_type(**settings)

    def learner(self) -> Estimator:
        if self.estimator is not None:
            return self.estimator
        return LogisticClassifier() if isinstance(self, ClassifierMixin) else Ridge()

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows whose `y` is None or NaN are unlabelled. Rows of one group are held out together."""
        self._validate_params()
        X = checked_input(self, X, reset=True)
        rows = Rows.read(X, y, classify=is_classifier(self), weights=sample_weight, groups=groups)
        seed = as_seed(self.random_state)
        view, routed_on = self._fit_view(rows, seed)
        self.fit_rows(rows, seed, routed_on, self._fit_parts(rows, seed))
        self.view_ = view
        return self

    def _fit_view(self, rows: Rows, seed: int) -> tuple[Estimator, Matrix]:
        if self.view is None:
            return None, rows.X
        view = seeded_clone(self.view, seed).fit(rows.X)
        return view, as_floats(view.transform(rows.X))

    def fit_rows(
        self, rows: Rows, seed: int, routed_on: Matrix, parts: Sequence[Estimator] = ()
    ) -> Self:
        plan = self.decomposition().plan(replace(rows, X=routed_on), seed, self.n_jobs)
        fitted = self.fit_slices(rows, plan.slices, seed)
        return self.assemble(rows, plan, fitted, seed, routed_on, parts)

    def fit_and_hold_out(self, rows: Rows) -> Array:
        """Fit, and answer for the rows of `held_out_mask` as if they had not been seen."""
        seed, wanted = as_seed(self.random_state), held_out_mask(rows)
        view, routed_on = self._fit_view(rows, seed)
        plan = self.decomposition().plan(replace(rows, X=routed_on), seed, self.n_jobs)
        fitted = self.fit_slices(rows, plan.slices, seed, wanted)
        self.assemble(rows, plan, fitted, seed, routed_on).view_ = view
        return self.held_out_outputs(rows, fitted, np.flatnonzero(wanted), routed_on)

    def fit_slices(
        self, rows: Rows, slices: Sequence[Slice], seed: int, hold_out: Array | None = None
    ) -> list[FittedSlice]:
        if not slices:
            return []
        learner = self.learner()
        rows = self._for_learner(rows, self._conditioner(rows))
        if hold_out is None and self._slices_lean():
            return fit_leaning(learner, rows, slices, self.n_jobs)
        if hold_out is None and self._needs_held_out():
            hold_out = held_out_mask(rows)
        fit_one = partial(fit_slice, learner, rows, seed=seed, hold_out=hold_out)
        if self.decomposition_type is Whole:  # A lone learner keeps the threads for itself.
            return [fit_one(piece, may_refuse=False) for piece in slices]
        # Largest first, so that no thread is left with a long one at the end.
        order = sorted(range(len(slices)), key=lambda number: -len(slices[number].rows))
        results = parallel_map(fit_one, [slices[number] for number in order], self.n_jobs)
        return [results[place] for place in np.argsort(order)]

    def assemble(
        self,
        rows: Rows,
        plan: Plan,
        fitted: Sequence[FittedSlice],
        seed: int,
        routed_on: Matrix,
        parts: Sequence[Estimator] = (),
    ) -> Self:
        rows = rows.with_tamed_target()
        self.conditioner_ = self._conditioner(rows) if fitted else None
        refused = any(result.model.refusal or result.inner_refusal for result in fitted)
        if refused:
            learner_rows = self._for_learner(rows, self.conditioner_)
            hold_out = held_out_mask(learner_rows) if self._needs_held_out() else None
            fitted = with_fallback(
                self.learner(), learner_rows, plan.slices, fitted, seed, hold_out
            )
        self.n_features_in_ = rows.X.shape[1]
        if rows.classes is not None:
            self.classes_ = rows.classes
        self.router_ = plan.router
        self.view_ = None
        self.prior_ = rows.prior
        self.models_ = [result.model for result in fitted]
        self.parts_ = list(parts)
        two_sided = all(piece.positive is not None for piece in plan.slices)
        self.stack_ = LogisticStack.of(self.estimators_) if two_sided and not refused else None
        self._learn_combination(rows, fitted)
        self.sharpness_ = self._sharpness(rows, fitted, seed, routed_on) if self.calibrate else None
        return self

    def outputs(self, X: Matrix, routed_on: Matrix = None) -> Array:
        """Rows by outputs, for checked rows. `routed_on` is the router's view, where it has its own."""
        if routed_on is None:
            routed_on = self._viewed(X)
        routed = hasattr(self.router_, "route")
        answers_per_row = 10 * len(self.prior_) if routed else len(self.models_)
        cells = _PREDICTION_BLOCK_CELLS if self.stack_ is None else _STACK_BLOCK_CELLS
        size = max(cells // max(answers_per_row, 1), _LEAST_PARALLEL_ROWS)
        parts = blocks(X.shape[0], min(size, _PREDICTION_BLOCK_ROWS))
        if len(parts) > 1:
            alone = self.stack_ is None or len(parts) < 4  # Then the slices get the threads.
            run: Any = map if alone else partial(parallel_map, n_jobs=self.n_jobs)
            by_block = run(lambda part: self.outputs(X[part], routed_on[part]), parts)
            return np.concatenate(list(by_block))

        for_learner = conditioned(X, self.conditioner_)

        def ask(number: int, positions: Array | None) -> Array:
            asked = for_learner if positions is None else for_learner[positions]
            return self.models_[number].outputs(asked)

        ask_stack = None if self.stack_ is None else partial(self.stack_.positive, for_learner)
        n_jobs = self.n_jobs if X.shape[0] >= _LEAST_PARALLEL_ROWS else 1
        combined = self._combine(Query(X, routed_on, ask, n_jobs, ask_stack))
        if self.sharpness_ is None:
            return combined
        return softmax_rows(self.sharpness_ * _log(combined))

    def _conditioner(self, rows: Rows) -> Conditioner | None:
        """From all rows, so that every slice, every shard and the flat twin get the same one."""
        if getattr(self.learner(), "conditions_its_rows", False):
            return None
        if self.estimator is None:
            return Conditioner.for_penalty(rows.X)
        if isinstance(self.estimator, LogisticClassifier):
            return Conditioner.for_tiny_units(rows.X)
        return Conditioner.fit(rows.X, shift=may_shift_for(self.estimator))

    def _for_learner(self, rows: Rows, conditioner: Conditioner | None) -> Rows:
        if self.estimator is None:
            rows = rows.with_relative_weights()
        if self._needs_held_out() or isinstance(self.estimator, Learner):
            rows = rows.with_copy_ids()
        return replace(rows.with_tamed_target(), X=conditioned(rows.X, conditioner))

    def _checked(self, X: Any) -> Matrix:
        return checked_input(self, X)

    def _viewed(self, X: Matrix) -> Matrix:
        return X if self.view_ is None else as_floats(self.view_.transform(X))

    @property
    def estimators_(self) -> list[Estimator]:
        """Each slice's fitted learner, which takes rows from `conditioner_.transform`.

        None where a slice's rows or targets are all equal, so that it answers with its mean.
        """
        return [model.estimator for model in self.models_]

    def _combine(self, query: Query) -> Array:
        raise NotImplementedError

    def _learn_combination(self, rows: Rows, fitted: Sequence[FittedSlice]) -> None:
        """Most combinations have nothing to learn."""

    def _fit_parts(self, rows: Rows, seed: int) -> list[Estimator]:
        return []

    def _needs_held_out(self) -> bool:
        return self.calibrate

    def _slices_lean(self) -> bool:
        """Whether each slice's model is a correction to one of all rows."""
        return False

    def _sharpness(
        self, rows: Rows, fitted: Sequence[FittedSlice], seed: int, routed_on: Matrix
    ) -> float:
        chosen = sample_of(np.flatnonzero(held_out_mask(rows)), _HELD_OUT_ROWS, seed)
        if not len(chosen):
            return 1.0
        combined = self.held_out_outputs(rows, fitted, chosen, routed_on)
        sample = rows.take(chosen)
        return fit_sharpness(_log(combined), sample.y, sample.weights)

    def held_out_outputs(
        self, rows: Rows, fitted: Sequence[FittedSlice], chosen: Array, routed_on: Matrix
    ) -> Array:
        """Combine as in prediction, but a slice that trained on a row gives its held-out answer."""
        X = rows.X[chosen]
        for_learner = conditioned(X, self.conditioner_)

        def ask(number: int, positions: Array | None) -> Array:
            positions = np.arange(len(chosen)) if positions is None else positions
            asked = chosen[positions]
            result = fitted[number]
            in_training = np.isin(asked, result.held_out_rows)
            answers = np.empty((len(asked), result.held_out.shape[1]))
            places = np.searchsorted(result.held_out_rows, asked[in_training])
            answers[in_training] = result.held_out[places]
            if not in_training.all():
                answers[~in_training] = result.model.outputs(for_learner[positions[~in_training]])
            return answers

        return self._combine(Query(X, routed_on[chosen], ask, self.n_jobs))

    def _validate_params(self) -> None:
        self.decomposition()
        check_flag(self.calibrate, "calibrate")
        learner = self.learner()
        expected = get_tags(self).estimator_type
        if not hasattr(learner, "fit") or get_tags(learner).estimator_type not in (expected, None):
            raise TypeError(f"The learner must be a scikit-learn {expected}; got {learner!r}.")
        if isinstance(learner, Learner):
            learner._validate_params()

    def _readers(self) -> list[Estimator]:
        """The estimators that see the input as it is."""
        return [self.learner()] if self.view is None else [self.learner(), self.view]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        readers = [reader for reader in self._readers() if hasattr(reader, "__sklearn_tags__")]
        tags.input_tags.allow_nan = all(map(takes_nan, readers))
        tags.input_tags.sparse = all(map(takes_sparse, readers))
        return tags


def held_out_mask(rows: Rows) -> Array:
    """The rows on which assembling learns."""
    share = max(_HELD_OUT_ROWS / len(rows.known), _LEAST_HELD_OUT_SHARE)
    return np.asarray((rows.units <= share * 2.0**64) & rows.labelled)


def _log(proba: Array) -> Array:
    return np.log(np.maximum(proba, 1e-30))


class SlicedClassifier(ClassifierMixin, SlicedEstimator):
    def _has_probabilities(self) -> bool:
        return self.calibrate or hasattr(self.learner(), "predict_proba")

    @available_if(lambda self: self._has_probabilities())
    def predict_proba(self, X: Any) -> Array:
        return self.outputs(self._checked(X))

    @available_if(lambda self: not self._has_probabilities())
    def decision_function(self, X: Any) -> Array:
        """Combined scores, for a learner without probabilities. `calibrate=True` gives those."""
        scores = _log(self.outputs(self._checked(X)))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Array:
        best = self.outputs(self._checked(X)).argmax(axis=1)
        return np.asarray(self.classes_[best])


class SlicedRegressor(RegressorMixin, SlicedEstimator):
    def predict(self, X: Any) -> Array:
        return self.outputs(self._checked(X))[:, 0]
