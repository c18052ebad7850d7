"""The control: a sliced model again, with its slices drawn at random."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from slicewise.data.folds import Fold
from slicewise.evaluation.metrics import Answers
from slicewise.foundation.arrays import Array, Estimator, Matrix
from slicewise.foundation.rows import Rows
from slicewise.models.study_model import apply_steps, routing_model
from slicewise.stages.assembling import Assembler


def on_random_slices(assembler: Assembler, name: str) -> Answers:
    """Pooled over the test folds."""
    tests = [fold for fold in assembler.prepared.folds if fold.role == "test"]
    outputs, decisions = zip(*(_answer(assembler, name, fold) for fold in tests), strict=True)
    y = np.concatenate([assembler.prepared.dataset.y[fold.test] for fold in tests])
    return assembler.scoring.answers(y, np.concatenate(outputs), np.concatenate(decisions))


def _answer(assembler: Assembler, name: str, fold: Fold) -> tuple[Array, Array]:
    assembled, X = assembler.assemble(name, fold), assembler.test_rows(name, fold)[0]
    steps, estimator = routing_model(assembled.estimator) or ([], assembled.estimator)
    rows = replace(assembled.rows, X=apply_steps(steps, assembled.rows.X))
    view = rows.X if steps else assembled.routed_on
    generator = np.random.default_rng(fold.seed)
    control = _at_random(estimator, rows, view[generator.permutation(len(rows))], fold.seed)
    return assembler.answer(
        control, apply_steps(steps, X), view[generator.integers(len(rows), size=X.shape[0])]
    )


def _at_random(estimator: Estimator, rows: Rows, shuffled_view: Matrix, seed: int) -> Estimator:
    """Planned on other rows' features, slices keep their sizes and lose their meaning."""
    parts = [_at_random(part, rows, shuffled_view, seed) for part in estimator.parts_]
    control = clone(estimator)
    if hasattr(control, "split"):
        control.set_params(split="random", tree=None)
    return control.fit_rows(rows, seed, shuffled_view, parts)
