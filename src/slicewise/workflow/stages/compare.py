"""Set a data set's models side by side: the leaderboard, the verdict and the report's figures."""

from dataclasses import asdict
from typing import Any

from slicewise.config.readable import is_scorecard
from slicewise.evaluation.claims import check_claims
from slicewise.evaluation.contest import Contest
from slicewise.evaluation.details import model_details
from slicewise.evaluation.gains import Gains, measure_gains
from slicewise.evaluation.leaderboard import leaderboard
from slicewise.evaluation.metrics import Predictions
from slicewise.evaluation.readable import readable_answer
from slicewise.evaluation.results import read_predictions
from slicewise.evaluation.saved_model import about_saved_model
from slicewise.evaluation.verdict import TITLES, decide_verdict
from slicewise.evaluation.wording import slicing_line
from slicewise.files.failures import failure_in
from slicewise.files.store import fetch
from slicewise.files.writing import read_json, read_yaml, write_json, write_records
from slicewise.workflow.job import Job
from slicewise.workflow.stages.contests import read_contest
from slicewise.workflow.stages.prepared import Prepared


def run(job: Job) -> None:
    contest = read_contest(job, Prepared.read(job))
    about, choice = fetch(job.input("prepared"), "about"), read_json(job.input("choice"))
    sliced = [name for name, recipe in contest.recipes.items() if recipe["twin"]]
    controls = dict(zip(sliced, job.inputs["controls"], strict=True))
    profiles = {
        name: read_json(path)
        for name, path in zip(sliced, job.inputs["profiles"], strict=True)
        if name in contest.results and not failure_in(path)
    }
    details = {
        name: model_details(contest, name, read_yaml(path), profiles.get(name))
        for name, path in zip(contest.recipes, job.inputs["descriptions"], strict=True)
        if name in contest.results
    }

    def on_random_slices(name: str) -> Predictions | str:
        return _control(contest, controls[name])

    gains = measure_gains(contest, on_random_slices)
    readable, readable_winner = None, choice.pop("readable_winner")
    for path in job.inputs["segments"]:
        reading = read_json(path)
        rules = [segment["rule"] for segment in reading["segments"] if segment["share"]]
        readable = readable_answer(contest, on_random_slices, readable_winner, rules)
        readable["reading"] = reading
    verdict = _verdict(contest, gains)
    lines = [verdict["text"], choice["text"], about["split_text"]]
    featured = _featured(contest, profiles, verdict["best_sliced"])
    # Scorecards have a part of the report to themselves.
    others = {name: profiles[name] for name in profiles if not is_scorecard(contest.recipes[name])}
    profiled = _featured(contest, others, verdict["best_sliced"])
    trees = contest.ranked([name for name in profiles if details[name]["tree"]])
    saved = None
    if choice["winner"] in contest.results:
        saved = about_saved_model(contest, choice["winner"], read_json(job.input("findings")))
    summary = {
        "about": about,
        "metric": contest.metric.name,
        "decision_metric": contest.scoring.decision_metric.name,
        "verdict": verdict | choice | {"text": "\n".join(lines)},
        "readable": readable,
        "saved": saved,
        "leaderboard": leaderboard(contest, gains, details),
        "claims": check_claims(contest, job.settings["claims"]),
        "clustered": next(iter(featured), None),
        "profiled": profiled,
        "maps": [{"model": name} | profiles[name]["map"] for name in profiled[:1] + trees[:1]],
        "pictures": {name: profiles[name].get("pictures") for name in profiled + trees[:1]},
        "models": details,
        "recipes": contest.recipes,
    }
    write_records(job.outputs["leaderboard"], summary["leaderboard"])
    slices = [
        {"model": name} | piece
        for name in profiles
        for piece in details[name]["slices"]
        if "share" in piece
    ]
    write_records(job.outputs["slices"], slices or [{"model": None}])
    write_json(job.outputs["summary"], summary)


def _control(contest: Contest, path: str) -> Predictions | str:
    """The predictions on random slices, or why there are none."""
    if cause := failure_in(path):
        return cause
    results = read_predictions(path, contest.dataset.classes)
    return contest.scoring.pooled(
        contest.dataset.y, [(fold, results[fold.name]) for fold in contest.tests]
    )


def _verdict(contest: Contest, gains: dict[str, Gains]) -> dict[str, Any]:
    verdict = decide_verdict(contest, gains)
    sliced, flat = (contest.ranked(contest.with_role(role)) for role in ("sliced", "flat"))
    summary: dict[str, Any] = {
        "outcome": verdict.outcome,
        "title": TITLES[verdict.outcome],
        "text": slicing_line(contest, verdict, gains),
        "best_sliced": verdict.champion or next(iter(sliced), None),
        "best_flat": next(iter(flat), None),
    }
    if verdict.champion is None:
        return summary
    rival, gain = next(iter(gains[verdict.champion].over.items()))
    return summary | {
        "best_baseline": rival,
        "sliced_score": contest.score(verdict.champion),
        "flat_score": contest.score(rival),
        "gain": asdict(gain),
        "useful_gain": verdict.useful_gain,
    }


def _featured(contest: Contest, profiles: dict[str, Any], best_sliced: str | None) -> list[str]:
    """The models whose slices the report lists: the best, the best discovered, and the user's own."""
    routed = contest.ranked([name for name in profiles if profiles[name]["slices"]])
    users_own = [name for name in routed if (contest.recipes[name]["view"] or {}).get("columns")]
    discovered = [name for name in routed if name not in users_own]
    best = [name for name in routed if name == best_sliced]
    return list(dict.fromkeys(best + discovered[:1] + users_own))
