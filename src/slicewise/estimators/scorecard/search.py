"""Growing a tree of segments by what the scorecards gain on held-out rows, and pruning it."""

from dataclasses import dataclass, field

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.rows import INNER_FOLDS, Rows
from slicewise.core.threads import parallel_map
from slicewise.estimators.scorecard.proposing import Proposer, Ranked
from slicewise.estimators.scorecard.rules import Path, Split
from slicewise.learners.additive.design import Design, Fit
from slicewise.learners.additive.estimators import unit_of
from slicewise.learners.additive.terms import choose_terms, column_of

_FITTED_SPLITS = 4
_MAX_PROPOSING_ROWS = 10_000
_MAX_EFFECTS = 24
_MAX_PROPOSING_OUTPUTS = 4
_LEAST_ROWS = 30
_LEAST_SHARE = 0.01
_LEAST_ROWS_PER_CLASS = 5
# Besides their prices, what a split and those below it must gain to stay: in standard errors; and
# for each split, as a share of the whole loss.
_LEAST_ERRORS = 1.5
_LEAST_GAIN = 0.003


@dataclass
class _Node:
    """`fits` has one for each fold, made without that fold. `losses` are the rows' held-out ones."""

    path: Path
    positions: Array
    fits: list[Fit]
    losses: Array
    children: list[_Node] = field(default_factory=list)
    # In nats: half the price of the split that made it.
    price: float = 0.0

    def leaves(self) -> list[_Node]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def price_below(self) -> float:
        return sum(child.price + child.price_below() for child in self.children)


def find_segments(rows: Rows, max_segments: int, n_jobs: int | None) -> list[Path]:
    folds = np.unique(rows.inner_folds)
    least_rows = max(_LEAST_ROWS, _LEAST_SHARE * len(rows), _LEAST_ROWS_PER_CLASS * rows.n_outputs)
    if max_segments == 1 or len(folds) < INNER_FOLDS or len(rows) < 2 * least_rows:
        return [()]
    return _Search(rows, least_rows, n_jobs).run(max_segments)


class _Search:
    def __init__(self, rows: Rows, least_rows: float, n_jobs: int | None):
        self.rows, self.least_rows, self.n_jobs = rows, least_rows, n_jobs
        self.design = Design.of(choose_terms(rows), rows, unit_of(rows))
        self.folds = rows.inner_folds.astype(int)
        self.weights = rows.weights_or_ones()
        self.columns = {
            column: Ranked.of(column, column in rows.categorical, column_of(rows.X, column))
            for column in dict.fromkeys(term.column for term in self.design.terms)
        }

    def run(self, max_segments: int) -> list[Path]:
        everyone = np.arange(len(self.rows))
        blind = [
            self.design.blind_fit(self._weights(everyone, fold)) for fold in range(INNER_FOLDS)
        ]
        (root,) = self._fitted([((), everyone, blind)])
        offers: list[tuple[float, _Node, list[_Node]]] = []
        newest = [root] if self.columns else []
        for _ in range(max_segments - 1):
            offers += filter(None, map(self._best_offer, newest))
            if not offers:
                break
            offers.sort(key=lambda offer: offer[0])
            _, node, newest = offers.pop()
            node.children = newest
        self._prune(root, root.losses.sum())
        return [leaf.path for leaf in root.leaves()]

    def _weights(self, positions: Array, without: int) -> Array:
        return np.asarray(self.weights[positions] * (self.folds[positions] != without))

    def _held_out(self, positions: Array, fits: list[Fit]) -> Array:
        """Outputs by rows: each row's scores by the fit that left it out."""
        return np.choose(self.folds[positions], [fit.scores for fit in fits])

    def _fitted(self, wanted: list[tuple[Path, Array, list[Fit]]]) -> list[_Node]:
        """A node for each path, with its rows and its parent's fits on them."""
        designs = [self.design.take(positions) for _, positions, _ in wanted]

        def fit(task: tuple[int, int]) -> Fit:
            number, fold = task
            _, positions, parents = wanted[number]
            return designs[number].corrected(parents[fold], self._weights(positions, fold))

        fits = iter(parallel_map(fit, np.ndindex(len(wanted), INNER_FOLDS), self.n_jobs))
        nodes = []
        for design, (path, positions, _) in zip(designs, wanted, strict=True):
            own = [next(fits) for _ in range(INNER_FOLDS)]
            losses = design.losses(self._held_out(positions, own)) * self.weights[positions]
            nodes.append(_Node(path, positions, own, losses))
        return nodes

    def _best_offer(self, node: _Node) -> tuple[float, _Node, list[_Node]] | None:
        """The gain of the node's best split, the node, and the children."""
        if len(node.positions) < 2 * self.least_rows or not node.losses.any():
            return None
        wanted, prices = [], self._proposed(node)
        for split in prices:
            passes = split.passes(column_of(self.rows.X, split.column)[node.positions])
            for side in (True, False):
                inside = np.flatnonzero(passes == side)
                parents = [fit.take(inside) for fit in node.fits]
                wanted.append(((*node.path, (split, side)), node.positions[inside], parents))
        children = self._fitted(wanted)
        offers = []
        for price, *pair in zip(prices.values(), children[::2], children[1::2], strict=True):
            pair[0].price = pair[1].price = price / 2
            if (gain := node.losses.sum() - pair[0].losses.sum() - pair[1].losses.sum()) > 0:
                offers.append((gain - price * self._nat(node), node, pair))
        return max(offers, key=lambda offer: offer[0], default=None)

    def _nat(self, node: _Node) -> float:
        """The loss that is one nat of log-likelihood."""
        if self.design.classify:
            return 1.0
        return float(2 * node.losses.sum() / self.weights[node.positions].sum())

    def _proposed(self, node: _Node) -> dict[Split, float]:
        stride = len(node.positions) // _MAX_PROPOSING_ROWS + 1
        positions, scores = (
            node.positions[::stride],
            self._held_out(node.positions, node.fits)[:, ::stride],
        )
        design, weights = self.design.take(positions), self.weights[positions]
        expected = design.expected(scores)
        slopes, curves = (design.targets - expected) * weights, expected * (1 - expected) * weights
        if not design.classify:
            noise = self._nat(node) / 2
            slopes, curves = slopes / noise, weights[None] / noise
        outputs = np.argsort(-curves.sum(axis=1), kind="stable")[:_MAX_PROPOSING_OUTPUTS]
        columns = {number: column.take(positions) for number, column in self.columns.items()}
        points = dict.fromkeys(columns, np.zeros(len(positions)))
        for term, start, slots in zip(design.terms, design.starts, design.slots, strict=False):
            points[term.column] = (
                points[term.column] + node.fits[0].points[outputs[0], start + slots]
            )
        strongest = sorted(columns, key=lambda number: -points[number].std())[:_MAX_EFFECTS]
        effects = [(columns[number], points[number]) for number in strongest]
        proposer = Proposer(effects, slopes[outputs].T, curves[outputs].T, self.least_rows / stride)
        return proposer.best(list(columns.values()), scores[outputs[0]], _FITTED_SPLITS)

    def _prune(self, node: _Node, whole_loss: float) -> None:
        """From the leaves up, so that a weak split stays if it opens the way to strong ones."""
        for child in node.children:
            self._prune(child, whole_loss)
        leaves, gains = node.leaves(), node.losses.copy()
        for leaf in leaves:
            gains[np.searchsorted(node.positions, leaf.positions)] -= leaf.losses
        by_unit = np.bincount(
            np.unique(self.rows.units[node.positions], return_inverse=True)[1], gains
        )
        least = max(
            self._nat(node) * node.price_below(),
            _LEAST_ERRORS * by_unit.std() * len(by_unit) ** 0.5,
            _LEAST_GAIN * whole_loss * (len(leaves) - 1),
        )
        if not gains.sum() > least:
            node.children = []
