import numpy as np
import pandas as pd
import pytest
from samples import blobs, public
from sklearn.model_selection import train_test_split

from slicewise import C45Classifier


def test_it_matches_j48_on_the_seven_tables():
    reference, found = pd.read_csv(public("j48-reference.csv")), []
    for name in reference.table:
        table = pd.read_csv(public(f"tables/{name}.csv"))
        y = table.pop("class")
        X, X_test, y, y_test = train_test_split(table, y, test_size=0.3, stratify=y, random_state=0)
        model = C45Classifier().fit(X, y)
        found.append((model.n_leaves_, model.score(X_test, y_test)))
    leaves, accuracy = np.array(found).T
    np.testing.assert_allclose(leaves, reference.leaves, rtol=0.05)
    np.testing.assert_allclose(accuracy, reference.test_accuracy, atol=0.005)


def test_gain_ratio_prefers_the_lopsided_split_that_information_gain_does_not():
    y = np.repeat([0, 1], 100)
    even = np.r_[np.arange(100) < 17, np.arange(100) < 83]  # Gains 0.342 bits of 1.
    lopsided = np.r_[np.zeros(100), np.arange(100) < 50]  # Gains 0.311 bits of 0.811.
    weak = np.r_[np.arange(100) % 5 < 2, np.arange(100) % 5 < 3]  # Lowers the average gain.
    X = np.column_stack([even, lopsided, weak])
    assert C45Classifier("information_gain", None).fit(X, y).feature_[0] == 0
    assert C45Classifier("gain_ratio", None).fit(X, y).feature_[0] == 1


def test_lower_confidence_prunes_more():
    X, y = blobs(1500, 4, spread=7)
    sizes = [C45Classifier(confidence=each).fit(X, y).n_leaves_ for each in (None, 0.25, 0.001)]
    assert sizes[0] > sizes[1] > sizes[2] > 1


def test_neighbouring_floats_are_told_apart():
    X = np.repeat([1.0, np.nextafter(1.0, 2)], 10)[:, None]
    assert C45Classifier().fit(X, np.repeat([0, 1], 10)).predict(X[[0, -1]]).tolist() == [0, 1]


@pytest.mark.parametrize("settings", [{"criterion": "gini"}, {"confidence": 0.9}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        C45Classifier(**settings).fit(*blobs())
