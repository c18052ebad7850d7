"""A method takes its own file and one line."""

PARTS = """
from dataclasses import dataclass

import numpy as np

from slicewise.decompositions.plan import Plan, Slice
from slicewise.estimators.engine import SlicedClassifier
from slicewise.estimators.method import Method


@dataclass(frozen=True)
class Parts:
    n_parts: int = 2

    def plan(self, rows, seed, n_jobs=None):
        parts = np.array_split(rows.known, self.n_parts)
        return Plan(None, [Slice(f"part-{n}", part) for n, part in enumerate(parts)])


class PartsClassifier(SlicedClassifier):
    decomposition_type = Parts

    def __init__(self, estimator=None, *, n_parts=2, calibrate=False, random_state=None):
        self.estimator = estimator
        self.n_parts = n_parts
        self.calibrate = calibrate
        self.random_state = random_state

    def _combine(self, query):
        return np.mean([query.ask(n, None) for n in range(self.n_parts)], axis=0)


METHODS = [Method("parts", PartsClassifier)]
"""


def test_a_new_method_is_trained_judged_and_saved(fresh):
    package = fresh.folder / "src/slicewise"
    (package / "estimators/parts.py").write_text(PARTS)
    listing = package / "__init__.py"
    opening = "PUBLIC_MODULES = {"
    line = '\n    "estimators.parts": "PartsClassifier",'
    listing.write_text(listing.read_text().replace(opening, opening + line))
    with fresh.editing() as config:
        config["models"] = {"thirds": {"method": "parts", "n_parts": 3}}
    fresh.run("results/shop/leaderboard.csv")
    row = fresh.leaderboard().set_index("model").loc["thirds"]
    assert row.slices == 3
    assert row.counterpart in set(fresh.leaderboard().model)
    assert (fresh.folder / "results/shop/models/thirds/model.skops").stat().st_size > 1000
