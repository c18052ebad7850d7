"""Log every model to MLflow."""

from pathlib import Path

from slicewise.files.failures import failure_in
from slicewise.files.writing import read_json, write_json
from slicewise.reporting.tracking.runs import log_dataset
from slicewise.reporting.tracking.store import open_store
from slicewise.workflow.job import Job, log
from slicewise.workflow.shipping import environment_of


def run(job: Job) -> None:
    study, runs = job.settings["study"] | job.settings["records"], {}
    with open_store() as client:
        for summary in map(Path, job.inputs["summaries"]):
            folder = summary.parent
            explorations = [
                path for path in job.inputs["explorations"] if Path(path).parent == folder
            ]
            files = {
                "models": _by_model(job.inputs["models"], folder),
                "descriptions": _by_model(job.inputs["descriptions"], folder),
                "exploration": next((path for path in explorations if not failure_in(path)), None),
                "of_winner": [
                    job.input("report"),
                    *(path for path in job.inputs["weak_spots"] if Path(path).parent == folder),
                ],
                "environment_of": environment_of,
            }
            runs[folder.name] = log_dataset(client, folder.name, read_json(summary), files, study)
            log.info("Logged %s", folder.name)
    write_json(job.outputs["receipt"], runs)


def _by_model(paths: list[str], folder: Path) -> dict[str, str]:
    return {Path(path).parent.name: path for path in paths if Path(path).parents[2] == folder}
