"""Assemble the final model, and save it with its slices."""

from typing import Any

import numpy as np
import pyarrow as pa

from slicewise.core.arrays import Estimator, blocks
from slicewise.core.seeds import sample_of
from slicewise.data.folds import final_fold
from slicewise.decompositions.describing import describe
from slicewise.evaluation.results import write_table
from slicewise.files.store import fetch
from slicewise.files.writing import write_yaml
from slicewise.models.novelty import Novelty
from slicewise.models.routing import routing_model
from slicewise.models.saving import save
from slicewise.models.study_model import StudyModel
from slicewise.representations.coding import encoder_of
from slicewise.workflow.job import Job
from slicewise.workflow.stages.assembling import Assembled, Assembler
from slicewise.workflow.stages.prepared import Prepared

OF_ONE_MODEL = True
_NOVELTY_ROWS = 5000


def run(job: Job) -> None:
    prepared = Prepared.read(job, with_values=True)
    dataset, fold, assembler = (
        prepared.dataset,
        final_fold(prepared.folds),
        Assembler(job, prepared),
    )
    final, steps = assembler.assemble(fold), fetch(job.input("steps"), "final")
    sample = dataset.parsed[sample_of(fold.train, _NOVELTY_ROWS, fold.seed)]
    model = StudyModel(
        assembler.recipe["name"],
        dataset.target,
        dataset.columns,
        dataset.X.shape[1],
        steps,
        fetch(job.input("view_steps"), "final") if assembler.recipe["routes_on_view"] else None,
        final.estimator,
        assembler.scoring.decision_costs(final.estimator),
        Novelty.fit(encoder_of(steps[0]).transform(sample), fold.seed),
    )
    save(model, job.outputs["model"])
    write_yaml(job.outputs["description"], _description(model, final))
    parts = blocks(len(dataset.y) if model.slice_names() else 0, 50_000)
    slices = np.concatenate(
        [np.zeros(0, int), *(model.slices(dataset.parsed[part]) for part in parts)]
    )
    names = pa.array(model.slice_names(), pa.string()).take(slices)
    columns = {"position": np.arange(len(slices)), "slice": slices, "name": names}
    write_table(job.outputs["slices"], pa.table(columns))


def _description(model: StudyModel, final: Assembled) -> dict[str, Any]:
    description = describe(final.plan, final.rows.classes, final.rows.y)
    if routing := routing_model(final.estimator):
        pairs = zip(model.slice_names(), routing[1].models_, strict=False)
        description["slices"] = [{"id": name, "rows": piece.n_rows} for name, piece in pairs]
    learner: Estimator = next(iter(final.estimator.estimators_), None)
    if len(final.estimator.models_) == 1 and hasattr(learner, "search_"):
        description["members"] = learner.members_
        description["chosen"] = {
            key: value for key, value in learner.settings_.items() if key != "gains"
        }
    return description
