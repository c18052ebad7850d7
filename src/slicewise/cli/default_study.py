"""The study that `slicewise run` proposes for a table."""

import re
from copy import deepcopy
from typing import Any

import numpy as np

from slicewise.columns.column import given_columns
from slicewise.columns.reader import require_column
from slicewise.core.errors import InputError
from slicewise.data.dataset import Dataset

_ROWS_PER_CLUSTER = 100
_MAX_CLASSES_FOR_PAIRS = 30
_MAX_CLASSES_FOR_TREE = 100


def slug(text: str) -> str:
    return re.sub(r"\W+", "-", text).strip("-")[:50] or "table"


def default_models(dataset: Dataset, slice_by: list[str], cluster_on: list[str]) -> dict[str, Any]:
    """The config adds the baselines, and each sliced model's twin."""
    n_rows = int(dataset.labelled.sum())
    n_classes = 0 if dataset.classes is None else len(dataset.classes)
    names = list(given_columns(dataset.columns or []))
    if dataset.pictures and (slice_by or cluster_on):
        raise InputError("Pictures have no columns. Leave out --slice-by and --cluster-on.")
    n_clusters = int(np.clip(n_rows // _ROWS_PER_CLUSTER, 2, 8))
    linear = {"learner": "linear"}
    boosting = {"learner": "boosting", "representation": "none"}

    clustered = {
        "method": "clustered",
        **linear,
        "clusterer": {"name": "kmeans", "n_clusters": n_clusters},
    }
    models: dict[str, Any] = {
        "auto": {"method": "auto"},
        "clustered-linear": clustered,
    }
    if 2 < n_classes <= _MAX_CLASSES_FOR_TREE:
        models["class-tree"] = {"method": "class_tree", **linear}
    if 2 < n_classes <= _MAX_CLASSES_FOR_PAIRS:
        models["one-vs-one"] = {"method": "one_vs_one", **linear}
    for name in slice_by:
        column = require_column(name, names, "--slice-by feature")
        by = {"method": "segmented", "by": column}
        models[f"by-{slug(column)}-scorecard"] = by | {"learner": "additive"}
        models[f"by-{slug(column)}-boosting"] = by | boosting
    for name in cluster_on:
        require_column(name, names, "--cluster-on feature")
    if cluster_on:
        models["chosen-columns-linear"] = deepcopy(clustered) | {"view": "chosen-columns"}
    return models
