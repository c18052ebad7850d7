"""What a user needs to know of the saved model, and the sentences that say it."""

from typing import Any

import numpy as np

from slicewise.evaluation.contest import Contest
from slicewise.evaluation.metrics import METRICS, Predictions
from slicewise.evaluation.two_classes import two_class_findings

_NAMED_COLUMNS = 4
_LISTED_WEAK_SPOTS = 3
_number = METRICS["rmse"].show


def about_saved_model(contest: Contest, name: str, examined: dict[str, Any]) -> dict[str, Any]:
    """`examined` has its weak spots, importances and intervals."""
    two_classes = two_class_findings(contest, name)
    errors = (
        _percentage_errors(contest.predictions(name)) if contest.dataset.classes is None else None
    )
    for spot in examined["weak_spots"] or []:
        spot["text"] = _weakness(spot)
    lines = [
        two_classes and two_classes["text"],
        _errors_line(errors, examined["intervals"]),
        _drivers_line(examined["importances"]),
        *_weak_spot_lines(examined["weak_spots"]),
    ]
    return examined | {
        "two_classes": two_classes,
        "percentage_errors": errors,
        "lines": list(filter(None, lines)),
    }


def _percentage_errors(predictions: Predictions) -> dict[str, float] | None:
    """Only for amounts that are hardly ever zero."""
    y = predictions.y
    if y.min() < 0 or np.mean(y == 0) > 0.05:
        return None
    shares = np.abs(predictions.decisions - y)[y > 0] / y[y > 0]
    within = {f"within_{limit}": np.mean(shares <= limit / 100) for limit in (10, 25)}
    return {"median": float(np.median(shares)), "mean": shares.mean(), **within}


def _errors_line(errors: dict[str, float] | None, intervals: dict[str, Any] | None) -> str:
    sentences = []
    if errors:
        sentences.append(
            f"Half of its predictions are within {errors['median']:.1%} of the truth, and "
            f"{errors['within_25']:.0%} within 25%; the mean percentage error is {errors['mean']:.1%}."
        )
    if intervals:
        low, _, high = map(_number, intervals["widths"])
        width = low if low == high else f"mostly {low} to {high}"
        sentences.append(f"Its 90% prediction intervals are {width} wide.")
        if intervals["coverage"] is not None:
            sentences.append(f"They cover {intervals['coverage']:.1%} of the test rows.")
    return " ".join(sentences)


def _drivers_line(importances: list[dict[str, Any]]) -> str | None:
    names = [entry["column"] for entry in importances if entry["low"] > 0][:_NAMED_COLUMNS]
    return f"It relies most on: {', '.join(names)}." if names else None


def _weak_spot_lines(spots: list[dict[str, Any]] | None) -> list[str]:
    if spots is None:
        return []
    lines = [
        f"Weak where {spot['rule']} ({spot['rows']:,} rows): {spot['text']}." for spot in spots
    ]
    if (more := len(lines) - _LISTED_WEAK_SPOTS) > 0:
        return [*lines[:_LISTED_WEAK_SPOTS], f"weak_spots.csv has {more} more."]
    return lines or ["No group of rows was confirmed on which it is weak."]


def _weakness(spot: dict[str, Any]) -> str:
    if spot["weakness"] == "bias":
        if spot["class"] is None:
            predicted, actual = _number(spot["predicted"]), _number(spot["actual"])
            return f"it predicts {predicted} on average, and the truth is {actual}"
        return f"it expects {spot['predicted']:.1%} to be {spot['class']!r}, and {spot['actual']:.1%} are"
    label = "RMSE" if spot["class"] is None else f"ROC AUC for {spot['class']!r}"
    show = _number if spot["class"] is None else "{:.2f}".format
    score, low, high, elsewhere = (show(spot[key]) for key in ("score", "low", "high", "elsewhere"))
    return f"{label} is {score} (95% interval {low} to {high}), against {elsewhere} elsewhere"
