"""The marker that stands in for each output of a failed model, so that the other models go on."""

from pathlib import Path

from slicewise.files.writing import write_text

_MARK = b"slicewise could not make this file: "


def mark_failure(path: str | Path, cause: str) -> None:
    write_text(path, _MARK.decode() + cause)


def failure_in(path: str | Path) -> str | None:
    """The cause, if the file is such a marker."""
    with Path(path).open("rb") as file:
        return file.read().decode() if file.read(len(_MARK)) == _MARK else None
