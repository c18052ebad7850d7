"""The public data, from the folder that SLICEWISE_DATA_MIRROR names."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from slicewise.data.builtin import read_idx
from slicewise.data.locations import IMAGE_FILES, MIRROR

SEVEN = ("letter", "pendigits", "satimage", "optdigits", "segment", "vowel", "vehicle")


def mirror():
    return Path(
        os.environ.get(MIRROR) or sys.exit(f"Set {MIRROR}; see docs/benchmarks.md.")
    ).resolve()


def images(name):
    """Training pixels, test pixels, training labels, test labels."""
    X, y, X_test, y_test = (read_idx(mirror() / name / f"{file}.gz") for file in IMAGE_FILES)
    return (
        X.astype(np.float32),
        X_test.astype(np.float32),
        y.ravel().astype(int),
        y_test.ravel().astype(int),
    )


def table(name, standardised=False):
    frame = pd.read_csv(mirror() / f"tables/{name}.csv")
    y = frame.pop("class").to_numpy()
    X, X_test, y, y_test = train_test_split(
        frame.to_numpy(float), y, test_size=0.3, stratify=y, random_state=0
    )
    if standardised:
        X, X_test = map(StandardScaler().fit(X).transform, (X, X_test))
    return X, X_test, y, y_test


def names_in(cell):
    return [name for name in cell.split(";") if name]


def business_index():
    """An entry for each business table: its task, its columns' kinds and three peers' losses."""
    index = pd.read_csv(mirror() / "business/index.csv", keep_default_na=False)
    losses = index.columns[index.columns.str.endswith("_loss")]
    index[losses] = index[losses].apply(pd.to_numeric)
    return list(index.itertuples())


def business_path(entry):
    return mirror() / f"business/{entry.name}.csv.gz"


def business_table(entry):
    """Training frame, test frame, training target, test target."""
    categories = dict.fromkeys(names_in(entry.categorical_columns), "category")
    frame = pd.read_csv(
        business_path(entry), keep_default_na=False, na_values=[""], low_memory=False
    )
    y = frame.pop(entry.target)
    strata = y if entry.task == "classification" else None
    return train_test_split(
        frame.astype(categories), y, test_size=0.3, stratify=strata, random_state=0
    )
