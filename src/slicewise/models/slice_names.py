"""What a study's model calls its slices, in the words of the user's table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from slicewise.columns.column import Column
from slicewise.core.arrays import Array, Estimator
from slicewise.decompositions.class_trees import TreeRouter
from slicewise.decompositions.plan import Whole
from slicewise.decompositions.segments import SegmentRouter
from slicewise.estimators.scorecard.rules import RuleRouter
from slicewise.estimators.scorecard.wording import ALL_ROWS, Wording
from slicewise.models.privacy import levels_in_rules
from slicewise.models.routing import routing_model
from slicewise.representations.coding import TableCoder


@dataclass(frozen=True)
class SliceNames:
    """`last_step` is the representation's, and `view` has the steps that the router sees through."""

    estimator: Estimator
    columns: list[Column] | None
    last_step: Estimator
    view: list[Estimator] | None

    @property
    def is_readable(self) -> bool:
        """Whether the model is one scorecard of a table, or one for each of some rules."""
        estimator = self.estimator
        by_rules = isinstance(estimator.router_, RuleRouter | SegmentRouter)
        return (
            bool(self.columns)
            and isinstance(self.last_step, TableCoder)
            and (by_rules or estimator.decomposition_type is Whole)
            and estimator.sharpness_ is None
            and all(hasattr(learner, "points_") for learner in estimator.estimators_)
        )

    @property
    def wording(self) -> Wording:
        if self.columns and isinstance(self.last_step, TableCoder):
            return Wording(self.columns, self.last_step.features_)
        return Wording.of_numbers([f"x{number}" for number in range(self.estimator.n_features_in_)])

    def named_levels(self) -> dict[int, set[int]]:
        """By column, the levels of categories that stand in the names."""
        router = self.estimator.router_
        if isinstance(router, RuleRouter):
            return levels_in_rules(router, self.wording)
        if self.view and isinstance(router, SegmentRouter):
            return {self.view[0].column: set(router.values.astype(int).tolist())}
        return {}

    def names(self) -> list[str]:
        """Empty for a model that routes no rows."""
        if (routing := routing_model(self.estimator)) is None:
            return []
        _, routed = routing
        if isinstance(routed.router_, RuleRouter):
            return list(map(self.wording.rule, routed.router_.paths))
        if not isinstance(routed.router_, SegmentRouter):
            return [f"cluster-{number}" for number in range(len(routed.models_))]
        column = (self.columns or [])[(self.view or [])[0].column]
        values = [column.show(value) for value in routed.router_.values]
        if self.is_readable:
            return [f"{column.name} is {value}" for value in (*values, "any other value")]
        return [*(f"{column.name} = {value}" for value in values), "flat"]

    def deciders(self, slices: Array | None, predictions: Array, model_name: str) -> Any:
        """For each row, its slice, or the nodes on the class tree's path to its prediction."""
        router = self.estimator.router_
        if slices is not None:
            return pd.array(self.names(), "str").take(slices)
        if not isinstance(router, TreeRouter):
            name = ALL_ROWS if self.is_readable else model_name
            return pd.array([name], "str").repeat(len(predictions))
        classes = self.estimator.classes_
        paths = [_path_to(code, router) for code in range(len(classes))]
        return pd.array(paths, "str").take(np.searchsorted(classes, predictions))


def _path_to(code: int, router: TreeRouter) -> str:
    nodes = [n for n in router.splits_of_tree[0] if any(code in side for side in router.splits[n])]
    return " > ".join(f"node-{node}" for node in nodes)
