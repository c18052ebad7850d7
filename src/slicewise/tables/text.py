"""When two spellings mean the same."""

import unicodedata
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

BLANKS = frozenset({"", "na", "n/a", "nan", "null", "?", "#n/a", "<na>"})


def match_key(text: str) -> str:
    """Ignore letter case, kinds and runs of spaces, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def as_text(value: Any) -> str:
    """A typed cell as a person would have typed it."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if isinstance(value, bytes):
        return as_text(value.decode())
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)


def distinct_texts(values: pd.Series) -> tuple[Any, pd.Series]:
    """Each row's position among the distinct values, and those as text. Saves work on long columns."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return codes, pd.Series([as_text(value) for value in distinct.tolist()], dtype="str")


def texts(values: pd.Series) -> pd.Series:
    codes, distinct = distinct_texts(values)
    return distinct.take(codes).set_axis(values.index)
