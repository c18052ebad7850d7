"""How often `slicewise run`'s study claims a gain, where the truth is known."""

import contextlib
import warnings
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.measuring import row
from slicewise.cli.default_study import default_models
from slicewise.data.dataset import Dataset
from slicewise.files.writing import read_json
from slicewise.workflow.in_process import run_in_process

ROWS = 300


def generate(kind, seed):
    generator = np.random.default_rng(seed)
    cluster, offsets = generator.integers(3, size=ROWS), generator.normal(size=(ROWS, 4))
    X = offsets + 5 * np.eye(4)[cluster]
    if kind == "local":
        scores = 4 * (offsets * np.linalg.qr(generator.normal(size=(4, 4)))[0][cluster]).sum(axis=1)
    else:
        scores = (X - X.mean(axis=0)) @ generator.normal(0, 0.5, 4)
    y = (scores > generator.logistic(size=ROWS)) * 1
    return X, generator.permutation(y) if kind == "shuffled" else y


def claims(kind, seed):
    """Whether a gain is claimed by the headline, for any cluster, and over the linear model."""
    X, y = generate(kind, seed)
    config = {
        "seed": seed,
        "datasets": {"t": {"table": "t.csv", "target": "y"}},
        "models": default_models(Dataset.from_arrays(X, y), [], []),
    }
    with (
        TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        warnings.catch_warnings(action="ignore"),
    ):
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("t.csv", index=False)
        run_in_process(config, skip=("track", "report"))
        summary = read_json("results/t/summary.json")
    assert all(each["status"] == "ok" for each in summary["leaderboard"])
    return (
        summary["verdict"]["outcome"] == "gain",
        any(
            piece.get("verdict") == "better"
            for piece in summary["models"][summary["clustered"]]["slices"]
        ),
        any(
            each["verdict"] == "better"
            for each in summary["leaderboard"]
            if each["model"] == "clustered-linear"
        ),
    )


def count(kind, seeds):
    return np.sum(Parallel(n_jobs=-1)(delayed(claims)(kind, seed) for seed in range(seeds)), axis=0)


def rows():
    for kind, title in (("shuffled", "shuffled labels"), ("logistic", "one logistic model")):
        for what, found in zip(
            ("the headline claims a gain", "some cluster claims a gain"),
            count(kind, 100),
            strict=False,
        ):
            yield row(
                f"{title}: {what}", f"{found} of 100 seeds", target="at most 10", met=found <= 10
            )
    headline, _, leaderboard = count("local", 20)
    yield row(
        "a linear rule in each cluster: the leaderboard finds the gain over `linear`",
        f"{leaderboard} of 20 seeds",
        target="most",
        met=leaderboard > 10,
    )
    yield row(
        "the same: the headline finds a gain over every flat model", f"{headline} of 20 seeds"
    )
