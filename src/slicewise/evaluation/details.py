"""A model's figures beyond the leaderboard: by fold, by slice and by class."""

from typing import Any

import numpy as np

from slicewise.core.arrays import Array
from slicewise.data.dataset import Dataset
from slicewise.evaluation.contest import Contest
from slicewise.evaluation.intervals import LEVEL, verdict_of
from slicewise.evaluation.metrics import METRICS, Predictions

_CALIBRATION_EDGES = np.array([0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97])
_RESIDUAL_POINTS = 1500
_LEAST_ROWS_FOR_GAIN = 10
_LEAST_LISTED_SHARE = 0.03


def model_details(
    contest: Contest, name: str, description: dict[str, Any], profile: dict[str, Any] | None
) -> dict[str, Any]:
    facts, predictions, classes = (
        contest.facts(name),
        contest.predictions(name),
        contest.dataset.classes,
    )
    if profile and profile["slices"]:
        slices = _routed_slices(contest, name, description["slices"], profile["slices"])
    else:
        slices = _sided_slices(predictions, classes, description["slices"])
    details = {
        "sliced": facts.role == "sliced",
        "folds": facts.fold_scores,
        "tree": description.get("tree"),
        "members": description.get("members", []),
        "chosen": description.get("chosen", {}),
        "silhouette": profile and profile["silhouette"],
        "slices": slices,
    }
    if classes is None:
        shown = predictions.take(
            np.arange(len(predictions.y))[:: len(predictions.y) // _RESIDUAL_POINTS + 1]
        )
        return details | {"residuals": [shown.decisions, shown.y - shown.decisions]}
    pairs, counts = np.unique(
        predictions.y * len(classes) + predictions.decisions, return_counts=True
    )
    details["confusions"] = np.column_stack([*np.divmod(pairs, len(classes)), counts])
    has_probabilities = facts.scores["log_loss"] is not None
    return details | {"calibration": _calibration(predictions) if has_probabilities else None}


def _calibration(predictions: Predictions) -> list[list[float]]:
    """For each band of confidence: its mean, the share of right predictions, and the rows."""
    confidence, right = (
        predictions.outputs.max(axis=1),
        predictions.outputs.argmax(axis=1) == predictions.y,
    )
    band = np.digitize(confidence, _CALIBRATION_EDGES)
    return [
        [confidence[band == n].mean(), right[band == n].mean(), (band == n).sum()]
        for n in np.unique(band)
    ]


def _sided_slices(
    predictions: Predictions, classes: Array | None, slices: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """A split's accuracy: how often held-out rows of its classes get more probability on their own side."""

    def accuracy(sides: list[list[Any]]) -> float | None:
        left, right = (np.isin(np.asarray(classes), side) for side in sides)
        under = predictions.take((left | right)[predictions.y])
        goes_right = under.outputs @ right > under.outputs @ left
        return float(np.mean(goes_right == right[under.y])) if len(under.y) else None

    return [
        piece | ({"accuracy": accuracy(piece["sides"])} if "sides" in piece else {})
        for piece in slices
    ]


def _routed_slices(
    contest: Contest, name: str, slices: list[dict[str, Any]], profiles: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Each slice's held-out score, and its gain over the twin, corrected for the number of slices."""
    metric, predictions, twin = contest.metric, contest.predictions(name), contest.twin(name)
    # Exact rules group rows as stated. But they were chosen for their gains, so those would flatter.
    is_fair = contest.recipes[name]["method"] != "scorecard"
    twin_predictions = contest.predictions(twin) if twin and is_fair else None
    slice_of = np.concatenate(
        [contest.results[name].folds[fold.name].slices for fold in contest.tests]
    )
    stability = dict(enumerate(contest.facts(name).stability or []))
    entries = []
    for number, (piece, profile) in enumerate(zip(slices, profiles, strict=True)):
        rows = np.flatnonzero(slice_of == number)
        n_rows = len(np.unique(contest.scored.rows[rows]))
        losses = metric.losses(predictions.take(rows)) if n_rows else np.array([np.nan])
        entry = piece | profile | {"stability": stability.get(number), "test_rows": n_rows}
        entry[metric.name] = metric.value(losses.mean())
        if contest.scoring.positive is not None and n_rows:
            entry["roc_auc"] = METRICS["roc_auc"].score(predictions.take(rows))
        if twin_predictions and n_rows >= _LEAST_ROWS_FOR_GAIN and not np.isnan(losses).any():
            gains = metric.losses(twin_predictions.take(rows)) - losses
            gain = contest.estimate(gains, LEVEL / len(slices), rows)
            entry |= {"gain_mean": gain.mean, "gain_low": gain.low, "gain_high": gain.high}
            entry["verdict"] = verdict_of(gain)
        entries.append(entry)
    return entries


def target_text(dataset: Dataset, y: Array) -> str | None:
    """The mean, or the commonest classes. Of two classes, the rarer one's rate."""
    if not len(y):
        return None
    if dataset.classes is None:
        return f"mean {METRICS['mae'].show(y.mean())}"
    shares = np.bincount(y, minlength=len(dataset.classes)) / len(y)
    if len(shares) == 2:
        rarer = int(np.mean(dataset.y[dataset.labelled]) <= 0.5)
        return f"{dataset.classes[rarer]} ({shares[rarer]:.1%})"
    commonest = np.argsort(-shares, kind="stable")[:3]
    listed = commonest[shares[commonest] >= _LEAST_LISTED_SHARE]
    return ", ".join(f"{dataset.classes[code]} ({shares[code]:.0%})" for code in listed)
