"""Finding the table in a grid of text cells: under any title, and above any closing remarks."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slicewise.columns.options import option_hint
from slicewise.columns.text import match_key, rows_named
from slicewise.core.errors import InputError
from slicewise.data.tables.source import Source

Row = tuple[int, list[str]]

HEAD_ROWS = 60
_CHUNK_CELLS = 1_000_000


def frames_from_grid(
    grid: Iterable[list[str]], source: Source, n_rows: int
) -> Iterator[pd.DataFrame]:
    """Chunks of stripped text, indexed by row number in the file. `n_rows` is an estimate."""
    rows = islice(enumerate(grid, 1), (source.options.header_row or 1) - 1, None)
    names, below = _header(rows, source)
    source.check_size(n_rows, len(names))
    body = _table_rows(chain(below, rows), len(names), source)
    size = max(_CHUNK_CELLS // len(names), 100)
    yield (chunk := _frame(islice(body, size), names))
    while len(chunk) == size:
        chunk = _frame(islice(body, size), names)
        if len(chunk):
            yield chunk


def _filled(cells: list[str]) -> set[int]:
    return {position for position, cell in enumerate(cells) if cell.strip()}


def _header(rows: Iterator[Row], source: Source) -> tuple[list[str], list[Row]]:
    """The names, and the rows below them that were read in the search."""
    seen: list[Row] = []
    head: list[Row] = []
    for row in rows:
        seen.append(row)
        if filled := _filled(row[1]):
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


def _table_rows(rows: Iterable[Row], width: int, source: Source) -> Iterator[Row]:
    """Without empty lines, and without lines of a single field that no row follows."""
    waiting: list[Row] = []
    for row in rows:
        cells = row[1]
        if len(cells) > 1 or (width == 1 and _filled(cells)):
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


def _frame(rows: Iterable[Row], names: list[str]) -> pd.DataFrame:
    width = len(names)
    named = max(_filled(names)) + 1
    numbers = []
    cells: list[str] = []  # Flat, as a list for each row would keep the garbage collector busy.
    for row in rows:
        numbers.append(row[0])
        cells += row[1] if len(row[1]) == width else _fitted(row, width, named)
    flat = pc.utf8_trim_whitespace(pa.array(cells, pa.large_string()))
    columns = [flat.take(pa.arange(position, len(flat), width)) for position in range(width)]
    labels = [name or f"column {position + 1}" for position, name in enumerate(names)]
    frame: pd.DataFrame = pa.table(columns, names=list(map(str, range(width)))).to_pandas()
    return frame.set_axis(labels, axis=1).set_axis(numbers)
