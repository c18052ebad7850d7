"""What someone would write without slicewise: one process, and the libraries' defaults."""

import sys

import pandas as pd


def predict_table(study, table):
    """The same output as `slicewise predict`, from the same model."""
    import slicewise

    slicewise.load(study).explain(pd.read_csv(table)).to_csv("plain.csv", index=False)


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
