"""Regression, unlabelled rows, costs and active learning."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_friedman1
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline

import slicewise as sw
from benchmarks.datasets import images, mirror, table
from benchmarks.measuring import row
from slicewise.data.specs import DataSpec
from slicewise.data.user_table import load_table
from slicewise.representations.encoding import TableEncoder

SEEDS = range(5)


def lower(what, own, peer, at_least, digits=0):
    gain = 1 - own / peer
    return row(
        what,
        f"{own:,.{digits}f}",
        f"{peer:,.{digits}f}",
        f"{gain:.0%} lower",
        f"{at_least:.0%}",
        gain >= at_least,
    )


def regression():
    frame = pd.read_csv(mirror() / "tables/diamonds.csv")
    price = frame.pop("price")
    diamonds = train_test_split(
        pd.get_dummies(frame).to_numpy(float), price, test_size=0.3, random_state=0
    )
    friedman = train_test_split(
        *make_friedman1(10_000, noise=1, random_state=0), test_size=0.3, random_state=0
    )

    def rmse(data, *steps):
        X, X_test, y, y_test = data
        return root_mean_squared_error(y_test, make_pipeline(*steps).fit(X, y).predict(X_test))

    ridges = (
        rmse(diamonds, sw.MixedScaler(), model)
        for model in (sw.ClusteredRegressor(random_state=0), Ridge())
    )
    yield lower("diamonds RMSE: clustered ridge, against flat ridge", *ridges, 0.25)
    for name, data, at_least, digits in (
        ("diamonds", diamonds, -0.05, 0),
        ("Friedman #1", friedman, 0, 3),
    ):
        found = (
            rmse(data, model)
            for model in (sw.AutoSliceRegressor(), HistGradientBoostingRegressor(random_state=0))
        )
        yield lower(
            f"{name} RMSE: `AutoSliceRegressor`, against histogram boosting",
            *found,
            at_least,
            digits,
        )


def few_labels():
    X, X_test, y, y_test = images("mnist")
    axes, embedding = PCA(64, random_state=0).fit(X), sw.UMAPEmbedding(16, random_state=0)
    reduced, embedded = (
        (axes.transform(X) / 255, axes.transform(X_test) / 255),
        (embedding.fit_transform(X), embedding.transform(X_test)),
    )
    scores = []
    for seed in SEEDS:
        labels = np.full(len(y), np.nan)
        labels[known] = y[known := np.random.default_rng(seed).choice(len(y), 100, replace=False)]
        trials = [
            (model, rows)
            for rows in (reduced, embedded)
            for model in (
                sw.FlatClassifier(),
                sw.ClusteredClassifier(clusterer=KMeans(10), random_state=seed),
            )
        ]
        scores.append(
            [model.fit(train, labels).score(test, y_test) for model, (train, test) in trials]
        )
    flat_pca, sliced_pca, flat, sliced = np.mean(scores, axis=0)
    yield row(
        "MNIST, 100 labels: flat on UMAP of all rows, against flat on PCA",
        f"{flat:.1%}",
        f"{flat_pca:.1%}",
        "",
        "93%",
        flat >= 0.93,
    )
    yield row(
        "the same: 10 clusters on UMAP, against flat on UMAP",
        f"{sliced:.1%}",
        f"{flat:.1%}",
        f"{100 * (sliced - flat):+.1f} points",
        "93%",
        sliced >= 0.93,
    )
    yield row(
        "the same: 10 clusters on PCA, against flat on PCA",
        f"{sliced_pca:.1%}",
        f"{flat_pca:.1%}",
        f"{100 * (sliced_pca - flat_pca):+.1f} points",
    )


def costs():
    path = mirror() / "arff/credit-g.arff"
    data = load_table(DataSpec(table=str(path), target="class"), path, None)
    y, spent = data.classes[data.y], []
    decider = sw.CostSensitiveClassifier(sw.LogisticClassifier(None), {"bad": {"good": 5}})
    encoder = TableEncoder([column.kind for column in data.columns])
    model = make_pipeline(sw.MixedScaler(), decider)
    for train, test in RepeatedStratifiedKFold(n_splits=10, n_repeats=5, random_state=0).split(
        data.X, y
    ):
        X, X_test = encoder.fit_transform(data.X[train]), encoder.transform(data.X[test])
        aware = np.searchsorted(data.classes, model.fit(X, y[train]).predict(X_test))
        likeliest = model.predict_proba(X_test).argmax(axis=1)
        spent.append([decider.costs_[data.y[test], each].mean() for each in (aware, likeliest)])
    yield lower(
        "credit-g mean cost: least expected cost, against the likeliest class",
        *np.mean(spent, axis=0),
        0.35,
        3,
    )


def active_learning():
    X, X_test, y, y_test = table("pendigits", standardised=True)

    def error(chosen):
        return 100 * (1 - sw.KernelClassifier().fit(X[chosen], y[chosen]).score(X_test, y_test))

    def suggested(seed, batch):
        labels = np.full(len(y), np.nan)
        for _ in range(200 // batch):
            labels[chosen] = y[chosen := sw.suggest(X, labels, batch, random_state=seed)]
        return ~np.isnan(labels)

    random = np.mean(
        [error(np.random.default_rng(seed).choice(len(y), 200, replace=False)) for seed in SEEDS]
    )
    for batch in (20, 200):
        own = np.mean([error(suggested(seed, batch)) for seed in SEEDS])
        yield lower(
            f"pendigits error in %: 200 labels suggested {batch} at a time, against random ones",
            own,
            random,
            0.5,
            2,
        )


def rows():
    for part in (regression, few_labels, costs, active_learning):
        yield from part()
