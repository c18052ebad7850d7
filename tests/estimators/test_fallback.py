"""A slice that the learner refuses is answered by a flat model."""

import numpy as np
import pytest
from samples import blobs, local_rules
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from studies import in_process

import slicewise as sw
from slicewise.files.store import fetch


class Demanding(LogisticRegression):
    def __init__(self, least_rows=0):
        super().__init__()
        self.least_rows = least_rows

    def fit(self, X, y):
        if len(y) < self.least_rows:
            raise RuntimeError("too few rows")
        return super().fit(X, y)


def test_a_large_slice_with_a_rare_class_loses_no_accuracy():
    X, y = load_digits(return_X_y=True)
    learner = CalibratedClassifierCV(RidgeClassifier(), cv=5)
    model = sw.ClusteredClassifier(learner, KMeans(2), random_state=0)
    with pytest.warns(FitFailedWarning, match="1 of 2 slices.*5-fold cross-validation"):
        model.fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.92
    assert sum(bool(slice_model.refusal) for slice_model in model.models_) == 1


def test_a_learner_that_only_objects_when_it_predicts():
    X, _, _ = local_rules()
    learner = KNeighborsRegressor(250)
    with pytest.warns(FitFailedWarning, match="3 of 3 slices.*n_neighbors"):
        model = sw.ClusteredRegressor(learner, KMeans(3), random_state=0).fit(X, X[:, 0])
    np.testing.assert_allclose(model.predict(X), learner.fit(X, X[:, 0]).predict(X))


def test_refused_splits_of_a_class_tree_multiply_to_the_flat_model():
    X, y = blobs(spread=4)
    model = sw.ClassTreeClassifier(Demanding(200), tree=[[0, 1], [2, 3]])
    with pytest.warns(FitFailedWarning, match="2 of 3 slices.*RuntimeError: too few rows"):
        proba = model.fit(X, y).predict_proba(X)
    flat = Demanding().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(proba[:, 0] / proba[:, 1], flat[:, 0] / flat[:, 1], rtol=1e-6)


@pytest.mark.parametrize(
    ("least_rows", "message"), [(110, "an inner fold in 6 of 6"), (125, "refused 6 of 6")]
)
def test_calibration_gets_the_flat_models_held_out_answers(least_rows, message):
    X, y = blobs(spread=4)
    model = sw.OneVsOneClassifier(Demanding(least_rows), calibrate=True)
    with pytest.warns(FitFailedWarning, match=message):
        model.fit(X, y)
    assert 0.5 < model.sharpness_ < 2


def test_the_flat_model_is_not_judged_on_rows_that_it_saw():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(300, 3)), generator.integers(2, size=300)
    learner = KNeighborsClassifier(150, weights="distance")
    model = sw.ClusteredClassifier(
        learner, KMeans(8), combine="reliability", calibrate=True, random_state=0
    )
    with pytest.warns(FitFailedWarning):
        model.fit(X, y)
    assert model.predict_proba(generator.normal(size=(100, 3))).max(axis=1).mean() < 0.6


@pytest.mark.parametrize(
    "model",
    [
        sw.ClusteredClassifier(Demanding(1000), random_state=0),
        sw.FlatClassifier(Demanding(1000)),
        sw.FlatClassifier(Demanding(200), calibrate=True),
    ],
)
def test_the_error_is_raised_if_a_flat_model_fails_too(model):
    with pytest.raises(RuntimeError, match="too few rows"):
        model.fit(*blobs(spread=4))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_a_sharded_study_falls_back_as_the_estimator_does(tmp_path):
    recipe = {
        "method": "clustered",
        "learner": {"name": "knn", "n_neighbors": 300},
        "clusterer": {"name": "kmeans", "n_clusters": 6},
        "representation": "none",
    }
    split = {"kind": "holdout", "selection_folds": 0}
    config = {
        "baselines": False,
        "shards": 2,
        "datasets": {"digits": {"source": "digits", "split": split}},
        "models": {"near": recipe},
    }
    in_process(tmp_path, config, skip=("track", "report"))
    X, y = load_digits(return_X_y=True)
    final = fetch(tmp_path / "results/digits/prepared.zip", "folds")[-1]
    learner = KNeighborsClassifier(300, weights="distance")
    model = sw.ClusteredClassifier(learner, KMeans(6), random_state=final.seed)
    model.fit(X[final.train], y[final.train])
    assert any(slice_model.refusal for slice_model in model.models_)
    new = X[:200] + 0.25
    np.testing.assert_allclose(
        sw.load(tmp_path / "results/digits/models/near").predict_proba(new),
        model.predict_proba(new),
        atol=1e-5,
    )
