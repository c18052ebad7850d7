"""Finding the table in a grid of text cells: under any title, and above any footer."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slicewise.files.errors import InputError
from slicewise.tables.options import option_hint
from slicewise.tables.text import match_key

Row = tuple[int, list[str]]

_HEAD_ROWS = 60
_CHUNK_CELLS = 1_000_000
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt)\b.{0,20}", re.IGNORECASE)


def frames_from_grid(
    grid: Iterable[list[str]], header_row: int | None, expected: Collection[str]
) -> Iterator[pd.DataFrame]:
    """Chunks of stripped text, indexed by row number in the file."""
    rows: Iterator[Row] = enumerate(grid, 1)
    rows = (row for row in rows if row[0] >= (header_row or 1))
    head = list(islice((row for row in rows if _filled(row[1])), _HEAD_ROWS))
    if not head:
        raise InputError("The file is empty. Save the table again.")
    start = 0 if header_row else _header_position(head, expected)
    names = [name.strip() for name in head[start][1]]
    body = _without_footer(chain(head[start + 1 :], rows), len(names))
    size = max(_CHUNK_CELLS // len(names), 100)
    yield _frame(list(islice(body, size)), names)
    while chunk := list(islice(body, size)):
        yield _frame(chunk, names)


def _filled(cells: list[str]) -> set[int]:
    return {position for position, cell in enumerate(cells) if cell.strip()}


def _header_position(head: list[Row], expected: Collection[str]) -> int:
    """The first row that names an expected column, or else the first that spans the data."""
    used = set().union(*(_filled(cells) for _, cells in head[len(head) // 2 :]))
    wanted = {match_key(name) for name in expected}

    def rank(position: int) -> tuple[bool, bool]:
        cells = head[position][1]
        filled = _filled(cells)
        named = 2 * len(filled) > len(used) and any(match_key(cell) in wanted for cell in cells)
        return named, filled >= used - {0}  # An index column often has no name.

    return max(range(len(head)), key=rank)


def _without_footer(rows: Iterable[Row], width: int) -> Iterator[Row]:
    """Drop empty rows, and the notes and totals that no data follows."""
    waiting: list[Row] = []
    for row in rows:
        cells = row[1]
        first = cells[0].strip() if cells else ""
        alone = not any(map(str.strip, islice(cells, 1, None)))
        if alone and not first:
            continue
        note = alone and width > 1 and (len(cells) == 1 or (width > 2 and " " in first))
        if note or (_TOTAL.fullmatch(first) and not all(map(str.strip, cells))):
            waiting.append(row)
        else:
            yield from waiting
            waiting.clear()
            yield row


def _fitted(row: Row, width: int, named: int) -> list[str]:
    number, cells = row
    if len(cells) < named or _filled(cells[width:]):
        raise InputError(
            f"Row {number} has {len(cells)} fields, but the header has {width}. Mend the row (a "
            f"separator inside a value needs quotes), or give {option_hint('header_row', 'N')}."
        )
    return cells[:width] + [""] * (width - len(cells))


def _frame(rows: list[Row], names: list[str]) -> pd.DataFrame:
    width, named = len(names), max(_filled(names)) + 1
    cells = [row[1] if len(row[1]) == width else _fitted(row, width, named) for row in rows]
    flat = pc.utf8_trim_whitespace(pa.array(chain.from_iterable(cells), pa.large_string()))
    columns = [flat.take(pa.arange(position, len(flat), width)) for position in range(width)]
    labels = [name or f"column {position + 1}" for position, name in enumerate(names)]
    frame: pd.DataFrame = pa.table(columns, names=list(map(str, range(width)))).to_pandas()
    return frame.set_axis(labels, axis=1).set_axis([number for number, _ in rows])
