"""Finding the table in a grid of text cells: under any title, and above any closing remarks."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slicewise.columns.options import option_hint
from slicewise.columns.text import match_key, rows_named
from slicewise.core.errors import InputError
from slicewise.data.tables.source import Source

Row = tuple[int, list[str]]
# A row, or a table of rows from this number on.
Entry = tuple[int, Any]

HEAD_ROWS = 60
_CHUNK_CELLS = 1_000_000


def frames_from_grid(
    grid: Iterable[list[str] | pa.Table], source: Source, n_rows: int
) -> Iterator[pd.DataFrame]:
    """Chunks of stripped text, indexed by row number in the file. `n_rows` is an estimate.

    The grid has a list for each row, or a table of text for a run of rows with several cells each.
    """
    entries = _numbered(grid)
    first = source.options.header_row or 1
    names, below = _header(entries, first, source)
    source.check_size(n_rows, len(names))
    size = max(_CHUNK_CELLS // len(names), 100)
    chunk, is_first = _Chunk(names), True
    for entry in _table_rows(chain(below, entries), len(names), source):
        chunk.add(*entry)
        if len(chunk.numbers) >= size:
            yield chunk.frame()
            chunk, is_first = _Chunk(names), False
    if chunk.numbers or is_first:
        yield chunk.frame()


def _numbered(grid: Iterable[list[str] | pa.Table]) -> Iterator[Entry]:
    number = 1
    for cells in grid:
        yield number, cells
        number += 1 if isinstance(cells, list) else len(cells)


def _rows_of(number: int, cells: Any) -> Iterable[Row]:
    if isinstance(cells, list):
        return [(number, cells)]
    return enumerate(map(list, zip(*cells.to_pydict().values(), strict=True)), number)


def _filled(cells: list[str]) -> set[int]:
    return {position for position, cell in enumerate(cells) if cell.strip()}


def _header(entries: Iterator[Entry], first: int, source: Source) -> tuple[list[str], list[Row]]:
    """The names, and the rows below them that were read in the search."""
    seen: list[Row] = []
    head: list[Row] = []
    for entry in entries:
        for row in (row for row in _rows_of(*entry) if row[0] >= first):
            seen.append(row)
            if len(head) < HEAD_ROWS and (filled := _filled(row[1])):
                source.check_size(0, len(filled))
                head.append(row)
        if len(head) == HEAD_ROWS:
            break
    if not head:
        raise InputError("The file is empty. Save the table again.")
    start = 0 if source.options.header_row else _header_position(head, source.expected)
    number, names = head[start]
    if start:
        source.notes.append(f"The names are in row {number}, and the text above it was left out.")
    return [name.strip() for name in names], [row for row in seen if row[0] > number]


def _header_position(head: list[Row], expected: Collection[str]) -> int:
    """The first row that names the most expected columns, or else the first that spans the data."""
    used = set().union(*(_filled(cells) for _, cells in head[len(head) // 2 :]))
    wanted = {match_key(name) for name in expected}

    def rank(position: int) -> tuple[int, bool]:
        cells = head[position][1]
        filled = _filled(cells)
        n_named = len(wanted.intersection(map(match_key, cells)))
        spans = filled >= used - {0}  # An index column often has no name.
        return n_named if 2 * len(filled) > len(used) else 0, spans

    def repeats(position: int) -> bool:
        names = list(filter(None, head[position][1]))
        return len(set(names)) < len(names)

    best = max(range(len(head)), key=rank)
    # In a header of two rows with merged cells, the upper one repeats the names of groups.
    lower = min(best + 1, len(head) - 1)
    is_upper = repeats(best) and not repeats(lower) and rank(lower) == rank(best) > (0, True)
    return lower if is_upper else best


def _table_rows(rows: Iterable[Entry], width: int, source: Source) -> Iterator[Entry]:
    """Without empty lines, and without lines of a single field that no row follows."""
    waiting: list[Row] = []
    for row in rows:
        cells = row[1]
        if not isinstance(cells, list) or len(cells) > 1 or (width == 1 and _filled(cells)):
            if waiting:
                yield from waiting
                waiting.clear()
            yield row
        elif width == 1:  # With one column, an empty line between rows is a blank value.
            waiting.append((row[0], [""]))
        elif _filled(cells):
            waiting.append(row)
    if waiting and width > 1:
        numbers = [number for number, _ in waiting]
        source.notes.append(
            f"Text below the table was left out: {rows_named(numbers)} ({waiting[0][1][0][:40]!r})."
        )


def _fitted(row: Row, width: int, named: int) -> list[str]:
    number, cells = row
    if _filled(cells) and (len(cells) < named or _filled(cells[width:])):
        raise InputError(
            f"Row {number} has {len(cells)} fields, but the header has {width}. Mend the row (a "
            f"separator inside a value needs quotes), or give {option_hint('header_row', 'N')}."
        )
    return cells[:width] + [""] * (width - len(cells))


class _Chunk:
    def __init__(self, names: list[str]):
        self.labels = [name or f"column {position + 1}" for position, name in enumerate(names)]
        self.width, self.named = len(names), max(_filled(names)) + 1
        self.numbers: list[int] = []
        self._tables: list[pa.Table] = []
        # Flat, as a list for each row would keep the garbage collector busy.
        self._cells: list[str] = []

    def add(self, number: int, cells: Any) -> None:
        if isinstance(cells, list):
            self.numbers.append(number)
            self._cells += (
                cells
                if len(cells) == self.width
                else _fitted((number, cells), self.width, self.named)
            )
        elif cells.num_columns == self.width:
            self._close_rows()
            self.numbers += range(number, number + len(cells))
            self._tables.append(cells)
        else:
            for row in _rows_of(number, cells):
                self.add(*row)

    def _close_rows(self) -> None:
        if self._cells or not self._tables:
            flat, self._cells = pa.array(self._cells, pa.large_string()), []
            columns = [
                flat.take(pa.arange(start, len(flat), self.width)) for start in range(self.width)
            ]
            self._tables.append(pa.table(columns, names=list(map(str, range(self.width)))))

    def frame(self) -> pd.DataFrame:
        self._close_rows()
        table = pa.concat_tables(self._tables)
        columns = [pc.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns]
        frame: pd.DataFrame = pa.table(columns, names=table.column_names).to_pandas()
        return frame.set_axis(self.labels, axis=1).set_axis(np.array(self.numbers, int))
