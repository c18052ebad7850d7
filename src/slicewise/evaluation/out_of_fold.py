"""One prediction for each row, by a model that did not see it."""

from dataclasses import dataclass

import numpy as np

from slicewise.core.arrays import Array
from slicewise.data.folds import Fold
from slicewise.evaluation.results import FoldResult


@dataclass(frozen=True)
class OutOfFold:
    """For the `rows` that some fold held out: that fold's position, and its model's answers."""

    rows: Array
    folds: Array
    outputs: Array
    decisions: Array


def out_of_fold(folds: list[Fold], results: dict[str, FoldResult]) -> OutOfFold:
    """From a row's first fold, so from a test fold where it is in one."""
    scored = [(number, fold) for number, fold in enumerate(folds) if len(fold.test)]
    rows, first = np.unique(np.concatenate([fold.test for _, fold in scored]), return_index=True)
    return OutOfFold(
        rows,
        np.concatenate([np.full(len(fold.test), number) for number, fold in scored])[first],
        np.concatenate([results[fold.name].outputs for _, fold in scored])[first],
        np.concatenate([results[fold.name].decisions for _, fold in scored])[first],
    )
