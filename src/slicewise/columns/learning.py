"""From a training column's cells to all that prediction must know of it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from slicewise.columns.column import Column
from slicewise.columns.notation import with_calendar, with_grouping
from slicewise.columns.parsing import parse_column
from slicewise.columns.text import BLANKS
from slicewise.core.arrays import Array

# With more levels, alike spellings may be worth learning from.
_FEW_LEVELS = 30
_SAMPLE_LEVELS = 1000


def learned(column: Column, cells: pd.Series) -> tuple[Column, Array, Array]:
    """The finished column, its values, and a mask of the cells that were not understood."""
    if column.kind == "date":
        column = with_calendar(column, cells)
    values, unparsed = parse_column(column, cells)
    if column.kind == "number":
        column = with_grouping(column, cells, values)
    if column.kind == "category" and (column := _with_text(column, values)).kind == "text":
        values = parse_column(column, cells)[0]
    has_blanks = bool(np.isnan(values).any())
    return replace(column, has_blanks=has_blanks, has_words=bool(unparsed.any())), values, unparsed


def hardly_repeats(column: Column, positions: Array) -> bool:
    """Whether nearly every row of a category has a level of its own."""
    positions = positions[~np.isnan(positions)]
    n_levels = sum(text.lower() not in BLANKS for text in column.categories)
    n_blank = 0 if column.blank_level is None else (positions == column.blank_level).sum()
    # Where most cells are blank, having a value at all may tell something.
    return bool(n_levels > max(0.9 * (len(positions) - n_blank), 0.5 * len(positions), 15))


def _with_text(column: Column, positions: Array) -> Column:
    levels = column.categories[:: len(column.categories) // _SAMPLE_LEVELS + 1]
    if not levels:
        return column
    n_words = np.median([len(text.split()) for text in levels])
    # Chinese and Japanese have no spaces between words.
    n_wide = np.median([sum(letter >= "\u3000" for letter in text) for text in levels])
    if (n_words >= 2 or n_wide >= 8) and hardly_repeats(column, positions):
        return Column(column.name, "text", has_text=True)
    n_letters = np.median([sum(map(str.isalpha, text)) for text in levels])
    return replace(column, has_text=bool(len(column.categories) > _FEW_LEVELS and n_letters >= 3))
