"""A model as JSON and NumPy arrays in a zip archive.

`model.json` lists the objects, each a tag and a state, and each before any that refers to it.
A value that JSON lacks is a mapping with one key, such as {"array": 3} for `arrays/3.npy`.
"""

import io
import json
import math
from collections.abc import Callable
from functools import cache
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from slicewise.models.stored_types import State, public_state, tag_of

_MODEL = "model.json"


def write_model(model: Any, archive: ZipFile) -> list[Any]:
    """Gives the parts that have no tag, which the archive refers to by position."""
    encoder = _Encoder(archive)
    root = encoder.encode(model)
    text = json.dumps({"objects": encoder.objects, "model": root}, separators=(",", ":"))
    archive.writestr(_MODEL, text, ZIP_DEFLATED)
    return encoder.foreign


class _Encoder:
    def __init__(self, archive: ZipFile):
        self.archive = archive
        self.objects: list[State] = []
        self.foreign: list[Any] = []
        # By identity, so that a part which slices share is stored once.
        self._references: dict[int, State] = {}

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is list:
            return [self.encode(item) for item in value]
        if kind is tuple:
            return {"tuple": self.encode(list(value))}
        if kind is dict:
            return {"dict": self.encode([list(pair) for pair in value.items()])}
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return {"scalar": [value.dtype.str, self.encode(value.item())]}
        if kind is np.ndarray and value.dtype == object:
            return {"cells": [list(value.shape), self.encode(list(value.flat))]}
        if id(value) not in self._references:
            self._references[id(value)] = self._store(value)
        return self._references[id(value)]

    def _store(self, value: Any) -> State:
        if type(value) is np.ndarray:
            number = len(self.archive.filelist)
            with self.archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as file:
                np.save(file, value, allow_pickle=False)
            return {"array": number}
        tag = tag_of(type(value).__module__, type(value).__name__)
        if tag is None:
            self.foreign.append(value)
            return {"foreign": len(self.foreign) - 1}
        state = {name: self.encode(item) for name, item in public_state(tag, vars(value)).items()}
        self.objects.append({"type": tag, "state": state})
        return {"object": len(self.objects) - 1}


def read_model(archive: ZipFile, foreign: list[Any], restore: Callable[[str, State], Any]) -> Any:
    objects: list[Any] = []
    decoders: dict[str, Callable[[Any], Any]] = {
        "float": float,
        "tuple": tuple,
        "dict": dict,
        "scalar": lambda content: np.dtype(content[0]).type(content[1]),
        "cells": lambda content: np.fromiter(content[1], object).reshape(content[0]),
        "array": cache(lambda number: _read_array(archive, number)),
        "foreign": foreign.__getitem__,
        "object": objects.__getitem__,
    }

    def decode(value: Any) -> Any:
        if isinstance(value, dict):
            [(kind, content)] = value.items()
            return decoders[kind](decode(content))
        return [decode(item) for item in value] if isinstance(value, list) else value

    document = json.loads(archive.read(_MODEL))
    for entry in document["objects"]:
        state = {name: decode(value) for name, value in entry["state"].items()}
        objects.append(restore(entry["type"], state))
    return decode(document["model"])


def _read_array(archive: ZipFile, number: int) -> Any:
    # Read whole, so that the checksum is tested before anything is parsed.
    return np.load(io.BytesIO(archive.read(f"arrays/{number}.npy")), allow_pickle=False)
