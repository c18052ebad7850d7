"""Data frames with categories, text, dates and blanks, as they are."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from samples import mixed_table
from sklearn.base import clone
from sklearn.metrics import log_loss

import slicewise as sw
from slicewise.models.saving import save

TRAIN, TEST = mixed_table(2500), mixed_table(1000, seed=1)
pytestmark = pytest.mark.xdist_group("frames")


@pytest.fixture(scope="module")
def model():
    return sw.AutoSliceRegressor().fit(*TRAIN)


@pytest.mark.parametrize("column", ["amount", "store", "product", "day", "note"])
def test_every_kind_of_column_is_learned_from(model, column):
    frame, y = TEST
    shuffled = frame.assign(**{column: frame[column].to_numpy()[::-1]})
    assert model.score(frame, y) > 0.8
    assert model.score(shuffled, y) < model.score(frame, y) - 0.1


def test_one_row_other_types_and_another_order_give_the_same_answer(model):
    frame = TEST[0]
    expected = model.predict(frame)
    np.testing.assert_allclose(model.predict(frame[5:6]), expected[5:6], atol=1e-4)
    np.testing.assert_allclose(model.predict(frame.astype(str).iloc[:, ::-1]), expected, atol=1e-4)


def test_new_levels_pass_and_a_missing_column_is_named(model):
    frame = TEST[0][:3].assign(store="new", product=None, note="", day=pd.NaT)
    assert np.isfinite(model.predict(frame)).all()
    with pytest.raises(ValueError, match=r"lacks the columns.*store"):
        model.predict(frame.drop(columns="store"))


def test_the_best_estimator_refits_on_the_frame(model):
    assert clone(model.best_estimator_).fit(*TRAIN).score(*TEST) > model.score(*TEST) - 0.02


def test_a_saved_model_holds_no_word_of_the_text(model, tmp_path):
    save(model, tmp_path / "model.skops")
    with zipfile.ZipFile(tmp_path / "model.skops") as archive:
        assert not any(b"awful" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("copies", [1, 3])
def test_many_levels_and_text_do_not_leak_a_random_target(copies):
    generator = np.random.default_rng(0)
    frame, new = (
        mixed_table(500, seed)[0].assign(
            customer=generator.integers(200, size=500).astype(str) + "c"
        )
        for seed in (0, 1)
    )
    y = generator.integers(2, size=500)
    model = sw.AutoSliceClassifier().fit(pd.concat([frame] * copies), np.tile(y, copies))
    assert log_loss(generator.integers(2, size=500), model.predict_proba(new)) < 0.72
    assert model.members_[0]["loss_of_blend"] > 0.65
