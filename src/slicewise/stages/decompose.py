"""Plan each fold's slices."""

import time
from collections import Counter

from slicewise.data.folds import final_fold
from slicewise.decompositions.describing import describe
from slicewise.files.store import new_store, store_failure
from slicewise.files.writing import write_yaml
from slicewise.recipes.components import import_class
from slicewise.recipes.methods import build_settings
from slicewise.stages.folds import Prepared
from slicewise.stages.job import Job


def run(job: Job) -> None:
    prepared, embedding = Prepared.read(job.inputs["prepared"]), job.inputs.get("embedding")
    kind = import_class(f"slicewise.{job.settings['decomposition']}")
    decomposition = kind(**build_settings(job.settings["settings"]))
    scored_kinds: Counter[str] = Counter()
    with new_store(job.outputs["plans"]) as put:
        for fold in prepared.folds:
            rows = (
                prepared.embedded(fold, embedding)
                if embedding
                else prepared.training_rows(fold, None)
            )
            started = time.perf_counter()
            if fold.role == "final" and scored_kinds:
                # With more rows it might choose another kind of model than the one that was scored.
                plan = decomposition.plan(rows, fold.seed, kind=scored_kinds.most_common(1)[0][0])
            else:
                plan = decomposition.plan(rows, fold.seed)
            if fold.role == "test" and plan.kind:
                scored_kinds[plan.kind] += 1
            put(fold.name, (plan, time.perf_counter() - started))
            if fold is final_fold(prepared.folds):
                write_yaml(job.outputs["description"], describe(plan, rows.classes, rows.y))


def on_failure(job: Job, cause: str) -> None:
    store_failure(job.outputs["plans"], cause)
    write_yaml(job.outputs["description"], {"failure": cause})
