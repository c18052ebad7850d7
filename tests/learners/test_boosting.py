import numpy as np
import pytest
from samples import blobs
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss

import slicewise as sw
from slicewise.core.rows import Rows


def test_it_beats_scikit_learns_boosting_on_numbers():
    train, test = (make_friedman1(800, noise=1, random_state=seed) for seed in (0, 1))
    peer = HistGradientBoostingRegressor().fit(*train).score(*test)
    assert sw.BoostingRegressor().fit(*train).score(*test) > peer


@pytest.mark.parametrize("n_classes", [2, 5])
def test_it_beats_scikit_learns_boosting_on_classes(n_classes):
    X, y = blobs(1600, n_classes, spread=5.0)
    own, peer = (
        log_loss(y[600:], model.fit(X[:600], y[:600]).predict_proba(X[600:]))
        for model in (sw.BoostingClassifier(), HistGradientBoostingClassifier(early_stopping=True))
    )
    assert own < peer


def test_a_blank_can_be_what_tells():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(400, 2)), generator.random(400) < 0.3
    X[y, 0] = np.nan
    model = sw.BoostingClassifier().fit(X, y)
    assert model.predict([[np.nan, 0], [-9, 0], [0, 0], [9, np.nan]]).tolist() == [1, 0, 0, 0]
    assert model.feature_importances_[0] > 0.95


def test_held_out_answers_know_nothing_of_their_rows_or_their_groups():
    generator = np.random.default_rng(0)
    groups = np.arange(900) // 3
    X, y = generator.normal(size=(300, 5))[groups], generator.normal(size=300)[groups]
    rows = Rows.read(X, y, classify=False, groups=groups)
    held_out = sw.BoostingRegressor().fit_holding_out(rows, rows.labelled)[:, 0]
    assert np.mean((held_out - y) ** 2) > 0.97 * y.var()


def test_effects_that_multiply_get_a_loss_with_a_logarithm():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(6000, 6))
    mean = np.exp(X.sum(axis=1) / 2)
    y = generator.gamma(20, mean / 20)
    chosen, squared = (
        sw.BoostingRegressor(loss=loss).fit(X[:3000], y[:3000]) for loss in (None, "squared")
    )
    assert chosen.loss_ in ("poisson", "gamma")
    assert chosen.score(X[3000:], y[3000:]) > squared.score(X[3000:], y[3000:])
    assert chosen.predict(X[3000:]).mean() == pytest.approx(mean[3000:].mean(), rel=0.1)
    with pytest.raises(ValueError, match="needs targets above zero"):
        sw.BoostingRegressor(loss="gamma").fit(X, -y)


def test_many_classes_share_their_trees():
    X, y = blobs(1500, 150, 10)
    model = sw.BoostingClassifier().fit(X[:1200], y[:1200])
    assert len(model.trees_.root) < 500
    assert model.score(X[1200:], y[1200:]) > 0.8


def test_the_threads_change_nothing():
    X, y = blobs(500, 3, spread=4.0)
    one, three = (sw.BoostingClassifier(n_jobs=n).fit(X, y).predict_proba(X) for n in (1, 3))
    np.testing.assert_array_equal(one, three)
