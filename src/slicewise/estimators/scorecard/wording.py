"""Columns, values and rules in the words of the user's table."""

import calendar
from dataclasses import dataclass

import numpy as np

from slicewise.columns.column import CLOCK, Column
from slicewise.estimators.scorecard.rules import Path
from slicewise.representations.coding import Coded

ALL_ROWS = "all rows"
_LEVELS = {"month": calendar.month_name[1:], "weekday": calendar.day_name[:]}


@dataclass(frozen=True)
class Wording:
    """A model's input column number n is `features[n]`, made from one of the table's `columns`."""

    columns: list[Column]
    features: list[Coded]

    @classmethod
    def of_numbers(cls, names: list[str]) -> Wording:
        return cls([Column(name, "number") for name in names], list(map(Coded, range(len(names)))))

    def source(self, number: int) -> Column:
        return self.columns[self.features[number].column]

    def name(self, number: int) -> str:
        name, part = self.source(number).name, self.features[number].part
        return name if part == "value" else f"{name} ({part})"

    def is_date(self, number: int) -> bool:
        return self.source(number).kind == "date" and self.features[number].part == "value"

    def value(self, number: int, value: float, clock: bool = True, digits: int = 17) -> str:
        """Only fractions are rounded to `digits`. Without `clock`, a time of day stays a number of hours."""
        column, part = self.source(number), self.features[number].part
        if part in _LEVELS:
            return str(_LEVELS[part][int(value)])
        if self.is_date(number):
            moment = str(np.datetime64(round(value * 86400), "s"))
            return moment.removesuffix("T00:00:00").replace("T", " ")
        if column.kind in ("category", "flag") or (column.unit == CLOCK and clock):
            return column.show(value)
        return repr(float(f"{value:.{digits if value % 1 else 17}g}")).removesuffix(".0")

    def rule(self, path: Path) -> str:
        """One condition for each column on the path."""
        numbers = dict.fromkeys(split.column for split, _ in path)
        conditions = [
            self._condition(number, tuple(step for step in path if step[0].column == number))
            for number in numbers
        ]
        if len(conditions) == 1:
            return conditions[0][0]
        return (
            " and ".join(f"({text})" if has_or else text for text, has_or in conditions) or ALL_ROWS
        )

    def _condition(self, number: int, path: Path) -> tuple[str, bool]:
        """The text, and whether it lists alternatives."""
        levels, are_chosen = named_levels(path)
        if not levels:
            return self._range(number, path)
        *others, last = (self.value(number, level) for level in levels)
        listed = f"{', '.join(others)} or {last}" if others else last
        return f"{self.name(number)} {'is' if are_chosen else 'is not'} {listed}", bool(others)

    def _range(self, number: int, path: Path) -> tuple[str, bool]:
        name = self.name(number)
        low = max((split.threshold for split, side in path if not side), default=-np.inf)
        high = min((split.threshold for split, side in path if side), default=np.inf)
        if low == np.inf:
            return f"{name} is blank", False
        if np.isinf([low, high]).all():
            return f"{name} is not blank", False
        if high == np.inf:
            text = f"{name} > {self.value(number, low)}"
        else:
            text = f"{name} <= {self.value(number, high)}"
            text = text if low == -np.inf else f"{self.value(number, low)} < {text}"
        if self.source(number).has_blanks and all(
            split.blank_passes == side for split, side in path
        ):
            return f"{text} or blank", True
        return text, False


def named_levels(path: Path) -> tuple[list[float], bool]:
    """For one column's splits, the fewest values to name, and whether they pass. A range has none."""
    values = np.array(path[-1][0].values)
    allowed = values[np.all([split.passes(values) == side for split, side in path], axis=0)]
    excluded = {level for split, side in path if not side for level in split.levels}
    if 0 < len(allowed) <= max(len(excluded), 1):
        return allowed.tolist(), True
    if chosen := [set(split.levels) for split, side in path if side and split.levels]:
        return sorted(set.intersection(*chosen) - excluded), True
    return sorted(excluded), False
