"""The types that a model file can name, by tags that stay when a class moves.

A public estimator's tag is its public name. An object's state is its attributes, so a class
that gains, loses or renames one needs a step in `migration`.
"""

import inspect
from importlib import import_module
from typing import Any

import slicewise
from slicewise.core.errors import InputError

State = dict[str, Any]

_PARTS = {
    "Axes": "slicewise.representations.axes.Axes",
    "BlendClassifier": "slicewise.estimators.auto.blend.BlendClassifier",
    "BlendRegressor": "slicewise.estimators.auto.blend.BlendRegressor",
    "Cells": "slicewise.decompositions.cells.Cells",
    "ClusterRouter": "slicewise.decompositions.clusters.ClusterRouter",
    "Clustering": "slicewise.decompositions.clusters.Clustering",
    "Coded": "slicewise.representations.coding.Coded",
    "Column": "slicewise.columns.column.Column",
    "Conditioner": "slicewise.core.conditioning.Conditioner",
    "Cross": "slicewise.representations.crosses.Cross",
    "Descriptor": "slicewise.representations.pictures.descriptor.Descriptor",
    "Feature": "slicewise.representations.encoding.Feature",
    "FrameEncoder": "slicewise.representations.frames.FrameEncoder",
    "Intervals": "slicewise.models.intervals.Intervals",
    "KernelExpansion": "slicewise.learners.kernel_ridge.KernelExpansion",
    "KernelFeatures": "slicewise.estimators.auto.features.KernelFeatures",
    "LogisticStack": "slicewise.learners.logistic.LogisticStack",
    "Novelty": "slicewise.models.novelty.Novelty",
    "PictureFormat": "slicewise.files.pictures.PictureFormat",
    "RawColumn": "slicewise.representations.encoding.RawColumn",
    "RawScores": "slicewise.models.raw_scores.RawScores",
    "RuleRouter": "slicewise.estimators.scorecard.rules.RuleRouter",
    "SegmentRouter": "slicewise.decompositions.segments.SegmentRouter",
    "SliceModel": "slicewise.estimators.slice_fitting.SliceModel",
    "SparseScaler": "slicewise.estimators.auto.features.SparseScaler",
    "Split": "slicewise.estimators.scorecard.rules.Split",
    "StandardisedSVR": "slicewise.learners.svm.StandardisedSVR",
    "StudyModel": "slicewise.models.study_model.StudyModel",
    "TableCoder": "slicewise.representations.coding.TableCoder",
    "TableEncoder": "slicewise.representations.encoding.TableEncoder",
    "Term": "slicewise.learners.additive.terms.Term",
    "TextProjection": "slicewise.representations.text.TextProjection",
    "TreeRouter": "slicewise.decompositions.class_trees.TreeRouter",
    "Trees": "slicewise.core.trees.Trees",
    "Trend": "slicewise.estimators.auto.trend.Trend",
}
# Stored as their parameters and public attributes, which scikit-learn keeps between versions.
SKLEARN_TAGS = {
    "sklearn.cluster.KMeans",
    "sklearn.dummy.DummyClassifier",
    "sklearn.dummy.DummyRegressor",
    "sklearn.linear_model.LogisticRegression",
    "sklearn.linear_model.Ridge",
    "sklearn.linear_model.RidgeCV",
    "sklearn.naive_bayes.GaussianNB",
    "sklearn.neighbors.KNeighborsClassifier",
    "sklearn.neighbors.KNeighborsRegressor",
    "sklearn.pipeline.Pipeline",
    "sklearn.preprocessing.MinMaxScaler",
}
# Each tag, and where its class is today.
PATHS = (
    _PARTS
    | {name: f"slicewise.{name}" for name in slicewise.__all__ if name[0].isupper()}
    | {tag: tag for tag in SKLEARN_TAGS}
)
_TAGS = {path: tag for tag, path in PATHS.items()}
# The rows that k-NN searches, which have no public name.
_ROWS = {"_fit_X": "X", "_y": "y"}
# Worked out again on first use.
_DERIVED = ("_ranking",)


def tag_of(module: str, name: str) -> str | None:
    """A class's tag, from where it is defined; None for a class that is left to skops."""
    package, _, inner = module.partition(".")
    public = f"sklearn.{inner.partition('.')[0]}" if package == "sklearn" else package
    return _TAGS.get(f"{module}.{name}") or _TAGS.get(f"{public}.{name}")


def public_state(tag: str, attributes: State) -> State:
    if tag not in SKLEARN_TAGS:
        return {name: value for name, value in attributes.items() if name not in _DERIVED}
    renamed = {_ROWS.get(name, name): value for name, value in attributes.items()}
    return {name: value for name, value in renamed.items() if not name.startswith("_")}


def restore(tag: str, state: State) -> Any:
    if tag not in PATHS:
        raise InputError(f"The model holds a {tag}, which this slicewise does not know. Upgrade.")
    module, _, class_name = PATHS[tag].rpartition(".")
    kind = getattr(import_module(module), class_name)
    if tag in SKLEARN_TAGS:
        instance = _sklearn_estimator(kind, state)
        state = {name: value for name, value in state.items() if name.endswith("_")}
    else:
        instance = kind.__new__(kind)
    vars(instance).update(state)
    return instance


def _sklearn_estimator(kind: Any, state: State) -> Any:
    """Where prediction needs private attributes, the installed version makes them in a quick fit."""
    params = {name: state[name] for name in inspect.signature(kind).parameters if name in state}
    match kind.__name__, state:
        case "DummyClassifier", {"classes_": classes}:
            return kind(**params).fit(classes, classes)
        case "KMeans", {"cluster_centers_": centres}:
            points = [[number] for number in range(len(centres))]
            return kind(len(points), init=points, n_init=1).fit(points).set_params(**params)
        case "KNeighborsClassifier", {"X": X, "y": codes, "classes_": classes}:
            return kind(**params).fit(X, classes[codes])
        case "KNeighborsRegressor", {"X": X, "y": y}:
            return kind(**params).fit(X, y)
        case "LogisticRegression", {"C": int(C) | float(C)}:  # Deprecated by scikit-learn 1.10.
            params.pop("C", None)
            if params.get("intercept_scaling") == 1:
                del params["intercept_scaling"]
            params["alpha"] = 1 / C
    return kind(**params)
