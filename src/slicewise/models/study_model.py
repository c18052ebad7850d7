"""A representation followed by an estimator, taking rows as the user has them."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from slicewise.columns.column import Column
from slicewise.columns.reader import RowReader
from slicewise.core.arrays import Array, Estimator, Matrix
from slicewise.core.errors import InputError
from slicewise.core.parsed import Parsed
from slicewise.decompositions.class_trees import TreeRouter
from slicewise.estimators.clustered import RoutedEstimator
from slicewise.estimators.combinations.decisions import decide
from slicewise.models.novelty import Novelty
from slicewise.models.privacy import blind_to_categories, columns_read, concealed, ignores_features


def apply_steps(steps: list[Estimator], X: Matrix | Parsed) -> Matrix:
    for step in steps:
        X = step.transform(X)
    return X


def chosen_pipelines(learner: Estimator) -> list[Pipeline]:
    """The members of the blend that an `AutoSlice` learner chose, or its one pipeline."""
    chosen = getattr(learner, "best_estimator_", None)
    if not isinstance(chosen, Pipeline):
        return []
    return list(getattr(chosen[-1], "members_", {"only": chosen}).values())


def routing_model(estimator: Estimator) -> tuple[list[Estimator], RoutedEstimator] | None:
    """The model that sends rows to slices, if any, and the steps before it. Looks inside the search."""
    if isinstance(estimator, RoutedEstimator):
        return [], estimator
    for chosen in chosen_pipelines(estimator.estimators_[0]) if len(estimator.models_) == 1 else []:
        if isinstance(chosen[-1], RoutedEstimator):
            return [step for _, step in chosen.steps[:-1]], chosen[-1]
    return None


def nearest_slices(estimator: Estimator, routed_on: Matrix) -> Array | None:
    if (routing := routing_model(estimator)) is None:
        return None
    steps, routed = routing
    return routed.nearest_slice(apply_steps(steps, routed_on))


def _path_to(code: int, router: TreeRouter) -> str:
    nodes = [n for n in router.splits_of_tree[0] if any(code in side for side in router.splits[n])]
    return " > ".join(f"node-{node}" for node in nodes)


@dataclass
class StudyModel:
    """What `slicewise.load` gives. A table's model takes a data frame; others take a matrix."""

    name: str
    target: str
    columns: list[Column] | None
    n_features_in_: int
    representation: list[Estimator]
    view: list[Estimator] | None
    estimator: Estimator
    costs: Array | None
    novelty: Novelty

    def __post_init__(self) -> None:
        """Loading a file skips this, so a stored model stays as it was saved."""
        if self.columns is None:
            return
        first_steps = [steps[0] for steps in (self.representation, self.view) if steps]
        read = columns_read(first_steps, len(self.columns))
        if ignores_features(self.estimator):
            read = set()
            self.novelty = blind_to_categories(self.novelty, first_steps[0], self.columns)
        self.columns = concealed(self.columns, read, self._named_levels())

    def _named_levels(self) -> dict[int, set[int]]:
        """A segmented model names its slices after them."""
        routing = routing_model(self.estimator)
        if routing is None or not self.view or not hasattr(routing[1].router_, "values"):
            return {}
        return {self.view[0].column: set(routing[1].router_.values.astype(int).tolist())}

    @property
    def classes_(self) -> Any:
        """None for regression."""
        return getattr(self.estimator, "classes_", None)

    def predict(self, rows: Any) -> Array:
        return self.decisions(self.outputs(self._read_and_warn(rows)))

    def predict_proba(self, rows: Any) -> Array:
        """One column for each of `classes_`."""
        if not hasattr(self.estimator, "predict_proba"):
            raise AttributeError(
                f"{self.name} has no probabilities. A classifier gets them with `calibrate: true`."
            )
        return self.outputs(self._read_and_warn(rows))

    def explain(self, rows: Any) -> pd.DataFrame:
        """The columns of `slicewise predict`. Here `row` counts the given rows from 1."""
        table = self.explain_values(self._read_and_warn(rows))
        table.insert(0, "row", np.arange(1, len(table) + 1))
        return table.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else table

    def explain_values(self, values: Parsed) -> pd.DataFrame:
        """The prediction, the probabilities, what decided, and whether the row is far from training."""
        outputs = self.outputs(values)
        table: dict[str, Any] = {"prediction": self.decisions(outputs)}
        has_probabilities = hasattr(self.estimator, "predict_proba")
        for position, label in enumerate([] if self.classes_ is None else self.classes_):
            table[f"probability_{label}"] = outputs[:, position] if has_probabilities else np.nan
        table["decided_by"] = self.deciders(values, table["prediction"])
        encoder = self.representation[0]
        is_far = self.novelty.is_far(encoder.transform(values))
        table["far_from_training"] = is_far | encoder.has_wild_values(values)
        return pd.DataFrame(table)

    def read(self, rows: Any, reader: RowReader) -> Parsed:
        """The rows' parsed values, which `outputs` takes."""
        if self.columns is None:
            try:
                values = Parsed(check_array(rows, dtype=[float, np.float32, np.uint8]))
            except ValueError as error:
                raise InputError(f"The model takes a matrix of numbers. {error}") from None
        elif isinstance(rows, pd.DataFrame | dict) or isinstance(rows[0], dict):
            values = reader.read(pd.DataFrame(rows))
        else:
            names = [column.name for column in self.columns]
            values = reader.read(pd.DataFrame(rows, columns=names))
        if (n_columns := values.values.shape[1]) != self.n_features_in_:
            raise InputError(f"The model takes {self.n_features_in_} columns, not {n_columns}.")
        return values

    def _read_and_warn(self, rows: Any) -> Parsed:
        if not len(rows):
            raise InputError("There are no rows to predict.")
        reader = RowReader(self.columns or [])
        values = self.read(rows, reader)
        if surprises := reader.warnings():
            warnings.warn("; ".join(surprises), stacklevel=3)
        return values

    def outputs(self, values: Parsed) -> Array:
        routed_on = None if self.view is None else apply_steps(self.view, values)
        X = apply_steps(self.representation, values)
        return np.asarray(self.estimator.outputs(X, routed_on))

    def decisions(self, outputs: Array) -> Array:
        if self.classes_ is None:
            return outputs[:, 0]
        return np.asarray(self.classes_[decide(outputs, self.costs)])

    def slices(self, values: Parsed) -> Array | None:
        """Each row's nearest slice, for a model that routes rows."""
        if routing_model(self.estimator) is None:
            return None
        return nearest_slices(self.estimator, apply_steps(self.view or self.representation, values))

    def slice_names(self) -> list[str]:
        if (routing := routing_model(self.estimator)) is None:
            return []
        _, routed = routing
        if not hasattr(routed.router_, "values"):
            return [f"cluster-{number}" for number in range(len(routed.models_))]
        column = (self.columns or [])[(self.view or [])[0].column]
        names = [f"{column.name} = {column.show(value)}" for value in routed.router_.values]
        return [*names, "flat"]

    def deciders(self, values: Parsed, predictions: Array) -> Array:
        """For each row, its slice, or the nodes on the class tree's path to its prediction."""
        if (slices := self.slices(values)) is not None:
            return np.array(self.slice_names())[slices]
        router = self.estimator.router_
        if not isinstance(router, TreeRouter):
            return np.full(len(values), self.name)
        paths = [_path_to(code, router) for code in range(len(self.classes_))]
        return np.array(paths)[np.searchsorted(self.classes_, predictions)]
