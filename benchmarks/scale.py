"""Ten times the rows: through the estimator, and through the command line."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pyarrow import Table, csv

from benchmarks.measuring import ROOT, command, row, seconds, timed
from slicewise import AutoSliceClassifier


def mixed_rows(n_rows):
    """Twelve numbers with blanks, categories of 5, 50 and 5,000 levels, a date and a short text."""
    generator = np.random.default_rng(0)
    numbers = generator.normal(size=(n_rows, 12))
    score = np.sin(2 * numbers[:, 0]) + numbers[:, 1] * numbers[:, 2] + numbers[:, 3]
    frame = pd.DataFrame(np.where(generator.random(numbers.shape) < 0.02, np.nan, numbers))
    for n_levels in (5, 50, 5000):
        codes = generator.integers(n_levels, size=n_rows)
        frame[f"of {n_levels}"] = pd.Categorical.from_codes(
            codes, [f"c{n}" for n in range(n_levels)]
        )
        score += generator.normal(size=n_levels)[codes] / 2
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        generator.integers(1500, size=n_rows), "D"
    )
    words = generator.integers(300, size=(n_rows, 4))
    frame["note"] = [" ".join(f"word{number}" for number in note) for note in words]
    score += (words < 30).sum(axis=1)
    return frame.rename(columns=str), score > generator.logistic(size=n_rows)


def fit_mixed():
    AutoSliceClassifier().fit(*mixed_rows(500))
    return [timed(AutoSliceClassifier().fit, *mixed_rows(n))[1] for n in (100_000, 1_000_000)]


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
    result = f"{large / small:.1f}x the time, {peak:.1f} GB"
    return row(
        what, seconds(large), seconds(small), result, "12x, 8 GB", large <= 12 * small and peak < 8
    )


def rows():
    _, peak, output = command("-m", "benchmarks.scale", folder=ROOT)  # For a peak of its own.
    yield growth("`fit` on a frame of mixed columns", *json.loads(output.splitlines()[-1]), peak)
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
        yield growth(f"`slicewise {name}` on 50 columns", small[0], *large[:2])


if __name__ == "__main__":
    json.dump(fit_mixed(), sys.stdout)
