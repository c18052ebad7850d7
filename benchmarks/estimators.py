"""`fit` and `predict` on generated shapes that nothing was tuned to."""

import numpy as np
from scipy import sparse
from sklearn import multiclass
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import slicewise as sw
from benchmarks.measuring import row, seconds, timed


def numeric(n_rows, n_columns, n_classes, informative=12):
    return make_classification(
        n_rows,
        n_columns,
        n_informative=informative,
        n_redundant=n_columns // 5,
        n_classes=n_classes,
        class_sep=1.5,
        random_state=1,
    )


def words(n_rows):
    generator = np.random.default_rng(1)
    X = sparse.random_array((n_rows, 20_000), density=0.002, format="csr", rng=generator)
    return X, (X @ generator.normal(size=(20_000, 6)) ** 3).argmax(axis=1)


def categories(n_rows):
    generator = np.random.default_rng(1)
    X = OneHotEncoder(sparse_output=False).fit_transform(generator.zipf(1.3, (n_rows, 8)) % 60)
    return X, (X @ generator.normal(size=(X.shape[1], 5))).argmax(axis=1)


SHAPES = {
    "1,000 by 20": lambda: numeric(1000, 20, 5),
    "20,000 by 40": lambda: numeric(20_000, 40, 10),
    "200,000 by 40": lambda: numeric(200_000, 40, 10),
    "2,000 by 5,000": lambda: numeric(2000, 5000, 4),
    "100 classes": lambda: numeric(10_000, 30, 100, informative=20),
    "sparse, 20,000 columns": lambda: words(10_000),
    "480 categories": lambda: categories(10_000),
}
TOO_TALL_FOR_SVC = "200,000 by 40"


def compared(data, own, peer):
    """How many times as fast it fits and predicts, and its accuracy and the peer's."""
    X, X_test, y, y_test = data
    fits = [timed(model.fit, X, y)[1] for model in (own, peer)]
    labels, spent = zip(*(timed(model.predict, X_test) for model in (own, peer)), strict=True)
    return fits[1] / fits[0], spent[1] / spent[0], *(np.mean(each == y_test) for each in labels)


def against_svc(shape, data):
    X, _, y, _ = data
    auto, search = timed(sw.AutoSliceClassifier().fit, X, y)
    peer = SVC(C=10) if sparse.issparse(X) else make_pipeline(StandardScaler(), SVC(C=10))
    fit, predict, own, other = compared(data, auto.best_estimator_, peer)
    return row(
        f"`AutoSliceClassifier`, {shape}",
        f"{own:.1%} after {seconds(search)}",
        f"{other:.1%}",
        f"refit {fit:.2g}x, predict {predict:,.1f}x as fast",
        "2x",
        min(fit, predict) >= 2 and own >= other - 0.002,
    )


def over_shapes(name, by_shape):
    """One row for fitting and one for predicting, which name each shape that misses."""
    for step, what in enumerate(("fit", "predict")):
        ratios = {shape: figures[step] for shape, figures in by_shape.items()}
        misses = [f"{shape}: {ratio:.2g}x" for shape, ratio in ratios.items() if ratio < 2]
        if what == "fit":
            gaps = {shape: own - other for shape, (*_, own, other) in by_shape.items()}
            misses += [
                f"{shape}: {100 * gap:+.1f} points" for shape, gap in gaps.items() if gap < -0.002
            ]
        median = f"{np.median(list(ratios.values())):.1f}x as fast (median)"
        yield row(
            f"`{name}`: {what}, {len(ratios)} shapes",
            median,
            "",
            "; ".join(misses),
            "2x on each",
            not misses,
        )


def one_row(data):
    X, X_test, y, _ = data
    embedded = make_pipeline(sw.UMAPEmbedding(16), sw.LogisticClassifier())
    models = [sw.ClusteredClassifier(), sw.ClassTreeClassifier(), sw.OneVsOneClassifier()]
    models += [sw.C45Classifier(), sw.AutoSliceClassifier(), sw.ScorecardClassifier(), embedded]
    spent = max(timed(model.fit(X, y).predict, X_test[:1], repeats=30)[1] for model in models)
    return row(
        "one row, the slowest of seven models",
        seconds(spent),
        target="under 5 ms",
        met=spent < 0.005,
    )


def rows():
    reductions = {"OneVsRestClassifier": {}, "OneVsOneClassifier": {}}
    sw.AutoSliceClassifier().fit(*numeric(200, 20, 3))  # Loads numba.
    for shape, make in SHAPES.items():
        data = train_test_split(*make(), test_size=0.25, random_state=0)
        for name, by_shape in reductions.items():
            peer = getattr(multiclass, name)(LogisticRegression())
            by_shape[shape] = compared(data, getattr(sw, name)(), peer)
        if shape != TOO_TALL_FOR_SVC:
            yield against_svc(shape, data)
    for name, by_shape in reductions.items():
        yield from over_shapes(name, by_shape)
    yield one_row(train_test_split(*numeric(5000, 40, 10), random_state=0))
