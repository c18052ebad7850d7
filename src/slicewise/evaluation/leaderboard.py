"""One row for each model: its scores, its cost, and its gain over its flat twin."""

from typing import Any

from slicewise.evaluation.contest import Contest
from slicewise.evaluation.gains import Gains
from slicewise.evaluation.intervals import LEVEL


def leaderboard(
    contest: Contest, gains: dict[str, Gains], details: dict[str, Any]
) -> list[dict[str, Any]]:
    """Best first, and failed models last."""
    scored = [
        _identity(contest, name)
        | _scores(contest, name)
        | _against_twin(contest, gains.get(name))
        | _about(contest, name, len(details[name]["slices"]))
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
    facts, metric = contest.facts(name), contest.metric
    loss = contest.estimate(contest.losses(name))
    low, high = sorted(metric.value(metric.bounded(end)) for end in (loss.low, loss.high))
    return {
        **facts.scores,
        metric.name: metric.value(loss.mean),
        "low": low,
        "high": high,
        "fit_seconds": facts.fit_seconds,
        "predict_seconds": facts.predict_seconds,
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


def _about(contest: Contest, name: str, n_slices: int) -> dict[str, Any]:
    facts = contest.facts(name)
    return {
        "role": facts.role,
        "slices": n_slices,
        "dimensions": facts.dimensions,
        "status": "ok",
        "note": " ".join(facts.notes),
    }
