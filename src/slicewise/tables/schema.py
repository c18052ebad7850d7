"""The columns that a model was trained on, and reading new rows against them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from slicewise.files.errors import InputError, did_you_mean
from slicewise.foundation.arrays import Array
from slicewise.tables.columns import Column, Style, parse_column
from slicewise.tables.options import ReadOptions
from slicewise.tables.text import match_key


def find_column(name: str, present: Iterable[str]) -> str | None:
    """The column of this name or, failing that, the only one that differs in case or spacing."""
    present = list(present)
    if name in present:
        return name
    alike = [each for each in present if match_key(each) == match_key(name)]
    return alike[0] if len(alike) == 1 else None


def require_column(name: str, present: Iterable[str], role: str) -> str:
    found = find_column(name, present)
    if found is None:
        raise InputError(
            f"The {role} {name!r} is not a column of the table. {did_you_mean(name, present)}"
        )
    return found


@dataclass
class RowReader:
    """Reads one file's chunks in one style, and counts what training did not prepare for."""

    columns: list[Column]
    options: ReadOptions = field(default_factory=ReadOptions)
    settled: dict[str, str] = field(default_factory=dict)
    surprises: Counter[tuple[str, str]] = field(default_factory=Counter)

    def read(self, frame: pd.DataFrame) -> Array:
        """Rows by columns, as `parse_column` gives them. Other columns are ignored."""
        frame = self._matched(frame)
        # A column's style stays open until a chunk has a value that shows it.
        still_open = [each for each in self.columns if each.name not in self.settled]
        found = Style.of(frame, still_open, self.options).of_column
        self.settled |= {name: own for name, own in found.items() if own}
        style = Style(self.options, self.settled)
        values = np.empty((len(frame), len(self.columns)))
        for position, column in enumerate(self.columns):
            values[:, position], strange = parse_column(column, frame[column.name], style)
            blank = np.isnan(values[:, position]) & ~strange
            if column.kind != "category" and strange.sum() > max((~blank).sum() / 2, 2):
                example = frame[column.name][strange].iloc[0]
                raise InputError(
                    f"Column {column.name!r} held {column.kind}s in training, but now has mostly "
                    f"values such as {example!r}. Save it as it was in the training table."
                )
            problem = "unseen categories" if column.kind == "category" else "unparsed values"
            self.surprises[problem, column.name] += int(strange.sum())
            self.surprises["new blanks", column.name] += (
                0 if column.has_blanks else int(blank.sum())
            )
        return values

    def _matched(self, frame: pd.DataFrame) -> pd.DataFrame:
        present = {str(name): name for name in frame.columns}
        found = {
            each.name: each.name if each.name in present else find_column(each.name, present)
            for each in self.columns
        }
        if missing := [name for name, match in found.items() if match is None]:
            raise InputError(
                f"The table lacks the columns {missing}, which the model needs. Add them."
            )
        return frame[[present[str(match)] for match in found.values()]].set_axis(
            list(found), axis=1
        )

    def warnings(self) -> list[str]:
        return [
            f"{problem} in {name!r}: {n:,}" for (problem, name), n in self.surprises.items() if n
        ]
