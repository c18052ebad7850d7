import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from slicewise.data.dataset import Dataset
from slicewise.data.folds import Fold
from slicewise.evaluation.intervals import ScoredRows, estimate
from slicewise.evaluation.metrics import METRICS, Predictions
from slicewise.evaluation.scoring import Scoring


def value(name, answers):
    return METRICS[name].value(METRICS[name].losses(answers).mean())


def random_answers(generator, n_rows, n_classes):
    y = np.r_[np.arange(n_classes), generator.geometric(0.5, n_rows) % n_classes]
    proba = generator.dirichlet(np.ones(n_classes), len(y)) + 0.3 * np.eye(n_classes)[y]
    return Predictions(y, proba / 1.3, proba.argmax(axis=1))


@given(st.integers(3, 6), st.integers(0, 999))
def test_rows_losses_average_to_scikit_learns_metrics(n_classes, seed):
    answers = random_answers(np.random.default_rng(seed), 80, n_classes)
    y, proba, guess = answers.y, answers.outputs, answers.decisions
    expected = {
        "accuracy": metrics.accuracy_score(y, guess),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, guess),
        "macro_f1": metrics.f1_score(y, guess, average="macro"),
        "roc_auc": metrics.roc_auc_score(y, proba, multi_class="ovr"),
        "log_loss": metrics.log_loss(y, proba),
        "rmse": metrics.root_mean_squared_error(y, guess),
        "mae": metrics.mean_absolute_error(y, guess),
    }
    assert {name: value(name, answers) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("name", ["balanced_accuracy", "macro_f1", "roc_auc", "rmse"])
def test_rows_losses_give_the_metrics_real_spread(name):
    generator = np.random.default_rng(0)
    samples = [random_answers(generator, 400, 3) for _ in range(300)]
    claimed = np.mean([stats.sem(METRICS[name].losses(each)) for each in samples])
    assert claimed == pytest.approx(np.std([value(name, each) for each in samples]), rel=0.15)


def test_one_fold_gives_the_paired_t_test():
    gains, rows = np.random.default_rng(0).normal(0.2, 1, 50), np.arange(50)
    found, expected = (
        estimate(gains, ScoredRows(rows, rows * 0, rows, 0.4)),
        stats.ttest_1samp(gains, 0),
    )
    assert (found.p_value, found.low) == pytest.approx(
        (expected.pvalue, expected.confidence_interval().low)
    )


def test_folds_get_nadeau_and_bengios_correction():
    by_fold, rows = np.array([0.1, 0.3, 0.2, 0.5, 0.0]), np.arange(500)
    found = estimate(by_fold[rows % 5], ScoredRows(rows, rows % 5, rows, 0.25))
    assert found.high - found.mean == pytest.approx(
        stats.t.isf(0.025, 4) * np.sqrt(by_fold.var(ddof=1) * (1 / 5 + 1 / 4))
    )


def test_neither_repeats_nor_rows_of_one_group_add_certainty():
    gains, rows = np.random.default_rng(0).normal(size=40), np.arange(40)
    once = estimate(gains, ScoredRows(rows, rows * 0, rows, 0.4))
    for folds in (np.repeat(np.arange(10), 40), np.zeros(400)):
        assert estimate(
            np.tile(gains, 10), ScoredRows(np.arange(400), folds, np.tile(rows, 10), 0.4)
        ).low == pytest.approx(once.low)


def test_a_few_wins_and_no_loss_are_no_evidence():
    rows = np.arange(1000)
    assert estimate((rows < 4) * 1.0, ScoredRows(rows, rows * 0, rows, 0.4), step=1).low < 0


def test_auc_on_one_class_is_undefined():
    answers = Predictions(np.ones(5, int), np.full((5, 2), 0.5), np.ones(5, int))
    assert np.isnan(value("roc_auc", answers))
    assert METRICS["roc_auc"].show(value("roc_auc", answers)) == "undefined"


@pytest.mark.parametrize(
    ("named", "costs", "n_rare", "judged", "decided"),
    [
        (None, None, 60, "log_loss", "accuracy"),
        (None, None, 10, "log_loss", "balanced_accuracy"),
        (None, None, 1, "log_loss", "accuracy"),
        (None, {"0": {"1": 5}}, 10, "cost", "cost"),
        ("accuracy", None, 10, "accuracy", "accuracy"),
    ],
)
def test_a_proper_score_judges_unless_the_user_names_another(named, costs, n_rare, judged, decided):
    dataset = Dataset.from_arrays(np.zeros((90 + n_rare, 0)), np.repeat([0, 1], [90, n_rare]))
    rows = np.arange(90 + n_rare)
    scoring = Scoring.choose(dataset, [Fold("all", "test", 0, rows, rows, 0)], named, costs)
    assert (scoring.metric.name, scoring.decision_metric.name) == (judged, decided)
