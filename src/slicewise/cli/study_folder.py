"""The config in a study's folder. Running again changes only what the command changed."""

import io
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML

from slicewise.core.errors import InputError, redact
from slicewise.files import ledger
from slicewise.files.writing import read_json, write_json, write_text

CONFIG = "config.yaml"
_RECORD = ".slicewise.json"
_HEADER = """\
# Written by `slicewise run`. Edit it freely, then run the same command again: your edits are kept,
# and only what they affect is recomputed. The keys are described in slicewise's docs/config.md.
# The models `constant`, `linear` and `boosting` join every study.
"""


def read_config(folder: Path) -> dict[str, Any]:
    path = folder / CONFIG
    try:
        with path.open("rb") as file:  # From a stream, an error quotes no line, and so no token.
            config = yaml.safe_load(file)
    except FileNotFoundError:
        raise InputError(
            f"{folder} holds no study. Start one with: slicewise run TABLE --target COLUMN --out {folder}"
        ) from None
    except yaml.YAMLError as error:
        raise InputError(redact(f"{path} is not valid YAML. Mend it: {error}")) from None
    if not isinstance(config, dict):
        raise InputError(f"{path} holds no config. Mend it, or delete it to start afresh.")
    return config


def last_written(folder: Path) -> dict[str, Any] | None:
    """The `command` of the last run here, and the `config` that it proposed."""
    if not (folder / CONFIG).exists():
        return None
    if not (folder / _RECORD).exists():
        raise InputError(
            f"{folder / CONFIG} is not from `slicewise run`. Choose another --out, "
            "or leave out the table to run it."
        )
    return dict(read_json(folder / _RECORD))


def config_text(folder: Path, proposed: dict[str, Any]) -> str:
    """The proposed config, with the user's edits to the last one."""
    text = _HEADER + yaml.safe_dump(
        proposed, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100
    )
    if (last := last_written(folder)) is None:
        return text
    editor = YAML()  # Unlike PyYAML, it keeps the user's comments.
    editor.preserve_quotes = True
    current = read_config(folder)
    edited = editor.load(folder / CONFIG)
    _merge(edited, editor.load(text), current, last["config"], proposed, "")
    editor.dump(edited, merged := io.StringIO())
    return merged.getvalue()


def write_config(folder: Path, command: dict[str, Any], proposed: dict[str, Any]) -> None:
    text = config_text(folder, proposed)
    record = {"command": command, "config": proposed}
    if last_written(folder) is None:
        write_json(folder / _RECORD, record)  # First, so that a config never stands without it.
    write_text(folder / CONFIG, text)
    write_json(folder / _RECORD, record)


def is_study_folder(folder: Path) -> bool:
    return (folder / _RECORD).exists() or (folder / ledger.FOLDER).exists()


def _merge(edited: Any, fresh: Any, current: Any, before: Any, after: Any, path: str) -> None:
    """Carry the changes from `before` to `after` into `edited`, whose plain values are `current`."""
    for key in before | after:
        old, new, in_file = before.get(key), after.get(key), current.get(key)
        if new in (old, in_file):
            continue
        if isinstance(in_file, dict) and isinstance(new, dict) and isinstance(old, dict | None):
            _merge(edited[key], fresh[key], in_file, old or {}, new, f"{path}{key}.")
        elif in_file != old:
            raise InputError(
                f"The command changes {path}{key}, which you have edited in {CONFIG}. Make the two agree."
            )
        elif new is None:
            del edited[key]
        else:
            edited[key] = fresh[key]
