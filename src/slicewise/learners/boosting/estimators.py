"""Gradient boosting that needs no settings."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from slicewise.core.arrays import Array
from slicewise.core.losses import clearly_lower, squared_errors
from slicewise.core.parameters import check_choice, check_count, check_positive
from slicewise.core.rows import Rows
from slicewise.core.seeds import as_seed
from slicewise.learners.base import Learner, NumericLearner, ProbabilisticLearner
from slicewise.learners.boosting.losses import NAMES, outputs_of, plausible_losses

# By the rows times half the outputs: the bags, the learning rate and the most rounds.
_SCHEDULES = (
    (3000, 10, 0.06, 1200),
    (20_000, 8, 0.08, 800),
    (60_000, 6, 0.1, 600),
    (200_000, 4, 0.12, 500),
    (np.inf, 2, 0.15, 500),
)
# A round's time and size grow with the classes, so the rounds times the classes are bounded.
_MAX_ROUND_OUTPUTS = 10_000
_LEAST_ROUNDS = 60
_RATE_TIMES_ROUNDS = 25
# No bag leaves out more than one in so many rows, unless it is asked for their answers.
_LEAST_FOLDS = 6
_LEAST_ROWS_TO_HOLD_OUT = 10
_PILOT_ROWS = 6000
PILOT: dict[str, Any] = {"n_bags": 4, "learning_rate": 0.25, "max_iter": 120}


class _Boosting(Learner):
    loss: str | None = None

    def __init__(
        self,
        *,
        max_iter: int | None = None,
        learning_rate: float | None = None,
        n_bags: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.n_bags = n_bags
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _validate_params(self) -> None:
        check_count(self.max_iter, "max_iter", optional=True)
        check_count(self.n_bags, "n_bags", optional=True)
        if self.learning_rate is not None:
            check_positive(self.learning_rate, "learning_rate")
        if self.loss is not None:
            check_choice(self.loss, "loss", ("squared", "poisson", "gamma"))

    def _learn(self, rows: Rows) -> None:
        rows = rows.without_surplus_copies()  # Or one row and its copies could fill a leaf.
        self._boost(rows, np.zeros(len(rows), bool))

    def fit_holding_out(self, rows: Rows, wanted: Array) -> Array:
        """Fit, and give each of the `wanted` rows the answer of the bag that left it out."""
        return self._boost(self._adopt(rows), wanted)

    def _boost(self, rows: Rows, wanted: Array) -> Array:
        from slicewise.learners.boosting.bags import boost  # Loads numba.

        seed = as_seed(self.random_state or 0)
        self.loss_ = self.loss or self._best_loss(rows, seed)
        if self.loss_ in ("poisson", "gamma") and not (rows.y.min() >= 0 and rows.y.any()):
            raise ValueError(f"The {self.loss_} loss needs targets above zero. Leave `loss` out.")
        n_bags, rate, max_rounds = self._schedule(rows)
        folds = _folds(rows, wanted, n_bags, seed)
        loss = NAMES.index(self.loss_)
        boosted = boost(rows, folds, loss, rate, max_rounds, seed, self.n_jobs)
        self.baseline_, self.trees_, self.n_iter_ = (
            boosted.baseline,
            boosted.trees,
            boosted.n_rounds,
        )
        self.feature_importances_ = boosted.gains / (boosted.gains.sum() or 1)
        return np.where(np.isnan(boosted.held_out[wanted]), rows.prior, boosted.held_out[wanted])

    def _schedule(self, rows: Rows) -> tuple[int, float, int]:
        work = len(rows) * max(rows.n_outputs / 2, 1)
        _, n_bags, rate, max_rounds = next(row for row in _SCHEDULES if work <= row[0])
        max_rounds = min(max_rounds, max(_MAX_ROUND_OUTPUTS // rows.n_outputs, _LEAST_ROUNDS))
        max_rounds = self.max_iter or max_rounds
        rate = max(rate, min(_RATE_TIMES_ROUNDS / max_rounds, 0.4))
        return self.n_bags or n_bags, self.learning_rate or rate, max_rounds

    def _best_loss(self, rows: Rows, seed: int) -> str:
        """The first that is plausible, unless a quick fit shows another to be clearly better."""
        best, *others = (NAMES[loss] for loss in plausible_losses(rows))
        if not others:
            return best
        sample = rows.take(rows.labelled_sample(_PILOT_ROWS, seed))
        if not sample.y.any():
            return best

        def errors_of(loss: str) -> Array:
            pilot = BoostingRegressor(loss=loss, n_jobs=self.n_jobs, random_state=seed, **PILOT)
            return squared_errors(pilot.fit_holding_out(sample, sample.labelled), sample)

        lowest = errors_of(best)
        for loss in others:
            if clearly_lower(errors := errors_of(loss), lowest, margin=1.5):
                best, lowest = loss, errors
        return best

    def outputs(self, X: Array) -> Array:
        scores = self.baseline_ + self.trees_.sums(X, len(self.baseline_), self.n_jobs)
        outputs = outputs_of(scores, NAMES.index(self.loss_))
        return np.ones((len(X), 1)) if len(getattr(self, "classes_", ())) == 1 else outputs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _folds(rows: Rows, wanted: Array, n_bags: int, seed: int) -> Array:
    """The bag that leaves each row out, or -1. Each gets its share of every class, or every size."""
    _, first, unit_of = np.unique(rows.units, return_index=True, return_inverse=True)
    if len(first) < 2 or (len(rows) < _LEAST_ROWS_TO_HOLD_OUT and not wanted.any()):
        return np.full(len(rows), -1)
    chance = np.random.default_rng(seed).random(len(first))[np.argsort(np.argsort(first))]
    turn = np.argsort(np.lexsort((chance, rows.y[first])))
    n_folds = max(n_bags, _LEAST_FOLDS)
    is_held_out = (turn % n_folds < n_bags) | (np.bincount(unit_of, wanted) > 0)
    folds = np.where(is_held_out, turn % n_folds % n_bags, -1)[unit_of]
    return folds if np.ptp(folds) else np.full(len(rows), -1)


class BoostingClassifier(ProbabilisticLearner, _Boosting):
    """The mean of several gradient-boosted models, each of which leaves out a fold of the rows.

    They stop together, when their answers for those rows no longer improve.

    Parameters
    ----------
    max_iter, learning_rate, n_bags : the most rounds, their step, and the number of models.
        Default: by the numbers of rows and classes.
    n_jobs : threads. Default: as many as BLAS may use. The result does not depend on it.

    Attributes
    ----------
    n_iter_ : the rounds that were kept.
    feature_importances_ : each column's share of the splits' gain.
    """


class BoostingRegressor(NumericLearner, _Boosting):
    """As `BoostingClassifier`, for a numeric target.

    `loss` is "squared", "poisson" or "gamma"; each predicts the mean. By default a target that is
    skewed and not negative gets the one that is best on held-out training rows, named in `loss_`.
    """

    def __init__(
        self,
        *,
        max_iter: int | None = None,
        learning_rate: float | None = None,
        n_bags: int | None = None,
        loss: str | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ):
        super().__init__(
            max_iter=max_iter,
            learning_rate=learning_rate,
            n_bags=n_bags,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.loss = loss
