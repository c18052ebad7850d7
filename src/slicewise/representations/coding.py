"""A table's columns as they are, for a model that people read: one number or level for each."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from slicewise.core.arrays import Array
from slicewise.core.parsed import Parsed
from slicewise.representations.encoding import DATE_PARTS, TableEncoder

# A month of the year says something of its own only once it has come round again.
_LEAST_DAYS = {"month": 500, "weekday": 14, "hour": 0}


def _month(days: Array) -> Array:
    months = np.floor(np.nan_to_num(days)).astype("datetime64[D]").astype("datetime64[M]")
    return np.where(np.isnan(days), np.nan, months.astype(int) % 12)


_PARTS = {"month": _month, "weekday": DATE_PARTS["weekday"], "hour": DATE_PARTS["hour"]}


@dataclass(frozen=True)
class Coded:
    """One output column. `part` is "value", or a date's "month", "weekday" or "hour"."""

    column: int
    part: str = "value"


class TableCoder(TransformerMixin, BaseEstimator):
    """Keep blanks and levels' numbers, unfold dates, and leave text and embeddings out.

    It takes the parameters of `TableEncoder`. `encoder_` is one, for measuring distances.
    """

    def __init__(self, kinds: list[str] | None = None, use: list[int] | None = None):
        self.kinds = kinds
        self.use = use

    def fit(self, X: Array | Parsed, y: Any = None) -> Self:
        values = Parsed.of(X).values
        kinds = self.kinds or ["number"] * values.shape[1]
        self.features_: list[Coded] = []
        for column in self.use or range(len(kinds)):
            self.features_ += [Coded(column)] * (kinds[column] not in ("text", "embedding"))
            if kinds[column] == "date":
                days = values[~np.isnan(values[:, column]), column]
                self.features_ += [
                    Coded(column, part)
                    for part, least in _LEAST_DAYS.items()
                    if len(days) and np.ptp(days) >= least and np.ptp(_PARTS[part](days))
                ]
        self.categorical_ = tuple(
            number
            for number, feature in enumerate(self.features_)
            if kinds[feature.column] in ("category", "flag") or feature.part in ("month", "weekday")
        )
        self.encoder_ = TableEncoder(self.kinds, self.use).fit(values[:: len(values) // 20_000 + 1])
        return self

    def transform(self, X: Array | Parsed) -> Array:
        values = Parsed.of(X).values
        if not self.features_:
            # A table of text or embeddings alone. No model takes rows without columns.
            return np.zeros((len(values), 1))
        coded = values.take([feature.column for feature in self.features_], axis=1).astype(float)
        for number, feature in enumerate(self.features_):
            if feature.part != "value":
                coded[:, number] = _PARTS[feature.part](coded[:, number])
        return coded


def encoder_of(first_step: TableCoder | TableEncoder) -> TableEncoder:
    """For measuring distances between a table's rows."""
    return first_step.encoder_ if isinstance(first_step, TableCoder) else first_step
