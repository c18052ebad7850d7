"""Fit a sliced model again on random slices, if it beats its twin."""

import numpy as np
from sklearn.base import clone

from slicewise.core.arrays import Estimator, Matrix
from slicewise.core.rows import Rows
from slicewise.data.folds import Fold
from slicewise.evaluation.results import FoldResult, write_predictions
from slicewise.workflow.job import Job
from slicewise.workflow.stages.assembling import Assembler
from slicewise.workflow.stages.contests import read_contest
from slicewise.workflow.stages.prepared import Prepared

OF_ONE_MODEL = True


def run(job: Job) -> None:
    prepared = Prepared.read(job)
    contest, assembler = read_contest(job, prepared), Assembler(job, prepared)
    name, results = assembler.recipe["name"], []
    if (twin := contest.twin(name)) and contest.gain(name, twin).low > 0:
        results = [(fold, _on_random_slices(assembler, fold)) for fold in prepared.tests]
    write_predictions(job.outputs["control"], prepared.dataset, results, probabilities=False)


def _on_random_slices(assembler: Assembler, fold: Fold) -> FoldResult:
    assembled, X = assembler.assemble(fold), assembler.test_rows(fold)[0]
    estimator, rows, view = assembled.estimator, assembled.rows, assembled.routed_on
    generator = np.random.default_rng(fold.seed)
    if pieces := assembled.plan.control:
        fitted = estimator.fit_slices(rows, pieces, fold.seed)
        control = estimator.assemble(rows, assembled.plan, fitted, fold.seed, view)
    else:
        control = _at_random(estimator, rows, view[generator.permutation(len(rows))], fold.seed)
    routed_on = view[generator.integers(len(rows), size=X.shape[0])]
    outputs, decisions = assembler.answer(control, X, routed_on)
    return FoldResult(outputs, decisions, np.full(len(decisions), -1))


def _at_random(estimator: Estimator, rows: Rows, shuffled_view: Matrix, seed: int) -> Estimator:
    """Planned on other rows' features, slices keep their sizes and lose their meaning."""
    parts = [_at_random(part, rows, shuffled_view, seed) for part in estimator.parts_]
    control = clone(estimator).set_params(**estimator.random_slices)
    return control.fit_rows(rows, seed, shuffled_view, parts)
