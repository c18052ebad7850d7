"""The flat models that may take the place of the kernel."""

import numpy as np
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from slicewise.core.rows import Rows
from slicewise.estimators.auto.features import KernelFeatures
from slicewise.learners.boosting import BoostingClassifier, BoostingRegressor
from slicewise.learners.logistic import LogisticClassifier

# Boosting grows a tree for each class and scans each column, so it is tried only where cheap.
_MAX_BOOSTED_COLUMNS_TIMES_CLASSES = 400
# A larger linear model is tried untuned, and only where the kernel leaves much of the variance.
_MAX_CHEAP_COEFFICIENTS = 700


def flat_rivals(
    rows: Rows, template: KernelFeatures, nearly_solved: bool
) -> list[tuple[str, Pipeline]]:
    classify = rows.classes is not None
    size = rows.X.shape[1] * rows.n_outputs
    rivals = []
    if size <= _MAX_CHEAP_COEFFICIENTS or not nearly_solved:
        linear = LogisticClassifier(C=None) if classify else RidgeCV(np.logspace(-3, 4, 8))
        if size > _MAX_CHEAP_COEFFICIENTS and not sparse.issparse(rows.X):
            linear = LogisticRegression(tol=2e-3, max_iter=1000) if classify else Ridge()
        scaled = KernelFeatures(**template.get_params() | {"single": False})
        if sparse.issparse(rows.X):
            scaled = make_pipeline(SimpleImputer(keep_empty_features=True), MaxAbsScaler())
            linear = linear if classify else Ridge()
        rivals.append(("linear", Pipeline([("features", scaled), ("model", linear)])))
    if size <= _MAX_BOOSTED_COLUMNS_TIMES_CLASSES and not sparse.issparse(rows.X):
        boosting = BoostingClassifier() if classify else BoostingRegressor()
        rivals.append(("boosting", Pipeline([("model", boosting)])))
    return rivals
