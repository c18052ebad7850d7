"""How the rows were split, in one line for the verdict."""

import numpy as np

from slicewise.data.dataset import Dataset
from slicewise.data.folds import Fold, split_kind
from slicewise.data.specs import Split


def describe_split(dataset: Dataset, split: Split, folds: list[Fold], n_copies: int) -> str:
    tests = [fold for fold in folds if fold.role == "test"]
    sentences = [f"Split: {_rule(dataset, split, tests)}."]
    if split.group and split_kind(dataset, split) != "given":
        sentences.append(f"Rows with the same {split.group!r} stay together.")
    if n_copies:
        count = "1 row is a copy" if n_copies == 1 else f"{n_copies:,} rows are copies"
        sentences.append(f"{count}; no test row has a copy among its training rows.")
    return " ".join(sentences)


def _rule(dataset: Dataset, split: Split, tests: list[Fold]) -> str:
    kind = split_kind(dataset, split)
    tested = np.concatenate([fold.test for fold in tests])
    n_tested = len(np.unique(tested))
    if kind == "given":
        return f"tested on {n_tested:,} given test rows"
    if (column := dataset.time_column) and dataset.times is not None:
        first = dataset.times[tested].min()
        start = column.show(first) if column.kind == "date" else f"{first:.15g}"
        periods = f", in {len(tests)} periods" if len(tests) > 1 else ""
        return (
            f"by time, tested on the {n_tested:,} rows with {split.time!r} from {start} on"
            f"{periods}, and trained on earlier ones"
        )
    repeats = f", repeated {split.repeats} times" if split.repeats > 1 else ""
    if kind == "cv":
        return f"{split.folds}-fold cross-validation on {n_tested:,} rows{repeats}"
    share = f"{len(tests[0].test):,} of {dataset.labelled.sum():,} rows"
    return f"{share} held out at random for testing{repeats}"
