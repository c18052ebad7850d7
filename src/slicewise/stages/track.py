"""Log every model to MLflow."""

from slicewise.files.writing import read_json, write_json
from slicewise.stages.job import Job, log
from slicewise.tracking.runs import log_dataset
from slicewise.tracking.store import open_store


def run(job: Job) -> None:
    runs = {}
    with open_store() as client:
        for name, files in job.inputs["datasets"].items():
            summary = read_json(files["summary"])
            runs[name] = log_dataset(client, name, summary, files, job.settings)
            log.info("Logged %s", name)
    write_json(job.outputs["receipt"], runs)
