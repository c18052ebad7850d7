"""A class tree as people read and write it: nested pairs, such as [[4, [7, 9]], [0, 1]]."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from slicewise.core.arrays import Array
from slicewise.core.rows import class_coder

# A class code, or a tuple of subtrees. More than two means a group that is yet to be split.
type Tree = int | tuple[Tree, ...]


def _nodes(tree: Any) -> Iterator[Any]:
    """Parents before children, left before right."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, list | tuple):
            pending.extend(reversed(node))


def leaves(tree: Any) -> list[Any]:
    return [node for node in _nodes(tree) if not isinstance(node, list | tuple)]


def inner_nodes(tree: Tree) -> list[tuple[list[int], list[int]]]:
    """The classes on the left and on the right of each split, parents before children."""
    pairs = (node for node in _nodes(tree) if isinstance(node, tuple))
    return [(sorted(leaves(pair[0])), sorted(leaves(pair[1]))) for pair in pairs]


def from_inner_nodes(nodes: list[tuple[list[int], list[int]]]) -> Tree:
    subtrees: dict[int, Tree] = {}  # By their first class.
    for left, right in reversed(nodes):
        pair = subtrees.pop(left[0], left[0]), subtrees.pop(right[0], right[0])
        subtrees[min(left[0], right[0])] = pair
    return subtrees.get(0, 0)


def complete(tree: Tree, split: Callable[[list[int]], list[int]]) -> Tree:
    """Make the tree binary. `split` takes a group's classes and returns those of one side."""
    if not isinstance(tree, tuple):
        return tree
    if len(tree) > 2:
        codes = sorted(leaves(tree))
        left = sorted(split(codes))
        sides = sorted([left, [code for code in codes if code not in left]], key=len)
        tree = tuple(group(side) for side in sides)
    return complete(tree[0], split), complete(tree[1], split)


def group(members: list[Any]) -> Tree:
    return members[0] if len(members) == 1 else tuple(members)


def to_mapping(tree: Tree, classes: Array) -> Any:
    if isinstance(tree, tuple):
        return [to_mapping(tree[0], classes), to_mapping(tree[1], classes)]
    return classes[tree : tree + 1].tolist()[0]


def from_mapping(mapping: Any, classes: Array) -> Tree:
    """Read a user's tree. Classes that the rows lack are left out, as in a small fold."""
    labels = classes.tolist()
    code = class_coder(classes)

    def read(node: Any) -> Tree | None:
        if not isinstance(node, list | tuple):
            return code(node)
        if len(node) > 2 and any(isinstance(child, list | tuple) for child in node):
            raise ValueError(
                f"The tree has a node with {len(node)} branches: {node}. Give a node two "
                "branches, or list only classes in it to have it split for you."
            )
        children = [child for child in map(read, node) if child is not None]
        return group(children) if children else None

    counts = Counter(map(code, leaves(mapping)))
    missing = [label for position, label in enumerate(labels) if not counts[position]]
    repeated = [label for position, label in enumerate(labels) if counts[position] > 1]
    tree = read(mapping)
    if missing or repeated or tree is None:
        problem = f"lacks the classes {missing}" if missing else f"repeats the classes {repeated}"
        raise ValueError(f"The tree {problem}. Name every class exactly once.")
    return tree
