"""Small studies, run in this process, and their summaries."""

import numpy as np
import pandas as pd
from studies import in_process

from slicewise.files.writing import read_json

CLUSTERED_AND_FLAT = {
    "flat": {},
    "clustered": {"method": "clustered", "clusterer": {"name": "kmeans", "n_clusters": 3}},
}


def study(folder, X, y, models=CLUSTERED_AND_FLAT, kind="holdout", report=False, **dataset):
    """The summary, with the leaderboard by model under `rows`."""
    table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")
    table.assign(y=y).to_csv(folder / "t.csv", index=False)
    split = {"kind": kind, "selection_folds": 1} | dataset.pop("split", {})
    representations = dataset.pop("representations", {})
    spec = {"table": "t.csv", "target": "y", "split": split} | dataset
    config = {"baselines": False, "datasets": {"t": spec}, "models": models}
    config["representations"] = representations
    in_process(folder, config, skip=("track",) if report else ("track", "report"))
    summary = read_json(folder / "results/t/summary.json")
    return summary | {"rows": {row["model"]: row for row in summary["leaderboard"]}}


def one_logistic_model(n_rows, strength=1.5, offset=0, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n_rows, 3))
    return X, (strength * X.sum(axis=1) + offset > generator.logistic(size=n_rows)) * 1
