"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from slicewise.columns.options import option_hint
from slicewise.columns.text import UNCALCULATED, as_text, match_key, rows_named
from slicewise.core.errors import InputError, did_you_mean
from slicewise.data.tables.grid import HEAD_ROWS, frames_from_grid
from slicewise.data.tables.opening import format_of, open_bytes
from slicewise.data.tables.source import Source

Grid = list[list[Any]]

_FORMULA_CELL = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>]*)>\s*<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?'
)


def read_workbook(source: Source) -> Iterator[pd.DataFrame]:
    with open_bytes(source.path) as file:
        content = io.BytesIO(file.read())
    try:
        grid = _cells(content, source)
    except CalamineError as error:
        raise ValueError(str(error)) from error
    with_fractions = {
        position
        for row in grid
        for position, cell in enumerate(row)
        if isinstance(cell, float) and not cell.is_integer()
    }
    for frame in frames_from_grid(([*map(as_text, row)] for row in grid), source, len(grid)):
        source.stored_numbers = set(frame.columns[list(with_fractions)])
        yield frame


def _cells(content: io.BytesIO, source: Source) -> Grid:
    ending = format_of(source.path)
    book = CalamineWorkbook.from_filelike(content)
    merges = ending != ".ods"  # The library cannot tell them there.
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=merges)
        for name in _sheet_names(book, source)
    }
    name = _chosen_sheet({name: sheet for name, sheet in sheets.items() if sheet.height}, source)
    grid: Grid = sheets[name].to_python(skip_empty_area=False)
    if ending in (".xlsx", ".xlsm"):
        _mark_uncalculated(grid, _sheet_xml(content, name), source)
    for first, last in sheets[name].merged_cell_ranges if merges else []:
        _fill_merged(grid, first, last)
    return grid


def _sheet_names(book: CalamineWorkbook, source: Source) -> list[str]:
    asked = source.options.sheet
    if asked is None:
        sheets = book.sheets_metadata
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if asked not in book.sheet_names:
        raise InputError(f"It has no sheet {asked!r}. {did_you_mean(asked, book.sheet_names)}")
    return [asked]


def _chosen_sheet(sheets: dict[str, Any], source: Source) -> str:
    """The only one, or the only one that names the most expected columns in one row."""
    if not sheets:
        raise InputError("The file is empty. Save the table again.")
    wanted = {match_key(name) for name in source.expected}

    def n_named(name: str) -> int:
        head = sheets[name].to_python(nrows=HEAD_ROWS)
        return max(len(wanted & {match_key(str(cell)) for cell in row}) for row in head)

    counts = {name: n_named(name) for name in sheets}
    best, *rivals = (name for name in sheets if counts[name] == max(counts.values()))
    if rivals:
        raise InputError(
            f"It has the sheets {list(sheets)}. Choose one with {option_hint('sheet', 'NAME')}."
        )
    if len(sheets) > 1:
        source.notes.append(f"Of {len(sheets)} sheets, {best!r} was read.")
    return best


def _fill_merged(grid: Grid, first: tuple[int, int], last: tuple[int, int]) -> None:
    (top, left), (bottom, right) = first, last
    if top >= len(grid) or left >= len(grid[top]):
        return
    if left < right and sum(cell != "" for cell in grid[top]) == 1:
        return  # A title or a remark across the table.
    for row in grid[top : bottom + 1]:
        row[left : right + 1] = [grid[top][left]] * len(row[left : right + 1])


def _sheet_xml(content: io.BytesIO, name: str) -> bytes:
    """Empty for a workbook that is not laid out as Excel does it."""
    try:
        with zipfile.ZipFile(content) as archive:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            sheet = {tag.get("name"): tag for tag in book.iterfind(".//{*}sheet")}[name]
            link = {key.rpartition("}")[2]: value for key, value in sheet.items()}["id"]
            target = {tag.get("Id"): tag.attrib["Target"] for tag in links}[link]
            return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    except KeyError, zipfile.BadZipFile, ElementTree.ParseError:
        return b""


def _mark_uncalculated(grid: Grid, xml: bytes, source: Source) -> None:
    """Programs that write formulas store no result, or 0 for all. The library gives just that."""
    formulas = _FORMULA_CELL.findall(xml) if b"<f" in xml else []
    all_zero = len(formulas) > 1 and all(value == b"0" for *_, value in formulas)
    numbers = set()
    for letters, number, attributes, value in formulas:
        if all_zero or not (value or b't="str"' in attributes):
            row = int(number) - 1
            column = sum((code - 64) * 26**power for power, code in enumerate(letters[::-1])) - 1
            if row < len(grid) and column < len(grid[row]):
                grid[row][column] = UNCALCULATED
                numbers.add(row + 1)
    if numbers:
        source.notes.append(
            f"Formulas have no stored values in {rows_named(sorted(numbers))}. Open the workbook in "
            "a spreadsheet program, and save it again."
        )
