"""Scorecards on the business tables, and how often the readable answer claims a gain."""

import numpy as np
import pandas as pd
from lineartree import LinearTreeClassifier, LinearTreeRegressor
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import validate_data

import slicewise as sw
from benchmarks import verdicts
from benchmarks.datasets import business_index, business_table
from benchmarks.measuring import at_most, row, speed, timed
from benchmarks.table_peers import catboost_result, loss_of
from slicewise.representations.frames import FrameEncoder

LINEAR_TREE_ROWS = 9000
# The readable answer compares no other model.
LEAGUE = {"scorecard": {"method": "scorecard"}, "linear": {"learner": "linear"}}


def _validate_data(self, *arrays, force_all_finite, **options):
    return validate_data(self, *arrays, ensure_all_finite=force_all_finite, **options)


# linear-tree calls a method that scikit-learn has removed.
LinearTreeClassifier._validate_data = LinearTreeRegressor._validate_data = _validate_data


def linear_tree(task):
    """Up to eight leaves, on slicewise's encoding."""
    if task == "regression":
        tree = LinearTreeRegressor(Ridge(), max_depth=3, max_bins=10)
    else:
        learner = LogisticRegression(max_iter=200)
        tree = LinearTreeClassifier(learner, criterion="crossentropy", max_depth=3, max_bins=10)
    return make_pipeline(FrameEncoder(task, 0), sw.MixedScaler(), tree)


def measure(entry, model):
    """The loss, and the seconds to fit."""
    X, X_test, y, y_test = business_table(entry)
    seconds = timed(model.fit, X, y, once=True)[1]
    return loss_of(model, X_test, y_test), seconds


def scorecard(entry, **params):
    kind = sw.ScorecardRegressor if entry.task == "regression" else sw.ScorecardClassifier
    return measure(entry, kind(**params))


def additive_curves(generator):
    X = generator.normal(size=(2000, 6))
    signal = np.sin(2 * X[:, 0]) + np.abs(X[:, 1]) + (X[:, 2] > 0.5) + X[:, 3]
    return verdicts.table(X, signal + generator.normal(0, 0.5, 2000))


def n_gains(generate, n_seeds):
    summaries = verdicts.studies(generate, n_seeds, LEAGUE)
    return sum(summary["readable"]["outcome"] == "gain" for summary in summaries)


def with_an_ebm_figure():
    return [entry for entry in business_index() if not np.isnan(entry.additive_ebm_loss)]


def on_tables():
    entries = with_an_ebm_figure()
    ebm = np.array([entry.additive_ebm_loss for entry in entries])
    scorecard(entries[0])  # numba compiles once for an installation.
    twin = np.array([scorecard(entry, max_segments=1)[0] for entry in entries])
    losses, seconds = np.transpose([scorecard(entry) for entry in entries])
    print(pd.DataFrame({"twin": twin / ebm, "segments": losses / ebm}, [e.name for e in entries]))
    yield at_most("one scorecard's loss against EBM's, 20 tables", gmean(twin / ebm), 1.02)
    yield at_most("with segments", gmean(losses / ebm), 0.88)
    yield at_most("with segments against one scorecard, worst table", (losses / twin).max(), 1.02)
    peer_seconds = np.array([catboost_result(entry)[1] for entry in entries])
    yield speed("total fit, against CatBoost", seconds.sum(), peer_seconds.sum(), 1)
    yield row(
        "tables that fit sooner than with CatBoost", f"{(seconds < peer_seconds).sum()} of 20"
    )


def against_linear_tree():
    """On the smaller tables, since it takes minutes on each of the others."""
    entries = [entry for entry in with_an_ebm_figure() if entry.rows < LINEAR_TREE_ROWS]
    own, peer = (
        np.transpose([scorecard(entry) for entry in entries]),
        np.transpose([measure(entry, linear_tree(entry.task)) for entry in entries]),
    )
    yield row(
        f"loss against linear-tree's, {len(entries)} tables", f"{gmean(own[0] / peer[0]):.3f}"
    )
    yield speed("total fit, against linear-tree", own[1].sum(), peer[1].sum(), 2)


def on_generated_data():
    count = n_gains(verdicts.local_rules, 20)
    title = "gains found: a linear rule in each of 3 clusters, 300 rows"
    yield row(title, f"{count} of 20 seeds", target="at least 15", met=count >= 15)
    for title, generate in {
        "noise, 300 rows": verdicts.noise,
        "one linear rule, 300 rows": verdicts.linear_rule,
        "additive curves, 2,000 rows": additive_curves,
        "additive effects of 100 stores, 4,000 rows": verdicts.additive_stores,
    }.items():
        count = n_gains(generate, 40)
        yield row(
            f"false claims: {title}", f"{count} of 40 seeds", target="at most 5%", met=count <= 2
        )


def rows():
    yield from on_tables()
    yield from against_linear_tree()
    yield from on_generated_data()
