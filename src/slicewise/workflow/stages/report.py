"""Write the one HTML file."""

from slicewise.files.failures import failure_in
from slicewise.files.writing import read_json, write_text
from slicewise.reporting.page import render
from slicewise.workflow.job import Job


def run(job: Job) -> None:
    study = job.settings["study"]
    summaries = {
        name: read_json(path) | {"exploration": None}
        for name, path in zip(study["datasets"], job.inputs["summaries"], strict=True)
    }
    for name, path in zip(study["explored"], job.inputs["explorations"], strict=True):
        summaries[name]["exploration"] = None if failure_in(path) else read_json(path)
    page = render(study, summaries)
    for path in job.outputs.values():
        write_text(path, page)
