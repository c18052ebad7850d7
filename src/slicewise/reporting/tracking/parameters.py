"""Nested settings as MLflow parameters."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

_MAX_KEY = 250
_MAX_VALUE = 5000

KeyPath = tuple[str, ...]


def flatten(settings: dict[str, Any]) -> dict[str, str]:
    """Keys that MLflow's rules would make alike get a suffix, and their values name the original."""
    leaves = dict(_leaves(settings, ()))
    keys = {path: re.sub(r"[^\w.\- ]", "_", ".".join(path))[:_MAX_KEY] for path in leaves}
    uses = Counter(map(_as_compared, keys.values()))
    parameters = {}
    for path, value in leaves.items():
        key = keys[path]
        if uses[_as_compared(key)] > 1:
            suffix = hashlib.sha256(json.dumps(path).encode()).hexdigest()[:8]
            key = f"{key[: _MAX_KEY - len(suffix) - 1]}-{suffix}"
            value = f"{value} ({' / '.join(path)})"
        parameters[key] = value[:_MAX_VALUE]
    return parameters


def _as_compared(key: str) -> str:
    """Some databases ignore case and trailing spaces."""
    return key.casefold().rstrip()


def _leaves(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        yield path, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    elif value.keys() == {"class", "params"} and isinstance(value["class"], str):
        yield path, value["class"]
        yield from _leaves(value["params"], path)
    else:
        for key, item in value.items():
            yield from _leaves(item, (*path, str(key)))
