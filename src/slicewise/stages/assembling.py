"""Putting a fold's model together from the stored plan and shards, and asking it."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from slicewise.combinations.decisions import decide
from slicewise.data.folds import Fold
from slicewise.decompositions.plan import Plan
from slicewise.evaluation.scoring import Scoring
from slicewise.files.store import fetch
from slicewise.foundation.arrays import Array, Estimator, Matrix
from slicewise.foundation.rows import Rows
from slicewise.recipes.methods import build_estimator
from slicewise.stages.folds import Prepared


@dataclass(frozen=True)
class Assembled:
    """`own_seconds` is the cost of fitting it and its parts; `fit_seconds` adds the representation."""

    estimator: Estimator
    plan: Plan
    rows: Rows
    routed_on: Matrix
    fit_seconds: float
    own_seconds: float


class Assembler:
    """`models` maps names to recipes, and `files` to their stored embedding, view, plans and shards."""

    def __init__(self, prepared: Prepared, settings: dict[str, Any], files: dict[str, Any]):
        self.prepared, self.models, self.files = prepared, settings["models"], files
        dataset, train = prepared.dataset, prepared.folds[0].train
        known = dataset.y[train[dataset.labelled[train]]]
        self.scoring = Scoring.choose(settings["metric"], settings["costs"], dataset.classes, known)

    def assemble(self, name: str, fold: Fold, rows: Rows | None = None) -> Assembled:
        recipe, files = self.models[name], self.files[name]
        rows = self.prepared.embedded(fold, files["embedding"]) if rows is None else rows
        routed_on = (
            fetch(files["view"], f"{fold.name}/train") if recipe["routes_on_view"] else rows.X
        )
        plan, seconds = fetch(files["plans"], fold.name)
        shards = [fetch(path, fold.name) for path in files["shards"]]
        fitted = {key: each for shard, _ in shards for key, each in shard.items()}
        parts = [self.assemble(part, fold, rows) for part in recipe["parts"]]
        estimator, started = build_estimator(recipe), time.perf_counter()
        in_order = [fitted[piece.id] for piece in plan.slices]
        estimator.assemble(
            rows, plan, in_order, fold.seed, routed_on, [part.estimator for part in parts]
        )
        seconds += time.perf_counter() - started + sum(spent for _, spent in shards)
        seconds += sum(part.own_seconds for part in parts)
        embedding = sum(
            fetch(path, f"{fold.name}/seconds")[0] for path in {files["embedding"], files["view"]}
        )
        return Assembled(estimator, plan, rows, routed_on, seconds + embedding, seconds)

    def test_rows(self, name: str, fold: Fold) -> tuple[Matrix, Matrix, float]:
        """As the learners see them, as the router does, and the seconds that it took to embed them."""
        files = self.files[name]
        paths = (
            files["embedding"],
            files["view" if self.models[name]["routes_on_view"] else "embedding"],
        )
        found = {path: fetch(path, f"{fold.name}/test") for path in set(paths)}
        return (
            found[paths[0]],
            found[paths[1]],
            sum(fetch(path, f"{fold.name}/seconds")[1] for path in found),
        )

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
