"""Checking a config's shape, with errors that name the key."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ValidationError

from slicewise.config.schema import Claim, Dataset, Model, Representation, Study
from slicewise.core.errors import InputError, did_you_mean, redact
from slicewise.data.specs import Split

_SECTIONS: dict[str, type[BaseModel]] = {
    "datasets": Dataset,
    "representations": Representation,
    "models": Model,
    "split": Split,
    "claims": Claim,
}


class ConfigError(InputError):
    def __init__(self, key: str, problem: str):
        super().__init__(redact(f"Config key {key}: {problem}"))


@contextmanager
def at_key(key: str) -> Iterator[None]:
    """Turn a refused value into an error about this key."""
    try:
        yield
    except ConfigError:
        raise
    except (ValueError, TypeError) as error:
        raise ConfigError(key, str(error)) from None


def load_study(config: Mapping[str, Any]) -> Study:
    try:
        return Study.model_validate(config)
    except ValidationError as errors:
        # A misspelt key also makes the right one missing, and is the more useful message.
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
    path = [str(part) for part in error["loc"] if part != "[key]"]
    problem = error["msg"].removeprefix("Value error, ") + "."
    if error["type"] == "extra_forbidden":
        section = next((_SECTIONS[part] for part in path[-2::-1] if part in _SECTIONS), Study)
        problem = f"unknown key. {did_you_mean(path[-1], section.model_fields)}"
    elif error["type"] == "string_pattern_mismatch":
        problem = "a name takes only letters, digits, '-' and '_'."
    raise ConfigError(".".join(path), problem)
