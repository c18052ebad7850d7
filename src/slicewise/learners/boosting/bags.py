"""Several boosted models, each without a fold of the rows, that stop together."""

from dataclasses import dataclass, replace

import numpy as np

from slicewise.core.arrays import Array
from slicewise.core.losses import proper_losses
from slicewise.core.rows import Rows
from slicewise.core.threads import parallel_map
from slicewise.core.trees import Trees
from slicewise.learners.boosting.binning import Binned
from slicewise.learners.boosting.growing import BIN, FEATURE, FIRST_CHILD
from slicewise.learners.boosting.losses import outputs_of, standardised
from slicewise.learners.boosting.rounds import Draws, Rules, run_rounds

_DEPTH = 6
_SYMMETRIC_SHARE = 0.85
# A tree is offered half the features, within these bounds.
_OFFERED = (3, 40)
# A feature's chance is its gain so far, to a power that each tree draws below this one.
_MAX_FOCUS = 1.5
_ROWS_FOR_FINE_BINS = 4000
_LEAST_STAGE_ROUNDS = 10
# Boosting stops after so many stages that did not lower the held-out loss by this share.
_PATIENCE = 2
_TOLERANCE = 3e-4
_ROUNDS_WITHOUT_HOLD_OUT = 50


@dataclass(frozen=True)
class Boosted:
    """`held_out` is NaN for a row that every bag trained on. `gains` are by column."""

    baseline: Array
    trees: Trees
    n_rounds: int
    gains: Array
    held_out: Array


def boost(
    rows: Rows, folds: Array, loss: int, rate: float, max_rounds: int, seed: int, n_jobs: int | None
) -> Boosted:
    """One bag for each of the `folds`. Rows of fold -1 are in every bag."""
    binned = Binned.of(rows.X)
    y, start, baseline, factor = standardised(rows, loss)
    weights = rows.weights_averaging_one()
    least = 2.0 if rows.classes is None else 0.04
    rules = Rules(loss, float(rate), _DEPTH, 0.5, least, min(len(rows) // 4000, 10) * 1.0)
    bags = [
        _Bag(binned, y, weights * (folds != fold), start, rules, [seed, fold])
        for fold in range(max(folds.max() + 1, 1))
    ]
    scored = np.flatnonzero(folds >= 0)
    judged = rows.without_features().take(scored)
    if not len(scored):
        max_rounds = min(max_rounds, _ROUNDS_WITHOUT_HOLD_OUT)
    held_out, lowest, best_stage = np.full((len(rows), rows.n_outputs), np.nan), np.inf, 0
    ends = [0]
    while ends[-1] < max_rounds and len(ends) - best_stage <= _PATIENCE:
        n_rounds = min(max(ends[-1] // 8, _LEAST_STAGE_ROUNDS), max_rounds - ends[-1])
        parallel_map(lambda bag: bag.grow(n_rounds), bags, n_jobs)  # noqa: B023
        ends.append(ends[-1] + n_rounds)
        if not len(scored):
            best_stage += 1
            continue
        scores = np.empty((len(scored), len(start)))
        for fold, bag in enumerate(bags):
            scores[folds[scored] == fold] = bag.scores[folds == fold]
        outputs = outputs_of(baseline + factor * (scores - start), loss)[:, : rows.n_outputs]
        if (mean_loss := proper_losses(outputs, judged).mean()) < lowest * (1 - _TOLERANCE):
            held_out[scored], lowest, best_stage = outputs, mean_loss, len(ends) - 1
    # The bags' mean overfits later than each bag does, so one more stage is kept.
    n_stages = min(best_stage + 1, len(ends) - 1)
    stages = [stage for bag in bags for stage in bag.stages[:n_stages]]
    sizes, tests, first_child, gains, values = map(np.concatenate, zip(*stages, strict=True))
    by_node = binned.column[tests], binned.threshold[tests], binned.blank_passes[tests]
    trees = Trees.of(sizes, *by_node, first_child, values)
    by_column = np.bincount(binned.column[tests], gains, rows.X.shape[1])
    return Boosted(
        baseline, replace(trees, factor=factor / len(bags)), ends[n_stages], by_column, held_out
    )


class _Bag:
    def __init__(
        self, binned: Binned, y: Array, weights: Array, start: Array, rules: Rules, seed: list[int]
    ):
        self.binned, self.rules = binned, rules
        self.y, self.weights = y.astype(np.float32), weights.astype(np.float32)
        self.scores = np.tile(start.astype(np.float32), (len(y), 1))
        self.generator = np.random.default_rng(seed)
        self.feature_gains = np.zeros(len(binned.n_bins))
        # For each stage: its trees' sizes; their nodes' tests, children and gains; leaves' values.
        self.stages: list[tuple[Array, ...]] = []

    def grow(self, n_rounds: int) -> None:
        shape = n_rounds, 2 << self.rules.depth
        grown, gains = np.full((*shape, 3), -1, np.int32), np.zeros(shape, np.float32)
        steps = np.zeros((*shape, self.scores.shape[1]), np.float32)
        rows = self.binned.bins, self.binned.is_bundle, self.y, self.weights, self.scores
        run_rounds(*rows, self.rules, self._draws(n_rounds), grown, gains, steps)
        used, is_leaf = grown[..., FIRST_CHILD] >= 0, grown[..., FIRST_CHILD] == 0
        nodes, gains = grown[used], np.maximum(gains[used], 0)
        self.feature_gains += np.bincount(nodes[:, FEATURE], gains, len(self.feature_gains))
        tests = self.binned.first_test[nodes[:, FEATURE]] + nodes[:, BIN]
        self.stages.append((used.sum(axis=1), tests, nodes[:, FIRST_CHILD], gains, steps[is_leaf]))

    def _draws(self, n_rounds: int) -> Draws:
        """Bins are merged at random offsets: a tree tries few thresholds, and all trees try all."""
        generator, n_features = self.generator, len(self.feature_gains)
        relative = self.feature_gains / (self.feature_gains.mean() or 1)
        chances = (relative + 0.1) ** generator.uniform(0, _MAX_FOCUS, (n_rounds, 1))
        n_offered = np.clip((n_features + 1) // 2, *_OFFERED)
        features = np.argsort(generator.exponential(size=chances.shape) / chances)[:, :n_offered]
        n_bins = self.binned.n_bins[features]
        finest = 256 if len(self.y) > _ROWS_FOR_FINE_BINS else 64
        max_bins = finest >> generator.integers(3, size=(n_rounds, 1))
        shifts = np.ceil(np.log2(n_bins / max_bins)).clip(0).astype(np.int64)
        shifts[self.binned.is_bundle[features]] = 0
        offsets = generator.integers(1 << shifts)
        return Draws(
            features.copy(),
            offsets,
            shifts,
            ((n_bins - 1 + offsets) >> shifts) + 1,
            generator.random(n_rounds) < _SYMMETRIC_SHARE,
            generator.standard_normal((n_rounds, self.scores.shape[1]), np.float32),
            generator.integers(2**63, size=n_rounds, dtype=np.uint64),
        )
