"""AutoSlice on the business tables, against default CatBoost and AutoGluon's recorded losses."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import gmean

import slicewise as sw
from benchmarks.datasets import business_index, business_table, names_in
from benchmarks.measuring import SEEDS, at_most, command, row, seconds, speed, timed
from benchmarks.table_peers import catboost_result, loss_of

THROUGH_THE_COMMAND = ("eucalyptus", "sick", "abalone", "employee_salaries", "bike_sharing")


def measure(entry, seed):
    """The loss, the seconds to fit, and those to predict one raw row."""
    X, X_test, y, y_test = business_table(entry)
    kind = sw.AutoSliceRegressor if entry.task == "regression" else sw.AutoSliceClassifier
    model, fit_seconds = timed(kind(random_state=seed).fit, X, y, once=True)
    return loss_of(model, X_test, y_test), fit_seconds, timed(model.predict, X_test[:1])[1]


def saved_by_the_command(entry):
    """The saved model's loss."""
    X, X_test, y, y_test = business_table(entry)
    options = ["--target", entry.target, "--task", entry.task, "--test", "test.csv"]
    if categories := names_in(entry.categorical_columns):
        options += ["--categories", *categories]
    with TemporaryDirectory() as folder:
        X.join(y).to_csv(Path(folder, "train.csv"), index=False)
        X_test.join(y_test).to_csv(Path(folder, "test.csv"), index=False)
        command("-m", "slicewise", "run", "train.csv", "--out", "study", *options, folder=folder)
        model = sw.load(Path(folder, "study"))
    return loss_of(model, X_test, y_test)


def rows():
    entries = business_index()
    measure(entries[0], 0)  # numba compiles once for an installation.
    # Tables by seeds.
    losses, fit_seconds, row_seconds = np.moveaxis(
        [[measure(entry, seed) for seed in SEEDS] for entry in entries], 2, 0
    )
    peer_losses, peer_seconds = np.transpose([catboost_result(entry) for entry in entries])
    ratios = losses / peer_losses[:, None]
    for entry, ratio in zip(entries, ratios, strict=True):
        print(entry.name, ratio.round(3), flush=True)
    plain = [not entry.text_columns for entry in entries]
    yield at_most("loss against CatBoost, 27 tables", gmean(ratios).max(), 0.95)
    yield at_most("the 23 tables without text", gmean(ratios[plain]).max(), 0.98)
    typical = np.median(ratios, axis=0).max()
    yield row(
        "the median table", f"{typical:.3f}", result=f"ahead on {(ratios < 1).sum(axis=0).min()}"
    )
    print("by seed", gmean(ratios).round(3), gmean(ratios[plain]).round(3), flush=True)
    behind = max((np.flatnonzero(of_seed > 1.05) for of_seed in ratios.T), key=len)
    names = ", ".join(entries[number].name for number in behind)
    yield row("tables over 5% behind", str(len(behind)), "", names, "at most 2", len(behind) <= 2)
    recorded = np.array([entry.autogluon_loss for entry in entries])
    to_autogluon = gmean(losses / recorded[:, None], nan_policy="omit").max()
    yield at_most("loss against AutoGluon, 24 tables", to_autogluon, 0.97)
    yield speed("total fit, against CatBoost", fit_seconds.sum(axis=0).max(), peer_seconds.sum(), 3)
    slowest = row_seconds.max()
    yield row("one raw row, slowest table", seconds(slowest), target="10 ms", met=slowest < 0.01)
    gaps = [
        saved_by_the_command(entry) / own.max()
        for entry, own in zip(entries, losses, strict=True)
        if entry.name in THROUGH_THE_COMMAND
    ]
    yield at_most(
        "what `slicewise run --test` saves, against the estimator; worst of 5 tables",
        max(gaps),
        1.02,
    )
