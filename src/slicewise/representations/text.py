"""Text as a few numbers: the main axes of its n-grams, and what they say of the target.

N-grams are hashed, so a fitted model holds no word of the text.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import Ridge
from sklearn.utils.extmath import randomized_svd, row_norms

from slicewise.core.arrays import Array, Matrix, blocks
from slicewise.core.seeds import sample_of
from slicewise.representations.target_encoding import CrossFitting

_AXES = 12
_BUCKETS = 2**18
_MAX_GRAMS = 30_000
# Longer texts are read as words, of which they have far fewer than of runs of characters.
_MAX_SHORT_CHARACTERS = 80
_MAX_CHARACTERS = 5000
_MAX_LEARNED_TEXTS = 30_000
_AXES_TEXTS = 4000
_FOLDS = 5
_PENALTY = 2


@dataclass(frozen=True)
class TextProjection:
    """The `buckets` that were seen, their inverse document frequencies, and their `loadings`."""

    by_words: bool
    buckets: Array
    rarity: Array
    loadings: Array
    offset: Array

    def __call__(self, texts: Array) -> Array:
        codes, distinct = pd.factorize(texts)
        parts = [
            _weighted(_counts(distinct[block], self.by_words), self.buckets, self.rarity)
            @ self.loadings
            for block in blocks(len(distinct), _MAX_LEARNED_TEXTS)
        ]
        return np.asarray((np.concatenate(parts) + self.offset)[codes])


def _counts(texts: Array, by_words: bool) -> Matrix:
    grams: dict[str, Any] = {"analyzer": "char_wb", "ngram_range": (3, 4)}
    if by_words:
        grams = {"ngram_range": (1, 2)}
    vectorizer = HashingVectorizer(
        n_features=_BUCKETS, alternate_sign=False, norm=None, binary=True, dtype=np.float32, **grams
    )
    return vectorizer.transform([text[:_MAX_CHARACTERS] for text in texts])


def _weighted(counts: Matrix, buckets: Array, rarity: Array) -> Matrix:
    grams = counts[:, buckets]
    grams.data *= rarity[grams.indices]
    grams.data /= np.repeat(row_norms(grams), np.diff(grams.indptr))
    return grams


def fit_text(
    texts: Array, fitting: CrossFitting | None, seed: int
) -> tuple[TextProjection, Array] | None:
    """The projection and the rows' columns, of which the last predict the targets, cross-fitted.

    None where the texts have nothing in common.
    """
    codes, distinct = pd.factorize(texts)
    learned = sample_of(np.arange(len(distinct)), _MAX_LEARNED_TEXTS, seed)
    spaced = np.mean([text.count(" ") for text in distinct[learned]]) > 5
    by_words = bool(spaced and np.mean(list(map(len, distinct[learned]))) > _MAX_SHORT_CHARACTERS)
    counts = _counts(distinct[learned], by_words)
    frequencies = np.bincount(counts.indices, minlength=_BUCKETS)
    buckets = np.sort(np.argsort(-frequencies, kind="stable")[:_MAX_GRAMS])
    buckets = buckets[frequencies[buckets] > 1]
    if not len(buckets):
        return None
    rarity = (1 + np.log(len(learned) / frequencies[buckets])).astype(np.float32)
    grams = _weighted(counts, buckets, rarity)
    few = grams[sample_of(np.arange(len(learned)), _AXES_TEXTS, seed)]
    loadings = randomized_svd(few, _AXES, n_iter=2, random_state=seed)[2].T
    n_axes, offset = loadings.shape[1], np.zeros(loadings.shape[1])
    if fitting is not None:
        place = np.full(len(distinct), -1)
        place[learned] = np.arange(len(learned))
        text_of = place[codes[fitting.rows]]
        coefficients = _ridge(grams, text_of, fitting, text_of >= 0)
        loadings, offset = np.hstack([loadings, coefficients]), np.r_[offset, fitting.prior]
    projection = TextProjection(by_words, buckets, rarity, loadings.astype(np.float32), offset)
    columns = (
        (grams @ projection.loadings + offset)[codes]
        if len(learned) == len(distinct)
        else projection(texts)
    )
    for fold in range(_FOLDS) if fitting else ():
        assert fitting is not None
        held_out = (fitting.batches % _FOLDS == fold) & (text_of >= 0)
        scores = grams @ _ridge(grams, text_of, fitting, ~held_out & (text_of >= 0)) + fitting.prior
        columns[fitting.rows[held_out], n_axes:] = scores[text_of[held_out]]
    return projection, columns


def _ridge(grams: Matrix, text_of: Array, fitting: CrossFitting, used: Array) -> Array:
    """Buckets by outputs. The `used` rows of one text become one heavier row."""
    texts, weights = text_of[used], fitting.weights[used]
    totals = np.bincount(texts, weights, grams.shape[0])
    centred = (fitting.targets[used] - fitting.prior) * weights[:, None]
    sums = np.column_stack([np.bincount(texts, part, grams.shape[0]) for part in centred.T])
    spread = np.abs(sums).max() or 1
    root = np.sqrt(np.maximum(totals, 1e-12))[:, None]
    model = Ridge(_PENALTY, fit_intercept=False, solver="lsqr", tol=1e-3, max_iter=30)
    model.fit(grams.multiply(root).tocsr(), sums / spread / root)
    return np.asarray(spread * model.coef_.reshape(sums.shape[1], -1).T)
