import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import slicewise

pytestmark = pytest.mark.filterwarnings("ignore")  # The checks feed odd input on purpose.
EVERY = {name: getattr(slicewise, name)() for name in slicewise.__all__ if name[0].isupper()}
OF_PICTURES = [EVERY.pop(name) for name in ("PictureFeatures", "AutoPictureFeatures")]


def expected_failures(estimator):
    if estimator in OF_PICTURES:
        reason = "It computes in single precision, where BLAS rounds by a row's place in its batch."
        failures = {
            f"check_methods_{kind}_invariance": reason for kind in ("subset", "sample_order")
        }
        return failures | {
            "check_sample_weight_equivalence_on_dense_data": "Weights only judge settings."
        }
    if not type(estimator).__name__.startswith(("AutoSlice", "Boosting")):
        return {}
    reason = "It tunes itself on a sample of rows, where a repeated row is not a weighted one."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@parametrize_with_checks(
    list(EVERY.values()), expected_failed_checks=expected_failures, xfail_strict=True
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


@parametrize_with_checks(OF_PICTURES, expected_failed_checks=expected_failures)
def test_scikit_learn_check_on_pictures_of_one_line(estimator, check, monkeypatch):
    for module in ("representations.pictures.features", "estimators.auto.pictures"):
        monkeypatch.setattr(
            f"slicewise.{module}.checked_shape", lambda _, n_values: (1, n_values, 1)
        )
    check(estimator)
