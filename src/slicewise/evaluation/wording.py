"""The verdict in plain sentences, which the terminal and the report both show."""

from slicewise.evaluation.contest import Contest
from slicewise.evaluation.gains import Gains
from slicewise.evaluation.intervals import Estimate
from slicewise.evaluation.selection import Selection
from slicewise.evaluation.verdict import Verdict


def slicing_line(contest: Contest, verdict: Verdict, gains: dict[str, Gains]) -> str:
    if verdict.champion is None:
        return str(verdict.reason)
    name, metric = verdict.champion, contest.metric
    rival = next(iter(gains[name].over))
    gain = gains[name].over[rival]
    is_best = name == contest.ranked(contest.with_role("sliced"))[0]
    subject = f"The best sliced model, {name}," if is_best else f"The sliced model {name}"
    kind = "the best flat model" if contest.facts(rival).role == "flat" else "the best baseline"
    comparison = (
        f"{subject} has {metric.label} {metric.show(contest.score(name))}, against "
        f"{metric.show(contest.score(rival))} for {kind}, {rival}: "
        f"{gain_text(contest, gain)}."
    )
    return " ".join([comparison, *_meaning(contest, verdict, gains)])


def gain_text(contest: Contest, gain: Estimate) -> str:
    show = contest.metric.show_gain
    return (
        f"a gain of {show(gain.mean)}{contest.metric.gain_unit} "
        f"(95% interval {show(gain.low)} to {show(gain.high)})"
    )


def _meaning(contest: Contest, verdict: Verdict, gains: dict[str, Gains]) -> list[str]:
    assert verdict.useful_gain is not None
    champion, metric = gains[str(verdict.champion)], contest.metric
    rival, gain = next(iter(champion.over.items()))
    useful = metric.show_gain(verdict.useful_gain).lstrip("+") + metric.gain_unit
    if verdict.outcome == "scale":
        return [
            f"But its flat twin, {champion.twin}, can learn from only "
            f"{contest.facts(champion.twin).scored_on:,} rows, so the gain may come from the "
            "further rows and not from structure."
        ]
    if verdict.outcome == "as random slices":
        assert champion.control and champion.control.score is not None
        return [f"But on random slices it has {metric.show(champion.control.score)}."]
    if verdict.outcome == "gain":
        sentences = ["It beats random slices too."]
        if gain.high < verdict.useful_gain:
            sentences.append(f"A useful gain would be {useful}.")
        if sampled := contest.facts(rival).scored_on:
            sentences.append(f"{rival} can learn from only {sampled:,} rows.")
        return sentences
    if not champion.unbeaten:
        return [f"That is too small to matter: a useful gain would be {useful}."]
    sentences = []
    if gain.low > 0:
        unbeaten = champion.unbeaten[0]
        difference = gain_text(contest, champion.over[unbeaten])
        sentences.append(f"But it is not clearly better than {unbeaten}: {difference}.")
    elif helped := next((name for name in gains if gains[name].verdict == "better"), None):
        twin = gains[helped].twin
        before, after = (metric.show(contest.score(name)) for name in (twin, helped))
        sentences.append(
            f"Slicing does improve on {twin}, from {before} to {after} with {helped}, "
            "but not on every baseline."
        )
    if verdict.outcome == "too few rows":
        sentences.append(f"A useful gain, {useful}, is not ruled out.")
    elif verdict.outcome == "no useful gain" and gain.high >= verdict.useful_gain:
        closest = min(champion.over, key=lambda name: champion.over[name].high)
        most = metric.show_gain(champion.over[closest].high)
        sentences.append(
            f"Over {closest} it gains at most {most}, and a useful gain would be {useful}."
        )
    elif verdict.outcome == "no useful gain" and gain.high > 0:
        sentences.append(f"A useful gain would be {useful}.")
    return sentences


def saved_line(contest: Contest, selection: Selection, kind: str = "model") -> str:
    winner = selection.winner
    sentences = [
        f"Saved {winner}, {_why(contest, selection, kind)}, {_fitted_on(contest, winner)}."
    ]
    scores = _scores(contest, selection)
    if selection.unanimous:
        return " ".join([*sentences, f"On test rows it has {scores}."])
    listed = contest.metric.show(contest.score(winner))
    return " ".join(
        [
            *sentences,
            f"Expect {scores}, which allows for a close choice; the leaderboard has {listed}.",
        ]
    )


def _why(contest: Contest, selection: Selection, kind: str) -> str:
    top = contest.ranked(list(contest.results))[0]
    among = " of those that ran" if contest.failures else ""
    if selection.winner == top:
        return f"the best {kind}{among}"
    if selection.winner != selection.best:
        standing = "" if selection.best == top else " (the best over validation and test rows)"
        return f"which is as good as {selection.best}{standing} and simpler"
    return f"the best{among} over validation and test rows ({top}'s lead on test rows is not significant)"


def _fitted_on(contest: Contest, name: str) -> str:
    if sampled := contest.facts(name).saved_on:
        part = "with its kernel " if contest.recipes[name]["settings"].get("flat_rows") else ""
        return f"{part}fitted on a sample of {sampled:,} rows"
    return (
        "refitted on all rows"
        if contest.folds[-1].role == "final"
        else "fitted on the training rows"
    )


def _scores(contest: Contest, selection: Selection) -> str:
    metrics = {metric.name: metric for metric in (contest.metric, contest.scoring.decision_metric)}
    return " and ".join(
        f"{metric.label} {metric.show(metric.score(selection.predictions))}"
        for metric in metrics.values()
    )
