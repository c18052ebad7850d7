import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import slicewise

ESTIMATORS = [getattr(slicewise, name)() for name in slicewise.__all__ if name[0].isupper()]

PLANS_WITHOUT_WEIGHTS = (
    "Weights reach the learners; planning counts rows, as scikit-learn's KMeans in effect does."
)
HOLDS_OUT_ROWS = "It tunes itself on held-out rows, and a repeated row is not a weighted one there."
UNEQUAL_TO_REPEATS = {
    "AutoSliceClassifier": HOLDS_OUT_ROWS,
    "AutoSliceRegressor": HOLDS_OUT_ROWS,
    "BoostingClassifier": HOLDS_OUT_ROWS,
    "BoostingRegressor": HOLDS_OUT_ROWS,
    "ClassTreeClassifier": PLANS_WITHOUT_WEIGHTS,
    "ClusteredClassifier": PLANS_WITHOUT_WEIGHTS,
    "DiscriminantClassifier": PLANS_WITHOUT_WEIGHTS,
    "HybridClassifier": PLANS_WITHOUT_WEIGHTS,
    "SegmentedClassifier": PLANS_WITHOUT_WEIGHTS,
}


def expected_failures(estimator):
    reason = UNEQUAL_TO_REPEATS.get(type(estimator).__name__)
    kinds = ("dense", "sparse") if reason else ()
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}


@pytest.mark.filterwarnings("ignore")  # The checks feed odd input on purpose.
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn_check(estimator, check):
    check(estimator)
