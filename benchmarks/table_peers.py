"""The loss on a business table, and CatBoost's. CatBoost is in the `peers` extra."""

from functools import cache

import numpy as np
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.metrics import log_loss, root_mean_squared_error

from benchmarks.datasets import business_table
from benchmarks.measuring import timed


def loss_of(model, X, y):
    if getattr(model, "classes_", None) is None or not len(model.classes_):
        return root_mean_squared_error(y, model.predict(X))
    codes = {str(label): code for code, label in enumerate(model.classes_)}
    return log_loss(y.astype(str).map(codes), model.predict_proba(X), labels=np.arange(len(codes)))


@cache
def catboost_result(entry):
    """Its loss and its seconds to fit, with its defaults. It gets text and dates as categories."""
    X, X_test, y, y_test = business_table(entry)
    categories = [name for name in X if X[name].dtype.kind not in "biuf"]
    X, X_test = (
        frame.assign(**{name: frame[name].astype(object).map(str) for name in categories})
        for frame in (X, X_test)
    )
    kind = CatBoostRegressor if entry.task == "regression" else CatBoostClassifier
    model = kind(cat_features=categories, verbose=False, allow_writing_files=False)
    seconds = timed(model.fit, X, y, once=True)[1]
    return loss_of(model, X_test, y_test), seconds
