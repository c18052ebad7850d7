"""Building learners, clusterers and transformers from plain data."""

import inspect
from importlib import import_module
from typing import Any

from slicewise.core.errors import did_you_mean

# A component with its class found: {"class": "sklearn.svm.SVC", "params": {"C": 10}}.
Recipe = dict[str, Any]


def import_class(path: str) -> Any:
    module, _, name = path.rpartition(".")
    try:
        home = import_module(module)
    except ImportError as error:
        raise ValueError(
            f"cannot import {module} ({error}). Check the name, or install it."
        ) from None
    if not hasattr(home, name):
        raise ValueError(f"{module} has no {name}. {did_you_mean(name, dir(home))}")
    return getattr(home, name)


def build(value: Any) -> Any:
    """The object for a recipe; lists are built item by item, and other values stay."""
    if isinstance(value, list):
        return [build(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "pairs" in value:
        return {key: build(item) for key, item in value["pairs"]}
    kind = import_class(value["class"])
    params = {key: build(item) for key, item in value["params"].items()}
    if "steps" in params:
        params["steps"] = [(f"step{number}", step) for number, step in enumerate(params["steps"])]
    # YAML has no tuples, and scikit-learn insists on them where its default is one.
    defaults = {key: each.default for key, each in inspect.signature(kind).parameters.items()}
    tuples = {
        key: tuple(item)
        for key, item in params.items()
        if isinstance(item, list) and isinstance(defaults.get(key), tuple)
    }
    return kind(**params | tuples)


def recipes_in(value: Any) -> list[Recipe]:
    """Every recipe nested anywhere in plain data."""
    if isinstance(value, list):
        return [recipe for item in value for recipe in recipes_in(item)]
    if not isinstance(value, dict):
        return []
    return ([value] if value.keys() == {"class", "params"} else []) + recipes_in(
        list(value.values())
    )
