"""A table's parsed values, before any encoding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from slicewise.core.arrays import Array


@dataclass(frozen=True)
class Parsed:
    """`values` is rows by columns. `texts` also has the strings of the text columns, by position."""

    values: Array
    texts: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, X: Array | Parsed) -> Parsed:
        return X if isinstance(X, Parsed) else cls(X)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        texts = {key: np.concatenate([part.texts[key] for part in parts]) for key in parts[0].texts}
        return cls(np.vstack([part.values for part in parts]), texts)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.values[rows], {key: text[rows] for key, text in self.texts.items()})
