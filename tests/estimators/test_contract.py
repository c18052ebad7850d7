"""What must hold for every sliced classifier."""

import pickle

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from samples import blobs, local_rules
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import slicewise as sw

SLICED = {
    "flat": sw.FlatClassifier(),
    "clustered": sw.ClusteredClassifier(clusterer=KMeans(3)),
    "overlapping": sw.ClusteredClassifier(overlap=3, max_slice_size=150, calibrate=True),
    "fuzzy": sw.ClusteredClassifier(fuzzy=True, combine="reliability"),
    "vote": sw.ClusteredClassifier(n_clusterings=2, overlap=2, combine="vote"),
    "segmented": sw.SegmentedClassifier(),
    "searched tree": sw.ClassTreeClassifier(),
    "kmeans tree": sw.ClassTreeClassifier(split="kmeans", calibrate=True),
    "random trees": sw.ClassTreeClassifier(split="random", n_trees=3),
    "one-vs-rest": sw.OneVsRestClassifier(),
    "one-vs-one": sw.OneVsOneClassifier(),
    "hybrid": sw.HybridClassifier(),
    "discriminant": sw.DiscriminantClassifier(),
}
EVERY = SLICED | {
    "scorecard": sw.ScorecardClassifier(),
    "clustered additive": sw.ClusteredClassifier(sw.AdditiveClassifier(), "unscaled"),
    "auto": sw.AutoSliceClassifier(try_flat=False),
    "auto, sliced": sw.AutoSliceClassifier(max_slice_size=200, try_flat=False),
}
X, Y = blobs(spread=2.0)


@pytest.fixture(params=SLICED)
def sliced(request):
    return clone(SLICED[request.param]).set_params(random_state=0)


@pytest.fixture(params=EVERY)
def model(request):
    return clone(EVERY[request.param]).set_params(random_state=0)


@pytest.mark.parametrize(
    "labels",
    [["b", "NA", "007", "a"], [True, False], [-1, 1], [1000, 7, -1, 52]],
    ids=["text", "booleans", "signs", "sparse"],
)
def test_labels_come_back_as_given_and_columns_stay_aligned(model, labels):
    X, codes = blobs(120, len(labels), spread=0.5)
    y = np.array(labels)[codes]
    proba = model.fit(X, y).predict_proba(X)
    assert model.classes_.tolist() == sorted(labels)
    assert model.predict(X).dtype == y.dtype
    np.testing.assert_array_equal(model.classes_[proba.argmax(axis=1)], model.predict(X))
    assert (model.predict(X) == y).mean() > 0.95
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert proba.min() > 0


def test_frames_pickles_and_single_rows(model):
    frame = pd.DataFrame(X, columns=list("abcd"))
    proba = model.fit(frame, pd.Series(Y)).predict_proba(frame)
    np.testing.assert_array_equal(proba.argmax(axis=1), model.predict(frame))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(frame), proba)
    np.testing.assert_allclose(model.predict_proba(frame[7:8]), proba[7:8], atol=1e-5)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[list("badc")])


def test_one_seed_gives_one_result_for_any_n_jobs(model):
    if "n_jobs" not in model.get_params():
        results = [clone(model).fit(X, Y).predict_proba(X) for _ in range(2)]
    else:
        results = [
            clone(model).set_params(n_jobs=n).fit(X, Y).predict_proba(np.vstack([X, X]))
            for n in (1, 3)
        ]
    np.testing.assert_array_equal(*results)


def test_roc_auc_scoring(model):
    assert cross_val_score(model, X, Y, cv=2, scoring="roc_auc_ovr").min() > 0.85


def test_unlabelled_rows_are_not_a_class_but_minus_one_is(model):
    y = np.where(np.arange(len(Y)) % 3 == 0, None, Y - 1)
    assert model.fit(X, y).classes_.tolist() == [-1, 0, 1, 2]
    assert (model.predict(X) == Y - 1).mean() > 0.75


def test_sparse_rows(model):
    assert model.fit(sparse.csr_array(X), Y).score(sparse.csc_matrix(X), Y) > 0.8


def test_grid_search_reaches_the_learner(sliced):
    sliced.set_params(estimator=DecisionTreeClassifier())
    search = GridSearchCV(sliced, {"estimator__min_impurity_decrease": [10.0, 0.0]}, cv=2).fit(
        *local_rules()[:2]
    )
    assert search.best_params_ == {"estimator__min_impurity_decrease": 0.0}


def test_lightgbm(sliced):
    assert (
        sliced.set_params(estimator=LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1))
        .fit(X, Y)
        .score(X, Y)
        > 0.8
    )


def test_a_learner_without_probabilities(sliced):
    assert sliced.set_params(estimator=LinearSVC()).fit(X, Y).score(X, Y) > 0.8
    assert hasattr(sliced, "predict_proba") == sliced.calibrate


def test_nan_passes_where_learner_and_decomposition_take_it(sliced):
    holed = np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)
    with pytest.raises(ValueError, match="NaN"):
        sliced.fit(holed, Y)
    sliced.set_params(estimator=DecisionTreeClassifier(max_depth=5))
    if "clusterer" in sliced.get_params():
        sliced.set_params(clusterer=make_pipeline(SimpleImputer(), KMeans(3)))
    assert sliced.fit(holed, Y).score(holed, Y) > 0.8


class KeywordOnly(DummyClassifier):
    def fit(self, X, y, *, sample_weight=None):
        self.weights_ = sample_weight
        return super().fit(X, y, sample_weight=sample_weight)


def test_sample_weight_reaches_the_learner_by_keyword(sliced):
    sliced.set_params(estimator=make_pipeline(StandardScaler(), KeywordOnly()))
    sliced.fit(X, Y, sample_weight=np.full(len(Y), 7.0))
    learners = [each for model in (sliced, *sliced.parts_) for each in model.estimators_ if each]
    assert learners
    for learner in learners:
        assert 1 < learner[-1].weights_.max() <= 7


def test_weights_for_a_learner_without_them_are_refused(sliced):
    with pytest.raises(TypeError, match="KNeighborsClassifier takes no sample_weight"):
        sliced.set_params(estimator=KNeighborsClassifier()).fit(X, Y, sample_weight=np.ones(len(Y)))


def test_a_bad_learner_setting_is_never_swallowed(sliced):
    with pytest.raises(ValueError, match="'alpha' parameter"):
        sliced.set_params(estimator=LogisticRegression(alpha=-1)).fit(
            X[:24], Y[:24] % 2 if sliced.calibrate else Y[:24]
        )
