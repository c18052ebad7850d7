"""The control: the best sliced model again, with its slices drawn at random."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from slicewise.data.folds import Fold
from slicewise.evaluation.intervals import verdict_of
from slicewise.evaluation.metrics import Answers
from slicewise.evaluation.results import Field
from slicewise.foundation.arrays import Estimator, Matrix
from slicewise.foundation.rows import Rows
from slicewise.models.study_model import apply_steps, routing_model
from slicewise.stages.assembling import Assembler


def _at_random(estimator: Estimator, rows: Rows, shuffled_view: Matrix, seed: int) -> Estimator:
    """Planned on other rows' features, slices keep their sizes and lose their meaning."""
    parts = [_at_random(part, rows, shuffled_view, seed) for part in estimator.parts_]
    control = clone(estimator)
    if hasattr(control, "split"):
        control.set_params(split="random", tree=None)
    return control.fit_rows(rows, seed, shuffled_view, parts)


def _answer(assembler: Assembler, name: str, fold: Fold) -> tuple[Any, Any]:
    assembled, X = assembler.assemble(name, fold), assembler.test_rows(name, fold)[0]
    steps, estimator = routing_model(assembled.estimator) or ([], assembled.estimator)
    rows = replace(assembled.rows, X=apply_steps(steps, assembled.rows.X))
    view, generator = rows.X if steps else assembled.routed_on, np.random.default_rng(fold.seed)
    control = _at_random(estimator, rows, view[generator.permutation(len(rows))], fold.seed)
    return assembler.answer(
        control, apply_steps(steps, X), view[generator.integers(len(rows), size=X.shape[0])]
    )


def random_control(field: Field, assembler: Assembler, name: str) -> dict[str, Any]:
    outputs, decisions = zip(*(_answer(assembler, name, fold) for fold in field.tests), strict=True)
    answers = Answers(
        field.dataset.y[field.design.rows],
        np.concatenate(outputs),
        np.concatenate(decisions),
        field.costs,
    )
    losses = field.metric.losses(answers)
    gain = field.estimate(losses - field.losses(name))
    return {
        "model": name,
        "score": field.metric.value(field.losses(name).mean()),
        "control_score": field.metric.value(losses.mean()),
        "gain": asdict(gain),
        "verdict": verdict_of(gain.mean, gain.p_value),
    }
