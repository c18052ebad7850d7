"""AutoSliceClassifier on raw pixels, against an RBF SVM on a hand-picked representation."""

from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import SVC

from benchmarks.datasets import images
from benchmarks.measuring import row, speed, timed
from slicewise import AutoSliceClassifier


class HalfWhitened(PCA):
    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X)

    def transform(self, X):
        return super().transform(X) / self.explained_variance_**0.25


# The peer's axes; the points that may be lost; and the factors for refit, search and predict.
STUDIES = {
    "mnist": (PCA(48), 0.1, 2, 1 / 3, 20),
    "fashion-mnist": (HalfWhitened(200), 0.2, 10, 2, 40),
}


def rows():
    for name, (axes, allowed, refit, search, predict) in STUDIES.items():
        X, X_test, y, y_test = images(name)
        peer, peer_fit = timed(
            make_pipeline(axes, Normalizer(), SVC(C=10, cache_size=2000)).fit, X, y
        )
        peer_labels, peer_predict = timed(peer.predict, X_test)
        model, own_fit = timed(AutoSliceClassifier().fit, X, y)
        labels, own_predict = timed(model.predict, X_test)
        own, other = ((each == y_test).mean() for each in (labels, peer_labels))
        gap = round(100 * (own - other), 2)
        yield row(
            f"{name}: accuracy",
            f"{own:.2%}",
            f"{other:.2%}",
            f"{gap:+.2f} points",
            f"-{allowed}",
            gap >= -allowed,
        )
        yield speed(
            f"{name}: refit `best_estimator_`",
            timed(clone(model.best_estimator_).fit, X, y)[1],
            peer_fit,
            refit,
        )
        yield speed(f"{name}: whole `fit`, with the search", own_fit, peer_fit, search)
        yield speed(f"{name}: predict 10,000 rows", own_predict, peer_predict, predict)
