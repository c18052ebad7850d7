"""Predict each fold's held-out rows with the model that did not see them, and score that."""

import time
from dataclasses import asdict

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.seeds import sample_of
from slicewise.data.folds import Fold, final_fold
from slicewise.decompositions.kmeans_splits import class_counts
from slicewise.estimators.scorecard.rules import RuleRouter
from slicewise.evaluation.inspection import (
    has_slices,
    is_planned_with_labels,
    keeps_columns_apart,
    sample_size,
)
from slicewise.evaluation.metrics import all_scores
from slicewise.evaluation.results import FoldResult, ModelFacts, Role, write_predictions
from slicewise.files.arrays import read_array
from slicewise.files.store import fetch
from slicewise.files.writing import write_json
from slicewise.models.routing import chosen_pipelines, nearest_slices, routing_model
from slicewise.workflow.job import Job
from slicewise.workflow.stages.assembling import Assembled, Assembler
from slicewise.workflow.stages.prepared import Prepared

OF_ONE_MODEL = True
_MATCHED_ROWS = 5000
# A Jaccard overlap.
_SAME_SLICE = 0.75


def run(job: Job) -> None:
    prepared = Prepared.read(job)
    predictor = _Predictor(job, prepared)
    results = [(fold, predictor.predict(fold)) for fold in prepared.folds if len(fold.test)]
    facts = predictor.facts([pair for pair in results if pair[0].role == "test"])
    write_predictions(
        job.outputs["predictions"], prepared.dataset, results, predictor.probabilities
    )
    write_json(job.outputs["scores"], asdict(facts))


class _Predictor:
    def __init__(self, job: Job, prepared: Prepared):
        self.assembler, self.dataset = Assembler(job, prepared), prepared.dataset
        self.embeddings = {job.input("embedding"), job.input("view")}
        self.final_fold = final_fold(prepared.folds)
        self.final = self.assembler.assemble(self.final_fold)
        self.final_slices = self._final_slices()
        routing = routing_model(self.final.estimator)
        self.n_slices = len(routing[1].models_) if routing else 0
        view = fetch(job.input("view_steps"), "final")
        has_rules = isinstance(self.final.estimator.router_, RuleRouter)
        self.planned_with_labels = not has_rules and is_planned_with_labels(
            self.final.estimator, view
        )
        self.additive = keeps_columns_apart(view)
        self.probabilities = hasattr(self.final.estimator, "predict_proba")
        self.sliced = has_slices(self.final.estimator, len(self.final.rows.known))
        self.scored_on: int | None = None
        self.overlaps: list[Array] = []
        self.seconds: list[Array] = []
        self.trees: list[object] = []
        self.own_losses: dict[str, float] = {}
        self._note_own_loss(self.final_fold, self.final)

    def _final_slices(self) -> Array:
        """For every row. Empty for a model that routes no rows."""
        fold, slices = self.final_fold, np.zeros(len(self.dataset.y), int)
        if (of_training := nearest_slices(self.final.estimator, self.final.routed_on)) is None:
            return slices[:0]
        slices[fold.train] = of_training
        if len(fold.test):
            slices[fold.test] = nearest_slices(
                self.final.estimator, self.assembler.test_rows(fold)[1]
            )
        return slices

    def _note_own_loss(self, fold: Fold, model: Assembled) -> None:
        for learner in model.estimator.estimators_[:1]:
            if members := getattr(learner, "members_", None):
                self.own_losses[fold.name] = members[0]["loss_of_blend"]

    def predict(self, fold: Fold) -> FoldResult:
        model = self.final if fold is self.final_fold else self.assembler.assemble(fold)
        self._note_own_loss(fold, model)
        X, routed_on = self.assembler.test_rows(fold)
        started = time.perf_counter()
        outputs, decisions = self.assembler.answer(model.estimator, X, routed_on)
        seconds = np.array([model.seconds, time.perf_counter() - started])
        if hasattr(model.estimator, "tree_"):
            self.trees.append(model.estimator.tree_)
        if fold.role == "test":
            embedding = sum(read_array(path, f"{fold.name}/seconds") for path in self.embeddings)
            self.seconds.append(seconds + embedding)
            self.sliced |= has_slices(model.estimator, len(model.rows.known))
            self.scored_on = self.scored_on or sample_size(model.estimator, len(model.rows.known))
        return FoldResult(outputs, decisions, self._slices(fold, model, routed_on))

    def _slices(self, fold: Fold, model: Assembled, routed_on: Array) -> Array:
        """The test rows' slices, by the final model's numbers.

        Where slices were cut along the labels, the final model has seen the test rows' labels,
        and grouping by it would show gains that are not there. So a fold's own slices are used,
        each renamed after the final one that shares most of its training rows.
        """
        slices = nearest_slices(model.estimator, routed_on)
        if slices is None or not len(self.final_slices):
            return np.full(len(fold.test), -1)
        sample = sample_of(np.arange(len(fold.train)), _MATCHED_ROWS, fold.seed)
        in_fold = nearest_slices(model.estimator, model.routed_on[sample])
        assert in_fold is not None
        shape = max(in_fold.max(), slices.max()) + 1, self.n_slices
        shared = class_counts(in_fold, self.final_slices[fold.train[sample]], *shape)
        if fold is not self.final_fold:
            either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
            self.overlaps.append((shared / np.maximum(either, 1)).max(axis=0))
        if not self.planned_with_labels:
            return np.asarray(self.final_slices[fold.test])
        return np.asarray(np.where(shared.any(axis=1), shared.argmax(axis=1), -1)[slices])

    def facts(self, tests: list[tuple[Fold, FoldResult]]) -> ModelFacts:
        def scores(pairs: list[tuple[Fold, FoldResult]]) -> dict[str, float | None]:
            pooled = self.assembler.scoring.pooled(self.dataset.y, pairs)
            return all_scores(pooled, self.dataset.classes is not None, self.probabilities)

        # Medians, since the first fold also pays for loading code.
        fit_seconds, predict_seconds = np.median(self.seconds, axis=0).tolist()
        saved_on = sample_size(self.final.estimator, len(self.final.rows.known))
        return ModelFacts(
            role=self._role(),
            scores=scores(tests),
            fold_scores=[{"fold": pair[0].name} | scores([pair]) for pair in tests],
            fit_seconds=fit_seconds,
            predict_seconds=predict_seconds,
            dimensions=self.final.rows.X.shape[1],
            scored_on=self.scored_on,
            saved_on=saved_on,
            trees=self.trees,
            stability=np.mean(self.overlaps, axis=0).tolist() if self.overlaps else None,
            threshold=self.assembler.scoring.threshold_of(self.final.estimator),
            own_losses=self.own_losses,
            came_back=(np.array(self.overlaps, ndmin=2) >= _SAME_SLICE).sum(axis=0).tolist(),
            resamples=len(self.overlaps),
            additive=self.additive,
            notes=self._notes(saved_on),
        )

    def _role(self) -> Role:
        if not self.sliced:
            return "flat"
        reduces = not self.assembler.recipe["may_slice"] and len(self.final.plan.slices) > 1
        return "reduction" if reduces else "sliced"

    def _notes(self, saved_on: int | None) -> list[str]:
        notes, may_slice = [], self.assembler.recipe["may_slice"]
        if sampled := self.scored_on or saved_on:
            part = "kernel" if chosen_pipelines(self.final.estimator.estimators_[0]) else "model"
            which = "The" if self.scored_on else "The final"
            notes.append(f"{which} {part} is trained on a sample of {sampled:,} rows.")
        if may_slice and not self.sliced:
            notes.append("It has one slice, so it is flat.")
        if self._role() == "sliced" and not may_slice:
            notes.append("Its learner has slices. Give them as the `method` to have them judged.")
        if refusals := [model.refusal for model in self.final.estimator.models_ if model.refusal]:
            refused = f"The learner refused {len(refusals)} slices"
            notes.append(f"{refused}, so a flat model answers there ({refusals[0][:200]}).")
        return notes
