"""The main reasons for each of a scorecard's predictions, in words."""

import numpy as np
import pandas as pd

from slicewise.columns.reader import find_column
from slicewise.columns.text import plain_texts
from slicewise.estimators.scorecard.reading import BASE

_REASONS = 3


def main_reasons(points: pd.DataFrame, cells: pd.DataFrame) -> list[str]:
    """Such as "tenure is 2 (+0.82); plan is pro (-0.4)": the largest points, with the row's cells."""
    points, cells = points.drop(columns=BASE), cells.rename(columns=str)
    amounts = points.to_numpy()
    largest = np.argsort(-np.abs(amounts), axis=1, kind="stable")[:, :_REASONS]
    reasons = np.full(largest.shape, "", object)
    for column, name in enumerate(points.columns):
        rows, places = np.nonzero((largest == column) & (amounts[:, [column]] != 0))
        texts = plain_texts(cells[find_column(name, cells.columns)].iloc[rows])
        reasons[rows, places] = [
            f"{name} is {text or 'blank'} ({float(f'{amount:.3g}'):+,.10g})"
            for text, amount in zip(texts, amounts[rows, column].tolist(), strict=True)
        ]
    return ["; ".join(filter(None, of_row)) for of_row in reasons.tolist()]
