"""The methods that a config can name. Adding one takes a line here."""

import inspect
from copy import deepcopy
from dataclasses import dataclass, fields
from typing import Any

from slicewise.recipes.components import build, import_class, recipes_in


@dataclass(frozen=True)
class Method:
    """`family` + "Classifier" or "Regressor" is the estimator; `parts` counts the models in `of`."""

    family: str
    decomposition: str
    baseline: bool = False
    regression: bool = False
    parts: int = 0

    def estimator_type(self, task: str) -> Any:
        return import_class(
            f"slicewise.{self.family}{'Regressor' if task == 'regression' else 'Classifier'}"
        )

    def decomposition_type(self) -> Any:
        return import_class(f"slicewise.decompositions.{self.decomposition}")

    def planning_settings(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The settings that the decomposition depends on, with its defaults filled in."""
        return {
            each.name: settings.get(each.name, each.default)
            for each in fields(self.decomposition_type())
        }


METHODS = {
    "flat": Method("Flat", "plan.Whole", baseline=True, regression=True),
    "one_vs_rest": Method("OneVsRest", "class_subsets.EachClass", baseline=True),
    "one_vs_one": Method("OneVsOne", "class_subsets.AllPairs", baseline=True),
    "clustered": Method("Clustered", "clusters.Clusters", regression=True),
    "segmented": Method("Segmented", "segments.Segments", regression=True),
    "class_tree": Method("ClassTree", "class_trees.ClassTrees"),
    "hybrid": Method("Hybrid", "plan.NoSlices", parts=2),
    "discriminant": Method("Discriminant", "class_subsets.ConfusedPairs", parts=1),
    # The search is one opaque slice. Whether it is a baseline depends on what it chooses.
    "auto": Method("Flat", "plan.Whole", regression=True),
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
    return {name: value for name, value in found.items() if name not in _RESERVED}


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
    kind = METHODS[model["method"]].estimator_type(model["task"])
    return kind(build(model["learner"]), **build_settings(model["settings"]))
