import numpy as np
import pytest
from samples import local_rules
from sklearn.cluster import KMeans
from sklearn.metrics import log_loss

import slicewise as sw


def test_it_finds_curves_a_spike_and_blanks_and_leaves_noise_flat():
    generator = np.random.default_rng(0)
    X = np.column_stack([generator.normal(size=(6000, 3)), generator.integers(150, size=6000)])
    blank = generator.random(6000) < 0.2
    truth = np.sin(2 * X[:, 0]) + np.where(blank, 3, X[:, 1]) + 4 * (X[:, 3] == 77)
    X[blank, 1] = np.nan
    model = sw.AdditiveRegressor().fit(X, truth + generator.normal(0, 0.3, 6000))
    assert np.sqrt(np.mean((model.predict(X) - truth) ** 2)) < 0.07
    assert model.importances_[2] < 0.01 < model.importances_[[0, 1, 3]].min()


@pytest.mark.parametrize("n_classes", [2, 3, 12])
def test_probabilities_come_close_to_the_true_ones(n_classes):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(8000, 3))
    scores = np.column_stack([X, np.abs(X)]) @ generator.normal(size=(6, n_classes))
    y = (scores + generator.gumbel(size=scores.shape)).argmax(axis=1)
    truth = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    model = sw.AdditiveClassifier().fit(X[:4000], y[:4000])
    assert log_loss(y[4000:], model.predict_proba(X[4000:])) < 1.05 * log_loss(
        y[4000:], truth[4000:]
    )


def test_it_serves_in_clusters():
    X, y, _ = local_rules(1200)
    model = sw.ClusteredClassifier(sw.AdditiveClassifier(), KMeans(3), random_state=0)
    assert model.fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.93


def test_small_segments_lean_on_the_whole():
    generator = np.random.default_rng(0)
    X = np.column_stack([np.arange(2400) % 100, generator.normal(size=(2400, 5))])
    y = np.sin(2 * X[:, 1:]).sum(axis=1) + generator.normal(0, 0.5, 2400)
    flat, segmented = (
        model.fit(X[:1200], y[:1200]).score(X[1200:], y[1200:])
        for model in (sw.AdditiveRegressor(), sw.SegmentedRegressor(sw.AdditiveRegressor()))
    )
    assert segmented > flat - 0.05
