"""AutoSliceClassifier on raw pixels, against an RBF SVM on a hand-picked representation."""

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import SVC

from benchmarks.datasets import images
from benchmarks.measuring import SEEDS, row, speed, timed
from slicewise import AutoSliceClassifier


class HalfWhitened(PCA):
    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X)

    def transform(self, X):
        return super().transform(X) / self.explained_variance_**0.25


# The peer's axes; the least accuracy; and the factors for refit, search and predict.
STUDIES = {
    "mnist": (PCA(48), 0.9855, 2, 1 / 3, 20),
    "fashion-mnist": (HalfWhitened(200), 0.908, 10, 2, 40),
}


def measure(seed, X, X_test, y, y_test):
    """The error, and the seconds to refit, to fit with the search, and to predict."""
    model, fit_seconds = timed(AutoSliceClassifier(random_state=seed).fit, X, y)
    labels, predict_seconds = timed(model.predict, X_test)
    refit_seconds = timed(clone(model.best_estimator_).fit, X, y)[1]
    return (labels != y_test).mean(), refit_seconds, fit_seconds, predict_seconds


def rows():
    for name, (axes, least, refit, search, predict) in STUDIES.items():
        X, X_test, y, y_test = data = images(name)
        peer = make_pipeline(axes, Normalizer(), SVC(C=10, cache_size=2000))
        peer_fit = timed(peer.fit, X, y)[1]
        peer_labels, peer_predict = timed(peer.predict, X_test)
        error, own_refit, own_fit, own_predict = np.max([measure(seed, *data) for seed in SEEDS], 0)
        own, other = round(1 - error, 6), (peer_labels == y_test).mean()
        gap = f"{100 * (own - other):+.2f} points"
        yield row(
            f"{name}: accuracy", f"{own:.2%}", f"{other:.2%}", gap, f"{least:.2%}", own >= least
        )
        yield speed(f"{name}: refit `best_estimator_`", own_refit, peer_fit, refit)
        yield speed(f"{name}: whole `fit`, with the search", own_fit, peer_fit, search)
        yield speed(f"{name}: predict 10,000 rows", own_predict, peer_predict, predict)
