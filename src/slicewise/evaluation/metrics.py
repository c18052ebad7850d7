"""Every metric as a loss for each row, so that one paired test serves all.

The losses' mean is the metric (or one minus it). For a metric that is no plain mean, each
row's loss is that mean plus the row's influence on it, which gives the right variance.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from slicewise.config.metric_names import MetricName
from slicewise.core.arrays import Array


@dataclass(frozen=True)
class Predictions:
    """The truth, the outputs and the decisions for some rows. Classes are given by position."""

    y: Array
    outputs: Array
    decisions: Array
    costs: Array | None = None
    least_probabilities: Array | None = None

    def take(self, rows: Array) -> Predictions:
        return replace(
            self, y=self.y[rows], outputs=self.outputs[rows], decisions=self.decisions[rows]
        )


def _errors(predictions: Predictions) -> Array:
    return np.asarray(predictions.decisions != predictions.y, dtype=float)


def _balanced_errors(predictions: Predictions) -> Array:
    _, codes, counts = np.unique(predictions.y, return_inverse=True, return_counts=True)
    errors = _errors(predictions)
    rates = np.bincount(codes, errors) / counts
    return np.asarray(rates.mean() + (errors - rates[codes]) * counts.mean() / counts[codes])


def _f1_losses(predictions: Predictions) -> Array:
    y, guess, n_classes = predictions.y, predictions.decisions, predictions.outputs.shape[1]
    mentions = np.bincount(y, minlength=n_classes) + np.bincount(guess, minlength=n_classes)
    share = np.divide(1, mentions, out=np.zeros(n_classes), where=mentions > 0)
    f1 = 2 * np.bincount(y, y == guess, n_classes) * share
    influence = (2 * (y == guess) - f1[y]) * share[y] - f1[guess] * share[guess]
    return np.asarray(1 - (f1.sum() + len(y) * influence) / np.count_nonzero(mentions))


def _auc_losses(predictions: Predictions) -> Array:
    """One class against the rest, averaged, with DeLong's placements as the influences.

    On one class it is undefined, and NaN.
    """
    present = np.unique(predictions.y)
    if len(present) < 2:
        return np.full(len(predictions.y), np.nan)
    losses = np.zeros(len(predictions.y))
    for code in present:
        inside, scores = predictions.y == code, predictions.outputs[:, code]
        ranks, placed = rankdata(scores), np.empty(len(scores))
        placed[inside] = (ranks[inside] - rankdata(scores[inside])) / (~inside).sum()
        placed[~inside] = 1 - (ranks[~inside] - rankdata(scores[~inside])) / inside.sum()
        auc = placed[inside].mean()
        losses += 1 - auc - (placed - auc) / np.where(inside, inside.mean(), 1 - inside.mean())
    return losses / len(present)


def _log_losses(predictions: Predictions) -> Array:
    true = predictions.outputs[np.arange(len(predictions.y)), predictions.y]
    floors = predictions.least_probabilities
    least = 1e-15 if floors is None else floors[predictions.y]
    return np.asarray(-np.log(np.maximum(true, least), dtype=float))


def _costs(predictions: Predictions) -> Array:
    assert predictions.costs is not None
    return np.asarray(predictions.costs[predictions.y, predictions.decisions])


def _rmse_losses(predictions: Predictions) -> Array:
    squares = (predictions.decisions - predictions.y) ** 2
    rmse = np.sqrt(squares.mean())
    return np.asarray(rmse / 2 + squares / (2 * rmse) if rmse else squares)


def _rounded(value: float, digits: int, sign: str = "") -> str:
    """With an exponent only where the zeros would be too many to count."""
    value = float(f"{value:.{digits}g}")
    return f"{value:{sign}.10f}".rstrip("0") if 1e-7 < abs(value) < 1e-4 else f"{value:{sign},.10g}"


@dataclass(frozen=True)
class Metric:
    """A `share` is one minus the loss. A `counted` one moves in steps of a row's decision."""

    name: MetricName
    label: str
    losses: Callable[[Predictions], Array]
    share: bool = False
    counted: bool = False

    def value(self, loss: float) -> float:
        return float(1 - loss if self.share else loss)

    def score(self, predictions: Predictions) -> float:
        return self.value(self.losses(predictions).mean())

    def bounded(self, loss: float) -> float:
        """An interval's end, within what the metric can be. Costs may be negative."""
        return loss if self.name == "cost" else float(np.clip(loss, 0, 1 if self.share else None))

    def show(self, value: float | None) -> str:
        if value is None or np.isnan(value):
            return "undefined"
        return f"{value:.2%}" if self.share else _rounded(value, 4)

    def show_gain(self, gain: float) -> str:
        return f"{100 * gain:+.2f}" if self.share else _rounded(gain, 3, "+")

    @property
    def gain_unit(self) -> str:
        return " points" if self.share else ""


METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", _errors, share=True, counted=True),
        Metric(
            "balanced_accuracy", "balanced accuracy", _balanced_errors, share=True, counted=True
        ),
        Metric("macro_f1", "macro F1", _f1_losses, share=True, counted=True),
        Metric("roc_auc", "ROC AUC", _auc_losses, share=True),
        Metric("log_loss", "log-loss", _log_losses),
        Metric("cost", "mean cost", _costs, counted=True),
        Metric("rmse", "RMSE", _rmse_losses),
        Metric("mae", "MAE", lambda predictions: np.abs(predictions.decisions - predictions.y)),
    )
}


def all_scores(
    predictions: Predictions, classify: bool, probabilities: bool = True
) -> dict[str, float | None]:
    names = ["accuracy", "balanced_accuracy", "macro_f1"] if classify else ["rmse", "mae"]
    if classify and probabilities:
        names += ["log_loss", "roc_auc"] if predictions.outputs.shape[1] == 2 else ["log_loss"]
    if predictions.costs is not None:
        names.append("cost")
    scores: dict[str, float | None] = {name: METRICS[name].score(predictions) for name in names}
    if classify:
        return scores | {"log_loss": scores.get("log_loss")}
    variance = predictions.y.var()
    return scores | {
        "r2": float(1 - np.mean((predictions.decisions - predictions.y) ** 2) / variance)
        if variance
        else None
    }
