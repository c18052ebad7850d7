"""Each sliced model's twin: the same rows, encoding, learner and calibration, in one slice."""

from typing import Any

from slicewise.config.components import Recipe, build
from slicewise.config.methods import METHODS, with_defaults
from slicewise.files.digests import digest


def add_twins(models: dict[str, Recipe]) -> dict[str, Recipe]:
    """The models, each with its `twin`'s name, and the twins that the config did not define."""
    completed = {name: recipe | {"twin": None} for name, recipe in models.items()}
    # Shortest first, so that a shared twin gets a short name.
    for name in sorted(models, key=lambda name: (len(name), name)):
        if not METHODS[models[name]["method"]].may_slice(models[name]["settings"]):
            continue
        twin = _twin_recipe(models[name], models)
        matches = sorted(other for other, recipe in completed.items() if _serves_as(recipe, twin))
        twin["name"] = matches[0] if matches else _free_name(f"{name}-flat", completed)
        completed.setdefault(twin["name"], twin)
        completed[name]["twin"] = twin["name"]
    return completed


def _twin_recipe(model: Recipe, models: dict[str, Recipe]) -> Recipe:
    method, settings = METHODS[model["method"]], model["settings"]
    if any(models[part]["settings"].get("calibrate") for part in model["parts"]):
        settings = settings | {"calibrate": True}
    max_rows = model["twin_rows"] or getattr(build(model["learner"]), "affordable_rows", None)
    twin_method, settings = method.twin(settings, max_rows)
    return model | {
        "method": twin_method,
        "representation": _with_columns_of(model["representation"], model["view"]),
        "view": None,
        "routes_on_view": False,
        "settings": settings,
        "parts": [],
        "twin": None,
        "twin_rows": None,
        "only_a_twin": True,
    }


def _with_columns_of(representation: Recipe, view: Recipe | None) -> Recipe:
    """A column that picks the slice must reach the twin too."""
    columns = representation["columns"]
    if columns is None or view is None or set(view["columns"] or [None]) <= set(columns):
        return representation
    joined = view["columns"] and list(dict.fromkeys(columns + view["columns"]))
    return named_by_content(representation | {"columns": joined})


def named_by_content(representation: Recipe) -> Recipe:
    """For a representation that no config names."""
    return representation | {"name": f"columns-{digest(representation | {'name': None})[:8]}"}


def _serves_as(recipe: Recipe, twin: Recipe) -> bool:
    """A model on all rows also serves where the twin would get a sample."""
    ours, wanted = _essentials(recipe), _essentials(twin)
    if ours["settings"].get("max_rows") is None and not twin["settings"].get("flat_rows"):
        wanted["settings"]["max_rows"] = None
    return ours == wanted


def _essentials(recipe: Recipe) -> dict[str, Any]:
    spelled_out = with_defaults(recipe)
    return {
        "representation": spelled_out["representation"] | {"name": None},
        **{key: spelled_out[key] for key in ("method", "learner", "settings")},
    }


def _free_name(name: str, taken: dict[str, Recipe]) -> str:
    return _free_name(f"{name}-twin", taken) if name in taken else name
