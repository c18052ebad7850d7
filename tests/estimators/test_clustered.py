import numpy as np
import pytest
from samples import blobs, local_rules
from sklearn.cluster import DBSCAN, AgglomerativeClustering, Birch, KMeans
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import slicewise as sw


def test_it_is_siebers_algorithm():
    X, y = blobs(400, spread=5)
    new = blobs(400, spread=6)[0]
    clusters = KMeans(3, random_state=1).fit(X)
    hypotheses = [
        GaussianNB().fit(X[clusters.labels_ == c], y[clusters.labels_ == c]) for c in range(3)
    ]
    expected = [
        hypotheses[c].predict([row])[0] for c, row in zip(clusters.predict(new), new, strict=True)
    ]
    model = sw.ClusteredClassifier(GaussianNB(), KMeans(3, random_state=1)).fit(X, y)
    assert model.predict(new).tolist() == expected


@pytest.mark.parametrize(
    "clusterer",
    [
        KMeans(3),
        sw.KMedoids(3),
        GaussianMixture(3),
        AgglomerativeClustering(3),
        DBSCAN(0.8),
        Birch(n_clusters=3),
        [KMeans(3), GaussianMixture(3)],
    ],
    ids=lambda each: type(each).__name__,
)
def test_any_clusterer_finds_the_local_rules(clusterer):
    model = sw.ClusteredClassifier(clusterer=clusterer, random_state=0).fit(*local_rules()[:2])
    assert model.score(*local_rules(seed=1)[:2]) > 0.95
    assert sw.FlatClassifier().fit(*local_rules()[:2]).score(*local_rules(seed=1)[:2]) < 0.7


@pytest.mark.parametrize("combine", ["nearest", "membership", "reliability"])
def test_regression_with_each_combination(combine):
    X, _, cluster = local_rules()
    y = X[:, 0] * np.array([1, -2, 3])[cluster]
    model = sw.ClusteredRegressor(Ridge(1e-6), KMeans(3), combine=combine, random_state=0).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y, atol=0.01)


def test_a_vote_on_numbers_is_refused():
    with pytest.raises(ValueError, match="combine must be one of"):
        sw.ClusteredRegressor(combine="vote").fit(*local_rules()[:2])


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_no_cluster_stays_empty():
    X, y = np.repeat([[0.0], [5.0]], 20, axis=0), np.repeat([0, 1], 20)
    model = sw.ClusteredClassifier(clusterer=KMeans(6), random_state=0).fit(X, y)
    assert [each.n_rows for each in model.models_] == [20, 20]
    assert model.predict([[1.0], [4.0]]).tolist() == [0, 1]


def test_a_one_class_slice_is_as_sure_as_its_size_allows():
    X, y = np.r_[np.arange(3) / 10, 50 + np.arange(97) / 100][:, None], np.r_[[0] * 3, [1] * 97]
    proba = (
        sw.ClusteredClassifier(clusterer=KMeans(2), random_state=0)
        .fit(X, y)
        .predict_proba([[0], [50]])
    )
    assert proba[0, 1] == pytest.approx((0.97 / 4) / (1 + 0.97 / 4))
    assert proba[1, 0] == pytest.approx(0.03 / 98, rel=1e-3)


def test_a_cluster_without_labels_still_predicts():
    X, _, cluster = local_rules()
    y = np.array(["origin", "east", None], object)[cluster]
    model = sw.ClusteredClassifier(clusterer=KMeans(3), random_state=0).fit(X, y)
    assert len(model.models_) == 3
    assert model.predict([[0, 12], [12, 0]]).tolist() == ["origin", "east"]


def test_clusters_can_be_found_in_other_columns_than_the_learner_sees():
    X, y, _ = local_rules()
    X = np.column_stack([X, np.random.default_rng(0).normal(0, 100, len(X))])
    first_two = make_column_transformer(("passthrough", [0, 1]))
    assert sw.ClusteredClassifier(clusterer=KMeans(3), random_state=0).fit(X, y).score(X, y) < 0.75
    for settings in (
        {"clusterer": KMeans(3), "view": first_two},
        {"clusterer": make_pipeline(first_two, KMeans(3))},
    ):
        assert sw.ClusteredClassifier(**settings, random_state=0).fit(X, y).score(X, y) > 0.95


def test_tree_leaves_are_clusters():
    X = np.random.default_rng(0).uniform(-1, 1, (600, 3))
    y = np.where(X[:, 0] > 0, 10 + X[:, 1], -X[:, 2])
    assert sw.ClusteredRegressor(clusterer=sw.TreeLeaves(2)).fit(X, y).score(X, y) > 0.999


def test_segments_fall_back_to_the_flat_model():
    X, y, cluster = local_rules()
    X = np.column_stack([cluster, X])
    model = sw.SegmentedClassifier(column=0).fit(X, y)
    assert model.score(X, y) > 0.95
    X[:, 0] = 9
    assert set(model.apply(X)) == {3}
    np.testing.assert_array_equal(
        model.predict(X),
        sw.LogisticClassifier().fit(np.column_stack([cluster, X[:, 1:]]), y).predict(X),
    )


def test_calibration_mends_an_overconfident_learner():
    X, y = blobs(1200, spread=5)
    X = np.tile(X, 6)  # Naive Bayes counts each copy as fresh evidence.
    losses = [
        log_loss(
            y[600:],
            sw.ClusteredClassifier(GaussianNB(), KMeans(2), calibrate=each, random_state=0)
            .fit(X[:600], y[:600])
            .predict_proba(X[600:]),
        )
        for each in (False, True)
    ]
    assert losses[1] < 0.8 * losses[0]


@pytest.mark.parametrize("learner", [KNeighborsClassifier(1), sw.KernelClassifier(gamma=100)])
def test_copies_of_a_row_are_held_out_together(learner):
    generator = np.random.default_rng(0)
    X, y = (
        np.repeat(generator.normal(size=(150, 3)), 4, axis=0),
        np.repeat(generator.integers(2, size=150), 4),
    )
    model = sw.ClusteredClassifier(learner, KMeans(2), calibrate=True, random_state=0).fit(X, y)
    assert model.predict_proba(generator.normal(size=(100, 3))).max(axis=1).mean() < 0.65


def test_reliability_favours_the_slice_that_is_right_on_held_out_rows():
    X, y, cluster = local_rules()
    y[cluster == 0] = np.random.default_rng(0).integers(2, size=200)
    model = sw.ClusteredClassifier(clusterer=KMeans(3), combine="reliability", random_state=0).fit(
        X, y
    )
    noisy = model.apply([[0, 0]])[0]
    assert 2 * model.reliability_[noisy] < np.delete(model.reliability_, noisy).min()
