"""Small generated data, and the public files where they are present."""

from pathlib import Path

import numpy as np
import pytest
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
