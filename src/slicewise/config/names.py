"""Learners, clusterers and transformers by short name or by import path."""

import re
from typing import Any

from slicewise.config.components import Recipe
from slicewise.core.errors import did_you_mean
from slicewise.models.migration import current_path

Entry = tuple[str, dict[str, Any]]


def _by_task(classifier: str, regressor: str, **defaults: Any) -> dict[str, Entry]:
    return {"classification": (classifier, defaults), "regression": (regressor, defaults)}


SHORT_NAMES: dict[str, Entry | dict[str, Entry]] = {
    # Learners
    "additive": _by_task("slicewise.AdditiveClassifier", "slicewise.AdditiveRegressor"),
    "auto": _by_task(
        "slicewise.AutoSliceClassifier", "slicewise.AutoSliceRegressor", random_state=None
    ),
    "boosting": _by_task("slicewise.BoostingClassifier", "slicewise.BoostingRegressor"),
    "c45": ("slicewise.C45Classifier", {}),
    "constant": _by_task("sklearn.dummy.DummyClassifier", "sklearn.dummy.DummyRegressor"),
    "kernel": _by_task("slicewise.KernelClassifier", "slicewise.KernelRegressor"),
    "knn": _by_task(
        "sklearn.neighbors.KNeighborsClassifier",
        "sklearn.neighbors.KNeighborsRegressor",
        n_neighbors=3,
        weights="distance",
    ),
    "linear": {
        "classification": ("slicewise.LogisticClassifier", {"C": None}),
        "regression": ("sklearn.linear_model.RidgeCV", {"alphas": [0.01, 0.1, 1, 10, 100, 1000]}),
    },
    "logistic": ("slicewise.LogisticClassifier", {}),
    "naive_bayes": ("sklearn.naive_bayes.GaussianNB", {}),
    "ridge": _by_task("sklearn.linear_model.RidgeClassifier", "sklearn.linear_model.Ridge"),
    "svm": _by_task(
        "sklearn.svm.SVC", "slicewise.learners.svm.StandardisedSVR", C=10, cache_size=1000
    ),
    # Clusterers
    "gaussian_mixture": ("sklearn.mixture.GaussianMixture", {"n_components": 8}),
    "kmeans": ("sklearn.cluster.KMeans", {}),
    "kmedoids": ("slicewise.KMedoids", {}),
    "tree_leaves": ("slicewise.TreeLeaves", {}),
    # Transformers
    "minmax": ("sklearn.preprocessing.MinMaxScaler", {}),
    "pca": ("sklearn.decomposition.PCA", {}),
    "pictures": {
        task: ("slicewise.AutoPictureFeatures", {"task": task, "random_state": None})
        for task in ("classification", "regression")
    },
    "scale": ("slicewise.MixedScaler", {}),
    "standard": ("sklearn.preprocessing.StandardScaler", {}),
    "umap": ("slicewise.UMAPEmbedding", {}),
    "unit_rows": ("sklearn.preprocessing.Normalizer", {}),
    "pipeline": ("sklearn.pipeline.Pipeline", {}),
}

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_WORDS = {"true": True, "false": False, "null": None, "None": None, "True": True, "False": False}


def resolve(given: str | dict[str, Any], task: str) -> Recipe:
    """`given` is a name, or a mapping with `name` and the parameters."""
    params: dict[str, Any] = {"name": given} if isinstance(given, str) else dict(given)
    name = params.pop("name", None)
    if not isinstance(name, str):
        raise ValueError("give `name`, with the parameters beside it, as in {name: svm, C: 10}.")
    if "." not in name and name not in SHORT_NAMES:
        hint = did_you_mean(name, SHORT_NAMES)
        raise ValueError(
            f"{name!r} is unknown. {hint} Other classes go by path, as sklearn.svm.SVC."
        )
    entry = SHORT_NAMES.get(name, (current_path(name), {}))
    path, defaults = entry[task] if isinstance(entry, dict) else entry
    if "steps" in params:
        params["steps"] = [
            {"name": step} if isinstance(step, str) else step for step in params["steps"]
        ]
    return {
        "class": path,
        "params": defaults | {key: plain(value, task) for key, value in params.items()},
    }


def plain(value: Any, task: str) -> Any:
    """Resolve nested components, and read what `--config` and YAML's `1e-3` deliver as text."""
    if isinstance(value, dict):
        if "name" in value:
            return resolve(value, task)
        # As pairs, since JSON would turn the keys of a class_weight into text.
        return {"pairs": [[key, plain(item, task)] for key, item in value.items()]}
    if isinstance(value, list):
        return [plain(item, task) for item in value]
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    return _WORDS.get(value, value) if isinstance(value, str) else value
