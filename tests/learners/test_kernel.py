from dataclasses import replace

import numpy as np
import pytest
from samples import blobs
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from slicewise import KernelClassifier, KernelRegressor
from slicewise.core.rows import Rows

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(300, 3))
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 4
SHAPES = {
    "rbf": lambda d: np.exp(-(d**2)),
    "laplace": lambda d: np.exp(-d),
    "matern": lambda d: (1 + 3**0.5 * d) * np.exp(-(3**0.5) * d),
}
DISTANCES = cdist(X, X) / np.sqrt(2 * X.var(axis=0).sum())


@pytest.mark.parametrize("kernel", SHAPES)
def test_it_is_kernel_ridge(kernel):
    gram = SHAPES[kernel](DISTANCES)
    expected = (
        KernelRidge(0.03, kernel="precomputed").fit(gram, Y - Y.mean()).predict(gram) + Y.mean()
    )
    np.testing.assert_allclose(KernelRegressor(kernel).fit(X, Y).predict(X), expected, atol=1e-6)
    shifted = (X + 1000).astype(np.float32)
    np.testing.assert_allclose(
        KernelRegressor(kernel).fit(shifted, Y).predict(shifted), expected, atol=5e-3
    )


@pytest.mark.parametrize("group_size", [1, 5])
def test_held_out_answers_equal_those_of_a_refit_without_the_group(group_size):
    groups, gram = np.arange(300) // group_size, SHAPES["rbf"](DISTANCES)
    wanted = groups % 20 == 0
    found = KernelRegressor().fit_holding_out(
        Rows.read(X, Y, classify=False, groups=groups), wanted
    )
    for row, answer in zip(np.flatnonzero(wanted), found[:, 0], strict=True):
        rest = groups != groups[row]
        refit = KernelRidge(0.03, kernel="precomputed").fit(gram[rest][:, rest], Y[rest] - Y.mean())
        assert answer == pytest.approx(refit.predict(gram[[row]][:, rest])[0] + Y.mean(), abs=1e-6)


def test_its_confidence_matches_its_accuracy():
    X, y = blobs(3000, 4, spread=5)
    proba = KernelClassifier().fit(X[:1000], y[:1000]).predict_proba(X[1000:])
    assert proba.max(axis=1).mean() == pytest.approx(
        (proba.argmax(axis=1) == y[1000:]).mean(), abs=0.04
    )


def test_too_many_rows_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match=r"at most 20,000 distinct rows.*max_slice_size"):
        KernelRegressor().fit(np.arange(20_001.0)[:, None], np.arange(20_001.0))


@pytest.mark.parametrize("kernel", SHAPES)
def test_a_row_that_repeats_by_chance_is_held_out_alone(kernel):
    generator = np.random.default_rng(0)
    grid = generator.integers(3, size=(60, 2)) * 1.0
    y = grid.sum(axis=1) + generator.normal(size=60)
    gram = SHAPES[kernel](cdist(grid, grid) / np.sqrt(2 * grid.var(axis=0).sum()))
    rows = Rows.read(grid, y, classify=False)
    held_out = KernelRegressor(kernel).fit_holding_out(rows, np.ones(60, bool))[:, 0]
    for row in range(0, 60, 7):
        rest = np.arange(60) != row
        refit = KernelRidge(0.03, kernel="precomputed").fit(gram[rest][:, rest], y[rest] - y.mean())
        expected = refit.predict(gram[[row]][:, rest])[0] + y.mean()
        assert held_out[row] == pytest.approx(expected, abs=1e-5)


def test_copies_stay_together_when_a_representation_rounds_them_apart():
    noise = np.tile(np.random.default_rng(1).normal(size=300), 2)
    rows = Rows.read(np.tile(X, (2, 1)), noise, classify=False).with_copy_ids()
    rows = replace(rows, X=rows.X + 1e-12 * np.arange(600)[:, None])
    held_out = KernelRegressor(gamma=100).fit_holding_out(rows, np.ones(600, bool))[:, 0]
    assert np.corrcoef(held_out, noise)[0, 1] < 0.2
