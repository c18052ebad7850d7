"""A cluster in the user's own columns: a short rule, and how well it fits."""

from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from slicewise.columns.column import Column
from slicewise.columns.text import BLANKS
from slicewise.core.arrays import Array
from slicewise.representations.encoding import Feature, TableEncoder

_DEPTH = 3
# A further condition must raise the F1 score by this much.
_COST_OF_CONDITION = 0.03
_RESTATES = 0.95
_MAX_FEATURES = 300


class RuleFinder:
    def __init__(self, columns: list[Column], values: Array):
        encoder = TableEncoder([column.kind for column in columns]).fit(values)
        plain = [
            n
            for n, each in enumerate(encoder.features_)
            if each.part in ("value", "is", "blank") and columns[each.column].kind != "embedding"
        ]
        self.columns, self.features = columns, [encoder.features_[n] for n in plain]
        self.X = encoder.transform(values)[:, plain]
        self.has_blank = np.asarray(np.isnan(values).any(axis=1))
        for position, column in enumerate(columns):
            blanks = [n for n, text in enumerate(column.categories) if text.lower() in BLANKS]
            self.has_blank |= np.isin(values[:, position], blanks)

    def describe(self, inside: Array) -> dict[str, Any]:
        """The rule; its precision and recall; and a note if the cluster says nothing new."""
        if inside.all() or not inside.any() or not self.features:
            return {"rule": "all rows" if inside.all() else None}
        gaps = np.abs(self.X[inside].mean(axis=0) - self.X.mean(axis=0)) / (
            self.X.std(axis=0) + 1e-300
        )
        used = np.sort(np.argsort(-gaps)[:_MAX_FEATURES])
        # Ranks, since trees compute in single precision.
        values, ranks = zip(
            *(np.unique(self.X[:, n], return_inverse=True) for n in used), strict=True
        )
        tree = DecisionTreeClassifier(max_depth=_DEPTH, class_weight={0: 1, 1: 2}, random_state=0)
        tree = tree.fit(np.column_stack(ranks), inside.astype(int)).tree_
        candidates: list[tuple[Array, dict[tuple[int, bool], float]]] = []

        def walk(node: int, covered: Array, conditions: dict[tuple[int, bool], float]) -> None:
            candidates.append((covered, conditions))
            if (feature := tree.feature[node]) >= 0:
                limit = values[feature][int(tree.threshold[node])]
                for child, above in (
                    (tree.children_left[node], False),
                    (tree.children_right[node], True),
                ):
                    side = (self.X[:, used[feature]] > limit) == above
                    walk(child, covered & side, conditions | {(used[feature], above): limit})

        walk(0, np.ones(len(inside), bool), {})
        covered, conditions = max(
            candidates[1:] or candidates,
            key=lambda rule: _f1(rule[0], inside) - _COST_OF_CONDITION * len(rule[1]),
        )
        words = [
            self._words(self.features[n], above, limit) for (n, above), limit in conditions.items()
        ]
        names = {self.columns[self.features[n].column].name for n, _ in conditions}
        note = None
        if _f1(self.has_blank, inside) >= _RESTATES:
            note = "These are just the rows with blanks."
        elif len(names) == 1 and _f1(covered, inside) >= _RESTATES:
            note = f"This only restates {names.pop()}."
        hits = (covered & inside).sum()
        return {
            "rule": " and ".join(words) or None,
            "precision": hits / covered.sum(),
            "recall": hits / inside.sum(),
            "note": note,
        }

    def _words(self, feature: Feature, above: bool, limit: float) -> str:
        column, verb = self.columns[feature.column], "is" if above else "is not"
        if feature.part != "value":
            what = "blank" if feature.part == "blank" else column.show(feature.category)
            return f"{column.name} {verb} {what}"
        if column.kind == "flag":
            return f"{column.name} is {column.show(above)}"
        return f"{column.name} {'>' if above else '≤'} {column.show(limit)}"


def _f1(covered: Array, inside: Array) -> float:
    return float(2 * (covered & inside).sum() / (covered.sum() + inside.sum()))
