"""Fit a representation on each fold's training rows, and apply it."""

import threading
import time
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from filelock import FileLock
from scipy import sparse
from sklearn.utils import get_tags

from slicewise.columns.column import given_columns
from slicewise.columns.reader import find_column, require_column
from slicewise.config.components import build
from slicewise.core.arrays import Estimator, Matrix
from slicewise.core.errors import InputError
from slicewise.core.rows import Rows
from slicewise.core.seeds import seeded_clone
from slicewise.core.threads import one_native_thread
from slicewise.data.dataset import Dataset
from slicewise.data.folds import Fold, final_fold
from slicewise.files.arrays import new_arrays
from slicewise.files.store import new_store
from slicewise.representations.coding import TableCoder
from slicewise.representations.encoding import RawColumn, TableEncoder
from slicewise.workflow.job import Job, say
from slicewise.workflow.stages.prepared import Prepared

OF_ONE_MODEL = True


def _steps(recipe: dict[str, Any], dataset: Dataset) -> list[Estimator]:
    names = [column.name for column in dataset.columns or []]
    given = given_columns(dataset.columns or []) | {name: [n] for n, name in enumerate(names)}
    use = [
        n for name in recipe["columns"] or [] for n in given[require_column(name, given, "feature")]
    ]
    if recipe["raw"]:
        if len(use) > 1:
            raise InputError(
                f"The embedding {recipe['columns'][0]!r} has no values to segment by. Cluster on it."
            )
        return [RawColumn(use[0])]
    kinds = [column.kind for column in dataset.columns or []]
    steps = [_with_image_shape(step, dataset) for step in build(recipe["steps"])]
    if recipe["coded"]:
        return [TableCoder(kinds or None, use or None), *steps]
    # A column that is missing fails the segmented model alone.
    present = filter(None, (find_column(name, names) for name in recipe["segment_columns"]))
    segment_columns = [names.index(name) for name in present]
    return [TableEncoder(kinds or None, use or None, segment_columns), *steps]


def _with_image_shape(step: Estimator, dataset: Dataset) -> Estimator:
    if getattr(step, "image_shape", ()) is not None:
        return step
    if dataset.pictures is None:
        raise InputError(
            "The rows are no pictures. If they are flat ones, give the step an `image_shape`."
        )
    return step.set_params(image_shape=dataset.pictures.shape)


def _warm_up(step: Estimator, n_rows: int) -> None:
    """Compile outside the timings, and one process at a time, since they share numba's cache."""
    notice = threading.Timer(
        6, say, ["Waiting for numba to compile UMAP. This takes about a minute, once."]
    )
    notice.daemon = True
    notice.start()
    with FileLock("results/.ledger/numba.lock"):
        step.warm_up(n_rows)
    notice.cancel()


def _threads_for(step: Estimator) -> Any:
    # Other libraries round differently on other thread counts, which clustering would amplify.
    return nullcontext() if type(step).__module__.startswith("slicewise") else one_native_thread()


def _fit_transform(step: Estimator, X: Matrix, target: Rows) -> Matrix:
    """Never `fit` and then `transform`: a target encoder cross-fits only in `fit_transform`."""
    if isinstance(step, TableEncoder):
        return step.fit_transform(X, target)
    if not get_tags(step).target_tags.required:
        return step.fit_transform(X)
    if target.labelled.all():
        return step.fit_transform(X, target.y)
    labelled = step.fit_transform(X[target.known], target.y[target.known])
    parts = [labelled, step.transform(X[~target.labelled])]
    stacked = sparse.vstack(parts, "csr") if sparse.issparse(labelled) else np.vstack(parts)
    return stacked[np.argsort(np.argsort(~target.labelled, kind="stable"))]


def run(job: Job) -> None:
    prepared = Prepared.read(job, with_values=True)
    unfitted = _steps(job.settings["representation"], prepared.dataset)
    for step in unfitted:
        if hasattr(step, "warm_up"):
            _warm_up(step, len(prepared.folds[0].train))
    with new_arrays(job.outputs["embedding"]) as put, new_store(job.outputs["steps"]) as keep:
        for fold in prepared.folds:
            steps = [seeded_clone(step, fold.seed) for step in unfitted]
            for name, array in _embed(steps, prepared, fold).items():
                put(f"{fold.name}/{name}", array)
            if fold is final_fold(prepared.folds):
                keep("final", steps)
            if fold.role == "test" and prepared.dataset.columns:  # For the columns' importances.
                keep(fold.name, steps)


def _embed(steps: list[Estimator], prepared: Prepared, fold: Fold) -> dict[str, Matrix]:
    """Fit the steps. `seconds` has the time for the training rows, and that for the test rows."""
    train: Matrix = prepared.dataset.parsed[fold.train]
    test: Matrix = prepared.dataset.parsed[fold.test]
    target = replace(prepared.training_rows(fold), groups=prepared.units[fold.train])
    seconds = np.zeros(2)
    for step in steps:
        with _threads_for(step):
            started = time.perf_counter()
            train = _fit_transform(step, train, target)
            fitted = time.perf_counter()
            test = step.transform(test) if len(fold.test) else train[:0]
            seconds += fitted - started, time.perf_counter() - fitted
    positions = {"train_positions": fold.train, "test_positions": fold.test}
    categorical = np.array(steps[-1].categorical_ if isinstance(steps[-1], TableCoder) else (), int)
    return {
        "train": train,
        "test": test,
        **positions,
        "categorical": categorical,
        "seconds": seconds,
    }
