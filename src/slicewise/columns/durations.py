"""Times of day and durations, read as hours."""

import numpy as np
import pandas as pd

from slicewise.columns.text import captures, matches
from slicewise.core.arrays import Array

_CLOCK = (
    r"(?i)^(?:(?P<days>-?\d+) days?,? \+?)?(?P<sign>-?)(?P<hours>\d{1,5}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?\s*(?:(?P<half>[ap])\.?m\.?)?$"
)
_PART = r"\d+(?:\.\d+)? ?(?:days?|h|hrs?|hours?|m|min|minutes?|s|sec|seconds?)"
_ISO = r"P(?:\d+D)?T(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?|P\d+D"
_IN_WORDS = rf"{_PART}(?:,? ?{_PART})*|{_ISO}"


def hours(spans: pd.Series) -> Array:
    return np.asarray(spans / pd.Timedelta(hours=1), dtype=float)


def parse_durations(values: pd.Series) -> Array:
    """14:35, 2:35 PM, "1 day, 2:03:05", "1h 30min" or PT90M. NaN where a value is none of these."""
    parts = captures(values, _CLOCK)
    number = parts[["days", "hours", "minutes", "seconds"]].replace("", "0").astype(float)
    half = parts["half"].str.lower()
    hour = number["hours"].where(half == "", number["hours"] % 12 + 12 * (half == "p"))
    seconds = 3600 * hour + 60 * number["minutes"] + number["seconds"]
    seconds = 86400 * number["days"] + seconds.where(parts["sign"] != "-", -seconds)
    parsed = np.array(seconds / 3600, dtype=float)
    in_words = matches(values, _IN_WORDS)
    parsed[in_words] = hours(pd.to_timedelta(values[in_words], errors="coerce"))
    return parsed
