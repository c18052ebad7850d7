"""The data sets that need no table: images, and two that are generated."""

import gzip
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from slicewise.columns.column import Column
from slicewise.core.arrays import Array
from slicewise.data.dataset import Dataset
from slicewise.files.pictures import PictureFormat

_GARMENTS = np.array(
    ["T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"]
)


def digits() -> Dataset:
    from sklearn.datasets import load_digits

    dataset = Dataset.from_arrays(*load_digits(return_X_y=True))
    return replace(dataset, pictures=PictureFormat((8, 8, 1), 0, 16))


def read_idx(path: str | Path) -> Array:
    content = gzip.decompress(Path(path).read_bytes())
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape)).reshape(shape[0], -1)


def images(source: str, files: Sequence[str | Path]) -> Dataset:
    train, train_labels, test, test_labels = map(read_idx, files)
    codes = np.concatenate([train_labels, test_labels]).ravel().astype(int)
    labels = _GARMENTS[codes] if source == "fashion-mnist" else codes
    dataset = Dataset.from_arrays(np.vstack([train, test]), labels, len(test))
    return replace(dataset, pictures=PictureFormat((28, 28, 1)))


def s_thing(seed: int) -> Dataset:
    """A look-alike of Siebers's unpublished survey, made from his description alone.

    200 customers form three separate groups by age and yearly expenditure. In each group,
    interest rises in a direction of its own, with noise, and is cut into the three answers.
    """
    generator = np.random.default_rng(seed)
    group = generator.permutation(200) % 3
    centres = np.array([[25, 900], [42, 3200], [62, 1400]])
    spread = np.array([3.5, 250])
    offsets = generator.normal(size=(200, 2))
    angles = 2 * np.pi * group / 3 + np.pi / 4
    interest = offsets[:, 0] * np.cos(angles) + offsets[:, 1] * np.sin(angles)
    answer = np.digitize(interest + generator.normal(0, 0.2, 200), [-0.43, 0.43])
    answers = np.array(["presumably not buy", "perhaps buy", "presumably buy"])
    dataset = Dataset.from_arrays(np.round(centres[group] + spread * offsets), answers[answer])
    dataset.columns = [Column("age", "number"), Column("expenditure", "number")]
    dataset.target = "answer"
    dataset.notes.append(
        "This is a generated look-alike of Siebers's unpublished S-Thing survey. Its numbers are "
        "not comparable with his."
    )
    return dataset


def blobs(separation: float, seed: int) -> Dataset:
    """Three Gaussian clusters in four dimensions, each with its own linear rule for two classes.

    One seed gives the same offsets and labels at every separation; only the centres move.
    """
    generator = np.random.default_rng(seed)
    cluster = np.arange(900) % 3
    offsets = generator.normal(size=(900, 4))
    rules = np.linalg.qr(generator.normal(size=(4, 4)))[0]
    score = (offsets * rules[cluster]).sum(axis=1) + generator.normal(0, 0.2, 900)
    X = offsets + np.eye(4)[cluster] * separation / 2**0.5
    dataset = Dataset.from_arrays(X, (score > 0).astype(int))
    dataset.columns = [Column(f"x{number}", "number") for number in range(1, 5)]
    return dataset
