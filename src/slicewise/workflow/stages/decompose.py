"""Plan each fold's slices."""

import time
from collections import Counter

from slicewise.config.components import build
from slicewise.files.store import new_store
from slicewise.workflow.job import Job
from slicewise.workflow.stages.prepared import Prepared

OF_ONE_MODEL = True


def run(job: Job) -> None:
    prepared, decomposition = Prepared.read(job), build(job.settings["decomposition"])
    embedding = next(iter(job.inputs["embedding"]), None)
    scored_kinds: Counter[str] = Counter()
    with new_store(job.outputs["plans"]) as put:
        for fold in prepared.folds:
            rows, started = prepared.training_rows(fold, embedding), time.perf_counter()
            if fold.role == "final" and scored_kinds:
                # With more rows it might choose another kind of model than the one that was scored.
                plan = decomposition.plan(rows, fold.seed, kind=scored_kinds.most_common(1)[0][0])
            else:
                plan = decomposition.plan(rows, fold.seed)
            if fold.role == "test" and plan.kind:
                scored_kinds[plan.kind] += 1
            put(fold.name, (plan, time.perf_counter() - started))
