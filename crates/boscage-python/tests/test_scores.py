"""Scores, importances and intervals that would mislead."""

import numpy as np
import pandas as pd
import pytest

from boscage import Notice, RandomForestClassifier, RandomForestRegressor

pytestmark = pytest.mark.filterwarnings("error")


def loans(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.random((n_rows, 3)), columns=["income", "a", "b"])
    is_bad = rng.random(n_rows) < np.where(x["income"] < 0.2, 0.23, 0.005)
    return x, np.where(is_bad, "bad", "good")


def test_a_shuffled_target_has_no_top_features():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 1)) + rng.normal(size=(600, 6)) / 5
    y = rng.permutation(x[:, 0])
    model = RandomForestRegressor(40, random_state=0).fit(x, y)
    assert model.permutation_importance(x, y, random_state=0).top_features == []
    assert "No column stands out" in model.report(x, y).html


@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_importance_sees_a_rare_class(scoring):
    x, y = loans(4000)
    model = RandomForestClassifier(30, min_samples_leaf=20, random_state=0).fit(x, y)
    found = model.permutation_importance(x, y, scoring=scoring, random_state=0)
    assert found.top_features == ["income"]


def test_the_rare_class_is_positive_and_arrays_keep_the_order_of_classes():
    (x, y), new = loans(1000), loans(500, 1)
    model = RandomForestClassifier(5, min_samples_leaf=400, random_state=0).fit(x, y)
    assert (model.positive_class_, list(model.classes_)) == ("bad", ["bad", "good"])
    assert (model.predict_proba(x)[:, 1] > 0.8).all()
    assert model.report(*new).positive == "bad"
    assert model.report(*new, positive="good").positive == "good"
    assert model.permutation_importance(*new, scoring="recall").score == 0
    assert model.permutation_importance(*new, scoring="recall", positive="good").score == 1


def test_rows_that_are_partly_from_training_are_counted():
    x, y = loans(1500)
    model = RandomForestClassifier(20, random_state=0).fit(x[:1000], y[:1000])
    for method in model.report, model.permutation_importance:
        with pytest.warns(Notice, match=r"about (4[5-9]|5[0-5])% of these rows are training rows"):
            method(x[500:], y[500:])
        method(x[1000:], y[1000:])


def test_noise_that_is_written_twice_scores_as_chance():
    rng = np.random.default_rng(0)
    x, y = np.tile(rng.random((1000, 4)), (2, 1)), np.tile(rng.integers(2, size=1000), 2)
    with pytest.warns(Notice, match="1,000 rows are duplicates"):
        model = RandomForestClassifier(oob_score=True, random_state=0).fit(x, y)
    assert model.oob_score_ == pytest.approx(0.5, abs=0.06)


def test_a_few_huge_targets_leave_ordinary_intervals():
    rng = np.random.default_rng(0)
    x, y = rng.random((4000, 3)), rng.normal(size=4000)
    y[:5] = 1e11
    model = RandomForestRegressor(40, oob_score=True, random_state=0).fit(x, y)
    assert 3 < np.median(np.diff(model.predict_interval(rng.random((500, 3)), 0.9))) < 4.5


def test_a_doubtful_target_names_its_cause():
    x = np.random.default_rng(0).random((20_000, 2))
    with pytest.raises(ValueError, match="looks like an id"):
        RandomForestClassifier().fit(x, [f"id{row}" for row in range(20_000)])
    with pytest.warns(Notice, match="letter case"):
        RandomForestClassifier(2).fit(x[:90], ["good", "Good", "bad"] * 30)
    with pytest.warns(Notice, match="one class"):
        RandomForestClassifier(2).fit(x[:90], ["yes"] * 90)


def test_the_advice_for_balanced_class_weights_gives_a_score():
    x = np.random.default_rng(0).random((1000, 3))
    y = x[:, 0] < 0.1
    with pytest.warns(Notice, match="balanced_subsample") as caught:
        model = RandomForestClassifier(oob_score=True, class_weight="balanced").fit(x, y)
    assert len(caught) == 1
    assert np.isnan(model.oob_score_)
    assert model.set_params(class_weight="balanced_subsample").fit(x, y).oob_score_ > 0.98


def test_a_row_of_totals_is_left_out_of_training_but_predicted():
    x = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["a", "b"])
    clean = RandomForestRegressor(30, oob_score=True, random_state=0).fit(x, x["a"] + x["b"])
    x.loc["All"] = x.sum()
    with pytest.warns(Notice, match="last row"):
        model = RandomForestRegressor(30, oob_score=True, random_state=0).fit(x, x["a"] + x["b"])
    assert model.oob_score_ == clean.oob_score_
    np.testing.assert_array_equal(model.predict(x), clean.predict(x))
