"""Ten times the rows: through the estimator, and through the command line."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pyarrow import Table, csv
from sklearn.base import clone

from benchmarks.datasets import images
from benchmarks.measuring import ROOT, command, row, seconds, timed
from slicewise import AutoSliceClassifier

SHIFTS = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1), (0, 2)]


def refit_shifted():
    X, _, y, _ = images("mnist")
    model = AutoSliceClassifier().fit(X, y).best_estimator_
    small = timed(clone(model).fit, X, y)[1]
    shifted = np.empty((len(SHIFTS), len(X), 28, 28), X.dtype)
    for copy, shift in zip(shifted, SHIFTS, strict=True):
        copy[:] = np.roll(X.reshape(-1, 28, 28), shift, axis=(1, 2))
    return small, timed(clone(model).fit, shifted.reshape(-1, 784), np.tile(y, len(SHIFTS)))[1]


def write_table(path, n_rows):
    """50 columns; eight clusters, each with a linear rule of its own."""
    generator = np.random.default_rng(0)
    centres, rules = generator.normal(size=(2, 8, 50))
    cluster, offsets = generator.integers(8, size=n_rows), generator.normal(size=(n_rows, 50))
    label = np.where(
        (offsets * rules[cluster]).sum(axis=1) > generator.logistic(size=n_rows), "yes", "no"
    )
    frame = pd.DataFrame((offsets + centres[cluster]).round(4)).add_prefix("x").assign(label=label)
    csv.write_csv(Table.from_pandas(frame), path)


def growth(what, small, large, peak):
    yield row(
        f"{what}: time",
        seconds(large),
        seconds(small),
        f"{large / small:.1f}x",
        "at most 12x",
        large <= 12 * small,
    )
    yield row(f"{what}: peak memory", f"{peak:.1f} GB", target="under 8 GB", met=peak < 8)


def rows():
    _, peak, output = command("-m", "benchmarks.scale", folder=ROOT)  # Apart, for its own peak.
    yield from growth(
        "refit on 600,000 shifted MNIST rows, against 60,000",
        *json.loads(output.splitlines()[-1]),
        peak,
    )
    runs, predictions = [], []
    for n_rows in (100_000, 1_000_000):
        with TemporaryDirectory() as folder:
            write_table(Path(folder, "t.csv"), n_rows)
            runs.append(
                command(
                    "-m",
                    "slicewise",
                    "run",
                    "t.csv",
                    "--target",
                    "label",
                    "--out",
                    "study",
                    folder=folder,
                )
            )
            predictions.append(
                command(
                    "-m", "slicewise", "predict", "study", "t.csv", "--out", "p.csv", folder=folder
                )
            )
    for name, (small, large) in (("run", runs), ("predict", predictions)):
        yield from growth(
            f"`slicewise {name}` on 1,000,000 rows by 50 columns, against 100,000",
            small[0],
            *large[:2],
        )


if __name__ == "__main__":
    json.dump(refit_shifted(), sys.stdout)
