"""A category's levels: which spellings are one level, and finding a new value's position."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from slicewise.columns.column import Column
from slicewise.columns.text import BLANKS, LOST_IN_PANDAS, as_text, distinct_texts, match_key
from slicewise.core.arrays import Array

_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_HIDDEN = "(hidden)"


def category_key(text: str) -> str:
    key = match_key(text)
    return key.removesuffix(".0") if key[:1].isdigit() else key.rstrip(".") or key


_LOST_KEYS = frozenset(map(category_key, LOST_IN_PANDAS))


def respelled(labels: pd.Series, known: Collection[str]) -> pd.Series:
    """Labels in the training table's spelling, where another file writes TRUE or 1.0."""
    keys = Counter(map(category_key, known))
    usual = {category_key(label): label for label in known if keys[category_key(label)] == 1}
    return labels.map({label: usual.get(category_key(label), label) for label in labels.unique()})


def category_column(name: str, values: pd.Series) -> Column:
    """The spellings that pandas reads as NaN are one level, or a data frame would get other answers."""
    codes, distinct = distinct_texts(values)
    by_count = distinct.take(np.argsort(-np.bincount(codes), kind="stable")).tolist()
    lost = {category_key(text) for text in LOST_IN_PANDAS.intersection(by_count)}
    usual: dict[str, str] = {}
    for text in by_count:
        key = category_key(text)
        usual.setdefault("" if key in lost else key, text)
    categories = sorted(usual.values())
    blank_level = categories.index(usual[""]) if lost else None
    return Column(name, "category", categories=categories, blank_level=blank_level)


def _as_number(key: str) -> str:
    """A code after a spreadsheet or pandas has read it as a number: 007 as 7, and 1.50 as 1.5."""
    if key.isdigit():
        return key.lstrip("0") or "0"
    return as_text(float(key)) if _DECIMAL.fullmatch(key) else key


def _positions(column: Column) -> dict[str, int]:
    exact = {category_key(text): position for position, text in enumerate(column.categories)}
    # A blank in a spelling that training never saw is the blank that it did see.
    if column.blank_level is None:
        seen = sorted(BLANKS & exact.keys())
        blanks = dict.fromkeys(BLANKS, exact[seen[0]]) if seen else {}
    else:
        blanks = dict.fromkeys(BLANKS | _LOST_KEYS, column.blank_level)
    return blanks | {_as_number(key): position for key, position in exact.items()} | exact


def _hashed(keys: Iterable[str], salt: str) -> list[int]:
    digests = (hashlib.sha256(f"{salt}{key}".encode()).digest() for key in keys)
    return [int.from_bytes(digest[:8], signed=True) for digest in digests]


def category_positions(column: Column, distinct: list[str]) -> Array:
    """NaN for a value that training never saw."""
    keys = [category_key(text) for text in distinct]
    if column.hashes is None:
        by_key = _positions(column)
        positions = np.array([by_key.get(key, np.nan) for key in keys], float)
    else:
        hashes, known = _hashed(keys, column.salt), column.hashes
        nearest = known[np.searchsorted(known[:, 0], hashes).clip(max=len(known) - 1)]
        positions = np.where(nearest[:, 0] == hashes, nearest[:, 1], np.nan)
    if column.blank_level is not None:
        positions[[text in LOST_IN_PANDAS for text in distinct]] = column.blank_level
    return positions


def text_hashes(texts: Array) -> Array:
    """A number for each text, by which copies of a row are found. NaN for a blank."""
    hashes = pd.util.hash_array(texts) >> np.uint64(12)
    return np.where(texts == "", np.nan, hashes.astype(float))


def with_hashed_levels(column: Column, named: Collection[int] = ()) -> Column:
    """It gives the same positions, but holds as text only the levels at the `named` positions."""
    # A salt from the levels themselves repeats from run to run, and differs between tables.
    salt = hashlib.sha256(repr((column.name, column.categories)).encode()).hexdigest()[:32]
    positions = _positions(column)
    hashes = np.array(sorted(zip(_hashed(positions, salt), positions.values(), strict=True)))
    shown = column.categories[: max(named, default=-1) + 1]
    categories = [text if position in named else _HIDDEN for position, text in enumerate(shown)]
    return replace(column, categories=categories, hashes=hashes, salt=salt)


def without_levels(column: Column) -> Column:
    return replace(column, categories=[], blank_level=None, hashes=np.zeros((0, 2), int))


def has_levels(column: Column) -> bool:
    return column.hashes is None or len(column.hashes) > 0
