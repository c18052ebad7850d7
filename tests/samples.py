"""Small generated data, and the public files where they are present."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import make_blobs

ROOT = Path(__file__).parents[1]


def public(name):
    path = ROOT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip(f"the public file {name} is not in ../shared/data")
    return path


def blobs(n_rows=240, n_classes=4, n_features=4, spread=1.5, seed=0):
    return make_blobs(n_rows, n_features, centers=n_classes, cluster_std=spread, random_state=seed)


def local_rules(n_rows=600, seed=0):
    """Three distinct clusters, each with a linear rule of its own. Gives X, y and the cluster."""
    generator = np.random.default_rng(seed)
    cluster, offsets = np.arange(n_rows) % 3, generator.normal(size=(n_rows, 2))
    angle = 2 * np.pi * cluster / 3
    y = offsets[:, 0] * np.cos(angle) + offsets[:, 1] * np.sin(angle) > 0
    return offsets + np.array([[0, 0], [12, 0], [0, 12]])[cluster], y.astype(int), cluster


def strokes(n_pictures=180, shape=(16, 16), seed=0):
    """Grey pictures of a short stroke, anywhere: flat, upright or diagonal."""
    generator, y = np.random.default_rng(seed), np.arange(n_pictures) % 3
    pictures = generator.integers(30, size=(n_pictures, *shape), dtype=np.uint8)
    for picture, (down, across) in zip(
        pictures, np.array([[0, 1], [1, 0], [1, 1]])[y], strict=True
    ):
        top, left = generator.integers(1, np.array(shape) - 6)
        picture[top + down * np.arange(6), left + across * np.arange(6)] = 255
    return pictures, np.array(["flat", "upright", "diagonal"])[y]


def write_pictures(folder, pictures, labels):
    for number, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / label / f"{number:03}.png")
    return folder


def mixed_table(n_rows=600, seed=0):
    """Each column tells of the score: a number with blanks, a date, a note and a pair of categories."""
    generator, rules = np.random.default_rng(seed), np.random.default_rng(0)
    store, product = generator.integers(14, size=(2, n_rows))
    angry, days = generator.random(n_rows) < 0.4, generator.integers(700, size=n_rows)
    amount = generator.normal(size=n_rows)
    fillers = generator.choice(["parcel", "late", "again", "box", "driver", "door"], (n_rows, 5))
    frame = pd.DataFrame(
        {
            "amount": np.where(generator.random(n_rows) < 0.1, np.nan, amount),
            "store": pd.Categorical([f"s{number}" for number in store]),
            "product": [f"p{number}" for number in product],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
            "member": generator.random(n_rows) < 0.5,
            "note": [
                " ".join([*words, "awful" if is_angry else "lovely"])
                for words, is_angry in zip(fillers, angry, strict=True)
            ],
        }
    )
    weekend = frame["day"].dt.day_of_week.to_numpy() >= 5
    score = amount + 2 * rules.normal(size=(14, 14))[store, product] + 2 * angry + 2 * weekend
    return frame, score + 0.3 * generator.normal(size=n_rows)
