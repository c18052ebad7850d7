"""A decomposition in plain data, for people to read."""

from typing import Any

import numpy as np

from slicewise.core.arrays import Array
from slicewise.decompositions.class_trees import TreeRouter
from slicewise.decompositions.mapping import to_mapping
from slicewise.decompositions.plan import Plan


def describe(plan: Plan, classes: Array | None, y: Array) -> dict[str, Any]:
    """Each slice's size and, if it is two-sided, its sides; and the trees, where there are any."""
    description: dict[str, Any] = {}
    if isinstance(plan.router, TreeRouter) and classes is not None:
        first, *more = (to_mapping(tree, classes) for tree in plan.router.trees)
        description = {"tree": first} | ({"more_trees": more} if more else {})
    description["slices"] = []
    for piece in plan.slices:
        entry: dict[str, Any] = {"id": piece.id, "rows": len(piece.rows)}
        if piece.positive is not None and classes is not None:
            present = np.bincount(y[piece.rows], minlength=len(classes)) > 0
            sides = present & ~piece.positive, present & piece.positive
            entry["sides"] = [classes[side].tolist() for side in sides]
        description["slices"].append(entry)
    return description
