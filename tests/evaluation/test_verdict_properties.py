"""What holds for any learner, metric and costs."""

from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from verdicts import study

from slicewise.data.dataset import Dataset
from slicewise.data.folds import make_folds
from slicewise.data.specs import Split
from slicewise.evaluation.contest import Contest
from slicewise.evaluation.results import FoldResult, ModelFacts, ModelResult
from slicewise.evaluation.scoring import Scoring
from slicewise.evaluation.selection import select_model

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

SEEDS, KINDS = st.integers(0, 999), st.sampled_from(["holdout", "cv"])
REGRESSORS = st.sampled_from(["linear", "ridge", "knn", "kernel", "svm", "boosting"])
CLASSIFIERS = st.one_of(
    REGRESSORS,
    st.sampled_from(["naive_bayes", "logistic", {"name": "ridge", "class_weight": "balanced"}]),
)
CLASS_METRICS = [None, "accuracy", "balanced_accuracy", "macro_f1", "roc_auc", "log_loss"]
COSTS = st.tuples(st.integers(1, 20), st.integers(1, 20), st.integers(-3, 0))
QUICK = {"folds": 3}


def sample(seed, n_rows=240):
    """Two clusters, whose rules differ by a random amount."""
    generator = np.random.default_rng(seed)
    X, cluster = generator.normal(size=(n_rows, 2)), np.arange(n_rows) % 2
    signal = X[:, 0] * (1 - generator.uniform(0, 3) * cluster) + generator.normal(0, 0.4, n_rows)
    return X + np.outer(cluster, [0, 8]), signal


def cost_table(costs, unit=1):
    false_alarm, miss, hit = (unit * each for each in costs)
    return {0: {1: false_alarm}, 1: {0: miss, 1: hit}}


def run(X, y, learner, n_clusters, kind, **dataset):
    clusterer = {"name": "kmeans", "n_clusters": n_clusters}
    models = {
        "flat": {"learner": learner},
        "clustered": {"method": "clustered", "learner": learner, "clusterer": clusterer},
    }
    with TemporaryDirectory() as folder:
        summary = study(Path(folder), X, y, models, kind, split=QUICK, **dataset)
    assert {row["status"] for row in summary["leaderboard"]} == {"ok"}
    return summary


def conclusions(summary):
    verdict = summary["verdict"]
    return verdict["outcome"], verdict["winner"], summary["rows"]["clustered"]["verdict"]


@settings(max_examples=30)
@given(SEEDS, KINDS, CLASSIFIERS, st.sampled_from(CLASS_METRICS), st.none() | COSTS)
def test_one_slice_never_beats_its_twin(seed, kind, learner, metric, costs):
    X, signal = sample(seed)
    summary = run(
        X, (signal > 0.9) * 1, learner, 1, kind, metric=metric, costs=costs and cost_table(costs)
    )
    one_slice, twin = (summary["rows"][name] for name in ("clustered", "flat"))
    assert summary["verdict"]["outcome"] != "gain"
    assert one_slice["role"] == "flat"
    assert one_slice[summary["metric"]] == pytest.approx(twin[summary["metric"]], abs=0.02)


@settings(max_examples=12)
@given(SEEDS, KINDS, CLASSIFIERS, COSTS, st.sampled_from([1e-4, 0.01, 700]))
def test_the_unit_of_cost_changes_no_verdict(seed, kind, learner, costs, unit):
    X, signal = sample(seed)
    first, second = (
        run(X, (signal > 0.5) * 1, learner, 2, kind, costs=cost_table(costs, each))
        for each in (1, unit)
    )
    assert conclusions(first) == conclusions(second)
    assert first["rows"]["clustered"]["p_value"] == pytest.approx(
        second["rows"]["clustered"]["p_value"]
    )


@settings(max_examples=12)
@given(SEEDS, KINDS, REGRESSORS, st.sampled_from(["rmse", "mae"]), st.sampled_from([1e-6, 1e7]))
def test_the_unit_of_the_target_changes_no_verdict(seed, kind, learner, metric, unit):
    X, y = sample(seed)
    first, second = (
        run(X, y * each, learner, 2, kind, task="regression", metric=metric) for each in (1, unit)
    )
    assert conclusions(first) == conclusions(second)
    assert second["verdict"]["winner_score"] == pytest.approx(
        unit * first["verdict"]["winner_score"], rel=0.02
    )


def simulated_contest(seed, kind, metric, costs, n_models, spread):
    """Each model's skill differs from fold to fold, so validation and test rows can disagree."""
    generator = np.random.default_rng(seed)
    dataset = Dataset.from_arrays(np.zeros((600, 0)), generator.integers(2, size=600))
    folds = make_folds(dataset, Split(kind=kind, folds=3, selection_folds=1), seed)
    scoring = Scoring.choose(dataset, folds, metric, costs)

    def fold_result(fold):
        signal = (1 + generator.normal(0, spread)) * (2 * dataset.y[fold.test] - 1)
        positive = stats.logistic.cdf(signal + generator.normal(size=len(signal)))
        return FoldResult(np.c_[1 - positive, positive], (positive > 0.5) * 1, None)

    results = {
        f"m{number}": ModelResult(
            {fold.name: fold_result(fold) for fold in folds},
            ModelFacts(("flat", "sliced")[number % 2], *[None] * (len(fields(ModelFacts)) - 1)),
        )
        for number in range(n_models)
    }
    recipes = {name: {"learner_name": "linear", "view": None} for name in results}
    return Contest(dataset, folds, np.arange(600), scoring, recipes, results, {})


@settings(max_examples=60)
@given(SEEDS, KINDS, st.sampled_from(CLASS_METRICS), st.none() | COSTS, st.integers(1, 6))
def test_the_saved_model_is_never_significantly_worse(seed, kind, metric, costs, n_models):
    contest = simulated_contest(seed, kind, metric, costs and cost_table(costs), n_models, 0.5)
    winner = select_model(contest).winner
    assert all(contest.gain(name, winner).low <= 0 for name in contest.results)


def test_the_saved_models_score_is_free_of_the_choice():
    contests = [simulated_contest(seed, "holdout", "accuracy", None, 12, 0) for seed in range(30)]
    choices = [select_model(contest) for contest in contests]
    pairs = list(zip(contests, choices, strict=True))
    truth = stats.norm.cdf(1)
    assert np.mean([contest.score(choice.winner) for contest, choice in pairs]) > truth + 0.02
    reported = [contest.metric.score(choice.predictions) for contest, choice in pairs]
    assert np.mean(reported) == pytest.approx(truth, abs=0.012)
