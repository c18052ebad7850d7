import numpy as np
import pytest
from scipy.special import expit

from slicewise.estimators.scorecard.wording import Wording
from slicewise.evaluation.weak_spots.search import find_weak_spots
from slicewise.evaluation.weak_spots.weaknesses import HeldOut

N = 4000


def spots(seed, make, label=None):
    """`make` gives the truths and the predictions, from the rows, a planted group and a generator."""
    generator = np.random.default_rng(seed)
    X = np.column_stack([generator.normal(size=(N, 4)), generator.integers(4, size=N)])
    truth, predicted = make(X, (X[:, 4] == 2) & (X[:, 3] > 0), generator)
    found = find_weak_spots(X, (4,), [HeldOut(truth * 1.0, predicted, np.arange(N), label)])
    return [
        {"rule": Wording.of_numbers(list("abcde")).rule(path)} | scores for path, scores in found
    ]


def coin_flips(X, group, generator):
    chance = np.where(group, 0.5, expit(2 * X[:, 0] + X[:, 1]))
    return generator.random(N) < chance, chance + 1e-3 * generator.random(N)


def missed_risk(X, group, generator):
    return generator.random(N) < expit(X[:, 0] - 2 + 1.5 * group), expit(X[:, 0] - 2)


def noisy(X, group, generator):
    return X[:, 0] + generator.normal(size=N) * (1 + 1.5 * group), X[:, 0]


def shifted(X, group, generator):
    return X[:, 0] + group + generator.normal(size=N), X[:, 0]


@pytest.mark.parametrize(
    ("make", "label", "weakness"),
    [
        (coin_flips, "yes", "poor ranking"),
        (missed_risk, "yes", "bias"),
        (noisy, None, "large errors"),
        (shifted, None, "bias"),
    ],
)
def test_a_planted_group_is_listed_first(make, label, weakness):
    for seed in range(3):
        first = spots(seed, make, label)[0]
        assert first["weakness"] == weakness
        assert "e is 2" in first["rule"]
        assert "d > " in first["rule"]


def even_near_the_border(X, group, generator):
    chance = expit(4 * X[:, 0] + 0.5 * X[:, 1])
    return generator.random(N) < chance, chance


def rare(X, group, generator):
    chance = expit(1.5 * X[:, 0] + X[:, 1] - 4)
    return generator.random(N) < chance, chance


def off_by_a_share(X, group, generator):
    return np.exp(X[:, 0]) * generator.gamma(10, 0.1, N), np.exp(X[:, 0])


def rounding(X, group, generator):
    return X[:, 0] + 1e-9 * group, X[:, 0]


def heavy_tails(X, group, generator):
    return X[:, 0] + generator.standard_t(2.5, N), X[:, 0]


@pytest.mark.parametrize(
    ("make", "label"),
    [
        (even_near_the_border, "yes"),
        (rare, "yes"),
        (off_by_a_share, None),
        (heavy_tails, None),
        (rounding, None),
    ],
)
def test_a_perfect_model_has_no_weak_spot(make, label):
    assert sum(bool(spots(seed, make, label)) for seed in range(10)) == 0
