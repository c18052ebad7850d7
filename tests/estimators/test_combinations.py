from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from slicewise.estimators.combinations.blending import majority_vote, without_certainty
from slicewise.estimators.combinations.class_splits import pairwise_votes
from slicewise.estimators.combinations.decisions import balanced_costs, decide


@given(st.integers(2, 7), st.integers(0, 999))
def test_coupling_recovers_consistent_probabilities(n_classes, seed):
    proba = np.random.default_rng(seed).dirichlet(np.ones(n_classes), 20)
    pairs = np.array(list(combinations(range(n_classes), 2)))
    positive = proba[:, pairs[:, 1]] / proba[:, pairs].sum(axis=2)
    np.testing.assert_allclose(pairwise_votes(positive.T, n_classes), proba)


@given(st.integers(1, 6), st.integers(0, 999))
def test_no_weight_overrules_a_majority(n_slices, seed):
    generator = np.random.default_rng(seed)
    outputs = generator.dirichlet(np.full(3, 0.3), (50, n_slices))
    votes = (outputs.argmax(axis=2)[..., None] == np.arange(3)).sum(axis=1)
    winners = majority_vote(outputs, generator.exponential(size=(50, n_slices)) ** 4).argmax(axis=1)
    np.testing.assert_array_equal(votes[np.arange(50), winners], votes.max(axis=1))


def test_the_floor_leaves_ordinary_probabilities_alone():
    proba = np.array([[0.3, 0.7], [0.0, 1.0]])
    np.testing.assert_allclose(
        without_certainty(proba, np.array([0.5, 0.5]), 9), [[0.3, 0.7], [0.05 / 1.05, 1 / 1.05]]
    )


def test_noise_in_a_very_rare_classs_probability_does_not_decide():
    costs = balanced_costs(np.array([0.9999, 0.0001]))
    assert decide(np.array([[0.9997, 0.0003], [0.99, 0.01]]), costs).tolist() == [0, 1]
