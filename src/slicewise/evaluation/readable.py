"""The second answer: do segments help a model that people can read?"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from slicewise.config.readable import is_scorecard
from slicewise.evaluation.contest import Contest
from slicewise.evaluation.gains import Gains, measure_gains
from slicewise.evaluation.metrics import Predictions
from slicewise.evaluation.verdict import Verdict, decide_verdict, is_negligible
from slicewise.evaluation.wording import gain_text

_TITLES = {
    "gain": "Segments help a readable model",
    "too few rows": "Too few rows to tell whether segments help a readable model",
    "none": "No answer for readable models",
}
_NO_GAIN = "No useful gain from segments in a readable model"
_LINEAR_LEARNERS = ("linear", "logistic", "ridge")


def readable_league(contest: Contest) -> Contest:
    """The scorecards, and the flat linear models that are as easy to read."""
    linear = [
        name
        for name in contest.with_role("flat")
        if contest.recipes[name]["learner_name"] in _LINEAR_LEARNERS
        and contest.facts(name).additive
    ]
    return contest.among(_scorecards(contest) + linear)


def _scorecards(contest: Contest) -> list[str]:
    return [name for name, recipe in contest.recipes.items() if is_scorecard(recipe)]


def readable_candidates(contest: Contest) -> Contest:
    """The scorecards to choose from. The user's segments have passed no test yet, so they must here."""
    league = readable_league(contest)

    def is_unproven(name: str) -> bool:
        if name not in league.results or not league.has_users_segments(name):
            return False
        twin = league.twin(name)
        return not (twin and league.gain(name, twin, league.level).low > 0)

    return contest.among([name for name in _scorecards(contest) if not is_unproven(name)])


def readable_answer(
    contest: Contest,
    on_random_slices: Callable[[str], Predictions | str],
    winner: str | None,
    rules: list[str],
) -> dict[str, Any]:
    """`winner` is the best readable model, and `rules` are its segments'."""
    league = readable_league(contest)
    gains = measure_gains(league, on_random_slices)
    verdict = decide_verdict(league, gains)
    if not gains and not league.failures:
        verdict = Verdict("no useful gain")
    answer: dict[str, Any] = {
        "outcome": verdict.outcome,
        "title": _TITLES.get(verdict.outcome, _NO_GAIN),
        "text": _gain_line(league, verdict, gains),
        "winner": winner,
        "segments": rules,
        "slice_by": [
            _by_line(league, name, gains[name])
            for name in sorted(gains)
            if league.has_users_segments(name)
        ],
        "cost": _cost_line(contest, winner) if winner else None,
    }
    if verdict.champion:
        answer["gain"] = asdict(gains[verdict.champion].over[gains[verdict.champion].twin])
    if winner:
        facts = contest.facts(winner)
        answer |= {"came_back": facts.came_back, "folds": facts.resamples}
    return answer


def _gain_line(league: Contest, verdict: Verdict, gains: dict[str, Gains]) -> str:
    if verdict.reason:
        return verdict.reason
    found = [name for name in gains if not league.has_users_segments(name)]
    name = verdict.champion if verdict.outcome == "gain" else next(iter(found), None)
    if name is None:
        return "No rule was found under which a scorecard does better on held-out rows."
    metric, own = league.metric, gains[name]
    line = (
        f"With segments, {name} has {metric.label} {metric.show(league.score(name))}, against "
        f"{metric.show(league.score(own.twin))} for one scorecard: "
        f"{gain_text(league, own.over[own.twin])}."
    )
    if verdict.outcome == "gain" or not own.over[own.twin].low > 0:
        return line
    if is_negligible(league, own):
        return f"{line} That is under 3% of the loss."
    rival = own.unbeaten[0] if own.unbeaten else "random segments"
    return f"{line} But it is not clearly better than {rival}."


def _by_line(league: Contest, name: str, gains: Gains) -> str:
    gain, show = gains.over[gains.twin], league.metric.show_gain
    advice = "keep one scorecard"
    if gains.verdict == "better":
        small = is_negligible(league, gains)
        advice = "a scorecard for each value " + ("gains only a little" if small else "is better")
    (column,) = league.recipes[name]["view"]["columns"]
    return f"{column}: {show(gain.mean)} ({show(gain.low)} to {show(gain.high)}); {advice}"


def _cost_line(contest: Contest, winner: str) -> str:
    best, metric = contest.ranked(list(contest.results))[0], contest.metric
    own = f"{metric.label} {metric.show(contest.score(winner))}"
    if not contest.losses(best).mean() < contest.losses(winner).mean():
        return f"Readability costs nothing: no model beats the {own} of {winner}."
    cost = contest.gain(best, winner)
    size, low, high = (metric.show_gain(end) for end in (cost.mean, cost.low, cost.high))
    return (
        f"Readability costs {size.lstrip('+')}{metric.gain_unit} (95% interval {low} to {high}): "
        f"{winner} has {own}, and the most accurate model, {best}, {metric.show(contest.score(best))}."
    )
