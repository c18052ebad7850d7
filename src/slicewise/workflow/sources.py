"""Where a data set's files come from, and how large they are, before any is read."""

from pathlib import Path
from typing import Any

from slicewise.config.loading import at_key
from slicewise.data.locations import (
    IMAGE_FILES,
    IMAGE_SETS,
    expand,
    file_name,
    hide_secrets,
    is_url,
    without_secrets,
)
from slicewise.data.specs import DataSpec
from slicewise.files.digests import digest, path_digest
from slicewise.files.folders import files_in
from slicewise.files.pictures import ENDINGS

_IMAGE_CELLS = 70_000 * 784
_PICTURE_CELLS = 64 * 64 * 3
_SMALL_CELLS = 100_000
_UNKNOWN_CELLS = 10_000_000
_BYTES_PER_CELL = {".csv": 4, ".tsv": 4, ".txt": 4, ".arff": 4, ".npy": 4}


def file_identity(path: Path) -> str:
    return f"{path.name} {path_digest(path)}"


def identified(spec: DataSpec, identities: dict[str, str]) -> dict[str, Any]:
    """The settings for reading a data set, with its files' identities in place of their paths."""
    return spec.model_dump(include=set(DataSpec.model_fields)) | identities


class Sources:
    """`identities` stand for the tables in a fingerprint: a file's content, or a URL."""

    def __init__(self, name: str, spec: DataSpec):
        self.downloads: dict[str, dict[str, Any]] = {}
        self.tables: dict[str, str] = {}
        self.identities: dict[str, str] = {}
        self.cells = _SMALL_CELLS
        if spec.source in IMAGE_SETS:
            self.cells = _IMAGE_CELLS
            for file in IMAGE_FILES:
                self.downloads[f"{file}.gz"] = {"images": spec.source, "name": file}
        for role in ("table", "test"):
            if given := getattr(spec, role):
                with at_key(f"datasets.{name}.{role}"):
                    # A URL's secrets are needed only when it is fetched.
                    location = given if is_url(given) else expand(given)
                    if is_url(location):
                        self._add_url(role, location, digest([name, role]))
                    else:
                        self._add_file(role, Path(location))

    def _add_url(self, role: str, url: str, label: str) -> None:
        """Jobs are printed and recorded, so secrets reach them through the environment."""
        self.identities[role] = without_secrets(url)
        address = expand(self.identities[role])
        self.downloads[f"{role}-{file_name(address)}"] = {
            "url": hide_secrets(url, label),
            "address": digest(without_secrets(address)),
        }
        self.cells += _UNKNOWN_CELLS

    def _add_file(self, role: str, path: Path) -> None:
        if not (path.is_file() or path.is_dir()):
            raise ValueError(f"there is no file {path}. Paths start at the study's folder.")
        self.tables[role] = str(path)
        self.identities[role] = file_identity(path)
        for file in files_in(path):
            ending = file.suffix.lower()
            n_cells = file.stat().st_size // _BYTES_PER_CELL.get(ending, 1)
            self.cells += _PICTURE_CELLS if ending in ENDINGS else n_cells
