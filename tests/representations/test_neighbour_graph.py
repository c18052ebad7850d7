import sys

import numpy as np
import pytest

from slicewise.core.distances import nearest_rows
from slicewise.representations import umap_embedding


@pytest.mark.parametrize("exact_rows", [1000, pytest.param(100, marks=pytest.mark.slow)])
def test_a_large_graph_without_rinnd(monkeypatch, exact_rows):
    monkeypatch.setitem(sys.modules, "rinnd", None)
    monkeypatch.setattr(umap_embedding, "_MAX_ROWS_FOR_EXACT_GRAPH", 100)
    monkeypatch.setattr(umap_embedding, "_MAX_ROWS_FOR_EXACT_GRAPH_WITHOUT_RINND", exact_rows)
    points = np.random.default_rng(0).normal(size=(500, 4)).astype(np.float32)
    neighbours, _ = umap_embedding._neighbour_graph(points, 10, 0, 1)
    assert (neighbours == nearest_rows(points, points, 10)[0]).mean() > 0.95
