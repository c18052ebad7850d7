"""The training rows, in the one form that every planning and fitting step takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from slicewise.core.arrays import Array, Matrix, scramble
from slicewise.core.copies import first_copies
from slicewise.core.outliers import tamed_target
from slicewise.core.seeds import sample_keeping_classes, sample_of, up_to_quota

# For predictions on rows that a model did not train on, within the training rows.
INNER_FOLDS = 3


@dataclass(frozen=True)
class Rows:
    """Features and targets. `y` has positions in `classes`, or numbers where that is None.

    `copy_ids` is shared by the copies of a row; see `with_copy_ids`. The `categorical` columns hold
    levels' numbers, whose order means nothing.
    """

    X: Matrix
    y: Array
    classes: Array | None
    labelled: Array
    weights: Array | None = None
    groups: Array | None = None
    copy_ids: Array | None = None
    categorical: tuple[int, ...] = ()

    @classmethod
    def read(
        cls,
        X: Matrix,
        y: Any,
        *,
        classify: bool,
        weights: Any = None,
        groups: Any = None,
        copy_ids: Array | None = None,
    ) -> Self:
        """Encode the target. None and NaN mark unlabelled rows; rows of weight zero are dropped."""
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        target, labelled = read_target(y)
        check_consistent_length(X, target, groups)
        if not labelled.any():
            raise ValueError("Input y contains NaN or None only: at least one row needs a label.")
        known = target[labelled]
        if known.dtype == object and not isinstance(known[0], str):
            known = np.array(known.tolist())
        if classify:
            check_classification_targets(known)
            classes, values = np.unique(known, return_inverse=True)
        else:
            classes, values = None, check_array(known, ensure_2d=False, dtype=float, input_name="y")
        encoded = np.zeros(len(target), values.dtype)
        encoded[labelled] = values
        group_codes = None if groups is None else np.unique(groups, return_inverse=True)[1]
        weights = read_weights(weights, len(target))
        rows = cls(X, encoded, classes, labelled, weights, group_codes, copy_ids)
        if rows.weights is None or rows.weights.all():
            return rows
        return rows.take(np.flatnonzero(rows.weights))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_outputs(self) -> int:
        return 1 if self.classes is None else len(self.classes)

    @cached_property
    def known(self) -> Array:
        """Positions of the labelled rows."""
        return np.flatnonzero(self.labelled)

    def weights_or_ones(self) -> Array:
        """A copy, which the caller may change."""
        return np.ones(len(self)) if self.weights is None else np.array(self.weights)

    def weights_averaging_one(self) -> Array:
        return np.ones(len(self)) if self.weights is None else self.weights / self.weights.mean()

    @cached_property
    def prior(self) -> Array:
        """The outputs of a model that ignores the features."""
        weights = None if self.weights is None else self.weights[self.known]
        if self.classes is None:
            return np.array([np.average(self.y[self.known], weights=weights)])
        totals = np.bincount(self.y[self.known], weights, self.n_outputs)
        return np.asarray(totals / totals.sum())

    @property
    def labels(self) -> Array:
        """The target as the user gave it."""
        labels = self.y if self.classes is None else self.classes[self.y]
        return labels if self.labelled.all() else blank_out(labels, self.labelled)

    @property
    def targets(self) -> Array:
        """Rows by outputs: class indicators, or the number."""
        column = self.y[:, None]
        return column if self.classes is None else (column == np.arange(self.n_outputs)) * 1.0

    @cached_property
    def units(self) -> Array:
        """A pseudo-random number a row, shared by rows that must be held out together."""
        return scramble(self._copy_ids if self.groups is None else self.groups)

    @property
    def inner_folds(self) -> Array:
        """Each row's fold, below `INNER_FOLDS`."""
        return self.units % INNER_FOLDS

    @cached_property
    def _copy_ids(self) -> Array:
        if self.copy_ids is not None:
            return self.copy_ids
        return first_copies(self.X, np.where(self.labelled, self.y, np.nan))

    def with_copy_ids(self) -> Self:
        """Find the copies now. In a slice or another representation, chance is harder to judge."""
        if self.groups is not None or self.copy_ids is not None:
            return self
        return replace(self, copy_ids=self._copy_ids)

    def without_surplus_copies(self) -> Self:
        """Undo a repetition of the whole table. Rows keep their numbers' proportions, roughly."""
        if self.weights is not None:
            return self
        _, original, counts = np.unique(self._copy_ids, return_inverse=True, return_counts=True)
        repetition = np.median(counts)
        if repetition == 1:
            return self
        quota = np.maximum(np.round(counts / repetition), 1)
        return self.take(up_to_quota(np.argsort(original, kind="stable"), original, quota))

    def with_relative_weights(self) -> Self:
        """A typical row, with its copies, weighs at most one, so repetition weakens no penalty."""
        if self.groups is not None:
            return self
        unit_of = np.unique(self.units, return_inverse=True)[1]
        typical = np.median(np.bincount(unit_of, self.weights))
        if typical <= 1:
            return self
        return replace(self.with_copy_ids(), weights=self.weights_or_ones() / typical)

    def without_features(self) -> Self:
        """For scoring, where taking rows should not copy them."""
        return replace(self, X=np.zeros((len(self), 0)))

    def with_tamed_target(self) -> Self:
        if self.classes is not None:
            return self
        y = self.y.copy()
        y[self.known] = tamed_target(y[self.known])
        return self if np.array_equal(y, self.y) else replace(self, y=y)

    def with_own_classes(self) -> Self:
        """Without the classes that no row has."""
        if self.classes is None:
            return self
        present = np.bincount(self.y[self.known], minlength=self.n_outputs) > 0
        if present.all():
            return self
        y = np.where(self.labelled, (np.cumsum(present) - 1)[self.y], 0)
        return replace(self, y=y, classes=self.classes[present])

    def labelled_sample(self, limit: int, seed: int) -> Array:
        """Positions of about `limit` labelled rows, with some of every class."""
        if self.classes is None:
            return sample_of(self.known, limit, seed)
        return self.known[sample_keeping_classes(self.y[self.known], limit, seed)]

    def take(self, positions: Array) -> Self:
        """These rows, in this order. Asking for all of them in order copies nothing."""
        if len(positions) == len(self) and (np.diff(positions) == 1).all():
            return self
        return replace(
            self,
            X=self.X[positions],
            y=self.y[positions],
            labelled=self.labelled[positions],
            weights=None if self.weights is None else self.weights[positions],
            groups=None if self.groups is None else self.groups[positions],
            copy_ids=None if self.copy_ids is None else self.copy_ids[positions],
        )


def blank_out(labels: Array, labelled: Array) -> Array:
    """The labels, with None on the unlabelled rows."""
    return np.where(labelled, labels.astype(object), np.array(None))


def class_coder(classes: Array) -> Callable[[Any], int | None]:
    """Finds a label's position by its value, or else by its text: a config may give 7 for "7"."""
    labels = classes.tolist()
    code_of: dict[Any, int] = {str(label): code for code, label in enumerate(labels)}
    code_of |= {label: code for code, label in enumerate(labels)}
    return lambda label: code_of.get(label, code_of.get(str(label)))


def _keeping_blanks(y: Any) -> Array:
    if hasattr(y, "isna") and np.asarray(y.isna()).any():
        return blank_out(np.asarray(y, dtype=object), ~np.asarray(y.isna()))
    target = np.asarray(y)
    # NumPy would turn a NaN in a list of strings into the class "nan".
    if target.dtype.kind == "U" and isinstance(y, list | tuple) and (target == "nan").any():
        return np.asarray(y, dtype=object)
    return target


def read_target(y: Any) -> tuple[Array, Array]:
    """The target as a vector, and the mask of the rows that have one."""
    target = column_or_1d(_keeping_blanks(y), warn=True)
    present = target == target  # False for NaN, in object arrays too.
    if target.dtype == object:
        present &= np.not_equal(target, np.array(None))
    return target, np.asarray(present, dtype=bool)


def read_weights(sample_weight: Any, n_rows: int) -> Array | None:
    if sample_weight is None:
        return None
    weights: Array = check_array(
        sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}; give one weight for each row.")
    if (weights < 0).any() or not weights.any():
        raise ValueError("Sample weights must not be negative, and not all zero.")
    return weights
