"""AutoSliceClassifier with `image_shape`, against a small convolutional network."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.cnn import SmallCNN
from benchmarks.datasets import images, mirror
from benchmarks.measuring import SEEDS, command, row, speed, timed
from slicewise import AutoSliceClassifier
from slicewise.data.pictures.loading import load_pictures
from slicewise.data.specs import DataSpec

# The network's epochs, and the least accuracy.
STUDIES = {"mnist": (5, 0.994), "fashion-mnist": (8, 0.943), "cifar": (15, 0.70)}
FIT = """
import sys, numpy, slicewise
data = numpy.load(sys.argv[1])
slicewise.AutoSliceClassifier(image_shape=(28, 28)).fit(data["X"], data["y"])
"""


def pictures(name):
    """Training pictures, test pictures, training labels, test labels."""
    if name != "cifar":
        X, X_test, y, y_test = images(name)
        return X.reshape(-1, 28, 28), X_test.reshape(-1, 28, 28), y, y_test
    files = mirror() / "cifar/train.zip", mirror() / "cifar/test.zip"
    data = load_pictures(DataSpec(source="pictures", table=str(files[0])), *files)
    X, tested = data.X.reshape(-1, *data.pictures.shape), data.given_test
    return X[~tested], X[tested], data.y[~tested], data.y[tested]


def disguised(X):
    """Turned by a quarter, inverted, and made oblong by repeating the edges."""
    margins = [(0, 0), (0, 0), (4, 4), (0, 0)][: X.ndim]
    return 255 - np.pad(np.rot90(X, axes=(1, 2)), margins, mode="edge")


def measure(model, X, X_test, y, y_test):
    """The error, and the seconds to fit and to predict."""
    X, X_test = (np.ascontiguousarray(part.reshape(len(part), -1)) for part in (X, X_test))
    fit_seconds = timed(model.fit, X, y)[1]
    labels, predict_seconds = timed(model.predict, X_test)
    return (labels != y_test).mean(), fit_seconds, predict_seconds


def rows():
    for name, (epochs, least) in STUDIES.items():
        X, X_test, y, y_test = data = pictures(name)
        shape = X.shape[1:]
        for model in (SmallCNN(shape, 1, 0), AutoSliceClassifier(image_shape=shape)):
            measure(model, X[::40], X_test[:9], y[::40], y_test[:9])  # Both load code at first.
        peer_error, peer_fit, peer_predict = measure(SmallCNN(shape, epochs, 0), *data)
        runs = [
            measure(AutoSliceClassifier(image_shape=shape, random_state=seed), *data)
            for seed in SEEDS
        ]
        error, fit, predict = np.max(runs, axis=0)
        gap, met = f"{100 * (peer_error - error):+.2f} points", round(1 - error, 6) >= least
        yield row(
            f"{name}: accuracy",
            f"{1 - error:.2%}",
            f"{1 - peer_error:.2%}",
            gap,
            f"{least:.1%}",
            met,
        )
        yield speed(f"{name}: whole `fit`, with the search", fit, peer_fit, 3)
        yield speed(f"{name}: predict {len(y_test):,} pictures", predict, peer_predict, 1)
        other = disguised(X), disguised(X_test), y, y_test
        errors = [
            measure(AutoSliceClassifier(image_shape=other[0].shape[1:], random_state=seed), *other)[
                0
            ]
            for seed in SEEDS
        ]
        change = f"{100 * (error - max(errors)):+.2f} points"
        yield row(f"{name}: turned, inverted and oblong", f"{1 - max(errors):.2%}", result=change)
    with TemporaryDirectory() as folder:
        X, _, y, _ = images("fashion-mnist")
        np.savez(file := Path(folder, "data.npz"), X=X, y=y)
        peak = command("-c", FIT, file)[1]
    yield row(
        "Peak memory of a fit on 60,000 pictures",
        f"{peak:.2f} GB",
        target="under 4 GB",
        met=peak < 4,
    )
