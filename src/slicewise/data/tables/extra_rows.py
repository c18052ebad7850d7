"""Rows of a table that are no cases: empty ones, units, names again, remarks and totals."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from slicewise.columns.numbers import (
    fits,
    parse_numbers,
    plain_numbers,
    possible_marks,
    split_units,
)
from slicewise.columns.parsing import is_blank
from slicewise.columns.text import as_text, matches, rows_named, texts, thinned
from slicewise.core.arrays import Array

_SUMS = r"(?:grand |sub-?)?(?:total(?:s|e|es|t)?|totaal|sum|summe|somme|suma|gesamt[a-z]*|合計|合计|итого)"
_STATISTICS = r"(?i:min|max|minimum|maximum|count|std|all):?"
_SUMMARY = rf"(?i:{_SUMS}|average|avg|mean|median|mittelwert|moyenne|overall):?|{_STATISTICS}"
_NAMES_A_SUM = rf"(?i:(?:.* )?{_SUMS}(?:[ :(].*)?)"
# A few columns and the rows at either end tell enough, however large the table is.
_COLUMNS = 12
_LABEL_COLUMNS = 3
_EDGE_ROWS = 40
_MAX_SUBTOTALS = 2000
_MAX_BLOCK = 2000


def without_extra_rows(frame: pd.DataFrame, target: str) -> tuple[pd.DataFrame, list[str]]:
    """The rows that are cases, and a note for each kind that was left out."""
    cases, extra = split_extra_rows(frame, target)
    return cases, [f"Left out as {what}: {rows_named(rows)}." for what, rows in extra.items()]


def split_extra_rows(
    frame: pd.DataFrame, target: str, is_last: bool = True
) -> tuple[pd.DataFrame, dict[str, list[int]]]:
    """The rows that are cases, and the others' numbers by what they are.

    A chunk that is not the table's last has no remarks or closing totals.
    """
    extra = {}
    finders: dict[str, Callable[[pd.DataFrame], Array]] = {
        "empty": empty_rows,
        "the header again": _repeated_header,
        "units or descriptions of the columns": partial(_units, target=target),
    }
    if is_last:
        finders["remarks below the table"] = partial(_remarks, target=target)
    finders["totals of other rows"] = partial(_totals, is_last=is_last)
    for what, find in finders.items():
        if len(frame) and len(positions := find(frame)):
            extra[what] = frame.index[positions].tolist()
            frame = frame.drop(index=extra[what])
    return frame, extra


def _rows_equal_to(frame: pd.DataFrame, cells: list[str]) -> Array:
    positions = np.arange(len(frame))
    for name, cell in zip(frame.columns, cells, strict=True):
        if frame[name].dtype != "str" or not len(positions):
            return positions[:0]
        positions = positions[np.asarray(frame[name].iloc[positions] == cell)]
    return positions


def empty_rows(frame: pd.DataFrame) -> Array:
    return _rows_equal_to(frame, [""] * frame.shape[1])


def _repeated_header(frame: pd.DataFrame) -> Array:
    """As in exports that were joined end to end."""
    named = [name for n, name in enumerate(frame.columns, 1) if name != f"column {n}"]
    return _rows_equal_to(frame[named], named)


def _are_numbers(cells: pd.Series) -> Array:
    return fits(split_units(cells)[0])


def _units(frame: pd.DataFrame, target: str) -> Array:
    n_rows = 0
    while n_rows < len(frame) and _starts_with_units(frame.iloc[n_rows:], target):
        n_rows += 1
    return np.arange(n_rows)


def _starts_with_units(frame: pd.DataFrame, target: str) -> bool:
    """The first row has no number, has words above numbers, and has no usual label."""
    first = pd.Series([as_text(cell) for cell in frame.iloc[0]], frame.columns, dtype="str")
    if _are_numbers(first).any():
        return False
    if first[target] and (texts(frame[target]) == first[target]).sum() > 1:
        return False
    for name in islice(first.index[~is_blank(first, ())], 10 * _COLUMNS):
        below = texts(frame[name].iloc[1:_EDGE_ROWS])
        below = below[~is_blank(below, ())]
        is_alone = not (frame[name].iloc[1:] == first[name]).any()
        if len(below) and is_alone and _are_numbers(below).mean() > 0.5:
            return True
    return False


def _remarks(frame: pd.DataFrame, target: str) -> Array:
    """The last rows, as long as they hold one phrase and nothing else."""
    start = len(frame)
    while start and frame.shape[1] > 2:
        cells = [cell for cell in map(as_text, frame.iloc[start - 1]) if cell]
        if len(cells) != 1 or " " not in cells[0] or as_text(frame[target].iloc[start - 1]):
            break
        start -= 1
    return np.arange(start, len(frame))


def _called_a_sum(frame: pd.DataFrame) -> Array:
    called_so = np.zeros(len(frame), bool)
    for name in frame.columns[:_LABEL_COLUMNS]:
        if frame[name].dtype == "str":
            called_so |= matches(frame[name], _NAMES_A_SUM)
    return called_so


def _readings(cells: pd.Series) -> list[Array]:
    """A column as numbers: twice where the decimal mark is open, and never if it holds text."""
    if cells.dtype.kind in "iuf":
        return [cells.to_numpy(float, na_value=np.nan)]
    if cells.dtype != "str":
        return []
    tail = cells.tail(_EDGE_ROWS)
    if not tail.str.match(r"\D{0,5}\d[^/:-]*$").any():
        return []
    plain = plain_numbers(cells)
    if plain is not None and not tail.str.contains(r"^-?[1-9]\d{0,2}\.\d{3}$").any():
        return [plain]
    unit = split_units(tail)[1].mode()[0]
    marks = possible_marks(thinned(cells)) or "."
    return [parse_numbers(cells.fillna(""), mark, unit) for mark in marks]


def _numbers(frame: pd.DataFrame) -> Array:
    names = dict.fromkeys([*frame.columns[:_COLUMNS], *frame.columns[-2:]])
    columns = [reading for name in names for reading in _readings(frame[name])]
    numbers = np.column_stack(columns) if columns else np.zeros((len(frame), 0))
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _sums(parts: Array, least_parts: int) -> Array:
    """NaN for a column with so few values that a row could match their sum by chance."""
    parts = np.nan_to_num(parts)
    return np.where((parts != 0).sum(axis=0) >= least_parts, parts.sum(axis=0), np.nan)


def _adds_up(row: Array, sums: Array) -> bool:
    """In two columns, or in one if the row fills at most two. Totals are often rounded."""
    n_matches = np.isclose(row, sums, rtol=1e-3, atol=0).sum()
    return bool(n_matches >= (2 if np.isfinite(row).sum() > 2 else 1))


def _is_total(row: Array, sums: Array) -> bool:
    """For a row that is called one, a single column is proof if it matches exactly."""
    exact = np.isclose(row, sums, rtol=1e-9) & (np.abs(row) > 20)
    return _adds_up(row, sums) or bool(exact.any())


def _totals(frame: pd.DataFrame, is_last: bool) -> Array:
    """Rows that are called so at the table's end, and rows anywhere that add others up."""
    extra = _closing_summaries(frame) if is_last else np.zeros(len(frame), bool)
    called_so = _called_a_sum(frame)
    candidates = np.flatnonzero(called_so & ~extra)[:_MAX_SUBTOTALS]
    last = len(frame) - int(extra.sum()) - 1
    unnamed = is_last and last > 0 and _towers(frame.iloc[max(last - _EDGE_ROWS, 0) : last + 1])
    if not len(candidates) and not unnamed:
        return np.flatnonzero(extra)
    numbers = _numbers(frame)
    grand_totals = _sums(numbers[~called_so & ~extra], 2)
    start = 0
    for position in candidates:
        row = numbers[position]
        subtotals = _sums(numbers[max(start, position - _MAX_BLOCK) : position], 1 if start else 2)
        if _is_total(row, subtotals) or _is_total(row, grand_totals):
            extra[position] = True
            start = position + 1
    if unnamed:
        extra[last] |= _adds_up(numbers[last], _sums(numbers[:last][~extra[:last]], 5))
    return np.flatnonzero(extra)


def _closing_summaries(frame: pd.DataFrame) -> Array:
    """Such as Total or Average, unless rows further up go by the same name."""
    extra = np.zeros(len(frame), bool)
    labels: list[str] = []
    while len(labels) < len(frame) and (label := _summary_label(frame, -len(labels) - 1)):
        labels.append(label)
    # Alone, Max is as likely to be a person.
    if not all(re.fullmatch(_STATISTICS, label) for label in labels):
        extra[-len(labels) :] = True
    return extra


def _summary_label(frame: pd.DataFrame, position: int) -> str | None:
    cells = [as_text(cell) for cell in frame.iloc[position]]
    # "Total Fitness" could be a case, but hardly without any other value.
    pattern = _NAMES_A_SUM if sum(map(bool, cells)) == 1 else _SUMMARY
    for name, cell in zip(frame.columns[:_LABEL_COLUMNS], cells, strict=False):
        if re.fullmatch(pattern, cell) and (frame[name] == cell).sum() == 1:
            return cell
    return None


def _towers(tail: pd.DataFrame) -> bool:
    """Whether the last row is as large as a sum must be, which saves reading all rows as numbers."""
    numbers = np.nan_to_num(_numbers(tail))
    above = np.abs(numbers[:-1].sum(axis=0))
    outgrows = np.abs(numbers[-1]) > 2 * np.abs(numbers[:-1]).max(axis=0)
    return bool((outgrows & (np.abs(numbers[-1]) > 0.99 * above) & (above > 0)).any())
