"""Weak spots where the truth is known, and prediction intervals on the business tables."""

import contextlib
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import slicewise as sw
from benchmarks import verdicts
from benchmarks.datasets import business_index, business_table, names_in
from benchmarks.in_process import run_in_process
from benchmarks.measuring import row

N_ROWS = 3000
# The model that a study mostly saves.
AUTO = {"auto": {"method": "auto"}}


def customers(generator):
    """The table, its signal, and the group that may be made weak: 8% of the rows."""
    X, region = generator.normal(size=(N_ROWS, 6)), generator.choice(list("ABCD"), N_ROWS)
    signal = 1.5 * X[:, 0] + X[:, 1] + np.sin(2 * X[:, 2]) + 0.5 * (region == "B")
    return verdicts.table(X, 0, region=region), signal, (region == "A") & (X[:, 3] > 0.45)


def classes(generator, planted=False):
    frame, signal, group = customers(generator)
    return frame.assign(y=(1.5 * signal * ~(group & planted) > generator.logistic(size=N_ROWS)) * 1)


def numbers(generator, planted=False):
    frame, signal, group = customers(generator)
    return frame.assign(
        y=signal + generator.normal(size=N_ROWS) * np.where(group & planted, 2.5, 1)
    )


def weak_spots(generate, planted, seed):
    frame = generate(np.random.default_rng(seed), planted)
    with TemporaryDirectory() as folder:
        frame.to_csv(path := f"{folder}/t.csv", index=False)
        spec = {"table": path, "target": "y", "task": "regression" if generate is numbers else None}
        summary = verdicts.default_study(spec, seed, only=AUTO, selection_folds=None)
    return [spot["rule"] for spot in summary["saved"]["weak_spots"]]


def intervals(entry):
    """The test rows' coverage; and the mean width, against that of constant-width intervals."""
    X, X_test, y, y_test = business_table(entry)
    spec = {"table": "train.csv", "test": "test.csv", "target": entry.target, "task": entry.task}
    spec["categories"] = names_in(entry.categorical_columns)
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        X.join(y).to_csv("train.csv", index=False)
        X_test.join(y_test).to_csv("test.csv", index=False)
        config = {"baselines": False, "datasets": {"t": spec}, "models": AUTO}
        run_in_process(config, skip=("track", "report"))
        table = sw.load(".").explain(X_test)
    # The narrowest constant width that covers as many of these very rows.
    coverage = y_test.between(table.lower, table.upper).mean()
    constant = 2 * np.quantile(np.abs(y_test - table.prediction), coverage)
    return coverage, (table.upper - table.lower).mean() / constant


def rows():
    for generate in (classes, numbers):
        found, false = (
            Parallel(n_jobs=-1)(delayed(weak_spots)(generate, planted, seed) for seed in range(20))
            for planted in (True, False)
        )
        count = sum(
            bool(rules) and "region is A" in rules[0] and "x3 >" in rules[0] for rules in found
        )
        what = f"{generate.__name__}: the planted weak group is listed first"
        yield row(what, f"{count} of 20 seeds", target="at least 18", met=count >= 18)
        count = sum(map(bool, false))
        what = f"{generate.__name__}: one is listed where there is none"
        yield row(what, f"{count} of 20 seeds", target="at most 5%", met=count <= 1)
    entries = [entry for entry in business_index() if entry.task == "regression"]
    measured = Parallel(n_jobs=-1)(delayed(intervals)(entry) for entry in entries)
    print(pd.DataFrame(measured, [entry.name for entry in entries], ["coverage", "width"]))
    coverage, widths = np.transpose(measured)
    outside = [
        f"{e.name} {c:.1%}" for e, c in zip(entries, coverage, strict=True) if not 0.87 <= c <= 0.93
    ]
    span = f"{coverage.min():.1%} to {coverage.max():.1%}"
    yield row(
        "coverage of the 90% intervals, 11 tables",
        span,
        "",
        ", ".join(outside),
        "87% to 93%",
        not outside,
    )
    what = "their mean width, against a constant one of equal coverage"
    yield row(
        what,
        f"{widths.mean():.2f}",
        "",
        f"narrower on {(widths < 1).sum()}",
        "under 1",
        widths.mean() < 1,
    )
