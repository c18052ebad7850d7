"""Assemble a model in each fold, predict the fold's test rows, and save the final one."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import silhouette_score
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from slicewise.data.folds import Fold, final_fold, left_to_final_model
from slicewise.decompositions.describing import describe
from slicewise.decompositions.kmeans_splits import class_counts
from slicewise.decompositions.plan import Whole
from slicewise.estimators.clustered import RoutedEstimator
from slicewise.estimators.engine import SlicedEstimator
from slicewise.evaluation.results import FoldResult, ModelResult, Role, TrainingSample
from slicewise.files.store import fetch, new_store, store_failure
from slicewise.files.writing import write_yaml
from slicewise.foundation.arrays import Array, Estimator, dense
from slicewise.foundation.seeds import sample_of
from slicewise.models.novelty import Novelty
from slicewise.models.saving import save, save_failure
from slicewise.models.study_model import StudyModel, apply_steps, nearest_slices, routing_model
from slicewise.recipes.methods import METHODS
from slicewise.representations.axes import principal_axes
from slicewise.stages.assembling import Assembled, Assembler
from slicewise.stages.folds import Prepared
from slicewise.stages.job import Job

_SAMPLE_ROWS = 5000
_SILHOUETTE_ROWS = 1500


class _Evaluation:
    def __init__(self, job: Job):
        self.prepared = Prepared.read(job.inputs["prepared"], with_values=True)
        self.assembler = Assembler(self.prepared, job.settings, job.inputs["models"])
        self.name = job.settings["name"]
        self.recipe, self.files = self.assembler.models[self.name], self.assembler.files[self.name]
        self.fold = final_fold(self.prepared.folds)
        self.final = self.assembler.assemble(self.name, self.fold)
        self.probabilities = hasattr(self.final.estimator, "predict_proba")
        self.sample = sample_of(np.arange(len(self.fold.train)), _SAMPLE_ROWS, self.fold.seed)
        self.sample_slices = nearest_slices(self.final.estimator, self.final.routed_on[self.sample])
        self.model = self._study_model()
        self.overlaps: list[Array] = []
        self.has_slices = _has_slices(self.final.estimator, len(self.final.rows.known))
        self.scored_on: int | None = None

    def _study_model(self) -> StudyModel:
        dataset, estimator = self.prepared.dataset, self.final.estimator
        steps, view = (
            fetch(self.files[key], f"{self.fold.name}/steps") for key in ("embedding", "view")
        )
        novelty = Novelty.fit(
            steps[0].transform(dataset.X[self.fold.train[self.sample]]), self.fold.seed
        )
        return StudyModel(
            self.name,
            dataset.target,
            dataset.columns,
            dataset.X.shape[1],
            steps,
            view if self.recipe["routes_on_view"] else None,
            estimator,
            self.assembler.scoring.decision_costs(estimator),
            novelty,
        )

    def role(self) -> Role:
        if not self.has_slices:
            return "flat"
        reduces = METHODS[self.recipe["method"]].baseline and len(self.final.plan.slices) > 1
        return "reduction" if reduces else "sliced"

    def score(self, fold: Fold) -> FoldResult:
        assembled = self.final if fold is self.fold else self.assembler.assemble(self.name, fold)
        X, routed_on, embedding_seconds = self.assembler.test_rows(self.name, fold)
        started = time.perf_counter()
        outputs, decisions = self.assembler.answer(assembled.estimator, X, routed_on)
        seconds = time.perf_counter() - started + embedding_seconds
        slices = nearest_slices(assembled.estimator, routed_on)
        if slices is not None and fold is not self.fold:
            slices = self._as_final_slices(fold, assembled, slices)
        if fold.role == "test":
            self.has_slices |= _has_slices(assembled.estimator, len(assembled.rows.known))
            self.scored_on = self.scored_on or _sample_size(assembled)
            if not _planned_with_labels(self.model):
                slices = self.model.slices(self.prepared.dataset.X[fold.test])
        tree = getattr(assembled.estimator, "tree_", None)
        return FoldResult(outputs, decisions, slices, tree, assembled.fit_seconds, seconds)

    def _as_final_slices(self, fold: Fold, assembled: Assembled, slices: Array) -> Array | None:
        """Rename a fold's slices after the final ones that share most of their training rows.

        Where slices were cut along the labels, the final model has seen the test rows' labels,
        and grouping by it would show gains that are not there.
        """
        _, in_sample, in_fold = np.intersect1d(
            self.fold.train[self.sample], fold.train, return_indices=True
        )
        own = nearest_slices(assembled.estimator, assembled.routed_on[in_fold])
        if self.sample_slices is None or own is None:
            return None
        n_own, n_final = max(own.max(), slices.max()) + 1, len(self.model.slice_names())
        shared = class_counts(own, self.sample_slices[in_sample], n_own, n_final)
        either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
        self.overlaps.append((shared / np.maximum(either, 1)).max(axis=0))
        return np.asarray(np.where(shared.any(axis=1), shared.argmax(axis=1), -1)[slices])

    def training_sample(self) -> TrainingSample:
        routing, slices = routing_model(self.final.estimator), self.sample_slices
        seen = self.final.rows.X if self.recipe["method"] == "segmented" else self.final.routed_on
        X = dense(apply_steps(routing[0] if routing else [], seen[self.sample]))
        positions = np.zeros((len(X), 2))
        if self.has_slices:
            projected = principal_axes(X, 2, 0).project(X)
            positions[:, : projected.shape[1]] = projected
        few, silhouette = sample_of(np.arange(len(X)), _SILHOUETTE_ROWS, 0), None
        if slices is not None and 1 < len(np.unique(slices[few])) < len(few):
            silhouette = float(silhouette_score(X[few], slices[few]))
        stability = np.mean(self.overlaps, axis=0) if self.overlaps else None
        return TrainingSample(
            self.fold.train[self.sample], positions, slices, stability, silhouette
        )

    def description(self) -> dict[str, Any]:
        description = describe(self.final.plan, self.final.rows.classes, self.final.rows.y)
        if routing := routing_model(self.final.estimator):
            pairs = zip(self.model.slice_names(), routing[1].models_, strict=True)
            description["slices"] = [{"id": name, "rows": model.n_rows} for name, model in pairs]
        if chosen := getattr(
            next(iter(self.final.estimator.estimators_), None), "best_estimator_", None
        ):
            description["chosen"] = " ".join(repr(chosen).split())
        return description

    def notes(self) -> list[str]:
        models, notes = self.final.estimator.models_, []
        if sampled := self.scored_on or _sample_size(self.final):
            notes.append(f"Trained on a sample of {sampled:,} rows.")
        if self.recipe["twin"] and not self.has_slices:
            notes.append("It has one slice, so it is flat.")
        if self.role() == "sliced" and not self.recipe["twin"]:
            notes.append("Its learner has slices. Give them as the `method` to have them judged.")
        if refusals := [model.refusal for model in models if model.refusal]:
            notes.append(
                f"{len(refusals)} tiny slices answer with their mean ({refusals[0][:200]})."
            )
        return notes


def _engines(estimator: Estimator) -> Iterator[SlicedEstimator]:
    """The estimator and, where one learner does all its work, slicewise's estimators inside that."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    estimator = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if isinstance(estimator, SlicedEstimator):
        yield estimator
        for inner in estimator.parts_ + estimator.estimators_ * (len(estimator.models_) == 1):
            yield from _engines(inner)


def _has_slices(estimator: Estimator, n_rows: int) -> bool:
    """Several models on the very same rows and target are an ensemble, not slices."""
    for engine in _engines(estimator):
        if engine.decomposition_type is Whole:
            continue
        differ = getattr(engine, "fuzzy", False) or not isinstance(engine, RoutedEstimator)
        if differ and len(engine.models_) > 1:
            return True
        if any(model.n_rows < n_rows for model in engine.models_):
            return True
    return False


def _sample_size(assembled: Assembled) -> int | None:
    """The rows that it learned from, if they are fewer than it could have had."""
    limits = [getattr(engine, "max_rows", None) for engine in _engines(assembled.estimator)]
    limit = min(filter(None, limits), default=None)
    return limit if limit and limit < len(assembled.rows.known) else None


def _planned_with_labels(model: StudyModel) -> bool:
    steps, router = routing_model(model.estimator) or ([], model.estimator)
    clusterings = getattr(router.router_, "clusterings", [])
    clusterers = [each.cells.clusterer for each in clusterings if each.cells.clusterer is not None]
    return any(
        get_tags(step).target_tags.required
        or getattr(step, "target_means_", None)
        or getattr(step, "relevance", 0)
        for step in [*(model.view or model.representation), *steps, *clusterers]
    )


def run(job: Job) -> None:
    evaluation = _Evaluation(job)
    model, dataset = evaluation.model, evaluation.prepared.dataset
    folds = {
        fold.name: evaluation.score(fold) for fold in evaluation.prepared.folds if len(fold.test)
    }
    unscored = dataset.X[left_to_final_model(dataset, evaluation.prepared.folds)]
    result = ModelResult(
        folds=folds,
        role=evaluation.role(),
        probabilities=evaluation.probabilities,
        dimensions=evaluation.final.rows.X.shape[1],
        description=evaluation.description(),
        slice_names=model.slice_names(),
        sample=evaluation.training_sample(),
        unscored_predictions=model.decisions(model.outputs(unscored))
        if len(unscored)
        else np.zeros(0),
        scored_on=evaluation.scored_on,
        saved_on=_sample_size(evaluation.final),
        notes=evaluation.notes(),
    )
    save(model, job.outputs["model"])
    write_yaml(job.outputs["description"], result.description)
    with new_store(job.outputs["scores"]) as put:
        put("result", result)


def on_failure(job: Job, cause: str) -> None:
    save_failure(cause, job.outputs["model"])
    write_yaml(job.outputs["description"], {"failure": cause})
    store_failure(job.outputs["scores"], cause)
