"""Write the one HTML file."""

from slicewise.files.writing import read_json, write_text
from slicewise.report.page import render
from slicewise.stages.job import Job


def run(job: Job) -> None:
    summaries = {
        name: read_json(files["summary"])
        | {"exploration": files.get("exploration") and read_json(files["exploration"])}
        for name, files in job.inputs["datasets"].items()
    }
    page = render(job.settings, {name: summaries[name] for name in sorted(summaries)})
    for path in job.outputs.values():
        write_text(path, page)
