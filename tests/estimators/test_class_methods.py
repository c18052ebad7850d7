import numpy as np
import pytest
from samples import blobs
from sklearn import multiclass
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import slicewise as sw
from slicewise.decompositions.mapping import leaves

X, Y = blobs(400, 5, spread=4)
LEARNER = LogisticRegression(solver="newton-cholesky", tol=1e-10)


def test_one_vs_rest_agrees_with_scikit_learn():
    for y in (Y, Y % 2):
        expected = multiclass.OneVsRestClassifier(LEARNER).fit(X, y).predict_proba(X)
        np.testing.assert_allclose(
            sw.OneVsRestClassifier(LEARNER).fit(X, y).predict_proba(X), expected, atol=1e-9
        )
        np.testing.assert_allclose(
            sw.OneVsRestClassifier().fit(X, y).predict_proba(X), expected, atol=1e-3
        )


def test_one_vs_one_agrees_with_scikit_learn_except_at_tied_votes():
    peer = multiclass.OneVsOneClassifier(LEARNER).fit(X, Y)
    votes = np.sort(peer.decision_function(X).round(), axis=1)
    clear = votes[:, -1] > votes[:, -2]
    np.testing.assert_array_equal(
        sw.OneVsOneClassifier(LEARNER).fit(X, Y).predict(X)[clear], peer.predict(X)[clear]
    )


def test_a_class_gets_the_product_along_its_path_at_any_depth():
    def to_right(left, right):
        rows = np.isin(Y, left + right)
        return LEARNER.fit(X[rows], np.isin(Y[rows], right)).predict_proba(X)[:, 1]

    root, inner, deep = to_right([3], [0, 1, 2, 4]), to_right([0, 4], [1, 2]), to_right([4], [0])
    model = sw.ClassTreeClassifier(LEARNER, tree=[3, [[4, 0], [1, 2]]]).fit(X, Y)
    np.testing.assert_allclose(model.predict_proba(X)[:, 3], 1 - root, atol=1e-9)
    np.testing.assert_allclose(model.predict_proba(X)[:, 0], root * (1 - inner) * deep, atol=1e-9)
    assert model.tree_ == [3, [[4, 0], [1, 2]]]


def test_k_means_makes_subtrees_of_families_of_classes():
    y = np.arange(480) % 6
    centres = np.array([[0, 0], [30, 0], [0, 4], [30, 4], [4, 2], [34, 2]])
    X = centres[y] + np.random.default_rng(0).normal(size=(480, 2))
    tree = sw.ClassTreeClassifier(split="kmeans", random_state=0).fit(X, y).tree_
    assert sorted(sorted(leaves(side)) for side in tree) == [[0, 2, 4], [1, 3, 5]]


@pytest.mark.parametrize("split", ["search", "kmeans", "random"])
def test_a_split_comes_out_when_nothing_tells_the_classes_apart(split):
    model = sw.ClassTreeClassifier(split=split, random_state=0).fit(
        np.zeros((40, 2)), np.arange(40) % 4
    )
    np.testing.assert_allclose(model.predict_proba([[0, 0]]), 0.25)


@pytest.mark.parametrize("split", ["search", "kmeans"])
def test_200_classes(split):
    X, y = blobs(2000, 200, 8, spread=0.7)
    model = sw.ClassTreeClassifier(split=split, random_state=0).fit(X, y)
    assert sorted(leaves(model.tree_)) == list(range(200))
    assert model.score(X, y) > {"search": 0.95, "kmeans": 0.9}[split]


def test_a_searched_tree_beats_random_ones():
    X, y = blobs(1500, 12, 2, spread=0.8)
    random = [
        sw.ClassTreeClassifier(split="random", random_state=seed).fit(X, y).score(X, y)
        for seed in range(5)
    ]
    assert sw.ClassTreeClassifier(random_state=0).fit(X, y).score(X, y) > max(random) + 0.03


def test_a_tree_found_in_one_representation_is_trained_in_another():
    found = (
        sw.ClassTreeClassifier(split="kmeans", random_state=0).fit(PCA(1).fit_transform(X), Y).tree_
    )
    model = sw.ClassTreeClassifier(split="kmeans", view=PCA(1), random_state=0).fit(X, Y)
    assert model.tree_ == found
    assert model.estimators_[0].n_features_in_ == X.shape[1]


def test_a_users_groups_are_kept_and_split_further():
    tree = sw.ClassTreeClassifier(tree=[["0", "1", "4"], [2, 3]], random_state=0).fit(X, Y).tree_
    assert sorted(leaves(tree[0])) == [0, 1, 4]
    assert len(tree[0]) == 2


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ([[0, 1], [2, 3]], r"lacks the classes \[4\]"),
        ([[0, 1], [[2, 3], [4, 0]]], r"repeats the classes \[0\]"),
        ([0, [1, 2], [3, 4]], "3 branches"),
    ],
)
def test_a_wrong_tree_is_refused_by_name(tree, message):
    with pytest.raises(ValueError, match=message):
        sw.ClassTreeClassifier(tree=tree).fit(X, Y)


def test_hybrid_follows_the_more_confident_model_and_refits_nothing():
    first, second = (
        sw.ClassTreeClassifier(split="random", random_state=0).fit(X, Y),
        sw.OneVsRestClassifier().fit(X, Y),
    )
    hybrid = sw.HybridClassifier(first=FrozenEstimator(first), second=FrozenEstimator(second)).fit(
        X[:50], Y[:50]
    )
    surer = first.predict_proba(X).max(axis=1) >= second.predict_proba(X).max(axis=1)
    assert (first.predict(X) != second.predict(X)).any()
    np.testing.assert_array_equal(
        hybrid.predict(X), np.where(surer, first.predict(X), second.predict(X))
    )


def test_discriminant_finds_the_confused_pair_and_touches_only_it():
    y = np.arange(800) % 4
    X = np.array([[0, 0], [20, 0], [1, 0], [0, 20]])[y] + np.random.default_rng(0).normal(
        size=(800, 2)
    )
    model = sw.DiscriminantClassifier(random_state=0).fit(X, y)
    assert model.pairs_.tolist() == [[0, 2]]
    before, after = model.parts_[0].predict_proba(X), model.predict_proba(X)
    np.testing.assert_array_equal(before[:, [1, 3]], after[:, [1, 3]])
    assert not np.allclose(before, after)
