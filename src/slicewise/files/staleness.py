"""Whether a saved model is the one that its study's last run set out to make."""

from contextlib import suppress
from pathlib import Path

from slicewise.files import ledger
from slicewise.files.writing import read_json

_REMEDY = "Run the study again to replace it."


def staleness(model_file: Path) -> str | None:
    """A sentence for the user if the model stems from an earlier run than the last, else None."""
    path = model_file.resolve()
    if path.name != "model.skops":
        return None
    folder = path.parent
    if _is_superseded("compare", folder) or (
        folder.parent.name == "models" and _is_superseded("evaluate", folder.parent.parent, folder)
    ):
        return f"The study's last run has not finished, so this is the earlier model. {_REMEDY}"
    if _was_kept(folder):
        return f"The winner failed in the study's last run, so this is the earlier model. {_REMEDY}"
    return None


def _is_superseded(rule: str, dataset_folder: Path, *subfolders: Path) -> bool:
    job = "/".join([rule, dataset_folder.name, *(folder.name for folder in subfolders)])
    recorded = ledger.entry(job, dataset_folder.parent / ledger.FOLDER.name)
    return bool(recorded and recorded.get("superseded"))


def _was_kept(dataset_folder: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return bool(read_json(dataset_folder / "summary.json")["verdict"]["kept_earlier_model"])
    return False
