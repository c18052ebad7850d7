"""The study that `slicewise run` proposes for a table."""

import re
from typing import Any

import numpy as np

from slicewise.data.dataset import Dataset
from slicewise.data.specs import Split
from slicewise.data.tables.schema import require_column
from slicewise.learners.kernel import AFFORDABLE_ROWS

_SLICE_ROWS = 3000
_ROWS_PER_CLUSTER = 100
_MAX_CLASSES_FOR_PAIRS = 30


def slug(text: str) -> str:
    return re.sub(r"\W+", "-", text).strip("-")[:50] or "table"


def _training_rows(dataset: Dataset) -> float:
    """Of the model that is scored."""
    n_rows = int((dataset.labelled & ~dataset.given_test).sum())
    return n_rows if dataset.given_test.any() else n_rows * (1 - Split().test_size)


def default_models(dataset: Dataset, slice_by: list[str], cluster_on: list[str]) -> dict[str, Any]:
    """The sliced models' twins are `kernel` and the baselines."""
    n_rows = int(dataset.labelled.sum())
    n_classes = 0 if dataset.classes is None else len(dataset.classes)
    names = [column.name for column in dataset.columns or []]
    n_clusters = int(np.clip(n_rows // _ROWS_PER_CLUSTER, 2, 8))
    linear = {"learner": "linear"}
    boosting = {"learner": "boosting", "representation": "none"}

    def clustered(clusterer: str) -> dict[str, Any]:
        settings = {"name": clusterer, "n_clusters": n_clusters}
        return {"method": "clustered", **linear, "clusterer": settings}

    models: dict[str, Any] = {
        "kernel": {"method": "auto", "try_flat": False, "flat_rows": AFFORDABLE_ROWS},
        "clustered-linear": clustered("kmeans"),
        "leaves-linear": clustered("tree_leaves"),
    }
    if _training_rows(dataset) > _SLICE_ROWS:
        models["clustered-kernel"] = {"method": "auto", "try_flat": False}
    if n_classes > 2:
        models["class-tree"] = {"method": "class_tree", **linear}
    if 2 < n_classes <= _MAX_CLASSES_FOR_PAIRS:
        models["one-vs-one"] = {"method": "one_vs_one", **linear}
    for name in slice_by:
        column = require_column(name, names, "--slice-by feature")
        by = {"method": "segmented", "by": column}
        models[f"by-{slug(column)}-linear"] = by | linear
        models[f"by-{slug(column)}-boosting"] = by | boosting
    for name in cluster_on:
        require_column(name, names, "--cluster-on feature")
    if cluster_on:
        models["chosen-columns-linear"] = clustered("kmeans") | {"view": "chosen-columns"}
    return models
