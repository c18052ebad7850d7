"""Assemble a model in each fold, predict the fold's test rows, and save the final one."""

import time
from typing import Any

import numpy as np
from sklearn.metrics import silhouette_score
from sklearn.utils import get_tags

from slicewise.data.folds import Fold, final_fold
from slicewise.decompositions.describing import describe
from slicewise.decompositions.kmeans_splits import class_counts
from slicewise.evaluation.results import FoldResult, ModelResult, Portrait
from slicewise.files.errors import InputError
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
        if self.assembler.metric.name == "log_loss" and not self.probabilities:
            raise InputError(
                "Log-loss needs probabilities, which this learner lacks. Add `calibrate: true`."
            )
        self.sample = sample_of(np.arange(len(self.fold.train)), _SAMPLE_ROWS, self.fold.seed)
        self.sample_slices = nearest_slices(self.final.estimator, self.final.routed_on[self.sample])
        self.model = self._study_model()
        self.overlaps: list[Array] = []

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
            self.assembler.decision_costs(estimator),
            novelty,
        )

    def is_sliced(self, assembled: Assembled) -> bool:
        method = self.recipe["method"]
        by_design = not METHODS[method].baseline and method != "auto"
        return by_design or routing_model(assembled.estimator) is not None

    def score(self, fold: Fold) -> FoldResult:
        assembled = self.final if fold is self.fold else self.assembler.assemble(self.name, fold)
        X, routed_on, embedding_seconds = self.assembler.test_rows(self.name, fold)
        started = time.perf_counter()
        outputs, decisions = self.assembler.answer(assembled.estimator, X, routed_on)
        seconds = time.perf_counter() - started + embedding_seconds
        slices = nearest_slices(assembled.estimator, routed_on)
        if slices is not None and fold is not self.fold:
            slices = self._as_final_slices(fold, assembled, slices)
        if not _planned_with_labels(self.final.estimator) and fold.role == "test":
            slices = self.model.slices(self.prepared.dataset.X[fold.test])
        tree = getattr(assembled.estimator, "tree_", None)
        return FoldResult(
            outputs,
            decisions,
            slices,
            self.is_sliced(assembled),
            tree,
            assembled.fit_seconds,
            seconds,
        )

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

    def portrait(self) -> Portrait:
        routing, slices = routing_model(self.final.estimator), self.sample_slices
        seen = self.final.rows.X if self.recipe["method"] == "segmented" else self.final.routed_on
        X = dense(apply_steps(routing[0] if routing else [], seen[self.sample]))
        positions = np.zeros((len(X), 2))
        if self.is_sliced(self.final):
            projected = principal_axes(X, 2, 0).project(X)
            positions[:, : projected.shape[1]] = projected
        few, silhouette = sample_of(np.arange(len(X)), _SILHOUETTE_ROWS, 0), None
        if slices is not None and 1 < len(np.unique(slices[few])) < len(few):
            silhouette = float(silhouette_score(X[few], slices[few]))
        stability = np.mean(self.overlaps, axis=0) if self.overlaps else None
        return Portrait(self.fold.train[self.sample], positions, slices, stability, silhouette)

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

    def sample_rows(self) -> int | None:
        limit = self.recipe["settings"].get("max_rows")
        return limit if limit and limit < len(self.final.rows.known) else None

    def notes(self) -> list[str]:
        models, notes = self.final.estimator.models_, []
        if sampled := self.sample_rows():
            notes.append(f"Trained on a sample of {sampled:,} rows.")
        if self.recipe["method"] == "auto" and not self.is_sliced(self.final):
            notes.append("It chose a flat model.")
        if refusals := [model.refusal for model in models if model.refusal]:
            notes.append(
                f"{len(refusals)} tiny slices answer with their mean ({refusals[0][:200]})."
            )
        return notes


def _planned_with_labels(estimator: Estimator) -> bool:
    clusterings = getattr(estimator.router_, "clusterings", [])
    clusterers = [each.cells.clusterer for each in clusterings if each.cells.clusterer is not None]
    return any(get_tags(clusterer).target_tags.required for clusterer in clusterers)


def run(job: Job) -> None:
    evaluation = _Evaluation(job)
    model, dataset = evaluation.model, evaluation.prepared.dataset
    folds = {
        fold.name: evaluation.score(fold) for fold in evaluation.prepared.folds if len(fold.test)
    }
    unlabelled = dataset.X[~dataset.labelled]
    result = ModelResult(
        folds=folds,
        sliced=evaluation.is_sliced(evaluation.final),
        probabilities=evaluation.probabilities,
        dimensions=evaluation.final.rows.X.shape[1],
        description=evaluation.description(),
        slice_names=model.slice_names(),
        portrait=evaluation.portrait(),
        unlabelled=model.decisions(model.outputs(unlabelled)) if len(unlabelled) else np.zeros(0),
        sample_rows=evaluation.sample_rows(),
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
