"""Combining two-sided models into probabilities over all classes.

Every function takes `positive`: slices by rows, each model's probability of its second side.
"""

import numpy as np

from slicewise.core.arrays import Array, normalise_rows

_TINY = 1e-15


def _uncertain(positive: Array) -> Array:
    return np.asarray(np.clip(positive, _TINY, 1 - _TINY))


def along_paths(positive: Array, nodes: list[tuple[list[int], list[int]]], n_classes: int) -> Array:
    """The product of the probabilities from the root to each class. Parents come first."""
    # A subtree's probability waits in the place of its first class until it is divided.
    proba = np.ones((n_classes, positive.shape[1]))
    for to_right, (left, right) in zip(_uncertain(positive), nodes, strict=True):
        arriving = proba[min(left[0], right[0])]
        proba[left[0]], proba[right[0]] = arriving * (1 - to_right), arriving * to_right
    return np.asarray(np.maximum(proba.T, 1e-300))


def normalised_scores(positive: Array, n_classes: int) -> Array:
    if n_classes == 2:
        positive = np.vstack([1 - positive, positive])
    scores = np.maximum(positive, 1e-300)
    return (scores / scores.sum(axis=0)).T


def pairwise_votes(positive: Array, n_classes: int) -> Array:
    """Coupled probabilities (Price et al., 1994), with the winner of the vote on top.

    The pairs come in order: (0, 1), (0, 2), ..., (1, 2), ...
    """
    votes, odds_against = np.zeros((2, n_classes, positive.shape[1]))
    by_low_class = np.split(positive, np.cumsum(np.arange(n_classes - 1, 1, -1)))
    for low, to_high in enumerate(map(_uncertain, by_low_class)):
        high_wins = to_high > 0.5
        odds = to_high / (1 - to_high)
        votes[low] += len(to_high) - high_wins.sum(axis=0)
        votes[low + 1 :] += high_wins
        odds_against[low] += odds.sum(axis=0)
        odds_against[low + 1 :] += 1 / odds
    proba = normalise_rows(1 / (1 + odds_against.T))
    rows = np.arange(len(proba))
    likeliest, winner = proba.argmax(1), (votes.T + proba).argmax(1)
    proba[rows, winner], proba[rows, likeliest] = proba[rows, likeliest], proba[rows, winner]
    return proba
