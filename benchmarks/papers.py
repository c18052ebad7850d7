"""The papers' building blocks, against the programs that people use for them."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import arff
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from umap import UMAP

from benchmarks.datasets import SEVEN, images, table
from benchmarks.measuring import row, speed, timed
from slicewise import C45Classifier, UMAPEmbedding

WEKA = "/usr/share/java/weka.jar"


def j48(X, X_test, y, y_test):
    """Weka's leaves, test accuracy and own figure for the seconds to build."""
    attributes = [
        *((f"x{n}", "REAL") for n in range(X.shape[1])),
        ("class", sorted(set(map(str, y)))),
    ]
    with TemporaryDirectory() as folder:
        for name, part in (
            ("train", zip(X, y, strict=True)),
            ("test", zip(X_test, y_test, strict=True)),
        ):
            data = [[*values, str(label)] for values, label in part]
            Path(folder, f"{name}.arff").write_text(
                arff.dumps({"relation": name, "attributes": attributes, "data": data})
            )
        call = [
            "java",
            "-cp",
            WEKA,
            "weka.classifiers.trees.J48",
            "-t",
            "train.arff",
            "-T",
            "test.arff",
        ]
        output = subprocess.run(call, cwd=folder, capture_output=True, text=True, check=True).stdout
    patterns = (
        r"Number of Leaves\s*:\s*(\d+)",
        r"Correctly Classified Instances\s+\d+\s+([\d.]+)",
        r"build model: ([\d.]+)",
    )
    leaves, accuracy, spent = (float(re.findall(pattern, output)[-1]) for pattern in patterns)
    return leaves, accuracy / 100, spent


def rows():
    X, X_test, y, y_test = images("mnist")
    found = []
    for model in (
        UMAPEmbedding(64, random_state=0),
        UMAP(
            n_components=64,
            random_state=0,
            compatibility_layout=False,
            nearest_neighbor_backend="pynndescent",
        ),
    ):
        # The better of two runs, so that neither pays for compiling.
        (train, test), spent = timed(
            lambda each: (each.fit_transform(X), each.transform(X_test)), model, repeats=2
        )
        found.append(
            (
                spent,
                OneVsRestClassifier(LogisticRegression(solver="newton-cholesky"))
                .fit(train, y)
                .score(test, y_test),
            )
        )
    (own_seconds, own), (peer_seconds, peer) = found
    yield speed(
        "embed MNIST in 64 dimensions and place the test rows, against umap-learn's new layout",
        own_seconds,
        peer_seconds,
        2,
    )
    yield row(
        "one-vs-rest on that embedding",
        f"{own:.2%}",
        f"{peer:.2%}",
        f"{100 * (own - peer):+.2f} points",
        "+1",
        own - peer >= 0.01,
    )

    gaps, size_ratios = [], []
    for name in SEVEN:
        X, X_test, y, y_test = parts = table(name)
        leaves, accuracy, peer_seconds = j48(*parts)
        model, spent = timed(C45Classifier().fit, X, y, repeats=2)
        gaps.append(abs(model.score(X_test, y_test) - accuracy))
        size_ratios.append(abs(model.n_leaves_ / leaves - 1))
        if name == "letter":
            yield speed("C4.5 fit on letter, against J48's build time", spent, peer_seconds, 2)
    yield row(
        "C4.5 against J48, largest difference on the seven tables",
        f"{100 * max(gaps):.2f} points, {max(size_ratios):.0%} of the leaves",
        target="1 point, 10%",
        met=max(gaps) <= 0.01 and max(size_ratios) <= 0.1,
    )
