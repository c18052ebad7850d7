"""Dates as people write them, read as days since 1970 on the local clock."""

import re
from typing import Any

import numpy as np
import pandas as pd

from slicewise.columns.text import captures, matches
from slicewise.columns.zones import on_training_clock, split_offsets
from slicewise.core.arrays import Array

ORDERS = ("day-first", "month-first")

_TIME = r"(?:(?:T|,? ).*)?"
_YEAR_LAST = rf"(?P<first>\d{{1,2}})[/.-](?P<second>\d{{1,2}})[/.-](?:\d{{4}}|\d{{2}}){_TIME}"
_YEAR_FIRST = rf"\d{{4}}[/.-]\d{{1,2}}[/.-]\d{{1,2}}{_TIME}"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_UP_TO_YEAR = rf"(?i:(?:.*[\d ,/-])?{_MONTH}[ ,/-]+(?:\d{{1,2}}\w{{0,2}},? )?)"
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_MONTH_NUMBER = r"(?:0[1-9]|1[0-2])"
_COMPACT = rf"{_YEAR}{_MONTH_NUMBER}(?:0[1-9]|[12]\d|3[01])"
_WEEK = rf"{_YEAR}-W[0-5]\d"
# Other spellings, and how they become year-first. A month or a quarter is its first day.
_REWRITES = {
    rf"({_YEAR})[/-]({_MONTH_NUMBER})": r"\1-\2-01",
    rf"(0?[1-9]|1[0-2])[/-]({_YEAR})": r"\2-\1-01",
    r"(\d{4})[年년] ?(\d{1,2})[月월] ?(\d{1,2})[日일]": r"\1-\2-\3",
    r"(\d{1,2})((?i:[a-z]{3}))(\d{4})": r"\1 \2 \3",
    **{rf"({_YEAR})[ -]?Q{n + 1}": rf"\1-{3 * n + 1}-01" for n in range(4)},
    **{rf"Q{n + 1}[ /-]({_YEAR})": rf"\1-{3 * n + 1}-01" for n in range(4)},
}
_REWRITTEN = "|".join(_REWRITES)
_DATE = "|".join(
    (
        _YEAR_LAST,
        _YEAR_FIRST,
        rf"{_UP_TO_YEAR}\d{{2,4}}(?:[ ,].*)?",
        rf"{_COMPACT}(?:[T ]\d\d.*)?",
        _WEEK,
        _REWRITTEN,
    )
)
_PLAIN = rf"(?:\d{{4}}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-]\d{{4}}|{_COMPACT})(?:[T ][\d:]+)?"
_SHORT_YEAR = (
    rf"^(?P<before>\d{{1,2}}[/.-]\d{{1,2}}[/.-]|{_UP_TO_YEAR})(?P<year>\d\d)(?P<after>{_TIME})$"
)


def look_like_dates(values: pd.Series) -> Array:
    return matches(values, _DATE)


def are_compact_dates(values: pd.Series) -> bool:
    """As 20141013, which is also a number."""
    return bool(values.str.fullmatch(_COMPACT).all())


def _year_last(values: pd.Series) -> list[re.Match[str]]:
    return list(filter(None, map(re.compile(_YEAR_LAST, re.ASCII).fullmatch, values.tolist())))


def are_dotted(values: pd.Series) -> bool:
    found = _year_last(values)
    return bool(found) and all(match.string[match.end("first")] == "." for match in found)


def possible_orders(values: pd.Series) -> tuple[str, ...]:
    """The orders of day and month that fit: both where ambiguous, none where it is moot."""
    pairs = [(int(match["first"]), int(match["second"])) for match in _year_last(values)]
    if all(first == second for first, second in pairs):
        return ()
    evidence = sum((first > 12) - (second > 12) for first, second in pairs)
    if not evidence:
        return ORDERS
    return ("day-first",) if evidence > 0 else ("month-first",)


def _short_years(local: pd.Series) -> pd.DataFrame:
    """The values with a two-digit year, cut before and after it."""
    return captures(local[~local.str.contains(r"\d{4}")], _SHORT_YEAR).dropna()


def short_years(values: pd.Series) -> Array:
    return np.unique(_short_years(split_offsets(values)[0])["year"].to_numpy(int))


def full_years(short: Any, first_year: int) -> Any:
    return first_year + (short - first_year) % 100


def first_year_around(years: Array) -> int:
    """Of the hundred years that hold these, with more room after them than before."""
    low, high = np.quantile(years, [0.01, 0.99], method="nearest")
    return int(low - (99 - (high - low)) // 3) if high - low < 100 else int(high - 99)


def likely_years(short: Array) -> Array:
    """Two-digit years as one run, which starts after their widest gap: 63, 98 and 04 from 1963."""
    start = short[np.argmax((short - np.roll(short, 1) - 1) % 100)]
    years = full_years(short, start)
    return years + (1900 if start >= 40 or years.max() >= 70 else 2000)


def _year_moved_first(local: pd.Series, order: str) -> pd.Series:
    day, month = (r"\1", r"\2") if order == "day-first" else (r"\2", r"\1")
    pattern = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4})\b,?"
    return local.str.replace(pattern, rf"\3-{month}-{day}", regex=True)


def _year_first(local: pd.Series, order: str, first_year: int) -> pd.Series:
    """Pandas would guess the century, and swap a day and a month that misfit."""
    local = local.copy()
    if len(short := _short_years(local)):
        years = full_years(short["year"].astype(int), first_year)
        local[short.index] = short["before"] + years.astype("str") + short["after"]
    local = _year_moved_first(local, order)
    if local.str.fullmatch(_REWRITTEN).any():
        for pattern, replacement in _REWRITES.items():
            local = local.str.replace(f"^{pattern}$", replacement, regex=True)
    return local


def _moments(values: pd.Series, spelling: str) -> Array:
    moments = pd.to_datetime(values, format=spelling, errors="coerce", utc=True)
    return np.array(moments.dt.tz_localize(None), dtype="datetime64[us]")


def parse_moments(values: pd.Series, order: str, first_year: int) -> tuple[Array, Array]:
    """Each value's time as written, or NaT, and its offset from UTC in minutes, or NaN."""
    if matches(values, _PLAIN).all():  # The other steps would be most of the time for one row.
        moments = _moments(_year_moved_first(values, order), "ISO8601")
        if not np.isnat(moments).any():
            return moments, np.full(len(values), np.nan)
    local, offsets = split_offsets(values.where(look_like_dates(values), "").reset_index(drop=True))
    local = _year_first(local, order, first_year)
    moments = _moments(local, "ISO8601")
    weeks = matches(local, _WEEK)
    moments[weeks] = _moments(local[weeks] + "-1", "%G-W%V-%u")
    no_month = local.str.match(r"\d{4}[/.-](1[3-9]|[2-9]\d)")
    others = np.isnat(moments) & np.asarray((local != "") & ~no_month)
    moments[others] = _moments(local[others], "mixed")
    return moments, offsets


def days(moments: Array) -> Array:
    return np.asarray((moments - np.datetime64(0, "us")) / np.timedelta64(1, "D"), dtype=float)


def parse_dates(
    values: pd.Series,
    order: str,
    first_year: int = 1970,
    offsets: tuple[int, ...] = (),
    zone: str = "",
) -> Array:
    """NaN where a value is no date."""
    return days(on_training_clock(*parse_moments(values, order, first_year), offsets, zone))
