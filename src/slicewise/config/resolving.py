"""From a checked config to plain recipes, with every name followed and every estimator tried."""

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from slicewise.config.components import Recipe, build, import_class, recipes_in
from slicewise.config.loading import ConfigError, at_key
from slicewise.config.methods import METHODS, estimator_recipe, method_settings
from slicewise.config.names import plain, resolve
from slicewise.config.readable import is_scorecard
from slicewise.config.schema import (
    BASELINES,
    BUILT_IN_REPRESENTATIONS,
    PICTURE_BASELINES,
    TABLE_BASELINES,
    Model,
    Study,
)
from slicewise.config.twins import add_twins, named_by_content
from slicewise.core.errors import did_you_mean
from slicewise.estimators.method import Method


class Resolver:
    """Resolves the models of one data set."""

    def __init__(self, study: Study, dataset: str):
        self.key, self.dataset = f"datasets.{dataset}", study.datasets[dataset]
        self.task = self.dataset.task or "classification"
        baselines = {"table": TABLE_BASELINES, "pictures": PICTURE_BASELINES}.get(
            self.dataset.source, BASELINES
        )
        baselines = baselines if study.baselines else {}
        self.defined = baselines | study.models
        self.representations = BUILT_IN_REPRESENTATIONS | study.representations
        chosen = study.models if self.dataset.models is None else self.dataset.models
        self.segment_columns = sorted(
            {spec.by for name, spec in study.models.items() if spec.by and name in chosen}
        )
        self.models: dict[str, Recipe] = {}
        for name in [*baselines, *chosen]:
            self._model(name, f"{self.key}.models", ())
        if not self.models:
            raise ConfigError("models", "there is no model to run. Define one.")
        self.models = add_twins(self.models)
        if self.dataset.readable and not any(map(is_scorecard, self.models.values())):
            raise ConfigError(
                f"{self.key}.readable", "it needs a model with the method `scorecard`."
            )
        explore = self.dataset.explore
        self.explored = explore and self.representation(explore, f"{self.key}.explore")
        for number, claim in enumerate(self.dataset.claims):
            for name in filter(None, (claim.model, claim.than)):
                _require(name, self.models, f"{self.key}.claims.{number}")

    def representation(self, name: str, key: str) -> Recipe:
        _require(name, self.representations, key)
        spec = self.representations[name]
        if spec.columns and self.dataset.source in ("pictures", "digits", "mnist", "fashion-mnist"):
            raise ConfigError(f"representations.{name}.columns", "pictures have no named columns.")
        steps = [
            self._component(step, f"representations.{name}.steps.{number}", "transform")
            for number, step in enumerate(spec.steps)
        ]
        return {
            "name": name,
            "steps": steps,
            "columns": spec.columns,
            "raw": False,
            "coded": spec.coded and self.dataset.source == "table",
            "segment_columns": self.segment_columns,
        }

    def _model(self, name: str, referrer: str, above: tuple[str, ...]) -> Recipe:
        _require(name, self.defined, referrer)
        if name in above:
            raise ConfigError(referrer, f"{name!r} would be built on itself.")
        if name in self.models:
            return self.models[name]
        spec, key = self.defined[name], f"models.{name}"
        self._check_method(spec, key)
        spec = _with_coded_columns(_learner_as_method(spec, self.task))
        method = METHODS[spec.method]
        parts = [self._model(part, f"{key}.of", (*above, name)) for part in spec.of]
        usual = "pictures" if self.dataset.source == "pictures" else method.representation
        usual = parts[0]["representation"]["name"] if parts else usual
        representation = self.representation(spec.representation or usual, f"{key}.representation")
        if any(
            part["representation"] != representation or part["routes_on_view"] for part in parts
        ):
            raise ConfigError(f"{key}.of", "these models must all use one representation.")
        view = spec.view and self.representation(spec.view, f"{key}.view")
        if spec.by:
            view = named_by_content({"steps": [], "columns": [spec.by], "raw": True})
        default_learner = "ridge" if self.task == "regression" else "logistic"
        learner = spec.learner or {"name": method.learner or default_learner}
        recipe: Recipe = {
            "name": name,
            "method": method.name,
            "task": self.task,
            "representation": representation,
            "view": view,
            "routes_on_view": bool(view) and method.routes_on_view,
            "learner": self._component(learner, f"{key}.learner", "predict"),
            "learner_name": learner["name"],
            "settings": {
                setting: self._setting(method, setting, value, key)
                for setting, value in (spec.model_extra or {}).items()
            },
            "parts": [part["name"] for part in parts],
            "twin_rows": spec.twin_rows,
        }
        if parts and "learner" not in method.takes:  # It goes by its first part's.
            recipe |= {field: parts[0][field] for field in ("learner", "learner_name")}
        with at_key(key):
            build(estimator_recipe(recipe))._validate_params()
        if self._lacks_probabilities(recipe):
            recipe["settings"]["calibrate"] = True
        self.models[name] = recipe
        return recipe

    def _lacks_probabilities(self, recipe: Recipe) -> bool:
        """Log-loss, costs and balanced decisions need them of every model, or the race is unfair."""
        is_weighted = self.dataset.costs or self.dataset.threshold
        by_decisions = self.dataset.metric in ("accuracy", "macro_f1") and not is_weighted
        if self.task == "regression" or by_decisions:
            return False
        return not hasattr(build(recipe["learner"]), "predict_proba") and not recipe["parts"]

    def _check_method(self, spec: Model, key: str) -> None:
        _require(spec.method, METHODS, f"{key}.method")
        method = METHODS[spec.method]
        if self.task == "regression" and not method.regressor:
            raise ConfigError(
                f"{key}.method",
                f"{spec.method} needs classes. List the models for {self.key} under its `models`.",
            )
        if len(spec.of) != method.parts:
            raise ConfigError(f"{key}.of", f"{spec.method} builds on {method.parts} other models.")
        if "by" in method.takes and not spec.by:
            raise ConfigError(f"{key}.by", f"the method {method.name} needs it.")
        for field in ("learner", "view", "by"):
            if getattr(spec, field) and field not in method.takes:
                takers = ", ".join(name for name in METHODS if field in METHODS[name].takes)
                raise ConfigError(f"{key}.{field}", f"only these methods take it: {takers}.")

    def _setting(self, method: Method, name: str, value: Any, model_key: str) -> Any:
        key, known = f"{model_key}.{name}", method_settings(method, self.task)
        if name not in known:
            raise ConfigError(
                key,
                f"unknown key for {method.name}. {did_you_mean(name, [*known, *Model.model_fields])}",
            )
        if name == "clusterer" and isinstance(value, list):
            return [
                self._component(item, f"{key}.{number}", "fit") for number, item in enumerate(value)
            ]
        if name == "clusterer" and value is not None:
            return self._component(value, key, "fit")
        with at_key(key):
            return _read_tree(value) if name == "tree" else plain(value, self.task)

    def _component(self, given: Any, key: str, needs: str) -> Recipe:
        with at_key(key):
            recipe = resolve(given, self.task)
            for part in reversed(recipes_in(recipe)):
                _try_out(part, key)
            if not hasattr(build(recipe), needs) and needs != "predict":
                raise ValueError(f"{recipe['class']} has no `{needs}`, so it cannot serve here.")
        return recipe


def _learner_as_method(spec: Model, task: str) -> Model:
    """A flat model whose learner is some method's own may still slice, so it is judged as that."""
    params = dict(spec.learner or {})
    name = params.pop("name", None)
    for method in METHODS.values() if spec.method == Model().method else ():
        names = (
            method.learner_settings
            and method.learner
            and (method.learner, resolve(method.learner, task)["class"])
        )
        if name in (names or ()) and params.keys() <= method.learner_settings.keys():
            changes = {"method": method.name, "learner": None}
            changes["representation"] = spec.representation or METHODS[spec.method].representation
            return Model.model_validate(spec.model_dump() | params | changes)
    return spec


def _with_coded_columns(spec: Model) -> Model:
    """The additive learner reads columns as they are, but a clusterer needs distances."""
    if spec.representation or spec.of or (spec.learner or {}).get("name") != "additive":
        return spec
    view = spec.view or ("scaled" if "view" in METHODS[spec.method].takes else None)
    return spec.model_copy(update={"representation": "coded", "view": view})


def _try_out(recipe: Recipe, key: str) -> None:
    parameters = inspect.signature(import_class(recipe["class"])).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for name in recipe["params"].keys() - parameters.keys():
            raise ConfigError(
                f"{key}.{name}", f"unknown for {recipe['class']}. {did_you_mean(name, parameters)}"
            )
    component = build(recipe)
    # scikit-learn has no public way to check parameters without fitting.
    if hasattr(component, "_parameter_constraints") or recipe["class"].startswith("slicewise."):
        with suppress(AttributeError):
            component._validate_params()


def _read_tree(given: Any) -> Any:
    """A tree is written in place, or is the path of a file with a `tree` key."""
    if not isinstance(given, str):
        return given
    try:
        # The base loader keeps labels such as 007 and no as text.
        content = yaml.load(Path(given).read_bytes(), yaml.BaseLoader)
    except (OSError, yaml.YAMLError) as error:
        raise ValueError(f"cannot read the tree in {given}: {error}") from None
    tree = content.get("tree") if isinstance(content, dict) else content
    if not isinstance(tree, list):
        raise ValueError(f"{given} must hold nested pairs, as in `tree: [[a, b], c]`.")
    return tree


def _require(name: str, known: Any, key: str) -> None:
    if name not in known:
        raise ConfigError(key, f"{name!r} is not defined. {did_you_mean(name, known)}")
