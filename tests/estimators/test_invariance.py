"""No result hangs on a column's unit or offset, on one outlier, or on repeated rows."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import slicewise as sw
from slicewise.core.conditioning import Conditioner
from slicewise.representations.axes import principal_axes

GENERATOR = np.random.default_rng(0)
ROWS = np.column_stack([GENERATOR.integers(2, size=900), GENERATOR.normal(size=(900, 3))])
NUMBERS = np.sin(2 * ROWS[:, 1]) + ROWS[:, 0] * ROWS[:, 2] + ROWS[:, 3]
NUMBERS += 0.3 * GENERATOR.normal(size=900)
CLASSES = np.digitize(NUMBERS, [-0.7, 0.7])
X, NEW = ROWS[:300], ROWS[300:]
LAST = np.arange(4) == 3

DEFAULTS = {
    name: getattr(sw, name)() for name in sw.__all__ if name.endswith(("Classifier", "Regressor"))
}
MODELS = DEFAULTS | {
    "bounded": sw.ClusteredClassifier(max_slice_size=150, overlap=2, calibrate=True),
    "leaves": sw.ClusteredRegressor(clusterer=sw.TreeLeaves(3)),
    "scaled kernel": make_pipeline(sw.MixedScaler(), sw.KernelClassifier()),
    "named SVC": sw.ClusteredClassifier(SVC(), KMeans(2)),
    "named tree": sw.OneVsRestClassifier(DecisionTreeClassifier(max_depth=3)),
    "medoids": sw.ClusteredClassifier(clusterer=sw.KMedoids(3, n_init=3)),
}
EUCLIDEAN = {"KernelClassifier", "KernelRegressor", "named SVC", "medoids"}
# A tree of scikit-learn takes values within 1e-7 for equal.
UNIT_FREE = [name for name in MODELS if name not in {*EUCLIDEAN, "named tree"}]


def target(name):
    return CLASSES if is_classifier(MODELS[name]) else NUMBERS


def fitted(name, rows, y=None):
    model = clone(MODELS[name])
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model.fit(rows, target(name)[:300] if y is None else y)


@cache
def plain(name):
    return fitted(name, X)


def assert_as_good(name, model, new, tolerance):
    y = target(name)[300:]
    assert model.score(new, y) == pytest.approx(plain(name).score(NEW, y), abs=tolerance)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("offset", "dtype"), [(1.7e9, np.float64), (-1e4, np.float32)])
def test_an_offset(name, offset, dtype):
    shifted = (ROWS + offset * LAST).astype(dtype)
    assert_as_good(name, fitted(name, shifted[:300]), shifted[300:], 0.015)


@pytest.mark.parametrize("name", UNIT_FREE)
@pytest.mark.parametrize("unit", [1e6, 1e-6])
def test_a_unit(name, unit):
    assert_as_good(name, fitted(name, X * unit**LAST), NEW * unit**LAST, 0.015)


@pytest.mark.parametrize("name", MODELS)
def test_an_outlier_in_training_and_one_in_new_rows(name):
    rows = ROWS.copy()
    rows[[5, 305], 3] = 999999
    assert_as_good(name, fitted(name, rows[:300]), rows[300:], 0.05)


@pytest.mark.parametrize("name", [name for name in MODELS if not is_classifier(MODELS[name])])
def test_an_outlier_in_the_target(name):
    y = NUMBERS[:300].copy()
    y[5] = 999999
    assert_as_good(name, fitted(name, X, y), NEW, 0.05)


@pytest.mark.parametrize("name", DEFAULTS)
def test_a_repeated_table(name):
    model = fitted(name, np.repeat(X, 4, axis=0), np.repeat(target(name)[:300], 4))
    # k-means starts from other rows; C4.5 and a named penalty count rows, as documented.
    exact = not name.startswith(("Clustered", "C45", "Logistic", "Hybrid"))
    assert_as_good(name, model, NEW, 0.002 if exact else 0.05)


@settings(max_examples=15)
@given(st.lists(st.integers(-8, 8), min_size=4, max_size=4), st.sampled_from([None, 100]))
def test_the_default_clusters_are_the_same_in_any_units(powers, max_slice_size):
    model = sw.ClusteredRegressor(max_slice_size=max_slice_size, random_state=0)
    changed = (ROWS + 1000) * 10.0 ** np.array(powers)
    expected = model.fit(ROWS, NUMBERS).apply(ROWS)
    np.testing.assert_array_equal(model.fit(changed, NUMBERS).apply(changed), expected)


@given(st.lists(st.sampled_from([1e-9, 1e-6, 1, 1e6, 1e9]), min_size=4, max_size=4))
def test_the_default_learner_loses_no_column_in_any_mix_of_units(units):
    model = sw.FlatRegressor().fit(X * units, NUMBERS[:300])
    np.testing.assert_allclose(
        model.predict(NEW * units), plain("FlatRegressor").predict(NEW), atol=0.03
    )


def test_sparse_rows_are_treated_as_dense_ones():
    rows = ROWS * [1, 1e6, 1e-6, 1] + 1.7e9 * LAST
    rows[5, 1] = 1e15
    model = sw.FlatClassifier()
    expected = model.fit(rows, CLASSES).predict_proba(rows)
    stored = sparse.csr_array(rows)
    np.testing.assert_allclose(
        model.fit(stored, CLASSES).predict_proba(stored), expected, atol=1e-6
    )


@pytest.mark.parametrize("rule", [Conditioner.for_distances, Conditioner.for_penalty])
def test_pixels_keep_their_shared_unit_but_a_stray_column_does_not(rule):
    pixels = load_digits().data
    assert (rule(pixels).scale == 1).all()
    pixels[:, 20] *= 1e6
    assert np.flatnonzero(rule(pixels).scale != 1).tolist() == [20]


def test_a_pipeline_gets_the_values_unmoved():
    years = np.linspace(2020, 2025, 50)[:, None]
    learner = make_pipeline(FunctionTransformer(np.log), LinearRegression())
    y = np.log(years[:, 0])
    np.testing.assert_allclose(sw.FlatRegressor(learner).fit(years, y).predict(years), y)


def test_a_rare_value_is_not_taken_for_the_nearest_segment():
    model = sw.SegmentedRegressor().fit(X, NUMBERS[:300])
    assert model.apply([[1, 0, 0, 0], [999999, 0, 0, 0]]).tolist() == [1, 2]


def test_the_scaler_takes_rounding_for_no_spread():
    column = np.where(np.arange(50) % 2, 0.1, np.nextafter(0.1, 1))[:, None]
    assert abs(sw.MixedScaler().fit(column).transform([[0.2]])[0, 0]) < 1


def test_an_outlier_takes_no_principal_axis():
    rows = ROWS * [1, 5, 1, 1]
    rows[5, 3] = 999999
    axes = principal_axes(rows, 4, seed=0)
    assert np.abs(axes.directions[:, 0]).argmax() == 1
    assert np.abs(axes.project(rows)).max() < 25
