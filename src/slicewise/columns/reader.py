"""The columns that a model was trained on, and reading new rows against them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from slicewise.columns.categories import has_levels
from slicewise.columns.column import Column, given_columns
from slicewise.columns.embeddings import part_names, read_lists
from slicewise.columns.notation import Notations
from slicewise.columns.origin import Origin
from slicewise.columns.parsing import parse_column
from slicewise.columns.text import listed, match_key, plain_texts
from slicewise.core.arrays import Array
from slicewise.core.errors import InputError, did_you_mean
from slicewise.core.parsed import Parsed

_UNNAMED_IN_PANDAS = re.compile(r"^Unnamed: (\d+)$")


def find_column(name: str, present: Iterable[str]) -> str | None:
    """The column of this name or, failing that, the only one that differs in case or spacing."""
    present = list(present)
    if name in present:
        return name
    key = _name_key(name)
    alike = [other for other in present if _name_key(other) == key]
    return alike[0] if len(alike) == 1 else None


def _name_key(name: str) -> str:
    return match_key(_UNNAMED_IN_PANDAS.sub(lambda match: f"column {int(match[1]) + 1}", name))


def require_column(name: str, present: Iterable[str], role: str) -> str:
    match = find_column(name, present)
    if match is None:
        raise InputError(
            f"The {role} {name!r} is not a column of the table. {did_you_mean(name, present)}"
        )
    return match


def texts_of(columns: list[Column], cells: pd.DataFrame | dict[str, pd.Series]) -> dict[int, Array]:
    return {
        position: plain_texts(cells[column.name])
        for position, column in enumerate(columns)
        if column.has_text
    }


class RowReader:
    """Reads one file's chunks as training read its own, and counts what that did not prepare for."""

    def __init__(self, columns: list[Column], source: Origin | None = None):
        self.source = source or Origin()
        blanks = self.source.options.blanks
        self.columns = [
            replace(column, blanks=(*column.blanks, *blanks)) if blanks else column
            for column in columns
        ]
        self.notations = Notations(self.source)
        self.surprises: Counter[tuple[str, str]] = Counter()

    def read(self, frame: pd.DataFrame) -> Parsed:
        """Rows by columns, as `parse_column` gives them. Other columns are ignored."""
        single = {n: column for n, column in enumerate(self.columns) if column.kind != "embedding"}
        cells = self._matched(frame, [column.name for column in single.values()])
        self.notations.observe(cells, list(single.values()))
        values = np.empty((len(frame), len(self.columns)))
        for position, column in single.items():
            values[:, position] = self._parsed(self.notations.settled(column), cells[column.name])
        for name, positions in given_columns(self.columns).items():
            if positions[0] not in single:
                values[:, positions] = self._embedding(frame, name, positions)
        return Parsed(values, texts_of(self.columns, cells))

    def _embedding(self, frame: pd.DataFrame, name: str, positions: list[int]) -> Array:
        """From a column of lists, or from the columns into which a file's reader has unfolded it."""
        *parts, surplus = part_names(name, len(positions) + 1)
        if parts[0] not in frame:
            if why := self.source.left_out.get(name):
                raise InputError(
                    f"Column {name!r} was an embedding in training, but is now {why}. Mend it."
                )
            values = read_lists(name, self._matched(frame, [name])[name], len(parts))
        elif parts[-1] in frame and surplus not in frame:
            values = frame[parts].to_numpy(float)
        else:
            raise InputError(
                f"Column {name!r} must hold lists of {len(parts):,} numbers, as in training. "
                "Make them with the same embedding model."
            )
        if not self.columns[positions[0]].has_blanks:
            self.surprises["new blanks", name] += int(np.isnan(values).any(axis=1).sum())
        return values

    def _parsed(self, column: Column, cells: pd.Series) -> Array:
        values, unparsed = parse_column(column, cells)
        blank = np.isnan(values) & ~unparsed
        if not (unparsed.any() or blank.any()):
            return values
        may_be_unparsed = column.kind == "category" or column.has_words
        if not may_be_unparsed and unparsed.sum() > max((~blank).sum() / 2, 2):
            raise InputError(
                f"Column {column.name!r} held {column.kind}s in training, but now has mostly "
                f"values such as {str(cells[unparsed].iloc[0])!r}. Save it as it was in the "
                "training table."
            )
        problem = "unseen categories" if column.kind == "category" else "unparsed values"
        self.surprises[problem, column.name] += int(unparsed.sum())
        if has_levels(column) and not column.has_blanks:
            self.surprises["new blanks", column.name] += int(blank.sum())
        return values

    def _matched(self, frame: pd.DataFrame, names: list[str]) -> dict[str, pd.Series]:
        present = {str(name): name for name in frame.columns}
        matches = [name if name in present else find_column(name, present) for name in names]
        if missing := [name for name, match in zip(names, matches, strict=True) if match is None]:
            raise InputError(
                f"The table lacks the columns [{listed(missing, 20)}], which the model needs. Add them."
            )
        return {
            name: frame[present[str(match)]] for name, match in zip(names, matches, strict=True)
        }

    def warnings(self) -> list[str]:
        return [
            f"{problem} in {name!r}: {n:,}" for (problem, name), n in self.surprises.items() if n
        ]
