"""The model that the search arrives at: a few members, mixed by their held-out answers."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags

from slicewise.core.arrays import Array, Matrix
from slicewise.core.losses import clearly_lower, proper_losses
from slicewise.core.parameters import checked_input
from slicewise.core.rows import Rows
from slicewise.estimators.auto.trend import Trend
from slicewise.estimators.combinations.stacking import Mixture
from slicewise.estimators.engine import held_out_mask

_FAVOURITE_SHARE = 6.0
# With this share of the weights, the favourite stays unless it clearly harms.
_AMPLE_SHARE = 0.35
# A ratio of losses.
_AS_GOOD = 1.001


@dataclass(frozen=True)
class Member:
    """A fitted pipeline, and its answers for the rows of `held_out_mask` without having seen them."""

    model: Pipeline
    held_out: Array

    @classmethod
    def fit(cls, unfitted: Pipeline, rows: Rows) -> Self:
        """The pipeline ends in a model on the slice engine."""
        model = clone(unfitted)
        for _, step in model.steps[:-1]:
            rows = replace(rows, X=step.fit(rows.X, rows.labels).transform(rows.X))
        return cls(model, model[-1].fit_and_hold_out(rows))


def prepared(rows: Rows) -> Rows:
    """As every member learns from them. Surplus copies would crowd other rows out of a slice."""
    return rows.with_copy_ids().without_surplus_copies().with_tamed_target()


class Mixer:
    """Mixes any of the members' held-out answers. The weights are drawn toward the `favourite`."""

    def __init__(self, members: dict[str, Member], rows: Rows, favourite: str | None):
        self.members, self.prior, self.favourite = members, rows.prior, favourite
        self.rows = rows.without_features().take(np.flatnonzero(held_out_mask(rows)))

    def weights(self, names: list[str]) -> Array:
        expected = np.array([_FAVOURITE_SHARE if name == self.favourite else 1 for name in names])
        return self._mixture(names).best_weights(self.rows, expected)

    def _mixture(self, names: list[str]) -> Mixture:
        held_out = [self.members[name].held_out for name in names]
        return Mixture(held_out, self.prior, self.rows.classes is not None)

    def losses(self, names: list[str]) -> Array:
        """For each row. No names give those of the prior."""
        outputs = np.tile(self.prior, (len(self.rows), 1))
        if names:
            outputs = self._mixture(names).outputs(self.weights(names))
        return proper_losses(outputs, self.rows)

    def loss(self, names: list[str]) -> float:
        """The log-loss, or the root of the mean squared error."""
        mean = float(self.losses(names).mean()) if len(self.rows) else np.nan
        return mean if self.rows.classes is not None else mean**0.5

    def contributions(self) -> list[dict[str, Any]]:
        names = list(self.members)
        loss_of_blend = self.loss(names)
        return [
            {
                "member": name,
                "weight": float(weight),
                "loss_alone": self.loss([name]),
                "loss_without": self.loss([other for other in names if other != name]),
                "loss_of_blend": loss_of_blend,
            }
            for name, weight in zip(names, self.weights(names), strict=True)
        ]

    def most_needless(self, names: list[str]) -> str | None:
        """The member without which the blend is best, if it is then as good."""
        if len(names) < 2 or not len(self.rows):
            return None
        with_all = self.losses(names)
        without = {name: self.losses([other for other in names if other != name]) for name in names}
        needless = [name for name in names if without[name].mean() <= _AS_GOOD * with_all.mean()]
        if self.favourite in needless and not clearly_lower(
            without[self.favourite], with_all, margin=2
        ):
            weights = self.weights(names)
            if weights[names.index(self.favourite)] > _AMPLE_SHARE * weights.sum():
                needless.remove(self.favourite)
        return min(needless, key=lambda name: without[name].mean(), default=None)


class _Blend(BaseEstimator):
    def __init__(
        self, members: list[tuple[str, Pipeline]], trend: bool = False, favourite: str | None = None
    ):
        self.members = members
        self.trend = trend
        self.favourite = favourite

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X = checked_input(self, X, reset=True)
        rows = Rows.read(X, y, classify=is_classifier(self), weights=sample_weight, groups=groups)
        self.fit_rows(prepared(rows), {})
        return self

    def fit_rows(self, rows: Rows, fitted: dict[str, Member]) -> Mixer:
        """Members that were `fitted` to these very rows are taken over."""
        self.n_features_in_ = rows.X.shape[1]
        if rows.classes is not None:
            self.classes_ = rows.classes
        self.trend_ = Trend.fit(rows) if self.trend else None
        if self.trend_:
            rows = self.trend_.residuals(rows)
        members = {
            name: fitted.get(name) or Member.fit(model, rows) for name, model in self.members
        }
        mixer = Mixer(members, rows, self.favourite)
        self.members_ = {name: member.model for name, member in members.items()}
        self.weights_, self.prior_ = mixer.weights(list(members)), rows.prior
        return mixer

    def outputs(self, X: Matrix) -> Array:
        answers = []
        for model in self.members_.values():
            features = X if len(model) == 1 else model[0].transform(X)
            answers.append(model[-1].outputs(features))
        outputs = Mixture(answers, self.prior_, is_classifier(self)).outputs(self.weights_)
        return outputs + self.trend_(X)[:, None] if self.trend_ else outputs

    def _checked(self, X: Any) -> Matrix:
        # Features find infinities by themselves, and a second scan would slow wide rows.
        scan = any(len(model) == 1 for _, model in self.members)
        return checked_input(self, X, scan=scan)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class BlendClassifier(ClassifierMixin, _Blend):
    """Named pipelines, with the weights that are best for training rows that they did not see.

    The weights are drawn toward equal ones, except that the `favourite` counts six times.

    Attributes
    ----------
    members_ : the fitted pipelines, by name.
    weights_ : theirs, on the logarithms of their probabilities.
    """

    def predict_proba(self, X: Any) -> Array:
        return self.outputs(self._checked(X))

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class BlendRegressor(RegressorMixin, _Blend):
    """As `BlendClassifier`. With `trend`, the members learn what a linear model leaves."""

    def predict(self, X: Any) -> Array:
        return self.outputs(self._checked(X))[:, 0]
