"""Checks on estimators' parameters, and questions about what an estimator accepts."""

import inspect
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_scalar, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from slicewise.core.arrays import FLOATS, Estimator, Matrix


def check_choice(value: Any, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_count(value: Any, name: str, at_least: int = 1, *, optional: bool = False) -> None:
    if not (optional and value is None):
        check_scalar(value, name, Integral, min_val=at_least)


def check_positive(value: Any, name: str, at_most: float | None = None) -> None:
    closed = "neither" if at_most is None else "right"
    check_scalar(value, name, Real, min_val=0, max_val=at_most, include_boundaries=closed)


def check_flag(value: Any, name: str) -> None:
    if value not in (True, False):
        raise ValueError(f"{name} must be true or false; got {value!r}.")


def checked_input(
    estimator: Estimator, X: Any, reset: bool = False, *, scan: bool = True
) -> Matrix:
    """`X` as floats, checked against the estimator's tags and, unless `reset`, against its fit.

    Without `scan`, finding blanks and infinities is left to the caller.
    """
    if not reset:
        check_is_fitted(estimator)
    takes = get_tags(estimator).input_tags
    finite = "allow-nan" if takes.allow_nan else True
    return validate_data(
        estimator,
        X,
        reset=reset,
        dtype=FLOATS,
        accept_sparse="csr" if takes.sparse else False,
        ensure_all_finite=finite if scan else False,
    )


def as_floats(X: Any) -> Matrix:
    """A transformer's output, which may be a frame or of integers."""
    return check_array(X, accept_sparse="csr", dtype=FLOATS, ensure_all_finite=False)


def takes_nan(estimator: Estimator) -> bool:
    if isinstance(estimator, Pipeline):
        return takes_nan(estimator[0])
    return bool(get_tags(estimator).input_tags.allow_nan)


def takes_sparse(estimator: Estimator) -> bool:
    return bool(get_tags(estimator).input_tags.sparse)


def weight_keyword(estimator: Estimator) -> str | None:
    """The keyword under which `fit` takes row weights, if it does."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        keyword = weight_keyword(last)
        return keyword and f"{name}__{keyword}"
    parameters = inspect.signature(estimator.fit).parameters
    forwards = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return "sample_weight" if "sample_weight" in parameters or forwards else None
