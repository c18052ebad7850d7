"""One row for each model: its scores, its cost, and its gain over its flat twin."""

from typing import Any

import numpy as np

from slicewise.evaluation.contest import Contest
from slicewise.evaluation.gains import Gains
from slicewise.evaluation.intervals import LEVEL
from slicewise.evaluation.metrics import all_scores


def leaderboard(contest: Contest, gains: dict[str, Gains]) -> list[dict[str, Any]]:
    """Best first, and failed models last."""
    scored = [
        _identity(contest, name)
        | _scores(contest, name)
        | _against_twin(contest, gains.get(name))
        | _about(contest, name)
        for name in contest.ranked(list(contest.results))
    ]
    failed = [
        _identity(contest, name) | {"status": "failed", "note": cause}
        for name, cause in contest.failures.items()
    ]
    return scored + failed


def _identity(contest: Contest, name: str) -> dict[str, Any]:
    recipe = contest.recipes[name]
    return {
        "model": name,
        "method": recipe["method"],
        "representation": recipe["representation"]["name"],
        "learner": recipe["learner_name"],
    }


def _scores(contest: Contest, name: str) -> dict[str, Any]:
    result, metric = contest.results[name], contest.metric
    loss = contest.estimate(contest.losses(name))
    low, high = sorted(metric.value(metric.bounded(end)) for end in (loss.low, loss.high))
    folds = [result.folds[fold.name] for fold in contest.tests]
    classify = contest.dataset.classes is not None
    return {
        **all_scores(contest.answers(name), classify, result.probabilities),
        metric.name: metric.value(loss.mean),
        "low": low,
        "high": high,
        # Medians, since the first fold also pays for loading code.
        "fit_seconds": float(np.median([fold.fit_seconds for fold in folds])),
        "predict_seconds": float(np.median([fold.predict_seconds for fold in folds])),
    }


def _against_twin(contest: Contest, gains: Gains | None) -> dict[str, Any]:
    if gains is None:
        return dict.fromkeys(
            ("verdict", "counterpart", "gain", "gain_low", "gain_high", "p_value", "random_slices")
        )
    gain = gains.over[gains.twin]
    return {
        "verdict": gains.verdict,
        "counterpart": gains.twin,
        "gain": gain.mean,
        "gain_low": gain.low,
        "gain_high": gain.high,
        "p_value": min(gain.p_value * LEVEL / contest.level, 1),
        "random_slices": gains.control and gains.control.score,
    }


def _about(contest: Contest, name: str) -> dict[str, Any]:
    result = contest.results[name]
    return {
        "role": result.role,
        "slices": len(result.description["slices"]),
        "dimensions": result.dimensions,
        "status": "ok",
        "note": " ".join(result.notes),
    }
