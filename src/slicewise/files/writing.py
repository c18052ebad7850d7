"""Writes that leave either the whole file or none."""

import csv
import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import yaml

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` only on success."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: str | Path, content: Any) -> None:
    """JSON has no NaN, so an undefined score becomes null."""
    text = json.dumps(content, default=lambda array: array.tolist())
    plain = json.loads(text, parse_constant=lambda _: None)
    write_text(path, json.dumps(plain, indent=1, ensure_ascii=False))


def write_yaml(path: str | Path, content: Any) -> None:
    write_text(
        path, yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None)
    )


def read_yaml(path: str | Path) -> Any:
    return yaml.safe_load(Path(path).read_bytes())


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_bytes())


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run such text as a formula.
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return "" if isinstance(value, float) and math.isnan(value) else value


def as_field(value: Any) -> str:
    """One cell of a CSV line."""
    text = "" if value is None else str(_cell(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def write_rows(file: TextIO, rows: Iterable[Iterable[Any]]) -> None:
    """The header is the first row. None and NaN become blanks."""
    csv.writer(file).writerows(map(_cell, row) for row in rows)


def write_csv(path: str | Path, rows: Iterable[Iterable[Any]]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, rows)


def write_records(path: str | Path, records: list[dict[str, Any]]) -> None:
    names = list(dict.fromkeys(name for record in records for name in record))
    write_csv(path, [names, *([record.get(name) for name in names] for record in records)])
