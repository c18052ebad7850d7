"""Whole studies on data whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from samples import local_rules
from verdicts import CLUSTERED_AND_FLAT as MODELS
from verdicts import one_logistic_model, study

import slicewise as sw


def test_a_rule_in_each_cluster_is_a_gain_that_random_slices_lack(tmp_path):
    claims = [
        {"text": "a", "kind": "fewer_errors", "model": "clustered", "than": "flat", "by": 0.5},
        {"text": "b", "kind": "no_gain", "model": "clustered", "than": "flat", "by": 0.01},
    ]
    found = study(tmp_path, *local_rules()[:2], claims=claims)
    assert (found["verdict"]["outcome"], found["verdict"]["winner"]) == ("gain", "clustered")
    assert [found["rows"][name]["verdict"] for name in MODELS] == [None, "better"]
    assert found["rows"]["clustered"]["random_slices"] > 0.65  # A coin's log-loss is 0.69.
    assert [claim["outcome"] for claim in found["claims"]] == ["holds", "does not hold"]
    slices = found["models"]["clustered"]["slices"]
    assert all(piece["stability"] > 0.99 and piece["precision"] > 0.99 for piece in slices)
    assert sum(piece["note"] is not None for piece in slices) == 2  # Two lie along one column each.
    assert any(piece["verdict"] == "better" for piece in slices)


@pytest.mark.parametrize(
    ("n_rows", "strength", "outcome"),
    [(12_000, 1.5, "no useful gain"), (60, 1.0, "too few rows"), (3000, 300, "near perfect")],
)
def test_the_three_ways_of_finding_no_gain(tmp_path, n_rows, strength, outcome):
    verdict = study(tmp_path, *one_logistic_model(n_rows, strength))["verdict"]
    assert (verdict["outcome"], verdict["winner"]) == (outcome, "flat")


def test_beating_a_weak_counterpart_is_no_headline(tmp_path):
    found = study(
        tmp_path,
        *local_rules()[:2],
        models=MODELS | {"strong": {"learner": {"name": "kernel", "gamma": 10}}},
        metric="accuracy",
    )
    assert found["rows"]["clustered"]["verdict"] == "better"
    assert found["verdict"]["best_flat"] == "strong"
    assert found["verdict"]["outcome"] != "gain"
    assert "Slicing does improve on flat, from " in found["verdict"]["text"]


def test_a_gain_over_the_twin_that_is_real_but_tiny_is_no_headline(tmp_path):
    generator = np.random.default_rng(0)
    x, cluster = generator.normal(size=30_000), np.arange(30_000) % 3
    y = x * (1 + 0.15 * cluster) + generator.normal(size=30_000)
    found = study(
        tmp_path,
        np.c_[x, 100 * (cluster == 1), 100 * (cluster == 2)],
        y,
        models={"clustered": MODELS["clustered"] | {"representation": "none"}},
        task="regression",
    )
    assert found["rows"]["clustered"]["verdict"] == "better"
    assert found["verdict"]["outcome"] == "no useful gain"
    assert "too small to matter" in found["verdict"]["text"]


def test_a_rare_class_is_not_ignored(tmp_path):
    X = np.random.default_rng(0).normal(size=(2000, 2))
    X[:60] += 1
    found = study(tmp_path, X, np.where(np.arange(2000) < 60, "fraud", "fine"))
    assert (found["metric"], found["decision_metric"]) == ("log_loss", "balanced_accuracy")
    assert "balanced accuracy" in found["verdict"]["text"]
    assert (sw.load(tmp_path).predict(X[:60]) == "fraud").mean() > 0.6


def test_costs_drive_decisions_and_the_metric(tmp_path):
    X, y = one_logistic_model(900)
    found = study(tmp_path, X, np.array(["good", "bad"])[y], costs={"bad": {"good": 5}})
    model = sw.load(tmp_path)
    np.testing.assert_array_equal(model.predict(X) == "bad", model.predict_proba(X)[:, 0] > 1 / 6)
    confusions = {(true, guess): n for true, guess, n in found["models"]["flat"]["confusions"]}
    assert found["rows"]["flat"]["cost"] == pytest.approx(
        (5 * confusions[0, 1] + confusions[1, 0]) / 270
    )


def test_regression_with_unlabelled_rows(tmp_path):
    X, _, cluster = local_rules()
    y = X[:, 0] * np.array([1, -2, 3])[cluster]
    labels, split = np.where(np.arange(600) < 200, np.nan, y), {"selection_folds": 3}
    found = study(tmp_path, X, labels, task="regression", split=split, report=True)
    assert found["verdict"]["outcome"] == "gain"
    assert found["rows"]["clustered"]["r2"] > 0.99
    assert (found["about"]["unlabelled"], found["about"]["test_rows"]) == (200, 120)
    predictions = pd.read_csv(tmp_path / "results/t/predictions.csv")
    assert ((predictions.prediction - y) ** 2).mean(skipna=False) ** 0.5 < 1.5
    assert predictions.groupby(cluster).slice.nunique().tolist() == [1, 1, 1]
    page = (tmp_path / "results/report.html").read_text()
    assert "200 rows have no label" in page
    assert "Residuals of clustered" in page


def test_a_cluster_of_blanks_is_called_that(tmp_path):
    X, y = np.ones((300, 5)), np.arange(300) % 3 == 0
    X[::2, 0], X[:100, 1:] = 0, np.nan
    found = study(
        tmp_path,
        X,
        y,
        models={
            "clustered": {
                "method": "clustered",
                "clusterer": {"name": "kmeans", "n_clusters": 2, "n_init": 5},
            }
        },
    )
    assert "These are just the rows with blanks." in [
        piece["note"] for piece in found["models"]["clustered"]["slices"]
    ]


def test_a_winner_that_saw_only_a_sample_says_so(tmp_path):
    found = study(tmp_path, *one_logistic_model(300), models={"flat": {"max_rows": 100}})
    assert "fitted on a sample of 100 rows" in found["verdict"]["text"]
    assert found["rows"]["flat"]["note"] == "The model is trained on a sample of 100 rows."
