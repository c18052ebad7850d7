"""Doubtful rows, spread over the clusters."""

from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils import check_array, check_consistent_length

from slicewise.core.arrays import Array, positions_by_value, row_hashes
from slicewise.core.conditioning import Conditioner
from slicewise.core.distances import nearest_rows
from slicewise.core.parameters import check_count
from slicewise.core.rows import Rows, read_target
from slicewise.core.seeds import as_seed, sample_of
from slicewise.core.threads import one_native_thread
from slicewise.learners.kernel import KernelClassifier

_MAX_CANDIDATES = 30_000
_MAX_LABELLED = 3000


def suggest(
    X: Any, y: Any = None, count: int = 20, *, regression: bool = False, random_state: Any = 0
) -> Array:
    """Positions of the `count` unlabelled rows most worth labelling, best first.

    `y` is None or NaN on unlabelled rows; leave it out if all are. The unlabelled rows are cut
    into `count` clusters, weighted by doubt, and each cluster gives its most central row.
    Doubt is a kernel model's lack of margin times the distance from any labelled row.
    Columns are scaled as for the default clusterer.
    """
    check_count(count, "count")
    X = check_array(X, dtype=float)
    seed = as_seed(random_state)
    labelled = np.zeros(len(X), bool) if y is None else read_target(y)[1]
    check_consistent_length(X, labelled)
    X = Conditioner.for_distances(X).transform(X)
    hashes = row_hashes(X)
    unlabelled = np.flatnonzero(~labelled)
    # A copy of another row teaches nothing new.
    distinct = unlabelled[np.unique(hashes[unlabelled], return_index=True)[1]]
    novel = np.sort(distinct[~np.isin(hashes[distinct], hashes[labelled])])
    candidates = sample_of(novel, max(_MAX_CANDIDATES, count), seed)
    if len(candidates) <= count:
        return candidates
    points = X[candidates]
    doubt = np.ones(len(points))
    if labelled.any():
        doubt = _doubt(Rows.read(X, y, classify=not regression), points, seed)
    with one_native_thread():
        clusters = KMeans(count, n_init=1, random_state=seed).fit(points, sample_weight=doubt)
    off_centre = np.linalg.norm(points - clusters.cluster_centers_[clusters.labels_], axis=1)
    members = [rows for _, rows in positions_by_value(clusters.labels_)]
    members.sort(key=lambda rows: -doubt[rows].sum())
    return candidates[[rows[off_centre[rows].argmin()] for rows in members]]


def _doubt(rows: Rows, candidates: Array, seed: int) -> Array:
    doubt = nearest_rows(candidates, rows.X[rows.known], 1)[1][:, 0]
    if rows.n_outputs > 1:
        known = rows.take(rows.labelled_sample(_MAX_LABELLED, seed))
        top = np.sort(KernelClassifier().fit(known.X, known.y).predict_proba(candidates), axis=1)
        doubt = doubt * (1 - top[:, -1] + top[:, -2])
    return np.asarray(doubt + 1e-6 * doubt.mean())
