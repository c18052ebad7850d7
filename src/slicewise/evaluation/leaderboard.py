"""One row for each model: its scores, its cost, and its verdict against a flat model."""

from typing import Any

import numpy as np

from slicewise.evaluation.intervals import holm, verdict_of
from slicewise.evaluation.metrics import all_scores
from slicewise.evaluation.results import Field
from slicewise.recipes.methods import METHODS

_COMPARISON = ("verdict", "counterpart", "gain", "gain_low", "gain_high", "p_value")


def leaderboard(field: Field, failures: dict[str, str]) -> list[dict[str, Any]]:
    """Best first, and failed models last."""
    ranked = sorted(field.results, key=lambda name: (field.losses(name).mean(), name))
    rows = {name: _identity(field, name) | _scores(field, name) for name in ranked}
    judged = [name for name in ranked if not METHODS[field.recipes[name]["method"]].baseline]
    pairs = {name: flat for name in judged if (flat := field.counterpart(name))}
    gains = [field.gain(name, flat) for name, flat in pairs.items()]
    corrected = holm([gain.p_value for gain in gains])
    for (name, flat), gain, p_value in zip(pairs.items(), gains, corrected, strict=True):
        found = verdict_of(gain.mean, p_value), flat, gain.mean, gain.low, gain.high, p_value
        rows[name] |= dict(zip(_COMPARISON, found, strict=True))
    failed = [
        _identity(field, name) | {"status": "failed", "note": cause}
        for name, cause in failures.items()
    ]
    return [*rows.values(), *failed]


def _identity(field: Field, name: str) -> dict[str, Any]:
    recipe = field.recipes[name]
    return {
        "model": name,
        "method": recipe["method"],
        "representation": recipe["representation"]["name"],
        "learner": recipe["learner_name"],
    }


def _scores(field: Field, name: str) -> dict[str, Any]:
    result, metric = field.results[name], field.metric
    loss = field.estimate(field.losses(name))
    low, high = sorted(
        metric.value(np.clip(end, 0, 1 if metric.share else None)) for end in (loss.low, loss.high)
    )
    folds = [result.folds[fold.name] for fold in field.tests]
    return {
        **all_scores(field.answers(name), field.dataset.classes is not None, result.probabilities),
        metric.name: metric.value(loss.mean),
        "low": low,
        "high": high,
        # Medians, since the first fold also pays for loading code.
        "fit_seconds": float(np.median([fold.fit_seconds for fold in folds])),
        "predict_seconds": float(np.median([fold.predict_seconds for fold in folds])),
        **dict.fromkeys(_COMPARISON),
        "slices": len(result.description["slices"]),
        "dimensions": result.dimensions,
        "status": "ok",
        "note": " ".join(result.notes),
    }
