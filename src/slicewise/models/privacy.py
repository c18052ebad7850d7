"""What a saved model keeps of its training table's categories: no more than it needs to predict."""

from dataclasses import replace

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from slicewise.columns.categories import with_hashed_levels, without_levels
from slicewise.columns.column import Column
from slicewise.core.arrays import Estimator
from slicewise.estimators.scorecard.rules import RuleRouter
from slicewise.estimators.scorecard.wording import Wording, named_levels
from slicewise.models.novelty import Novelty


def ignores_features(estimator: Estimator) -> bool:
    learners = estimator.estimators_
    constant = all(isinstance(learner, DummyClassifier | DummyRegressor) for learner in learners)
    return constant and len(learners) == len(estimator.models_) == 1


def columns_read(first_steps: list[Estimator], n_columns: int) -> set[int]:
    """By the first step of each representation, which takes one column, some, or all."""
    positions: set[int] = set()
    for step in first_steps:
        positions.update([step.column] if hasattr(step, "column") else step.use or range(n_columns))
    return positions


def levels_in_rules(router: RuleRouter, wording: Wording) -> dict[int, set[int]]:
    """By the table's column, the levels that a segment's rule names."""
    named: dict[int, set[int]] = {}
    for path in router.paths:
        for number in {split.column for split, _ in path if split.levels}:
            levels = named_levels(tuple(step for step in path if step[0].column == number))[0]
            named.setdefault(wording.features[number].column, set()).update(map(int, levels))
    return named


def concealed(columns: list[Column], read: set[int], named: dict[int, set[int]]) -> list[Column]:
    """Levels become hashes, or go if their column is not read. Only `named` ones stay as text."""

    def conceal(position: int, column: Column) -> Column:
        if column.kind != "category" or column.hashes is not None:
            return column
        if position not in read:
            return without_levels(column)
        return with_hashed_levels(column, named.get(position, ()))

    return [conceal(position, column) for position, column in enumerate(columns)]


def blind_to_categories(novelty: Novelty, encoder: Estimator, columns: list[Column]) -> Novelty:
    """For a model without levels, to which every category would look new."""
    kept = np.array([columns[feature.column].kind != "category" for feature in encoder.features_])
    return replace(novelty, scale=novelty.scale * kept, centres=novelty.centres * kept)
