"""One file that is being read: what is asked of it, and what reading has found out so far."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from slicewise.columns.options import option_hint
from slicewise.columns.origin import Origin
from slicewise.core.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 500_000_000
_HINTS = {
    "number": option_hint("decimal", ". or --decimal ,"),
    "date": option_hint("dates", "day-first or --dates month-first"),
}


@dataclass
class Source(Origin):
    """`expected` names help to find the header. `code_page` is for text that is not Unicode.

    `limited` applies the limits on size, for a table that is held in memory whole.
    """

    path: Path = Path()
    expected: Collection[str] = ()
    code_page: str = "cp1252"
    limited: bool = False

    notes: list[str] = field(default_factory=list, init=False)
    # The columns of lists that were unfolded, each with its parts' names.
    embeddings: dict[str, list[str]] = field(default_factory=dict, init=False)

    def how_to_settle(self, kind: str) -> str:
        return f"Give {_HINTS[kind]}."

    def check_size(self, n_rows: int, n_columns: int = 1) -> None:
        for what, size, limit in (
            ("columns", n_columns, MAX_COLUMNS),
            ("rows", n_rows, MAX_ROWS),
            ("cells", n_rows * n_columns, MAX_CELLS),
        ):
            if self.limited and size > limit:
                raise InputError(
                    f"The table has more than {limit:,} {what}, the limit. Use a part of it."
                )
