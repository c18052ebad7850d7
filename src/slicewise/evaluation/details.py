"""A model's figures beyond the leaderboard: by fold, by slice and by class."""

from dataclasses import asdict
from typing import Any

import numpy as np

from slicewise.evaluation.contest import Contest
from slicewise.evaluation.intervals import LEVEL, verdict_of
from slicewise.evaluation.metrics import Answers, all_scores
from slicewise.evaluation.rules import RuleFinder
from slicewise.foundation.arrays import Array

_CALIBRATION_EDGES = np.array([0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97])
_RESIDUAL_POINTS = 1500
_LEAST_ROWS_FOR_GAIN = 10


def model_details(contest: Contest, name: str) -> dict[str, Any]:
    result, answers, classes = contest.results[name], contest.answers(name), contest.dataset.classes
    details = {
        "sliced": result.role == "sliced",
        "folds": [
            {
                "fold": fold.name,
                **all_scores(
                    contest.answers(name, [fold]), classes is not None, result.probabilities
                ),
            }
            for fold in contest.tests
        ],
        "tree": result.description.get("tree"),
        "silhouette": result.sample.silhouette,
        "slices": _routed_slices(contest, name)
        if result.slice_names
        else _sided_slices(contest, name),
    }
    if classes is None:
        shown = answers.take(np.arange(len(answers.y))[:: len(answers.y) // _RESIDUAL_POINTS + 1])
        return details | {"residuals": [shown.decisions, shown.y - shown.decisions]}
    pairs, counts = np.unique(answers.y * len(classes) + answers.decisions, return_counts=True)
    details["confusions"] = np.column_stack([*np.divmod(pairs, len(classes)), counts])
    return details | {"calibration": _calibration(answers) if result.probabilities else None}


def _calibration(answers: Answers) -> list[list[float]]:
    """For each band of confidence: its mean, the share of right answers, and the rows."""
    confidence, right = answers.outputs.max(axis=1), answers.outputs.argmax(axis=1) == answers.y
    band = np.digitize(confidence, _CALIBRATION_EDGES)
    return [
        [confidence[band == n].mean(), right[band == n].mean(), (band == n).sum()]
        for n in np.unique(band)
    ]


def _sided_slices(contest: Contest, name: str) -> list[dict[str, Any]]:
    """A split's accuracy: how often held-out rows of its classes get more probability on their own side."""
    answers, slices = contest.answers(name), contest.results[name].description["slices"]

    def accuracy(sides: list[list[Any]]) -> float | None:
        left, right = (np.isin(np.asarray(contest.dataset.classes), side) for side in sides)
        own = answers.take((left | right)[answers.y])
        return (
            float(np.mean((own.outputs @ right > own.outputs @ left) == right[own.y]))
            if len(own.y)
            else None
        )

    return [
        piece | ({"accuracy": accuracy(piece["sides"])} if "sides" in piece else {})
        for piece in slices
    ]


def _routed_slices(contest: Contest, name: str) -> list[dict[str, Any]]:
    """Each slice's held-out score, and its gain over the twin, corrected for the number of slices."""
    result, metric, flat = contest.results[name], contest.metric, contest.twin(name)
    sample, own = result.sample, contest.answers(name)
    other = contest.answers(flat) if flat else None
    slice_of = np.concatenate([_slices_in(result.folds[fold.name]) for fold in contest.tests])
    entries = []
    for number, piece in enumerate(result.description["slices"]):
        rows = np.flatnonzero(slice_of == number)
        entry = piece | {
            "id": result.slice_names[number],
            "share": float(np.mean(sample.slices == number)),
            "stability": None if sample.stability is None else sample.stability[number],
            "test_rows": len(np.unique(contest.design.rows[rows])),
        }
        losses = metric.losses(own.take(rows)) if len(rows) else np.array([np.nan])
        defined = not np.isnan(losses).any()
        entry[metric.name] = metric.value(losses.mean()) if defined else None
        if defined and other is not None and entry["test_rows"] >= _LEAST_ROWS_FOR_GAIN:
            level = LEVEL / len(result.slice_names)
            gain = contest.estimate(metric.losses(other.take(rows)) - losses, level, rows)
            entry |= {
                f"gain_{key}": value for key, value in asdict(gain).items() if key != "p_value"
            }
            entry["verdict"] = verdict_of(gain)
        entries.append(entry)
    return entries


def _slices_in(fold: Any) -> Array:
    return np.full(len(fold.decisions), -1) if fold.slices is None else np.asarray(fold.slices)


def cluster_profiles(contest: Contest, name: str) -> list[dict[str, Any]]:
    """What each slice of a routed model holds: a rule where columns have names, and its target."""
    dataset, result = contest.dataset, contest.results[name]
    rows = result.sample.rows
    finder = dataset.columns and RuleFinder(dataset.columns, dataset.X[rows])
    profiles = []
    for number in range(len(result.slice_names)):
        inside = np.asarray(result.sample.slices == number)
        y, holds = dataset.y[rows[inside & dataset.labelled[rows]]], None
        if len(y) and dataset.classes is None:
            holds = f"mean {contest.metric.show(y.mean())}"
        elif len(y) and dataset.classes is not None:
            shares = np.bincount(y) / len(y)
            common = [
                code for code in np.argsort(-shares, kind="stable")[:3] if shares[code] >= 0.03
            ]
            holds = ", ".join(f"{dataset.classes[code]} ({shares[code]:.0%})" for code in common)
        profiles.append({"holds": holds} | (finder.describe(inside) if finder else {}))
    return profiles
