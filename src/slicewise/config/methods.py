"""The methods that a config can name, and from a model's recipe to those of its classes."""

import inspect
from copy import deepcopy
from dataclasses import fields
from importlib import import_module
from typing import Any

import slicewise
from slicewise.config.components import Recipe, import_class, recipes_in
from slicewise.estimators.method import Method

METHODS: dict[str, Method] = {
    method.name: method
    for module in slicewise.PUBLIC_MODULES
    if module.startswith("estimators.")
    for method in getattr(import_module(f"slicewise.{module}"), "METHODS", ())
}

# Estimator parameters that the workflow sets by other means.
_RESERVED = {"estimator", "view", "n_jobs", "random_state", "first", "second", "base", "column"}


def _defaults(kind: Any) -> dict[str, Any]:
    defaults = {name: given.default for name, given in inspect.signature(kind).parameters.items()}
    return {
        name: value
        for name, value in defaults.items()
        if isinstance(value, str | int | float | None)
    }


def method_settings(method: Method, task: str) -> dict[str, Any]:
    """The settings that a config may give a method, with their defaults."""
    defaults = _defaults(method.estimator_type(task))
    settings = {name: value for name, value in defaults.items() if name not in _RESERVED}
    return settings | method.learner_settings


def with_defaults(model: Recipe) -> Recipe:
    """A model's recipe with every parameter spelled out, for the record."""
    model = deepcopy(model)
    model["settings"] = method_settings(METHODS[model["method"]], model["task"]) | model["settings"]
    for recipe in recipes_in(model):
        recipe["params"] = _defaults(import_class(recipe["class"])) | recipe["params"]
    return model


def estimator_recipe(model: Recipe) -> Recipe:
    method, settings = METHODS[model["method"]], dict(model["settings"])
    moved = {name: settings.pop(name) for name in settings.keys() & method.learner_settings.keys()}
    learner = model["learner"] | {"params": model["learner"]["params"] | moved}
    kind = method.estimator_type(model["task"])
    takes_a_learner = "estimator" in inspect.signature(kind).parameters
    return _recipe(kind, {"estimator": learner, **settings} if takes_a_learner else settings)


def decomposition_recipe(model: Recipe) -> tuple[Recipe, bool]:
    """With its defaults filled in, and whether it reads the features."""
    method = METHODS[model["method"]]
    kind = method.decomposition or method.classifier.decomposition_type
    params = {
        field.name: model["settings"].get(field.name, field.default) for field in fields(kind)
    }
    return _recipe(kind, params), getattr(kind, "reads_features", True)


def _recipe(kind: type, params: dict[str, Any]) -> Recipe:
    return {"class": f"{kind.__module__}.{kind.__name__}", "params": params}
