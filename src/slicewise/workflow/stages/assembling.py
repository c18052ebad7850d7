"""Putting a fold's model together from the stored plans and shards, and asking it."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from slicewise.config.components import build
from slicewise.core.arrays import Array, Estimator, Matrix
from slicewise.core.rows import Rows
from slicewise.data.folds import Fold
from slicewise.decompositions.plan import Plan
from slicewise.estimators.combinations.decisions import decide
from slicewise.evaluation.scoring import Scoring
from slicewise.files.arrays import read_array
from slicewise.files.store import arrays_in, fetch
from slicewise.workflow.job import Job
from slicewise.workflow.stages.prepared import Prepared


@dataclass(frozen=True)
class Assembled:
    """`seconds` is the cost of fitting it and its parts, without the representation."""

    estimator: Estimator
    plan: Plan
    rows: Rows
    routed_on: Matrix
    seconds: float


class Assembler:
    """The job's `plans` and `shards` are in the order of its `fitted`: the model, then its parts."""

    def __init__(self, job: Job, prepared: Prepared):
        self.job, self.prepared = job, prepared
        self.recipes: list[dict[str, Any]] = job.settings["fitted"]
        self.recipe = self.recipes[0]
        self.scoring = Scoring.choose(prepared.dataset, prepared.folds, **job.settings["scoring"])

    def assemble(self, fold: Fold) -> Assembled:
        rows = self.prepared.training_rows(fold, self.job.input("embedding"))
        routed_on = rows.X
        if self.recipe["routes_on_view"]:
            routed_on = read_array(self.job.input("view"), f"{fold.name}/train")
        return self._assemble(self.recipe["name"], fold, rows, routed_on)

    def _assemble(self, name: str, fold: Fold, rows: Rows, routed_on: Matrix) -> Assembled:
        number = [recipe["name"] for recipe in self.recipes].index(name)
        recipe, paths = self.recipes[number], self.job.inputs["shards"]
        n_shards = len(paths) // len(self.recipes)
        plan, seconds = fetch(self.job.inputs["plans"][number], fold.name)
        planned = arrays_in(plan)
        fitted: dict[str, Any] = {}
        for path in paths[number * n_shards : (number + 1) * n_shards]:
            shard, shard_seconds = fetch(path, fold.name, planned)
            fitted |= shard
            seconds += shard_seconds
        parts = [self._assemble(part, fold, rows, routed_on) for part in recipe["parts"]]
        estimator, started = build(recipe["estimator"]), time.perf_counter()
        in_order = [fitted[piece.id] for piece in plan.slices]
        estimator.assemble(
            rows, plan, in_order, fold.seed, routed_on, [part.estimator for part in parts]
        )
        seconds += time.perf_counter() - started + sum(part.seconds for part in parts)
        return Assembled(estimator, plan, rows, routed_on, seconds)

    def test_rows(self, fold: Fold) -> tuple[Matrix, Matrix]:
        """As the learners see them, and as the router does."""
        X = read_array(self.job.input("embedding"), f"{fold.name}/test")
        if not self.recipe["routes_on_view"]:
            return X, X
        return X, read_array(self.job.input("view"), f"{fold.name}/test")

    def answer(self, estimator: Estimator, X: Matrix, routed_on: Matrix) -> tuple[Array, Array]:
        """Outputs and decisions, in the columns of the whole data set's classes."""
        outputs, classes = estimator.outputs(X, routed_on), self.prepared.dataset.classes
        if not np.isfinite(outputs).all():
            raise ValueError("The model's predictions are not finite.")
        if classes is None:
            return outputs, outputs[:, 0]
        positions = self.scoring.positions(estimator)
        aligned = np.zeros((len(outputs), len(classes)), np.float32)
        aligned[:, positions] = outputs
        return aligned, positions[decide(outputs, self.scoring.decision_costs(estimator))]
