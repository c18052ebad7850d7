"""What someone would write without slicewise: one process, and the libraries' defaults."""

import sys

import numpy as np
import pandas as pd


def spil_on_mnist():
    from sklearn.cluster import KMeans
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from umap import UMAP

    from benchmarks.datasets import images

    X, X_test, y, y_test = images("mnist")
    embedding = UMAP(n_components=64, random_state=0)
    X, X_test = embedding.fit_transform(X), embedding.transform(X_test)

    def graph(classes):
        """Each class's probability, given that the row is one of these."""
        if len(classes) == 1:
            return {classes[0]: np.ones(len(X_test))}
        own, best = np.isin(y, classes), (-1, None)
        for k in range(2, len(classes) + 1):
            shares = pd.crosstab(
                y[own], KMeans(k, random_state=0).fit_predict(X[own]), normalize="index"
            )
            for inside in (shares[cluster] > 0.5 for cluster in shares):
                fit = np.maximum(shares[inside.name], 1 - shares[inside.name]).mean()
                if 0 < inside.sum() < len(classes) and fit > best[0]:
                    best = fit, list(shares.index[inside])
        left = best[1] or classes[:1]
        to_left = (
            LogisticRegression().fit(X[own], np.isin(y[own], left)).predict_proba(X_test)[:, 1]
        )
        sides = (left, to_left), ([each for each in classes if each not in left], 1 - to_left)
        return {
            label: share * below for side, share in sides for label, below in graph(side).items()
        }

    LogisticRegression().fit(X, y).predict(X_test)
    rest = OneVsRestClassifier(LogisticRegression()).fit(X, y)
    tree, flat = (
        pd.DataFrame(graph(list(range(10)))).sort_index(axis=1).to_numpy(),
        rest.predict_proba(X_test),
    )
    confused = pd.crosstab(y, rest.predict(X)).to_numpy() * (1 - np.eye(10))
    for pair in zip(*np.unravel_index(np.argsort(-confused, axis=None)[:5], (10, 10)), strict=True):
        LogisticRegression().fit(X[np.isin(y, pair)], y[np.isin(y, pair)]).predict(X_test)
    print(np.mean(np.maximum(tree, flat).argmax(axis=1) == y_test))


def predict_table(model, table):
    import joblib

    model, frame = joblib.load(model), pd.read_csv(table)
    pd.DataFrame(model.predict_proba(frame)).assign(prediction=model.predict(frame)).to_csv(
        "plain.csv", index=False
    )


def study_table(table, target):
    """Nested cross-validation of flat and clustered models, as `slicewise run` does on a small table."""
    import joblib
    from sklearn.cluster import KMeans
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, cross_val_score
    from sklearn.multiclass import OneVsOneClassifier
    from sklearn.pipeline import Pipeline, make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler
    from sklearn.svm import SVC

    from slicewise import ClusteredClassifier  # scikit-learn has no such model.

    frame = pd.read_csv(table)
    y = frame.pop(target)
    numbers = (
        make_pipeline(SimpleImputer(), StandardScaler()),
        make_column_selector(dtype_include="number"),
    )
    encode = make_column_transformer(
        numbers, remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    )
    model = Pipeline([("encode", encode), ("model", LogisticRegression())])
    flat = [
        LogisticRegression(),
        HistGradientBoostingClassifier(),
        SVC(),
        OneVsOneClassifier(LogisticRegression()),
    ]
    for side in (flat, [ClusteredClassifier(LogisticRegression(), KMeans(k)) for k in (3, 8)]):
        print(cross_val_score(GridSearchCV(model, {"model": side}, cv=3), frame, y).mean())
    joblib.dump(model.fit(frame, y), "plain.joblib")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
