"""Fetch a data set's files."""

from slicewise.data.download import download
from slicewise.data.locations import IMAGE_FILES, IMAGE_SETS, expand, image_location
from slicewise.workflow.job import Job


def run(job: Job) -> None:
    settings, destination = job.settings["source"], job.outputs["file"]
    if "url" in settings:
        download(expand(settings["url"]), destination)
    else:
        checksum = IMAGE_SETS[settings["images"]].sha256[IMAGE_FILES.index(settings["name"])]
        download(image_location(settings["images"], settings["name"]), destination, checksum)
