"""Fit one shard of a model's slices: every n-th pair of fold and slice."""

import time
from itertools import count

from slicewise.files.store import fetch, new_store
from slicewise.recipes.methods import build_estimator
from slicewise.stages.folds import Prepared
from slicewise.stages.job import Job, store_failures


def run(job: Job) -> None:
    prepared, estimator = (
        Prepared.read(job.inputs["prepared"]),
        build_estimator(job.settings["model"]),
    )
    shard, n_shards, pair = job.settings["shard"], job.settings["shards"], count()
    with new_store(job.outputs["shard"]) as put:
        for fold in prepared.folds:
            plan, _ = fetch(job.inputs["plans"], fold.name)
            own = [piece for piece in plan.slices if next(pair) % n_shards == shard]
            fitted, seconds = [], 0.0
            if own:
                rows, started = (
                    prepared.embedded(fold, job.inputs["embedding"]),
                    time.perf_counter(),
                )
                fitted = estimator.fit_slices(rows, own, fold.seed)
                seconds = time.perf_counter() - started
            put(
                fold.name,
                ({piece.id: each for piece, each in zip(own, fitted, strict=True)}, seconds),
            )


on_failure = store_failures
