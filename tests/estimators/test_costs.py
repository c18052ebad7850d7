import numpy as np
import pytest
from samples import blobs

import slicewise as sw

X, CODES = blobs(600, 2, spread=6)
Y = np.array(["bad", "good"])[CODES]


def test_the_decision_has_the_least_expected_cost():
    model = sw.CostSensitiveClassifier(
        sw.ClusteredClassifier(random_state=0), {"bad": {"good": 5}}
    ).fit(X, Y)
    p_bad = model.predict_proba(X)[:, 0]
    np.testing.assert_array_equal(model.predict(X) == "bad", p_bad > 1 / 6)
    assert ((p_bad > 1 / 6) & (p_bad < 0.5)).any()


def test_balanced_costs_keep_a_rare_class_in_play():
    rows = (CODES == 1) | (np.arange(600) % 20 == 0)
    plain, balanced = (
        sw.CostSensitiveClassifier(costs=costs).fit(X[rows], Y[rows])
        for costs in (None, "balanced")
    )
    assert (
        balanced.score(X[Y == "bad"], Y[Y == "bad"])
        > plain.score(X[Y == "bad"], Y[Y == "bad"]) + 0.2
    )


def test_an_unknown_class_is_refused_by_name():
    with pytest.raises(ValueError, match="name the class 'godo'"):
        sw.CostSensitiveClassifier(costs={"bad": {"godo": 5}}).fit(X, Y)
