"""The mean target in each level of a category, cross-fitted so that no row sees its own target."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from slicewise.core.arrays import Array, positions_by_value
from slicewise.core.rows import Rows
from slicewise.core.seeds import as_seed

_BATCHES = 30
_MAX_CLASSES = 10
# As many rows of the overall mean join each level.
_SMOOTHING = 5.0


@dataclass(frozen=True)
class CrossFitting:
    """The labelled `rows`, their batch, and their `targets`: a number, or the commonest classes' flags."""

    rows: Array
    batches: Array
    targets: Array
    weights: Array

    @classmethod
    def of(cls, target: Rows, random_state: object) -> Self:
        known = target.known
        y = target.y[known]
        groups = np.arange(len(y)) if target.groups is None else target.groups[known]
        unit_of = np.unique(groups, return_inverse=True)[1] if np.ptp(groups) else np.arange(len(y))
        shuffled = np.random.default_rng(as_seed(random_state)).permutation(unit_of.max() + 1)
        targets = target.with_tamed_target().y[known, None]
        if target.n_outputs > 2:
            targets = targets == np.argsort(-np.bincount(y), kind="stable")[:_MAX_CLASSES]
        weights = np.ones(len(y)) if target.weights is None else target.weights[known]
        return cls(known, shuffled[unit_of] % _BATCHES, targets * 1.0, weights / weights.mean())

    @property
    def prior(self) -> Array:
        return np.asarray(self.weights @ self.targets / len(self.weights))

    def level_means(self, levels: Array, n_levels: int) -> tuple[Array, Array]:
        """Levels by outputs, from all labelled rows; and those rows by outputs, from earlier batches.

        Means from all other batches would be less noisy. But a learner that can tell the level
        could then work a row's own target out of them.
        """
        levels, prior = levels[self.rows], self.prior
        amounts = np.vstack([self.weights, self.weights * (self.targets - prior).T])
        sums, cross_fitted = np.zeros((len(amounts), n_levels)), np.empty_like(self.targets)

        def means(sums: Array) -> Array:
            return np.asarray(prior + (sums[1:] / (sums[0] + _SMOOTHING)).T)

        for rows in self._by_batch:
            cross_fitted[rows] = means(sums[:, levels[rows]])
            for total, amount in zip(sums, amounts, strict=True):
                np.add.at(total, levels[rows], amount[rows])
        return means(sums), cross_fitted

    @cached_property
    def _by_batch(self) -> list[Array]:
        return [rows for _, rows in positions_by_value(self.batches)]

    def evidence(self, candidate: Array, known: list[Array]) -> float:
        """In standard errors, how much cross-fitted columns tell of the targets beyond `known` ones."""
        products = np.zeros(len(candidate))
        for output, (values, y) in enumerate(zip(candidate.T, self.targets.T, strict=True)):
            basis = np.column_stack([np.ones(len(y)), *(means[:, output] for means in known)])
            pair = np.column_stack([values, y])
            rest = pair - basis @ np.linalg.lstsq(basis, pair, rcond=1e-9)[0]
            if rest[:, 0].std() > 1e-6 * y.std():
                products += rest[:, 0] * rest[:, 1]
        return float(products.sum() / (np.linalg.norm(products) or 1))
