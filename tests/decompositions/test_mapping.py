import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slicewise.decompositions.kmeans_splits import best_fit
from slicewise.decompositions.mapping import (
    complete,
    from_inner_nodes,
    from_mapping,
    inner_nodes,
    to_mapping,
)


@given(st.integers(2, 30), st.randoms(use_true_random=False))
def test_a_tree_survives_each_of_its_forms(n_classes, random):
    tree = complete(
        tuple(range(n_classes)),
        lambda codes: random.sample(codes, random.randint(1, len(codes) - 1)),
    )
    classes = np.array([f"class {code:02}" for code in range(n_classes)])
    assert len(inner_nodes(tree)) == n_classes - 1
    assert from_inner_nodes(inner_nodes(tree)) == tree
    assert from_mapping(to_mapping(tree, classes), classes) == tree


def test_classes_that_a_fold_lacks_drop_out_of_a_users_tree():
    assert from_mapping([["a", "rare"], ["b", "c"]], np.array(["a", "b", "c"])) == (0, (1, 2))


def test_best_fit_is_the_phi_coefficient():
    phi, side = best_fit(np.array([[45.0, 5, 40], [5, 45, 10]]))
    in_cluster, in_side = (
        np.repeat([1, 1, 0, 0], [85, 5, 15, 45]),
        np.repeat([1, 0, 1, 0], [85, 5, 15, 45]),
    )
    assert phi == pytest.approx(np.corrcoef(in_cluster, in_side)[0, 1])
    assert sorted(side) in ([0, 2], [1])
