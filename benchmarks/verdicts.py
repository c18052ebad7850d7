"""How often `slicewise run`'s study claims a gain, where the truth is known."""

import contextlib
import warnings
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.in_process import run_in_process
from benchmarks.measuring import row
from slicewise.cli.default_study import default_models
from slicewise.data.specs import DataSpec
from slicewise.data.user_table import load_table
from slicewise.files.writing import read_json

SEEDS = 40
FALSE_CLAIMS = 0.05
CLAIMS = ("gain", "scale")


def table(X, y, **columns):
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(**columns, y=y)


def three_clusters(generator):
    cluster, offsets = generator.integers(3, size=300), generator.normal(size=(300, 4))
    return offsets + 5 * np.eye(4)[cluster], offsets, cluster


def noise(generator):
    return table(three_clusters(generator)[0], generator.integers(2, size=300))


def linear_rule(generator):
    X = three_clusters(generator)[0]
    scores = (X - X.mean(axis=0)) @ generator.normal(0, 0.5, 4)
    return table(X, (scores > generator.logistic(size=300)) * 1)


def local_rules(generator):
    X, offsets, cluster = three_clusters(generator)
    rules = np.linalg.qr(generator.normal(size=(4, 4)))[0]
    return table(X, (4 * (offsets * rules[cluster]).sum(axis=1) > generator.logistic(size=300)) * 1)


def additive_stores(generator):
    store, X = generator.integers(100, size=4000), generator.normal(size=(4000, 3))
    y = X.sum(axis=1) + generator.normal(0, 2, 100)[store] + generator.normal(size=4000)
    return table(X, y, segment=[f"S{number}" for number in store])


def polynomial(generator):
    X = generator.normal(size=(5000, 30))
    return table(X, X[:, :3].prod(axis=1) + generator.normal(size=5000))


def waves(generator):
    X = generator.normal(size=(5000, 4))
    signal = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3]
    return table(X, signal + generator.normal(0, 0.3, 5000))


def planted_segments(generator):
    segment, X = generator.integers(4, size=5000), generator.normal(size=(5000, 10))
    y = (X * generator.normal(size=(4, 10))[segment]).sum(axis=1) + generator.normal(size=5000)
    return table(X, y, segment=np.array(list("ABCD"))[segment])


def default_study(spec, seed=0, slice_by=(), only=None, selection_folds=0):
    """Its summary. Selection folds only choose the saved model, so the verdict needs none.

    `only` has the models to run in place of the proposed ones and the baselines.
    """
    spec = spec | {"split": {"selection_folds": selection_folds}}
    models = default_models(load_table(DataSpec(**spec), spec["table"], None), slice_by, [])
    with (
        TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        warnings.catch_warnings(action="ignore"),
    ):
        config = {
            "seed": seed,
            "datasets": {"t": spec},
            "models": only or models,
            "baselines": not only,
        }
        run_in_process(config, skip=("track", "report"))
        summary = read_json("results/t/summary.json")
    assert all(entry["status"] == "ok" for entry in summary["leaderboard"])
    return summary


def summary_of(generate, seed, only):
    frame = generate(np.random.default_rng(seed))
    task = "regression" if frame.y.dtype.kind == "f" else "classification"
    with TemporaryDirectory() as folder:
        frame.to_csv(path := f"{folder}/t.csv", index=False)
        spec = {"table": path, "target": "y", "task": task}
        return default_study(spec, seed, [name for name in frame if name == "segment"], only)


def studies(generate, n_seeds=SEEDS, only=None):
    return Parallel(n_jobs=-1)(delayed(summary_of)(generate, seed, only) for seed in range(n_seeds))


def n_gains(summaries):
    return sum(summary["verdict"]["outcome"] in CLAIMS for summary in summaries)


def n_better_than_twin(summaries, model):
    entries = (entry for summary in summaries for entry in summary["leaderboard"])
    return sum(entry["model"] == model and entry["verdict"] == "better" for entry in entries)


def rows():
    for title, generate in {
        "noise, 300 rows": noise,
        "one linear rule, 300 rows": linear_rule,
        "additive effects of 100 stores, with `--slice-by`, 4,000 rows": additive_stores,
        "one smooth surface in 3 of 30 columns, 5,000 rows": polynomial,
        "one smooth surface in 4 columns, 5,000 rows": waves,
    }.items():
        count = n_gains(studies(generate))
        yield row(
            f"false claims: {title}",
            f"{count} of {SEEDS} seeds",
            target="at most 5%",
            met=count <= FALSE_CLAIMS * SEEDS,
        )
    for title, generate, model in (
        (
            "4 real segments, with `--slice-by`, 5,000 rows",
            planted_segments,
            "by-segment-scorecard",
        ),
        ("a linear rule in each of 3 clusters, 300 rows", local_rules, "clustered-linear"),
    ):
        summaries = studies(generate, 20)
        yield row(
            f"{title}: the headline finds a gain",
            f"{n_gains(summaries)} of 20 seeds",
        )
        yield row(
            f"the same: `{model}` beats its twin",
            f"{n_better_than_twin(summaries, model)} of 20 seeds",
        )
