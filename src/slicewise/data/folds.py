"""Test folds, the selection folds inside them, and the final fold."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    train_test_split,
)

from slicewise.core.arrays import Array
from slicewise.core.errors import InputError
from slicewise.core.seeds import derive_seed
from slicewise.data.dataset import Dataset
from slicewise.data.specs import Split

_MAX_ROWS_FOR_CV = 3000
_ROWS_FOR_ONE_SELECTION_FOLD = 100_000
_SELECTION_SHARE = 0.25
# Balancing classes across groups takes a Python loop over them.
_MAX_GROUPS_TO_STRATIFY = 2000

Pair = tuple[Array, Array]
Role = Literal["test", "selection", "final"]


@dataclass(frozen=True)
class Fold:
    """A `selection` fold lies within the training rows of the test fold numbered `outer`."""

    name: str
    role: Role
    outer: int
    train: Array
    test: Array
    seed: int


def final_fold(folds: list[Fold]) -> Fold:
    """The fold whose model users get. With given test rows, it is the one test fold."""
    return next((fold for fold in folds if fold.role == "final"), folds[0])


def left_to_final_model(dataset: Dataset, folds: list[Fold]) -> Array:
    """A mask of the rows that no fold tests, and whose labels the final model has not seen."""
    left = np.ones(len(dataset.y), bool)
    left[final_fold(folds).train] = left[folds[0].test] = False
    return left | ~dataset.labelled


def split_kind(dataset: Dataset, split: Split) -> str:
    if split.kind != "auto":
        return split.kind
    if dataset.given_test.any():
        return "given"
    return "cv" if dataset.labelled.sum() < _MAX_ROWS_FOR_CV and not split.time else "holdout"


def make_folds(
    dataset: Dataset,
    split: Split,
    seed: int,
    copies: Array | None = None,
    scored: Array | None = None,
) -> list[Fold]:
    """`copies` has each row's first copy. Only the rows marked in `scored` are ever tested."""
    kind = split_kind(dataset, split)
    all_rows = np.arange(len(dataset.y))
    copies = all_rows if copies is None else copies
    usable = all_rows[~dataset.given_test] if kind == "given" else all_rows
    labelled = usable[dataset.labelled[usable]]
    if kind == "given":
        pairs = [(labelled, np.flatnonzero(dataset.given_test & dataset.labelled))]
        if not len(pairs[0][1]):
            raise InputError(
                "No row of the test table has a label. Use `slicewise predict` for it."
            )
    else:
        n_folds = split.folds if kind == "cv" else 1
        pairs = [
            pair
            for repeat in range(split.repeats)
            for pair in _split(dataset, copies, labelled, n_folds, split.test_size, seed + repeat)
        ]
    n_selection = split.selection_folds
    if n_selection is None and kind == "cv" and dataset.times is None:
        n_selection = 0  # Every row is held out already.
    elif n_selection is None:
        n_selection = 3 if len(labelled) < _ROWS_FOR_ONE_SELECTION_FOLD else 1

    def fold(name: str, role: Role, outer: int, train: Array, test: Array) -> Fold:
        held_out = np.r_[test, pairs[outer][1]] if len(test) else test
        unlabelled = _unlabelled_for(dataset, usable, held_out)
        # A split by group, by time or by file can still part a row from its copy.
        test = test[~np.isin(copies[test], copies[train])]
        test = test if scored is None else test[scored[test]]
        if role != "final" and not len(test):
            raise InputError(
                "Every held-out row is a copy of a training row, so no score would be honest. "
                "Remove the copies, or test on other rows."
            )
        train = np.union1d(train, unlabelled)
        return Fold(name, role, outer, train, np.sort(test), derive_seed(seed, name))

    folds = [fold(f"test-{number}", "test", number, *pair) for number, pair in enumerate(pairs)]
    for outer, (train, _) in enumerate(pairs if n_selection else []):
        inner_seed = derive_seed(seed, outer)
        inner = _split(dataset, copies, train, n_selection, _SELECTION_SHARE, inner_seed)
        for number, pair in enumerate(inner):
            folds.append(fold(f"selection-{outer}-{number}", "selection", outer, *pair))
    if kind != "given":
        folds.append(fold("final", "final", -1, labelled, labelled[:0]))
    return folds


def _unlabelled_for(dataset: Dataset, usable: Array, test: Array) -> Array:
    """The unlabelled rows that may join a fold's training rows, under the rule of the split."""
    rows = usable[~dataset.labelled[usable]]
    if dataset.times is not None and len(test):
        return rows[dataset.times[rows] < dataset.times[test].min()]
    if dataset.groups is not None:
        return rows[~np.isin(dataset.groups[rows], dataset.groups[test])]
    return rows


def _split(
    dataset: Dataset, copies: Array, rows: Array, n_folds: int, share: float, seed: int
) -> list[Pair]:
    """Cross-validation or, with one fold, a hold-out of this `share`. Copies follow their first."""
    if dataset.groups is not None:
        return _split_rows(dataset, rows, n_folds, share, seed)
    firsts = rows[np.sort(np.unique(copies[rows], return_index=True)[1])]
    pairs = []
    for _, test in _split_rows(dataset, firsts, n_folds, share, seed):
        tested = np.isin(copies[rows], copies[test])
        pairs.append((rows[~tested], rows[tested]))
    return pairs


def _split_rows(dataset: Dataset, rows: Array, n_folds: int, share: float, seed: int) -> list[Pair]:
    if dataset.times is not None:
        return _by_time(rows, dataset.times[rows], n_folds, share)
    stratify = dataset.classes is not None
    y = dataset.y[rows]
    if dataset.groups is None and n_folds == 1:
        return [_holdout(rows, y if stratify else None, share, seed)]
    n_splits = n_folds if n_folds > 1 else max(round(1 / share), 2)
    groups = None if dataset.groups is None else dataset.groups[rows]
    n_units = len(rows) if groups is None else len(np.unique(groups))
    if n_units < n_splits:
        raise InputError(
            f"{n_units} {'rows' if groups is None else 'groups'} cannot fill {n_splits} folds. Lower "
            "`folds` or `selection_folds` under `split`, or use a finer group column."
        )
    stratify = stratify and int(np.bincount(y).max()) >= n_splits
    if groups is None:
        splitter = StratifiedKFold if stratify else KFold
    else:
        stratify = stratify and n_units <= _MAX_GROUPS_TO_STRATIFY
        splitter = StratifiedGroupKFold if stratify else GroupKFold
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # The report notes it.
        splits = list(splitter(n_splits, shuffle=True, random_state=seed).split(rows, y, groups))
    pairs = [(rows[train], rows[test]) for train, test in splits if len(test) and len(train)]
    return pairs[:n_folds]


def _holdout(rows: Array, y: Array | None, share: float, seed: int) -> Pair:
    alone = np.zeros(len(rows), bool) if y is None else np.bincount(y)[y] < 2
    if y is not None and min(share, 1 - share) * (~alone).sum() <= len(np.unique(y)):
        y = None  # Too few rows for each class to be on both sides.
    strata = None if y is None else y[~alone]
    train, test = train_test_split(
        rows[~alone], test_size=share, stratify=strata, random_state=seed
    )
    return np.concatenate([train, rows[alone]]), test


def _by_time(rows: Array, times: Array, n_folds: int, share: float) -> list[Pair]:
    """Each fold tests on the next stretch of time. Rows of one moment stay together."""
    shares = [1 - share] if n_folds == 1 else np.linspace(0.5, 1, n_folds + 1)[:-1]
    starts = np.unique(np.quantile(times, shares, method="higher"))
    starts = starts[starts > times.min()] if starts[-1] > times.min() else np.unique(times)[1:2]
    if not len(starts):
        raise InputError(
            "The time column has too few different values to split by. Use a finer one."
        )
    ends = [*starts[1:], np.inf]
    return [
        (rows[times < start], rows[(times >= start) & (times < end)])
        for start, end in zip(starts, ends, strict=True)
    ]
