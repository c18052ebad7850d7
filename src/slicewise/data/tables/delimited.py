"""CSV, TSV and their like."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from slicewise.columns.options import option_hint
from slicewise.columns.text import rows_named
from slicewise.core.errors import InputError
from slicewise.data.tables.grid import frames_from_grid
from slicewise.data.tables.opening import choose_encoding, open_bytes, open_lines
from slicewise.data.tables.source import Source

_SEPARATORS = ",;\t|"
_HEAD_LINES = 200
_BLOCK_BYTES = 2**20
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
    n_rows = _count_rows(source) if source.limited else 0
    with open_lines(source.path, encoding) as lines:
        yield from frames_from_grid(_records(lines, source), source, n_rows)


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


def _records(lines: Iterator[str], source: Source) -> Iterator[list[str]]:
    """Each row's fields. A quote that is never closed must not take the following rows with it."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = _reader(remembered(), source.separator)
    n_rows = 0
    stray, multiline = [], []
    while True:
        try:
            fields = next(reader)
        except StopIteration:
            break
        except csv.Error as error:
            if len(taken) == 1:
                raise InputError(f"Row {n_rows + 1} cannot be read: {error}. Mend it.") from None
            fields = None  # The open quote has passed the parser's limit for a field.
        if len(taken) > 1 and (fields is None or _swallows_rows(taken, source.separator)):
            stray.append(n_rows + 1)
            n_rows += len(taken)
            yield from (_fields(line, source.separator) for line in taken)
        else:
            n_rows += 1
            if len(taken) > 1:
                multiline.append(n_rows)
            yield fields
        taken.clear()
    if stray:
        source.notes.append(f"A quote that is never closed was read as text: {rows_named(stray)}.")
    if multiline and source.limited:
        source.notes.append(f"A quoted value spans several lines: {rows_named(multiline)}.")
