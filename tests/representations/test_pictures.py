import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import strokes
from scipy import ndimage
from sklearn.base import clone

import slicewise as sw
from slicewise.representations.pictures.maps import GREY_MAPS, fill_maps, moments, straightened

X, Y = strokes(300)
NEW, NEW_Y = strokes(150, seed=1)


def distances(model, pictures, others):
    return np.linalg.norm(model.transform(pictures) - model.transform(others), axis=1).mean()


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 99))
def test_the_maps_are_those_of_plain_filters(n_rows, n_columns, seed):
    picture = np.random.default_rng(seed).random((n_rows, n_columns), np.float32)
    maps = np.empty((1, GREY_MAPS, n_rows * (n_columns + 2)), np.float32)
    fill_maps(picture[None, None], maps)
    maps = maps.reshape(GREY_MAPS, n_rows, -1)[..., :n_columns]

    def filtered(weights):
        return ndimage.correlate(picture, np.array(weights, float), mode="nearest")

    angles = np.radians([0, 45, 90, -45, 180, -135, -90, 135])
    smooth, step, bend, only = [0.25, 0.5, 0.25], [-1, 0, 1], [1, -2, 1], [0, 1, 0]
    for parts, expected in ((np.cos(angles), (smooth, step)), (np.sin(angles), (step, smooth))):
        np.testing.assert_allclose(
            np.tensordot(parts, maps[:8], 1), filtered(np.outer(*expected)), atol=1e-5
        )
    lines = [
        np.outer(only, bend),
        np.outer(bend, only),
        0.7 * np.diag(bend)[::-1],
        0.7 * np.diag(bend),
    ]
    finer = [0.7 * np.outer(*pair) for pair in ((step, bend), (bend, step), (bend, bend))]
    expected = [picture, *(np.abs(filtered(weights)) for weights in lines + finer)]
    np.testing.assert_allclose(maps[8:], expected, atol=1e-5)


def test_straightening_centres_a_figure_and_removes_its_slant():
    down, across = np.mgrid[:24, :24]
    figure = np.exp(-((down - 9) ** 2) / 12 - (across - 14 - 0.5 * (down - 9)) ** 2 / 4)
    result = straightened(figure.astype(np.float32)[None, None], 9.0, 2.0)[0]
    np.testing.assert_allclose(moments(result)[:4], [11.5, 11.5, 0, 9], atol=0.4)


@pytest.mark.parametrize("change", [lambda X: 255 - X, lambda X: X / 255, lambda X: X / 50 - 3])
def test_inverting_or_rescaling_the_pixels_changes_nothing(change):
    model = sw.PictureFeatures((16, 16), n_axes=30)
    plain, changed = clone(model).fit_transform(X), model.fit_transform(change(X))
    np.testing.assert_allclose(plain @ plain.T, changed @ changed.T, atol=2e-3)


@pytest.mark.parametrize(
    ("setting", "change"),
    [
        ({"mirror": "left-right"}, lambda X: X[:, :, ::-1]),
        ({"mirror": "up-down"}, lambda X: X[:, ::-1]),
        ({"shift": True}, lambda X: np.roll(X, 1, axis=1)),
    ],
)
def test_a_setting_brings_changed_pictures_closer(setting, change):
    plain, model = (sw.PictureFeatures((16, 16), n_axes=60, **own).fit(X) for own in ({}, setting))
    assert distances(model, NEW, change(NEW)) < 0.95 * distances(plain, NEW, change(NEW))


def test_threads_and_batches_change_nothing():
    one, two = (sw.PictureFeatures((16, 16), shift=True, n_jobs=n).fit(X) for n in (1, 2))
    np.testing.assert_array_equal(one.transform(X), two.transform(X))
    np.testing.assert_allclose(one.transform(X[7:8]), one.transform(X)[7:8], atol=1e-5)


@pytest.mark.parametrize("shape", [(16, 16), (10, 26)])
def test_auto_does_far_better_when_it_knows_of_pictures(shape):
    (train, y), (test, y_test) = strokes(45, shape), strokes(150, shape, seed=1)
    train, test = train.reshape(45, -1), test.reshape(150, -1)
    model = sw.AutoSliceClassifier(image_shape=shape).fit(train, y)
    assert model.score(test, y_test) > 0.95
    assert sw.AutoSliceClassifier(try_flat=False).fit(train, y).score(test, y_test) < 0.85
    again = sw.AutoSliceClassifier(image_shape=shape, settings=model.settings_).fit(train, y)
    assert not again.search_
    for refitted in (again, clone(model.best_estimator_).fit(train, y)):
        np.testing.assert_allclose(
            refitted.predict_proba(test), model.predict_proba(test), atol=1e-4
        )


def test_hues_tell_classes_apart_at_equal_brightness():
    y = np.arange(len(X)) % 2
    coloured = X[..., None] * np.eye(3, dtype=np.uint8)[y][:, None, None]
    model = sw.AutoSliceClassifier(image_shape=(16, 16, 3)).fit(coloured[:100], y[:100])
    assert model.score(coloured[100:], y[100:]) == 1


def test_mirroring_is_refused_where_it_changes_the_class():
    diagonals = X[Y == "diagonal"]
    pictures, y = np.vstack([diagonals[:50], diagonals[50:, ::-1]]), np.repeat([0, 1], 50)
    assert sw.AutoPictureFeatures((16, 16)).fit(pictures, y).settings_["mirror"] is None


def test_a_number_is_learned_from_pictures():
    def height(pictures):
        return (pictures == 255).any(axis=2).argmax(axis=1) * 1.5

    model = sw.AutoSliceRegressor(image_shape=(16, 16)).fit(X, height(X))
    assert model.score(NEW, height(NEW)) > 0.85


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (None, "such as \\(28, 28\\)"),
        ((16, 15), "240 values a row, but X has 256"),
        ((4, 8, 8), "channels last"),
        ((300, 300), "Resize"),
    ],
)
def test_a_wrong_shape_is_named(shape, message):
    with pytest.raises(ValueError, match=message):
        sw.PictureFeatures(shape).fit(X)
