import numpy as np
import pandas as pd
import pytest
import spreadsheet
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax

import slicewise as sw


def customers(n_rows=1500, seed=0):
    """Tenure counts one way for members, the other for the rest, and doubly on the pro plan."""
    generator = np.random.default_rng(seed)
    tenure, plan = generator.integers(60, size=n_rows), generator.choice(list("abcd"), n_rows)
    member, spend = generator.random(n_rows) < 0.5, generator.normal(size=n_rows).round(2)
    frame = pd.DataFrame(
        {
            "plan": np.where(plan == "a", "pro", plan),
            "member": member,
            "tenure": tenure,
            "spend": np.where(generator.random(n_rows) < 0.1, np.nan, spend),
            "joined": pd.Timestamp("2022-01-01")
            + pd.to_timedelta(generator.integers(900, size=n_rows), "D"),
        }
    )
    slope = np.where(member, 1 + 2 * (plan == "a"), -1)
    score = slope * (tenure - 30) / 15 + np.sin(2 * spend) + (frame["joined"].dt.day_of_week >= 5)
    return frame, score.to_numpy() + generator.normal(0, 0.4, n_rows)


def fitted(n_classes):
    frame, score = customers()
    if n_classes is None:
        return sw.ScorecardRegressor().fit(frame, score)
    labels = np.array(["low", "mid", "top"])[np.digitize(score, [0, 1.2][: n_classes - 1])]
    return sw.ScorecardClassifier().fit(frame, labels)


def test_segments_are_rules_in_the_users_words():
    assert sorted(fitted(None).segments_) == [
        "member is no",
        "member is yes and plan is not pro",
        "member is yes and plan is pro",
    ]


def test_segments_go_by_gain_and_not_by_the_targets_mean():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"big": generator.normal(size=900), "hr": np.arange(900) % 24})
    X["x"] = generator.normal(size=900)
    y = 10 * np.sign(X.big) * np.abs(X.big) ** 0.7 + np.where(X.hr <= 7, 2, -2) * X.x
    model = sw.ScorecardRegressor().fit(X, y + generator.normal(size=900))
    assert model.segments_ == ["hr <= 7", "hr > 7"]


@pytest.mark.parametrize("strength", [0, 1])
def test_with_nothing_to_find_there_is_one_segment(strength):
    for seed in range(10):
        generator = np.random.default_rng(seed)
        X = generator.normal(size=(600, 5))
        y = strength * (np.sin(2 * X[:, 0]) + np.abs(X[:, 1])) + generator.normal(size=600)
        assert sw.ScorecardRegressor().fit(X, y).segments_ == ["all rows"]


def test_one_segment_is_the_flat_additive_model():
    frame, score = customers()
    X = frame[["tenure", "spend"]]
    twin, flat = sw.ScorecardRegressor(1).fit(X, score), sw.AdditiveRegressor().fit(X, score)
    np.testing.assert_allclose(twin.predict(X), flat.predict(X))
    assert len(sw.ScorecardRegressor(2).fit(frame, score).segments_) == 2


@pytest.mark.parametrize("n_classes", [None, 2, 3])
def test_contributions_and_the_table_both_give_the_prediction(n_classes, tmp_path):
    model, new = fitted(n_classes), customers(12, seed=1)[0].set_axis(range(100, 112))
    new.loc[100, ["plan", "tenure", "spend"]] = "unseen", 999, -99
    new.loc[101, ["spend", "joined"]] = np.nan, pd.NaT
    points = model.contributions(new)
    assert (list(points), list(points.index)) == ([*new, "(base)"], list(new.index))
    model.scorecard().to_csv(tmp_path / "card.csv", index=False)
    as_text = new.assign(member=np.where(new.member, "yes", "no")).astype(str).fillna("")
    sums = spreadsheet.scores(tmp_path / "card.csv", as_text).to_numpy()
    if n_classes is None:
        both, expected = [points.sum(axis=1), sums[:, 0]], model.predict(new)
    elif n_classes == 2:
        both, expected = expit([points.sum(axis=1), sums[:, 0]]), model.predict_proba(new)[:, 1]
    else:
        by_class = [model.contributions(new, label).sum(axis=1) for label in model.classes_]
        both, expected = softmax([np.transpose(by_class), sums], axis=2), model.predict_proba(new)
        np.testing.assert_allclose(points.sum(axis=1), np.max(by_class, axis=0))
    assert len(model.segments_) > 1
    np.testing.assert_allclose(both, [expected, expected], atol=1e-8)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_a_row_meets_the_rule_of_its_segment_and_no_other(seed):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(700, 3)).round(3), columns=list("abc"))
    frame["kind"] = generator.choice(list("uvwxyz"), 700)
    slopes = generator.normal(0, 2, (3, 6))[
        np.digitize(frame.a, [-0.5, 0.6]), frame.kind.map("uvwxyz".index)
    ]
    frame.loc[generator.random(700) < 0.15, "a"] = np.nan
    model = sw.ScorecardRegressor().fit(frame, slopes * frame.b + generator.normal(0, 0.3, 700))
    assert len(model.segments_) > 2
    for row, segment in zip(
        frame[:60].astype(str).fillna("").to_dict("records"), model.apply(frame[:60]), strict=True
    ):
        met = [
            all(spreadsheet.holds(part, row) for part in rule.split(" and "))
            for rule in model.segments_
        ]
        assert np.flatnonzero(met).tolist() == [segment]
