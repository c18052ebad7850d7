import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

import slicewise as sw
from slicewise.core.rows import Rows


def rings(n_rows, seed, noise_columns=0):
    X = np.random.default_rng(seed).normal(size=(n_rows, 2 + noise_columns))
    return X, np.linalg.norm(X[:, :2], axis=1).astype(int) % 2


def members(model):
    return model.best_estimator_[-1].members_


def signal(X, generator):
    return np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3] + 0.3 * generator.normal(size=len(X))


def test_many_rows_are_sliced_within_the_bound_and_refit_alike():
    model = sw.AutoSliceClassifier(max_slice_size=500).fit(*rings(2000, 0))
    sizes = [each.n_rows for each in members(model)["kernel slices"][-1].models_]
    assert len(sizes) > 4
    assert max(sizes) <= 500
    X, y = rings(1000, 1)
    assert model.score(X, y) > 0.95
    np.testing.assert_array_equal(
        clone(model.best_estimator_).fit(*rings(2000, 0)).predict_proba(X), model.predict_proba(X)
    )


def test_it_finds_the_columns_that_matter():
    model = sw.AutoSliceClassifier(try_flat=False).fit(*rings(900, 0, noise_columns=8))
    assert list(members(model)) == ["kernel"]
    assert (
        model.score(*rings(1000, 1, 8))
        > sw.KernelClassifier().fit(*rings(900, 0, 8)).score(*rings(1000, 1, 8)) + 0.15
    )


def test_a_member_that_adds_nothing_is_dropped():
    X = np.random.default_rng(0).uniform(size=(1500, 6))
    y = (X[:, 0] > 0.2) & (X[:, 1] > 0.3) & (X[:, 2] < 0.8) & (X[:, 3] > 0.1)
    model = sw.AutoSliceClassifier(max_slice_size=500).fit(X, y)
    assert list(members(model)) == [entry["member"] for entry in model.members_] == ["boosting"]


def test_a_blend_beats_each_of_its_members():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(4000, 6))
    y = signal(X, generator) + np.floor(2 * X[:, 4]) % 2
    model = sw.AutoSliceRegressor().fit(X[:1000], y[:1000])
    assert {"boosting", "kernel"} <= members(model).keys()
    for entry in model.members_:
        assert entry["loss_of_blend"] < entry["loss_without"]
        alone = members(model)[entry["member"]].score(X[1000:], y[1000:])
        assert alone < model.score(X[1000:], y[1000:])


def test_irrelevant_columns_bring_no_cliff():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(3000, 201))
    y = signal(X, generator) > 0
    for n_columns in (100, 101, 201):
        model = sw.AutoSliceClassifier().fit(X[:1000, :n_columns], y[:1000])
        assert model.score(X[1000:, :n_columns], y[1000:]) > 0.8


def test_a_trend_goes_on_beyond_the_training_rows():
    generator = np.random.default_rng(0)
    X = np.column_stack([np.arange(1500), generator.normal(size=(1500, 2))])
    y = X[:, 0] / 50 + 2 * np.sin(2 * X[:, 1]) + 0.3 * generator.normal(size=1500)
    own, ridge = (
        model.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
        for model in (sw.AutoSliceRegressor(), Ridge())
    )
    assert own > ridge


def test_ten_positives_are_ranked_about_as_well_as_by_logistic_regression():
    gaps = []
    for seed in range(5):
        generator = np.random.default_rng(seed)
        X = generator.normal(size=(11_000, 10))
        score = X[:, :4].sum(axis=1) + generator.logistic(size=len(X))
        y = score > np.quantile(score, 0.99)
        own, peer = (
            roc_auc_score(y[1000:], model.fit(X[:1000], y[:1000]).predict_proba(X[1000:])[:, 1])
            for model in (sw.AutoSliceClassifier(), LogisticRegression())
        )
        gaps.append(peer - own)
    assert np.mean(gaps) < 0.02


def test_it_is_not_sure_of_shuffled_labels():
    generator = np.random.default_rng(0)
    model = sw.AutoSliceClassifier().fit(
        generator.normal(size=(400, 20)), generator.integers(2, size=400)
    )
    assert model.predict_proba(generator.normal(size=(500, 20))).max(axis=1).mean() < 0.62


def test_it_beats_boosting_on_a_smooth_target():
    train, test = (
        make_friedman1(800, noise=1, random_state=0),
        make_friedman1(1000, noise=1, random_state=1),
    )
    assert sw.AutoSliceRegressor().fit(*train).score(*test) > HistGradientBoostingRegressor().fit(
        *train
    ).score(*test)


def test_blanks_pass_and_infinities_do_not():
    X, y = rings(300, 0)
    X[::10, 0] = np.nan
    model = sw.AutoSliceClassifier(try_flat=False).fit(X, y)
    assert model.score(X, y) > 0.85
    with pytest.raises(ValueError, match="infinity"):
        model.predict([[np.inf, 0]])


@pytest.mark.slow
def test_a_signal_spread_over_many_sparse_columns_goes_to_the_linear_model():
    generator = np.random.default_rng(0)
    X = sparse.random_array((5000, 6000), density=0.003, format="csr", rng=generator)
    y = (X @ generator.normal(size=(6000, 3))).argmax(axis=1)
    assert sw.AutoSliceClassifier().fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) > 0.45


def test_the_twin_keeps_the_sliced_models_representation_in_one_slice():
    X, y = rings(900, 0, noise_columns=2)
    sliced = sw.AutoSliceClassifier(max_slice_size=300, try_flat=False).fit(X, y)
    twin = clone(sliced).set_params(flat_rows=800, settings=sliced.settings_).fit(X, y)
    features, model = members(twin)["kernel"]
    sliced_features = members(sliced)["kernel slices"][0]
    np.testing.assert_array_equal(features.transform(X), sliced_features.transform(X))
    assert [each.n_rows for each in model.models_] == [pytest.approx(800, abs=2)]
    assert twin.score(*rings(1000, 1, 2)) > sliced.score(*rings(1000, 1, 2)) - 0.02


def test_rows_that_a_representation_merges_keep_their_held_out_answers():
    generator = np.random.default_rng(0)
    X = generator.lognormal(0, 2, (601, 1)).round()
    truth = np.log1p(X[:, 0])
    model = sw.AutoSliceRegressor(max_slice_size=600).fit(X, truth + generator.normal(size=601))
    assert model.score(X, truth) > 0.9


@pytest.mark.parametrize("max_slice_size", [3000, 400])
def test_two_distinct_rows_get_their_frequencies(max_slice_size):
    generator = np.random.default_rng(0)
    X = generator.integers(2, size=(1000, 1)) * 1.0
    y = 2 * X[:, 0] + generator.normal(size=1000) > 1
    model = sw.AutoSliceClassifier(max_slice_size=max_slice_size, try_flat=False).fit(X, y)
    np.testing.assert_allclose(model.predict_proba([[0], [1]])[:, 1], [0.15, 0.86], atol=0.05)


def test_an_outlier_that_the_search_does_not_sample_spoils_nothing():
    X, y = rings(1500, 0)
    sampled = Rows.read(X, y, classify=True).labelled_sample(1200, 0)
    X[np.setdiff1d(np.arange(1500), sampled)[0], 0] = 999999
    assert sw.AutoSliceClassifier(try_flat=False).fit(X, y).score(*rings(1000, 1)) > 0.95
