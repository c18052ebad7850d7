"""AutoSliceClassifier on the seven tables, against three strong flat models."""

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.datasets import SEVEN, table
from benchmarks.measuring import SEEDS, row, speed, timed
from slicewise import AutoSliceClassifier

PEERS = ("grid-searched SVC", "300 extra trees", "LightGBM")


def grid_search(n_columns):
    grid = {"C": [1, 10, 100], "gamma": np.array([0.3, 1, 3]) / n_columns}
    return make_pipeline(StandardScaler(), GridSearchCV(SVC(), grid, cv=3, n_jobs=-1))


def measure(name):
    """For each of our seeds, and then each peer: the error, the log-loss and the seconds to fit."""
    X, X_test, y, y_test = table(name)
    for model in (
        *(AutoSliceClassifier(random_state=seed) for seed in SEEDS),
        grid_search(X.shape[1]),
        ExtraTreesClassifier(300, n_jobs=-1, random_state=0),
        LGBMClassifier(verbose=-1),
    ):
        seconds = timed(model.fit, X, y, once=True)[1]
        loss = (
            log_loss(y_test, model.predict_proba(X_test))
            if hasattr(model, "predict_proba")
            else np.nan
        )
        yield 1 - model.score(X_test, y_test), loss, seconds


def rows():
    list(measure(SEVEN[-1]))  # Starts the peer's processes, and loads numba.
    found = np.array([list(measure(name)) for name in SEVEN])
    ours, peers = np.split(found, [len(SEEDS)], axis=1)
    print("mean error by seed", ours[..., 0].mean(axis=0).round(4))
    worst = ours[:, ours.mean(axis=0).argmax(axis=0), range(3)]
    found = np.hstack([worst[:, None], peers])
    errors, losses, seconds = found.mean(axis=0).T
    yield row("mean error", f"{errors[0]:.2%}", target="at most 4.2%", met=errors[0] <= 0.042)
    for peer, error in zip(PEERS, errors[1:], strict=True):
        yield row(
            f"mean error, against {peer}",
            f"{errors[0]:.2%}",
            f"{error:.2%}",
            f"{1 - errors[0] / error:.0%} fewer",
            "lower",
            errors[0] < error,
        )
    yield row(
        "mean log-loss, against LightGBM",
        f"{losses[0]:.3f}",
        f"{losses[3]:.3f}",
        "",
        "no worse",
        losses[0] <= losses[3],
    )
    yield speed(
        "total fit, against the grid search with `n_jobs=-1`", *(len(SEVEN) * seconds[:2]), 2
    )
