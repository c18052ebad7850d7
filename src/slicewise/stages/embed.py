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

from slicewise.data.dataset import Dataset
from slicewise.files.store import new_store
from slicewise.foundation.arrays import Estimator, Matrix
from slicewise.foundation.rows import Rows
from slicewise.foundation.seeds import seeded_clone
from slicewise.foundation.threads import one_native_thread
from slicewise.recipes.components import build
from slicewise.representations.encoding import RawColumn, TableEncoder
from slicewise.stages.folds import Prepared
from slicewise.stages.job import Job, say, store_failures
from slicewise.tables.schema import find_column, require_column


def _steps(recipe: dict[str, Any], dataset: Dataset) -> list[Estimator]:
    names = [column.name for column in dataset.columns or []]
    use = [names.index(require_column(name, names, "feature")) for name in recipe["columns"] or []]
    if recipe["raw"]:
        return [RawColumn(use[0])]
    # A column that is missing fails the segmented model alone.
    present = filter(None, (find_column(name, names) for name in recipe["segment_columns"]))
    segment_columns = [names.index(name) for name in present]
    kinds = [column.kind for column in dataset.columns or []]
    return [TableEncoder(kinds or None, use or None, segment_columns), *build(recipe["steps"])]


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
    labelled = step.fit_transform(X[target.known], target.y[target.known])
    if target.labelled.all():
        return labelled
    parts = [labelled, step.transform(X[~target.labelled])]
    stacked = sparse.vstack(parts, "csr") if sparse.issparse(labelled) else np.vstack(parts)
    return stacked[np.argsort(np.argsort(~target.labelled, kind="stable"))]


def run(job: Job) -> None:
    prepared = Prepared.read(job.inputs["prepared"], with_values=True)
    dataset = prepared.dataset
    unfitted = _steps(job.settings["representation"], dataset)
    for step in unfitted:
        if hasattr(step, "warm_up"):
            _warm_up(step, len(prepared.folds[0].train))
    with new_store(job.outputs["embedding"]) as put:
        for fold in prepared.folds:
            steps = [seeded_clone(step, fold.seed) for step in unfitted]
            train: Matrix = dataset.X[fold.train]
            test: Matrix = dataset.X[fold.test]
            target = replace(prepared.training_rows(fold, None), groups=prepared.units[fold.train])
            seconds = np.zeros(2)
            for step in steps:
                with _threads_for(step):
                    started = time.perf_counter()
                    train = _fit_transform(step, train, target)
                    fitted = time.perf_counter()
                    test = step.transform(test) if len(fold.test) else test
                    seconds += fitted - started, time.perf_counter() - fitted
            for name, content in {
                "train": train,
                "test": test,
                "steps": steps,
                "seconds": seconds,
            }.items():
                put(f"{fold.name}/{name}", content)


on_failure = store_failures
