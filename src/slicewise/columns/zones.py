"""Offsets from UTC. A model learns the local hour, and new times are put on the same clock."""

from contextlib import suppress
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import numpy as np
import pandas as pd

from slicewise.columns.text import captures
from slicewise.core.arrays import Array

_ZONE = (
    r"^(?P<local>.*(?:\d:\d\d|T\d{4})(?:[\d:.,]*\d)?(?: ?[AaPp][Mm])?) ?"
    r"(?:(?P<utc>Z|UTC|GMT)|(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?"
    r"|[A-Z]{2,3}T)(?: [A-Z]{2,4}|\[.*\])?$"
)
_SUMMER_TIME = 60


def split_offsets(values: pd.Series) -> tuple[pd.Series, Array]:
    """Each value without its zone, and its offset in minutes: NaN if none, or only a name, is given."""
    parts = captures(values, _ZONE)
    if parts["local"].isna().all():
        return values, np.full(len(values), np.nan)
    number = parts[["hours", "minutes"]].replace("", "0").astype(float)
    minutes = (60 * number["hours"] + number["minutes"]) * np.where(parts["sign"] == "-", -1, 1)
    stated = (parts["utc"] != "") | (parts["sign"] != "")
    return parts["local"].fillna(values), minutes.where(stated).to_numpy(float)


def split_typed(moments: pd.Series) -> tuple[Array, Array]:
    """The same for a column of time stamps."""
    local = np.array(moments.dt.tz_localize(None), dtype="datetime64[us]")
    if moments.dt.tz is None:
        return local, np.full(len(local), np.nan)
    in_utc = np.array(moments.dt.tz_convert(None), dtype="datetime64[us]")
    return local, (local - in_utc) / np.timedelta64(1, "m")


def usual_offsets(offsets: Array) -> tuple[int, ...]:
    distinct, counts = np.unique(offsets[~np.isnan(offsets)].astype(int), return_counts=True)
    return tuple(distinct[np.argsort(-counts, kind="stable")].tolist())


def zone_with_summer_time(moments: Array, offsets: Array) -> str:
    """For times with two offsets an hour apart, the first named zone that gives them all."""
    usual = usual_offsets(offsets)
    if len(usual) != 2 or abs(usual[0] - usual[1]) != _SUMMER_TIME:
        return ""
    in_range = (moments > np.datetime64("1970")) & (moments < np.datetime64("2100"))
    known = in_range & ~np.isnan(offsets)
    stamps = [
        (moment.replace(tzinfo=UTC) - timedelta(minutes=minutes), timedelta(minutes=minutes))
        for moment, minutes in zip(moments[known].tolist(), offsets[known].tolist(), strict=True)
    ]
    for zone in map(ZoneInfo, sorted(available_timezones()) if stamps else []):
        if all(instant.astimezone(zone).utcoffset() == offset for instant, offset in stamps):
            return zone.key
    return ""


def _in_zone(moments: Array, offsets: Array, zone: ZoneInfo) -> Array:
    instants = pd.Series(moments - offsets.astype("timedelta64[m]")).dt.tz_localize(UTC)
    return np.where(np.isnan(offsets), moments, split_typed(instants.dt.tz_convert(zone))[0])


def on_training_clock(moments: Array, offsets: Array, trained: tuple[int, ...], zone: str) -> Array:
    """Times stay as written, unless training knew one place and they are on another's clock."""
    if zone:
        with suppress(ZoneInfoNotFoundError):  # This machine may lack the zones' database.
            return _in_zone(moments, offsets, ZoneInfo(zone))
    if not trained or max(trained) - min(trained) > _SUMMER_TIME:
        return moments
    shift = np.nan_to_num(trained[0] - offsets)
    other_season = (np.abs(shift) == _SUMMER_TIME) & (offsets != 0) & (trained[0] != 0)
    shift[np.isin(offsets, trained) | other_season] = 0
    return np.asarray(moments + shift.astype("timedelta64[m]"))
