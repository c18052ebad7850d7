"""`fit` and `predict` on generated shapes that nothing was tuned to."""

import numpy as np
from scipy import sparse
from sklearn import multiclass
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import slicewise as sw
from benchmarks.measuring import row, seconds, speed, timed
from slicewise.core.threads import one_native_thread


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
    "small (1,000 by 20)": lambda: numeric(1000, 20, 5),
    "usual (20,000 by 40)": lambda: numeric(20_000, 40, 10),
    "tall (200,000 by 40)": lambda: numeric(200_000, 40, 10),
    "wide (2,000 by 5,000)": lambda: numeric(2000, 5000, 4),
    "100 classes": lambda: numeric(10_000, 30, 100, informative=20),
    "sparse (10,000 by 20,000)": lambda: words(10_000),
    "480 categories": lambda: categories(10_000),
}
NO_SVC = ("tall",)  # It would take many minutes.


def side_by_side(what, data, own, peer, fit_target=2):
    X, X_test, y, y_test = data
    fits = [timed(model.fit, X, y)[1] for model in (own, peer)]
    labels, spent = zip(*(timed(model.predict, X_test) for model in (own, peer)), strict=True)
    yield speed(f"{what}: fit", *fits, fit_target, [np.mean(each == y_test) for each in labels])
    yield speed(f"{what}: predict", *spent, 2)


def overhead(data):
    """The user's learner does the work, on one thread, so all that is left is the engine."""
    X, _, y, _ = data
    learner = DecisionTreeClassifier(random_state=0)

    def by_hand():
        clusters = KMeans(8, random_state=0).fit_predict(X)
        return [learner.fit(X[clusters == each], y[clusters == each]) for each in range(8)]

    for what, own, peer in (
        (
            "clustered",
            sw.ClusteredClassifier(learner, KMeans(8, random_state=0), n_jobs=1),
            by_hand,
        ),
        (
            "one-vs-one",
            sw.OneVsOneClassifier(learner, n_jobs=1),
            lambda: multiclass.OneVsOneClassifier(learner).fit(X, y),
        ),
    ):
        with one_native_thread():
            ours, theirs = timed(own.fit, X, y, repeats=2)[1], timed(peer, repeats=2)[1]
        yield row(
            f"overhead of {what} around a decision tree",
            seconds(ours),
            seconds(theirs),
            f"{ours / theirs - 1:+.0%}",
            "under 10%",
            ours < 1.1 * theirs,
        )


def one_row(data):
    X, X_test, y, _ = data
    embedded = make_pipeline(sw.UMAPEmbedding(16), sw.LogisticClassifier())
    for model in (
        sw.ClusteredClassifier(),
        sw.ClassTreeClassifier(),
        sw.OneVsOneClassifier(),
        sw.C45Classifier(),
        sw.AutoSliceClassifier(),
        embedded,
    ):
        spent = timed(model.fit(X, y).predict, X_test[:1], repeats=30)[1]
        name = "UMAPEmbedding" if model is embedded else type(model).__name__
        yield row(
            f"one row through `{name}`", seconds(spent), target="under 5 ms", met=spent < 0.005
        )


def rows():
    for shape, make in SHAPES.items():
        data = train_test_split(*make(), test_size=0.25, random_state=0)
        for name in ("OneVsRest", "OneVsOne"):
            peer = getattr(multiclass, f"{name}Classifier")(LogisticRegression())
            yield from side_by_side(
                f"{shape}, {name}", data, getattr(sw, f"{name}Classifier")(), peer
            )
        if not shape.startswith(NO_SVC):
            X, _, y, _ = data
            auto, search = timed(sw.AutoSliceClassifier().fit, X, y)
            yield row(f"{shape}, AutoSlice: search", seconds(search))
            yield from side_by_side(
                f"{shape}, AutoSlice's choice against SVC",
                data,
                auto.best_estimator_,
                SVC(C=10) if sparse.issparse(X) else make_pipeline(StandardScaler(), SVC(C=10)),
            )
        if shape.startswith("usual"):
            yield from overhead(data)
            yield from one_row(data)
