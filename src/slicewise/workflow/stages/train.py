"""Fit one shard of a model's slices: every n-th pair of fold and slice."""

import time
from itertools import count

from slicewise.config.components import build
from slicewise.files.store import arrays_in, fetch, new_store
from slicewise.workflow.job import Job
from slicewise.workflow.stages.prepared import Prepared

OF_ONE_MODEL = True


def run(job: Job) -> None:
    prepared, estimator = Prepared.read(job), build(job.settings["estimator"])
    (shard, n_shards), pair_numbers = job.settings["share"], count()
    with new_store(job.outputs["shard"]) as put:
        for fold in prepared.folds:
            plan, _ = fetch(job.input("plans"), fold.name)
            planned = arrays_in(plan)  # A search's plan has fitted members, which models take over.
            pieces = [piece for piece in plan.slices if next(pair_numbers) % n_shards == shard]
            fitted, seconds = [], 0.0
            if pieces:
                rows = prepared.training_rows(fold, job.input("embedding"))
                started = time.perf_counter()
                fitted = estimator.fit_slices(rows, pieces, fold.seed)
                seconds = time.perf_counter() - started
            by_id = dict(zip((piece.id for piece in pieces), fitted, strict=True))
            put(fold.name, (by_id, seconds), planned)
