"""For two classes: how well the saved model ranks rows, and what each threshold would give."""

from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

from slicewise.core.arrays import Array
from slicewise.evaluation.contest import Contest
from slicewise.evaluation.metrics import METRICS

_OTHER_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_TOP_SHARES = (0.01, 0.05, 0.1, 0.2, 0.5)
_CURVE_POINTS = 200
_CALIBRATION_BANDS = 10
_BAND_ROWS = 30


def two_class_findings(contest: Contest, name: str) -> dict[str, Any] | None:
    """On the test rows. None without two classes among them, or without probabilities."""
    positive, facts, predictions = (
        contest.scoring.positive,
        contest.facts(name),
        contest.predictions(name),
    )
    if positive is None or facts.scores["log_loss"] is None or not np.ptp(predictions.y):
        return None
    chance, truth = predictions.outputs[:, positive].astype(float), predictions.y == positive
    label = np.asarray(contest.dataset.classes)[positive]
    in_force = _outcome(facts.threshold, predictions.decisions == positive, truth)
    others = [
        _outcome(each, chance > each, truth)
        for each in _OTHER_THRESHOLDS
        if each != facts.threshold
    ]
    order = np.argsort(-chance, kind="stable")
    # Rows of equal probability share their hits, so that their order in the file decides nothing.
    tie = np.unique(-chance[order], return_inverse=True)[1]
    hits = np.cumsum((np.bincount(tie, truth[order]) / np.bincount(tie))[tie])
    counts = np.unique(np.linspace(1, len(hits), _CURVE_POINTS).astype(int))
    bands = np.array_split(order, np.clip(len(order) // _BAND_ROWS, 2, _CALIBRATION_BANDS))
    findings = {
        "positive": label,
        "rate": truth.mean(),
        "roc_auc": METRICS["roc_auc"].score(predictions),
        "average_precision": average_precision_score(truth, chance),
        "threshold": facts.threshold,
        "thresholds": sorted(
            [in_force | {"in_force": True}, *others], key=lambda row: row["threshold"] or 0
        ),
        "lift": [
            _top(hits, int(share * len(hits))) for share in _TOP_SHARES if share * len(hits) >= 10
        ],
        "curve": [_top(hits, count) for count in counts],
        "calibration": [[chance[band].mean(), truth[band].mean()] for band in bands],
    }
    return findings | {"text": _text(contest, findings, in_force, others)}


def _outcome(threshold: float | None, flagged: Array, truth: Array) -> dict[str, Any]:
    return {
        "threshold": threshold,
        "in_force": False,
        "flagged": flagged.mean(),
        "precision": truth[flagged].mean() if flagged.any() else None,
        "recall": flagged[truth].mean(),
        "accuracy": np.mean(flagged == truth),
    }


def _top(hits: Array, count: int) -> dict[str, float]:
    """Of the `count` likeliest rows."""
    precision = hits[count - 1] / count
    return {
        "flagged": count / len(hits),
        "precision": precision,
        "recall": hits[count - 1] / hits[-1],
        "lift": precision * len(hits) / hits[-1],
    }


def _text(
    contest: Contest,
    findings: dict[str, Any],
    in_force: dict[str, Any],
    others: list[dict[str, Any]],
) -> str:
    scoring, label = contest.scoring, repr(str(findings["positive"]))
    if in_force["threshold"] is None:
        return "The costs decide for one class whatever its probability."
    why = "the likelier class wins"
    if scoring.threshold:
        why = "as you set it"
    elif scoring.costs is not None:
        why = "as the costs imply"
    elif scoring.decision_metric.name == "balanced_accuracy":
        why = "so that both classes count the same"
    other = next((row for row in others if row["threshold"] == 0.5), None)
    other = other or next(row for row in others if row["threshold"] == 0.3)
    return (
        f"Threshold: it predicts {label} above a probability of {in_force['threshold']:.3g} ({why}). "
        f"That flags {_flags(in_force)}; {other['threshold']} would flag {_flags(other)}. "
        f"ROC AUC is {findings['roc_auc']:.3f}."
        + ("" if scoring.costs is not None else " --threshold sets another.")
    )


def _flags(outcome: dict[str, Any]) -> str:
    if outcome["precision"] is None:
        return "no rows"
    return (
        f"{outcome['flagged']:.1%} of rows ({outcome['precision']:.0%} of them rightly, "
        f"finding {outcome['recall']:.0%})"
    )
