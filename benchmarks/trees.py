"""Class trees with logistic regression, on the seven tables, standardised."""

import ndscape
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.datasets import SEVEN, table
from benchmarks.measuring import row, seconds, speed, timed
from slicewise import ClassTreeClassifier, LogisticClassifier

NDSCAPE_BEST = 0.9327


def rows():
    reductions = []
    for name in SEVEN:
        X, X_test, y, y_test = table(name, standardised=True)
        models = (
            ClassTreeClassifier(random_state=0),
            OneVsRestClassifier(LogisticRegression(solver="newton-cholesky")),
        )
        own, other = (model.fit(X, y).score(X_test, y_test) for model in models)
        reductions.append(1 - (1 - own) / (1 - other))
    worst = SEVEN[np.argmin(reductions)]
    yield row(
        "searched tree against one-vs-rest, mean of the seven tables",
        f"{np.mean(reductions):.1%} fewer errors",
        result=f"worst: {worst}, {-min(reductions):+.0%} errors",
        target="15%",
        met=np.mean(reductions) >= 0.15,
    )

    X, X_test, y, y_test = table("pendigits", standardised=True)
    model, spent = timed(ClassTreeClassifier(LogisticClassifier(0.1), random_state=0).fit, X, y)
    score = model.score(X_test, y_test)
    yield row(
        "pendigits, C=0.1, against ndscape's published best of 15,000 trees",
        f"{score:.2%} in {seconds(spent)}",
        f"{NDSCAPE_BEST:.2%}",
        f"{100 * (score - NDSCAPE_BEST):+.2f} points",
        "higher",
        score > NDSCAPE_BEST,
    )
    for name in ("pendigits", "letter"):
        X, X_test, y, y_test = table(name, standardised=True)
        y, y_test = (np.unique(each, return_inverse=True)[1] for each in (y, y_test))
        learner = LogisticRegression(alpha=10, solver="newton-cholesky")
        peer, peer_seconds = timed(
            lambda: ndscape.fit(X, y, classes=sorted(set(y.tolist())), base=learner)
        )
        for split in ("random", "search"):
            model, spent = timed(
                ClassTreeClassifier(LogisticClassifier(0.1), split, random_state=0).fit, X, y
            )
            scores = model.score(X_test, y_test), np.mean(peer.predict(X_test) == y_test)
            yield speed(
                f'{name}: fit `split="{split}"`, against one random ndscape tree',
                spent,
                peer_seconds,
                2,
                scores,
            )
