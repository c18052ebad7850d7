"""The methods that a config can name. Adding one takes a line here."""

import inspect
from copy import deepcopy
from dataclasses import dataclass, fields
from typing import Any

from slicewise.recipes.components import build, import_class, recipes_in

Settings = dict[str, Any]


@dataclass(frozen=True)
class Method:
    """`family` + "Classifier" or "Regressor" is the estimator; `parts` counts the models in `of`.

    A `baseline` finds no structure in the data, so it is a rival that sliced models must beat.
    """

    family: str
    decomposition: str
    baseline: bool = False
    regression: bool = False
    parts: int = 0
    # Settings that a config gives beside the method's own, and that go to the learner.
    learner_settings: tuple[str, ...] = ()

    def estimator_type(self, task: str) -> Any:
        return import_class(
            f"slicewise.{self.family}{'Regressor' if task == 'regression' else 'Classifier'}"
        )

    def decomposition_type(self) -> Any:
        return import_class(f"slicewise.{self.decomposition}")

    def planning_settings(self, settings: Settings) -> Settings:
        """The settings that the decomposition depends on, with its defaults filled in."""
        return {
            each.name: settings.get(each.name, each.default)
            for each in fields(self.decomposition_type())
        }

    def may_slice(self, settings: Settings) -> bool:
        return not self.baseline

    def twin(self, settings: Settings, max_rows: int | None) -> tuple[str, Settings]:
        """The method and the settings of the same model with one slice."""
        kept = {"calibrate": settings.get("calibrate"), "max_rows": max_rows}
        return "flat", {name: value for name, value in kept.items() if value}


class _Search(Method):
    """The search is one opaque slice. Whether the model has slices depends on what it chooses."""

    def may_slice(self, settings: Settings) -> bool:
        return not settings.get("flat_rows")

    def twin(self, settings: Settings, max_rows: int | None) -> tuple[str, Settings]:
        kernel = import_class("slicewise.KernelClassifier")
        return "auto", settings | {"flat_rows": max_rows or kernel.affordable_rows}


METHODS = {
    "flat": Method("Flat", "decompositions.plan.Whole", baseline=True, regression=True),
    "one_vs_rest": Method("OneVsRest", "decompositions.class_subsets.EachClass", baseline=True),
    "one_vs_one": Method("OneVsOne", "decompositions.class_subsets.AllPairs", baseline=True),
    "clustered": Method("Clustered", "decompositions.clusters.Clusters", regression=True),
    "segmented": Method("Segmented", "decompositions.segments.Segments", regression=True),
    "class_tree": Method("ClassTree", "decompositions.class_trees.ClassTrees"),
    "hybrid": Method("Hybrid", "decompositions.plan.NoSlices", parts=2),
    "discriminant": Method("Discriminant", "decompositions.class_subsets.ConfusedPairs", parts=1),
    "auto": _Search(
        "Flat",
        "auto.planning.SearchedSettings",
        regression=True,
        learner_settings=("max_slice_size", "try_flat", "flat_rows"),
    ),
}


# Estimator parameters that the workflow sets by other means.
_RESERVED = {"estimator", "view", "n_jobs", "random_state", "first", "second", "base", "column"}


def _defaults(kind: Any) -> dict[str, Any]:
    found = {name: each.default for name, each in inspect.signature(kind).parameters.items()}
    return {
        name: value for name, value in found.items() if isinstance(value, str | int | float | None)
    }


def method_settings(method: str, task: str) -> dict[str, Any]:
    """The settings that a config may give a method, with their defaults."""
    found = _defaults(METHODS[method].estimator_type(task))
    settings = {name: value for name, value in found.items() if name not in _RESERVED}
    if names := METHODS[method].learner_settings:
        of_learner = _defaults(import_class("slicewise.AutoSliceClassifier"))
        settings |= {name: of_learner[name] for name in names}
    return settings


def with_defaults(model: dict[str, Any]) -> dict[str, Any]:
    """A model's recipe with every parameter spelled out, for the record."""
    model = deepcopy(model)
    model["settings"] = method_settings(model["method"], model["task"]) | model["settings"]
    for recipe in recipes_in(model):
        recipe["params"] = _defaults(import_class(recipe["class"])) | recipe["params"]
    return model


def build_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: build(value) for key, value in settings.items()}


def build_estimator(model: dict[str, Any]) -> Any:
    """The unfitted estimator for a model's `method`, `task`, `learner` and `settings`."""
    method, settings = METHODS[model["method"]], build_settings(model["settings"])
    learner = build(model["learner"])
    for name in settings.keys() & method.learner_settings:
        learner.set_params(**{name: settings.pop(name)})
    return method.estimator_type(model["task"])(learner, **settings)
