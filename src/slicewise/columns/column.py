"""A column's kind, and what a model must remember in order to read new rows as it read the old."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from slicewise.core.arrays import Array

# The unit of times of day and of durations, whose values are hours.
CLOCK = "h:mm"


def _detail(default: Any) -> Any:
    """A field that is left out when columns are shown or compared."""
    return field(default=default, repr=False, compare=False)


@dataclass(frozen=True)
class Column:
    """`kind` is "number", "flag", "date", "category", "text" (which hardly repeats) or "embedding".

    An embedding is one column for each of its numbers, named as in `vector[0]`.

    `categories` are in their usual spelling.
    """

    name: str
    kind: str
    unit: str = ""
    categories: list[str] = field(default_factory=list)
    has_blanks: bool = False

    # The training file's encoding, if it was not Unicode.
    code_page: str = _detail("cp1252")
    # The decimal mark or the order of day and month, where the training file settled it.
    notation: str = _detail("")
    # The user's further spellings of a blank.
    blanks: tuple[str, ...] = _detail(())
    # Whether words such as "unknown" stood among the numbers or dates.
    has_words: bool = _detail(False)
    # The least and greatest size of whole numbers that were written as 3.406 for 3406.
    grouped_sizes: tuple[float, ...] = _detail(())
    # Whether dates were written with dots, which otherwise mean day-first.
    dotted: bool = _detail(False)
    # A two-digit year is in the hundred years from this one.
    first_year: int = _detail(1970)
    # The times' offsets from UTC in minutes, the commonest first.
    offsets: tuple[int, ...] = _detail((0,))
    # A named zone, such as Europe/Berlin, whose summer time those offsets follow.
    zone: str = _detail("")
    # The position of the category that blanks belong to.
    blank_level: int | None = _detail(None)
    # Whether the words and spellings are features, as in all text and some categories.
    has_text: bool = _detail(False)
    # In a saved model, rows of a category's salted hash and its position replace `categories`.
    hashes: Array | None = field(default=None, repr=False, compare=False)
    salt: str = _detail("")

    def show(self, value: float) -> str:
        """A parsed value in the user's terms."""
        if self.kind == "category":
            return self.categories[int(value)] or "(blank)"
        if self.kind == "date":
            return str(np.datetime64(int(value), "D"))
        if self.unit == CLOCK:
            minutes, seconds = divmod(round(abs(value) * 3600), 60)
            clock = f"{'-' if value < 0 else ''}{minutes // 60}:{minutes % 60:02}"
            return f"{clock}:{seconds:02}" if seconds else clock
        return (
            ("yes" if value else "no") if self.kind == "flag" else f"{float(f'{value:.6g}'):.15g}"
        )


def given_columns(columns: list[Column]) -> dict[str, list[int]]:
    """The positions under each name that the user knows. An embedding has several."""
    positions: dict[str, list[int]] = {}
    for position, column in enumerate(columns):
        name = column.name.rpartition("[")[0] if column.kind == "embedding" else column.name
        positions.setdefault(name, []).append(position)
    return positions
