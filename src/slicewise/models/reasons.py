"""The main reasons for each of a scorecard's predictions, in words."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slicewise.columns.reader import find_column
from slicewise.columns.text import plain_texts
from slicewise.core.distances import smallest
from slicewise.estimators.scorecard.reading import BASE

_REASONS = 3


def main_reasons(points: pd.DataFrame, cells: pd.DataFrame) -> pd.Series:
    """Such as "tenure is 2 (+0.82); plan is pro (-0.4)": the largest points, with the row's cells."""
    points, cells = points.drop(columns=BASE), cells.rename(columns=str)
    amounts = points.to_numpy()
    largest = smallest(-np.abs(amounts), _REASONS)
    chosen = np.take_along_axis(amounts, largest, axis=1)
    # Each distinct phrase is worded once.
    phrases: list[str] = []
    phrase_of = np.zeros(largest.shape, int)
    for column, name in enumerate(points.columns):
        rows, places = np.nonzero((largest == column) & (chosen != 0))
        if len(rows):
            codes, texts = pd.factorize(
                plain_texts(cells[find_column(name, cells.columns)].iloc[rows])
            )
            phrase_of[rows, places] = len(phrases) + codes
            phrases += [f"{name} is {text or 'blank'}" for text in texts]
    codes, distinct = pd.factorize(chosen.ravel())
    numbers = pa.array([f" ({float(f'{amount:.3g}'):+,.10g})" for amount in distinct.tolist()])
    worded = pc.binary_join_element_wise(
        pa.array(phrases or [""]).take(phrase_of.ravel()), numbers.take(codes), ""
    )
    ends = np.r_[0, np.cumsum((chosen != 0).sum(axis=1))]
    by_row = pa.ListArray.from_arrays(ends, worded.filter(chosen.ravel() != 0))
    return pc.binary_join(by_row, "; ").to_pandas()
