"""Dates as people write them, read as days since 1970."""

import numpy as np
import pandas as pd

from slicewise.foundation.arrays import Array

_YEAR_LAST = r"(\d{1,2})([/.-])(\d{1,2})[/.-](?:\d{4}|\d{2})(?:[ T].*)?"
_YEAR_FIRST = r"\d{4}[/.-]\d{1,2}[/.-]\d{1,2}(?:[ T].*)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_MONTH_NAME = rf"(?i:(?:.*[\d ,/-])?{_MONTH}[ ,/-]+(?:\d{{1,2}}\w{{0,2}},? )?\d{{2,4}}(?:[ ,].*)?)"


def days(moments: pd.Series) -> Array:
    in_utc = pd.to_datetime(moments, utc=True).dt.as_unit("us")
    return np.asarray(
        (in_utc - pd.Timestamp(0, tz="UTC", unit="s")) / pd.Timedelta(days=1), dtype=float
    )


def look_like_dates(values: pd.Series) -> Array:
    return np.asarray(values.str.fullmatch(f"{_YEAR_LAST}|{_YEAR_FIRST}|{_MONTH_NAME}"), dtype=bool)


def possible_orders(values: pd.Series) -> tuple[str, ...]:
    """The orders of day and month that fit: both where ambiguous, none where it is moot."""
    parts = values.str.extract(f"^{_YEAR_LAST}$").dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    if (first == second).all():
        return ()
    evidence = int((first > 12).sum() - (second > 12).sum())
    if evidence < 0:
        return ("month-first",)
    return ("day-first",) if evidence or (parts[1] == ".").all() else ("day-first", "month-first")


def parse_dates(values: pd.Series, order: str) -> Array:
    """NaN where a value is no date. All become year-first, or pandas would swap parts that misfit."""
    day, month = (r"\1", r"\2") if order == "day-first" else (r"\2", r"\1")
    ordered = values.where(look_like_dates(values))
    for year, century in ((r"\d{4}", ""), (r"[0-6]\d", "20"), (r"[7-9]\d", "19")):
        pattern = rf"^(\d{{1,2}})[/.-](\d{{1,2}})[/.-]({year})\b"
        ordered = ordered.str.replace(pattern, rf"{century}\3-{month}-{day}", regex=True)
    moments = pd.to_datetime(ordered, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    others = moments.isna() & ordered.notna() & ~ordered.str.match(r"\d{4}-(1[3-9]|[2-9]\d)")
    found = days(moments).copy()
    found[np.asarray(others)] = days(
        pd.to_datetime(ordered[others], format="mixed", errors="coerce", utc=True)
    )
    return found
