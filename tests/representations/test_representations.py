import numpy as np
import pytest
from samples import blobs
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import slicewise as sw
from slicewise.core.parsed import Parsed
from slicewise.core.rows import Rows
from slicewise.representations.encoding import MAX_CATEGORIES, TableEncoder


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    model = sw.UMAPEmbedding(8, random_state=0)
    return model, model.fit_transform(X[:1200]), X, y


def test_fit_transform_equals_fit_then_transform(digits):
    model, embedded, X, _ = digits
    np.testing.assert_allclose(model.transform(X[:1200]), embedded, atol=1e-5)


def test_a_rows_position_ignores_its_batch(digits):
    model, _, X, _ = digits
    alone = np.vstack([model.transform(X[[row]]) for row in range(1180, 1240)])
    np.testing.assert_allclose(model.transform(X[::-1])[::-1][1180:1240], alone, atol=1e-5)


def test_new_rows_land_among_their_class(digits):
    model, embedded, X, y = digits
    assert (
        sw.OneVsRestClassifier().fit(embedded, y[:1200]).score(model.transform(X[1200:]), y[1200:])
        > 0.9
    )


@pytest.mark.parametrize(
    "n_rows",
    [500, pytest.param(16_000, marks=pytest.mark.slow)],
    ids=["exact graph", "approximate graph"],
)
def test_the_layout_ignores_the_number_of_threads(n_rows, monkeypatch):
    monkeypatch.setattr("slicewise.representations.umap_embedding._LEAST_ROWS_FOR_THREADS", 0)
    X = blobs(n_rows, n_features=10)[0].astype(np.float32)
    layouts = [
        sw.UMAPEmbedding(n_epochs=12, n_jobs=n, random_state=0).fit_transform(X) for n in (1, 2)
    ]
    np.testing.assert_array_equal(*layouts)


@pytest.mark.parametrize(
    "X", [np.eye(2), np.ones((30, 3)), np.repeat(np.eye(5), 30, axis=0), np.eye(40) * 1e12]
)
def test_degenerate_rows_get_finite_positions(X):
    model = sw.UMAPEmbedding(3, random_state=0)
    assert np.isfinite(np.vstack([model.fit_transform(X), model.transform(X + 1)])).all()


def test_the_encoder_learns_from_training_rows_alone():
    train = np.array([[1, 0], [3, 1], [np.nan, 1]])
    encoded = (
        TableEncoder(["number", "category"]).fit(train).transform(np.array([[np.nan, 2], [100, 0]]))
    )
    assert encoded.tolist() == [[2, 1, 0, 0], [100, 0, 1, 0]]


def test_many_categories_give_a_bounded_width():
    values = (np.arange(3000.0) % 1000)[:, None]
    encoder = TableEncoder(["category"]).fit(values)
    encoded = encoder.transform(np.array([[999], [5000], [np.nan]]))
    assert encoded.shape == (3, MAX_CATEGORIES + 1)
    assert encoded[:, -1].tolist() == [pytest.approx(np.log(4)), 0, 0]


def many_levels(y, labelled=None, classes=None):
    levels = (np.arange(len(y)) % 200.0)[:, None]
    labelled = np.ones(len(y), bool) if labelled is None else labelled
    return levels, Rows(None, y, classes, labelled)


def test_every_level_gets_its_mean_target():
    effects = np.random.default_rng(0).normal(size=200)
    levels, target = many_levels(np.tile(effects, 30), labelled=np.arange(6000) < 5000)
    encoder = TableEncoder(["category"], random_state=0)
    assert np.corrcoef(encoder.fit_transform(levels, target)[:, -1], target.y)[0, 1] > 0.9
    assert np.corrcoef(encoder.transform(levels)[:, -1], target.y)[0, 1] > 0.99
    assert encoder.transform(np.array([[777], [np.nan]]))[:, -1] == pytest.approx(effects.mean())


@pytest.mark.parametrize("n_classes", [2, 3, 40])
def test_no_row_sees_its_own_target(n_classes):
    y = np.random.default_rng(0).integers(n_classes, size=600)
    levels, target = many_levels(y, classes=np.arange(n_classes))
    encoded = TableEncoder(["category"], random_state=0).fit_transform(levels, target)
    means = encoded[:, MAX_CATEGORIES + 1 :]
    assert means.shape[1] == {2: 1, 3: 3, 40: 10}[n_classes]
    assert np.corrcoef(means.T, target.targets.T)[: means.shape[1], means.shape[1] :].max() < 0.2


@pytest.mark.parametrize("kind", ["category", "number"])
def test_a_segment_column_has_an_indicator_for_every_level(kind):
    levels = (np.arange(2000) % 200.0)[:, None]
    encoder = TableEncoder([kind], segment_columns=[0]).fit(levels)
    assert sum(feature.part == "is" for feature in encoder.features_) == 200


def test_an_outlier_is_tamed_and_marked():
    values = np.r_[-9999, np.arange(50.0)][:, None]
    encoder, new = TableEncoder(["number"]).fit(values), np.array([[-9999], [60], [1e6], [np.nan]])
    assert encoder.transform(new).tolist() == [
        [0, 1],
        [60, 0],
        [49, 1],
        [pytest.approx(24.02, abs=0.01), 0],
    ]
    assert encoder.has_outliers(Parsed(new)).tolist() == [True, False, True, False]


def test_blanks_leave_a_constant_column_constant():
    values = np.r_[np.full(70, 0.1), np.nan][:, None]
    assert set(TableEncoder(["number"]).fit_transform(values)[:, 0]) == {0.1}


def test_scaling_leaves_a_rare_flag_small():
    X = np.column_stack([np.arange(100.0), np.arange(100) == 0])
    scaled = sw.MixedScaler().fit_transform(X)
    assert (scaled[:, 0].std(), np.ptp(scaled[:, 1])) == pytest.approx((1, 1))


def test_two_dimensions_keep_the_classes_apart():
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    model = make_pipeline(sw.UMAPEmbedding(random_state=0), sw.OneVsOneClassifier())
    assert model.fit(X, y).score(X_test, y_test) > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_a_numbers_exact_values_become_columns_only_where_they_tell_more_than_a_curve(seed):
    generator = np.random.default_rng(seed)
    X = generator.integers(60, size=(3000, 4)).astype(float)
    X[:, 3] = generator.integers(300, size=len(X))
    scores = np.sin(X[:, :3] / 15).sum(axis=1) + generator.normal(size=len(X)) / 2
    scores += generator.normal(size=300)[X[:, 3].astype(int)]
    for y, expected in ((scores > 0, [(3,)]), (np.digitize(scores, [0, 1]), [])):
        encoder = TableEncoder(["number"] * 4, random_state=0)
        encoder.fit(X, Rows.read(X, y, classify=True))
        assert [cross.columns for cross in encoder.crosses_] == expected
