"""Binary trees over the classes: one slice for each split."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from slicewise.core.parameters import check_choice, check_count
from slicewise.core.rows import Rows
from slicewise.core.seeds import derive_seed
from slicewise.core.threads import parallel_map
from slicewise.decompositions.kmeans_splits import kmeans_tree
from slicewise.decompositions.mapping import (
    Tree,
    complete,
    from_inner_nodes,
    from_mapping,
    group,
    inner_nodes,
)
from slicewise.decompositions.plan import Plan, two_sided_slice
from slicewise.decompositions.searched_splits import searched_tree

_ROWS_PER_CLASS_LATER = 25


def random_tree(rows: Rows, start: Tree, seed: int, n_jobs: int | None) -> Tree:
    """The control: every split of a group is equally likely."""
    generator = np.random.default_rng(seed)

    def split(codes: list[int]) -> list[int]:
        while True:
            left = [code for code in codes if generator.random() < 0.5]
            if 0 < len(left) < len(codes):
                return left

    return complete(start, split)


SPLITS = {"search": searched_tree, "kmeans": kmeans_tree, "random": random_tree}


@dataclass(frozen=True)
class TreeRouter:
    """Slice i decides `splits[i]`. Each tree uses some of them, parents first."""

    splits: list[tuple[list[int], list[int]]]
    splits_of_tree: list[list[int]]

    @property
    def trees(self) -> list[Tree]:
        return [from_inner_nodes([self.splits[n] for n in used]) for used in self.splits_of_tree]


@dataclass(frozen=True)
class ClassTrees:
    split: str = "search"
    tree: Any = None
    n_trees: int = 1

    def __post_init__(self) -> None:
        check_choice(self.split, "split", SPLITS)
        check_count(self.n_trees, "n_trees")

    def plan(self, rows: Rows, seed: int, n_jobs: int | None = None) -> Plan:
        assert rows.classes is not None
        if self.tree is None:
            start = group(list(range(rows.n_outputs)))
        else:
            start = from_mapping(self.tree, rows.classes)

        def grow(index: int) -> Tree:
            tree_seed = derive_seed(seed, "tree", index)
            sample = rows
            if index > 0:  # On the same rows a search finds the same tree, so later ones see a few.
                n_rows = _ROWS_PER_CLASS_LATER * rows.n_outputs
                sample = rows.take(rows.labelled_sample(n_rows, tree_seed))
            return SPLITS[self.split](sample, start, tree_seed, n_jobs)

        trees = [grow(0), *parallel_map(grow, range(1, self.n_trees), n_jobs)]
        # Trees that share a split share its model.
        numbers: dict[tuple[tuple[int, ...], tuple[int, ...]], int] = {}
        splits_of_tree = [
            [numbers.setdefault((tuple(left), tuple(right)), len(numbers)) for left, right in nodes]
            for nodes in map(inner_nodes, trees)
        ]
        slices = [
            two_sided_slice(f"node-{number}", rows, np.array(left), np.array(right))
            for (left, right), number in numbers.items()
        ]
        splits = [(list(left), list(right)) for left, right in numbers]
        return Plan(TreeRouter(splits, splits_of_tree), slices)
