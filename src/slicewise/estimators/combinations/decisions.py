"""From probabilities to the decision of least expected cost."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.rows import class_coder

# Smaller probabilities are seldom calibrated, and dividing by less would make their noise decide.
_LEAST_SHARE = 1e-3


def cost_matrix(costs: Mapping[Any, Mapping[Any, float]], classes: Array) -> Array:
    """True classes by predicted ones, from `costs[true][predicted]`. Other mistakes cost 1."""
    labels = classes.tolist()
    code_of = class_coder(classes)

    def code(label: Any) -> int:
        position = code_of(label)
        if position is None:
            raise ValueError(
                f"The costs name the class {label!r}, but the classes are {labels}. Use those names; "
                "in YAML, quote ones such as 'yes' and '007'."
            )
        return position

    matrix = 1 - np.eye(len(labels))
    for true, row in costs.items():
        for predicted, cost in row.items():
            if not isinstance(cost, Real) or not np.isfinite(float(cost)):
                raise ValueError(f"The cost of taking {true!r} for {predicted!r} is no number.")
            matrix[code(true), code(predicted)] = cost
    return matrix


def balanced_costs(shares: Array) -> Array:
    """Costs under which every class counts the same."""
    return (1 - np.eye(len(shares))) / np.maximum(shares, _LEAST_SHARE)[:, None]


def decide(proba: Array, costs: Array | None) -> Array:
    return np.asarray(proba.argmax(axis=1) if costs is None else (proba @ costs).argmin(axis=1))
