"""CSV, TSV and their like."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from slicewise.columns.options import option_hint
from slicewise.columns.text import rows_named
from slicewise.core.errors import InputError
from slicewise.data.tables.grid import frames_from_grid
from slicewise.data.tables.opening import choose_encoding, open_bytes, open_lines
from slicewise.data.tables.source import Source

_SEPARATORS = ",;\t|"
_HEAD_LINES = 200
_BLOCK_BYTES = 2**22
_BLOCK_LINES = 10_000
_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*\s*")


def read_delimited(source: Source) -> Iterator[pd.DataFrame]:
    encoding = choose_encoding(source)
    with open_lines(source.path, encoding) as lines:
        head = list(islice(lines, _HEAD_LINES))
        if head[0].count("\0") > len(head[0]) / 4:
            raise InputError(
                f"It is not {encoding} text. Give {option_hint('encoding', 'utf-16-le')}, if it is that."
            )
        source.separator = source.options.separator or _separator(head)
        n_rows = _count_rows(source) if source.limited and len(head) == _HEAD_LINES else 0
        yield from frames_from_grid(_records(chain(head, lines), source), source, n_rows)


def _count_rows(source: Source) -> int:
    """Counting lines is quick, and lets a huge table be refused before it is parsed."""
    n_rows = -1
    with open_bytes(source.path) as file:
        while block := file.read(_BLOCK_BYTES):
            n_rows += block.count(b"\n")
            source.check_size(n_rows)
    return n_rows


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def _fields(line: str, separator: str) -> list[str]:
    """Of one line alone, in which a quote without a partner is an ordinary character."""
    if line.count('"') % 2:
        return line.rstrip("\r\n").split(separator)
    return next(_reader([line], separator), [])


def _separator(lines: list[str]) -> str:
    """The one that gives the most lines the same number of fields."""

    def agreement(separator: str) -> tuple[int, bool]:
        try:
            widths = Counter(map(len, _reader(lines, separator)))
        except csv.Error:  # A field past the parser's limit, as the wrong separator gives.
            widths = Counter(line.count(separator) + 1 for line in lines)
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most, separator != "," and most > 0  # At a tie, the commas are inside the values.

    return max(_SEPARATORS, key=agreement)


def _swallows_rows(lines: list[str], separator: str) -> bool:
    """Whether a quoted value that spans these lines comes from a stray quote."""
    try:
        width = len(next(_reader((line.replace('" ', '"') for line in lines), separator, True)))
    except csv.Error:
        return True
    # Two stray quotes are valid CSV. The lines between them still have their numbers in place.
    first, *others = (
        [bool(_NUMBER.fullmatch(field)) for field in _fields(line, separator)] for line in lines
    )
    return len(first) == width and any(first) and 2 * others.count(first) >= len(others)


def _records(lines: Iterator[str], source: Source) -> Iterator[list[str] | pa.Table]:
    """Each row's fields or, below the first rows, a table for each run of plain lines."""
    parser = _LineParser(source.separator)
    n_lines = _HEAD_LINES + (source.options.header_row or 0)
    is_head = True
    while block := list(islice(lines, n_lines)):
        if not is_head and (table := _plain_table(block, source.separator)):
            parser.n_rows += len(table)
            yield table
        else:
            yield from parser.records(block, lines)
        is_head = False
        n_lines = min(max(_BLOCK_BYTES * len(block) // sum(map(len, block), 1), 1), _BLOCK_LINES)
    if parser.stray:
        source.notes.append(
            f"A quote that is never closed was read as text: {rows_named(parser.stray)}."
        )
    if parser.multiline and source.limited:
        source.notes.append(f"A quoted value spans several lines: {rows_named(parser.multiline)}.")


def _plain_table(lines: list[str], separator: str) -> pa.Table | None:
    """By Arrow, which is five times as fast, if each line is one row and all have one width."""
    width = re.sub(r'"[^"]*"', "", lines[0]).count(separator) + 1
    # A last line of its own shows a quote that is left open.
    text = "".join(
        [*lines, "" if lines[-1].endswith(("\r", "\n")) else "\n", separator * (width - 1), "\n"]
    )
    has_spaced_quotes = ' "' in text and re.search(f'(?:^|[\\r\\n{re.escape(separator)}]) +"', text)
    if width < 2 or has_spaced_quotes or not separator.isascii() or text[0] == "\ufeff":
        return None
    names, content = list(map(str, range(width))), text.encode()
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, column_names=names
            ),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    return table.slice(0, len(lines)) if len(table) == len(lines) + 1 else None


class _LineParser:
    """For any lines. A quote that is never closed must not take the following rows with it."""

    def __init__(self, separator: str):
        self.separator, self.n_rows = separator, 0
        self.stray: list[int] = []
        self.multiline: list[int] = []

    def records(self, block: list[str], further: Iterator[str]) -> Iterator[list[str]]:
        """The last of the block's rows may run on into the `further` lines."""
        taken: list[str] = []

        def remembered() -> Iterator[str]:
            for line in chain(block, further):
                taken.append(line)
                yield line

        reader = _reader(remembered(), self.separator)
        while reader.line_num < len(block):
            try:
                fields = next(reader)
            except csv.Error as error:
                if len(taken) == 1:
                    raise InputError(
                        f"Row {self.n_rows + 1} cannot be read: {error}. Mend it."
                    ) from None
                fields = None  # The open quote has passed the parser's limit for a field.
            if len(taken) > 1 and (fields is None or _swallows_rows(taken, self.separator)):
                self.stray.append(self.n_rows + 1)
                self.n_rows += len(taken)
                yield from (_fields(line, self.separator) for line in taken)
            else:
                self.n_rows += 1
                if len(taken) > 1:
                    self.multiline.append(self.n_rows)
                yield fields
            taken.clear()
