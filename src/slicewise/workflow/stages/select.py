"""Choose the model to save. Snakemake removes it before a rerun, so a copy is kept aside."""

import shutil
from pathlib import Path
from typing import Any

from slicewise.evaluation.contest import Contest
from slicewise.evaluation.readable import readable_candidates
from slicewise.evaluation.selection import select_model
from slicewise.evaluation.wording import saved_line
from slicewise.files.failures import mark_failure
from slicewise.files.writing import atomic, read_json, write_json
from slicewise.workflow.job import Job
from slicewise.workflow.stages.contests import read_contest
from slicewise.workflow.stages.prepared import Prepared


def run(job: Job) -> None:
    contest, saved = read_contest(job, Prepared.read(job)), Path(job.outputs["model"])
    spare, record = saved.parent / ".earlier" / saved.name, saved.parent / ".earlier/record.json"
    readable, kind = readable_candidates(contest), "model"
    readable_selection = select_model(readable)
    if job.settings["readable"]:
        contest, kind = readable, "readable model"
    choice: dict[str, Any]
    if spare.exists() and record.exists() and _is_lost(earlier := read_json(record), contest):
        _copy(spare, saved)
        text = f"Kept {earlier['winner']} from an earlier run, since this run could not train it."
        choice = {"winner": earlier["winner"], "kept_earlier_model": True, "text": text}
    elif selection := select_model(contest):
        source = job.inputs["models"][list(contest.recipes).index(selection.winner)]
        _copy(source, saved)
        record.unlink(missing_ok=True)  # So that it never describes another file.
        _copy(source, spare)
        write_json(record, {"winner": selection.winner, "target": contest.dataset.target})
        score = contest.metric.score(selection.predictions)
        choice = {
            "winner": selection.winner,
            "winner_score": score,
            "text": saved_line(contest, selection, kind),
        }
    else:
        mark_failure(saved, f"every {kind} failed.")
        choice = {"winner": None, "text": "No model was saved."}
    choice["readable_winner"] = readable_selection and readable_selection.winner
    write_json(job.outputs["choice"], choice)


def _is_lost(earlier: dict[str, str], contest: Contest) -> bool:
    """The earlier winner has just failed, and the models that are left lost to it before."""
    lost = earlier["winner"] not in contest.results and bool(contest.failures)
    return lost and earlier["target"] == contest.dataset.target


def _copy(source: str | Path, destination: Path) -> None:
    with atomic(destination) as partial:
        shutil.copyfile(source, partial)
