"""The headline: does a sliced model beat its twin, every other baseline and random slices?"""

from dataclasses import dataclass

import numpy as np

from slicewise.evaluation.contest import Contest
from slicewise.evaluation.gains import Gains

# Shares of the loss of a model that ignores the features.
_NEAR_PERFECT = 0.03
_USEFUL_OF_BLIND = 0.005
# A share of the best baseline's loss.
_USEFUL_OF_BASELINE = 0.05
# A share of the twin's loss. Luck in tuning moves a loss by less, and no interval covers that.
_NEGLIGIBLE_OF_TWIN = 0.03

TITLES = {
    "gain": "Slicing helps",
    "scale": "Slicing buys scale",
    "as random slices": "No clear gain over random slices",
    "no useful gain": "No useful gain from slicing",
    "too few rows": "Too few rows to tell whether slicing helps",
    "near perfect": "A model without slices is already near perfect",
    "none": "No verdict",
}


@dataclass(frozen=True)
class Verdict:
    """`champion` is the sliced model that the outcome is about. Without one, `reason` says why."""

    outcome: str
    champion: str | None = None
    useful_gain: float | None = None
    reason: str | None = None


def decide_verdict(contest: Contest, gains: dict[str, Gains]) -> Verdict:
    # A sliced model that failed cannot undo another's gain, but might have had one itself.
    if reason := _obstacle(contest, gains, _failed_baselines(contest)):
        return Verdict("none", reason=reason)
    best_baseline = next(iter(next(iter(gains.values())).over))
    useful = max(
        _USEFUL_OF_BASELINE * contest.regret(contest.predictions(best_baseline), contest.metric),
        _USEFUL_OF_BLIND * contest.blind_regret,
    )
    ahead = [
        name
        for name in gains
        if not gains[name].unbeaten and not is_negligible(contest, gains[name])
    ]
    proven = [name for name in ahead if gains[name].beats_random_slices]
    for name in proven:
        if _twin_had_all_rows(contest, name, gains[name]):
            return Verdict("gain", name, useful)
    if proven:
        return Verdict("scale", proven[0], useful)
    if reason := _obstacle(contest, gains, list(contest.failures)) or _failed_control(gains, ahead):
        return Verdict("none", reason=reason)
    if ahead:
        return Verdict("as random slices", ahead[0], useful)
    champion = next(iter(gains))
    if _is_near_perfect(contest, best_baseline):
        return Verdict("near perfect", champion, useful)
    # The gain over the best baseline is at most that over any one of them.
    most = min(gain.high for gain in gains[champion].over.values())
    ruled_out = most < useful or not gains[champion].unbeaten
    return Verdict("no useful gain" if ruled_out else "too few rows", champion, useful)


def _twin_had_all_rows(contest: Contest, name: str, gains: Gains) -> bool:
    return contest.facts(gains.twin).scored_on == contest.facts(name).scored_on


def is_negligible(contest: Contest, gains: Gains) -> bool:
    twin_regret = contest.regret(contest.predictions(gains.twin), contest.metric)
    return gains.over[gains.twin].mean < _NEGLIGIBLE_OF_TWIN * twin_regret


def _failed_baselines(contest: Contest) -> list[str]:
    return [name for name in contest.failures if contest.recipes[name]["twin"] is None]


def _obstacle(contest: Contest, gains: dict[str, Gains], missing: list[str]) -> str | None:
    if missing:
        return (
            f"{' and '.join(missing)} failed, and a verdict needs every rival. "
            "Mend the cause or remove the model, and run again."
        )
    if np.isnan(contest.blind_regret):
        return f"{contest.metric.label} is undefined: the test rows have only one class."
    if not gains and contest.failures:
        return _obstacle(contest, gains, list(contest.failures))
    if not gains:
        return "The study has no sliced model with a flat twin to compare it with."
    return None


def _failed_control(gains: dict[str, Gains], names: list[str]) -> str | None:
    for name in names:
        if (control := gains[name].control) and control.failure:
            return f"{name} could not be fitted on random slices, its control: {control.failure}"
    return None


def _is_near_perfect(contest: Contest, name: str) -> bool:
    return any(
        contest.regret(contest.predictions(name), metric)
        <= _NEAR_PERFECT * contest.regret(contest.blind_predictions, metric)
        for metric in (contest.metric, contest.scoring.decision_metric)
    )
