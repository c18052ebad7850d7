import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import slicewise

ESTIMATORS = [getattr(slicewise, name)() for name in slicewise.__all__ if name[0].isupper()]


def expected_failures(estimator):
    if type(estimator).__name__.endswith("PictureFeatures"):
        reason = "It computes in single precision, where BLAS rounds by a row's place in its batch."
        return {f"check_methods_{kind}_invariance": reason for kind in ("subset", "sample_order")}
    if not type(estimator).__name__.startswith(("AutoSlice", "Boosting")):
        return {}
    reason = "It tunes itself on a sample of rows, where a repeated row is not a weighted one."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore")  # The checks feed odd input on purpose.
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures, xfail_strict=False)
def test_scikit_learn_check(estimator, check, monkeypatch):
    # The checks' rows have any length, so each is taken for a picture of one line.
    for module in ("representations.pictures.features", "estimators.auto.pictures"):
        monkeypatch.setattr(
            f"slicewise.{module}.checked_shape", lambda _, n_values: (1, n_values, 1)
        )
    check(estimator)
