"""Calibration, costs and thresholds."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, precision_score, recall_score
from test_onnx import run

import boscage

pytestmark = pytest.mark.filterwarnings("ignore::boscage.Notice")
COSTS = {"bad": 15, "good": 1}
CLASSIFIERS = [
    lambda **given: boscage.RandomForestClassifier(random_state=0, **given),
    lambda **given: boscage.RandomForestClassifier(
        class_weight="balanced", random_state=0, **given
    ),
    lambda **given: boscage.ExtraTreesClassifier(30, random_state=0, **given),
    lambda **given: boscage.DecisionTreeClassifier(max_depth=3, random_state=0, **given),
    lambda **given: boscage.HistGradientBoostingClassifier(max_iter=30, **given),
]


def loans(n_rows, seed):
    """Features, labels, and the true chance of a bad loan, which is about 6% on average."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((n_rows, 4)), columns=list("abcd"))
    chance = 1 / (1 + np.exp(3.6 - 1.2 * X["a"] - 0.8 * X["b"]))
    return X, np.where(rng.random(n_rows) < chance, "bad", "good"), chance


@pytest.mark.parametrize("make", CLASSIFIERS)
def test_costs_give_the_class_of_least_expected_cost_everywhere(make, tmp_path):
    (X, y, _), (new, actual, chance) = loans(3000, 0), loans(6000, 1)
    model, plain = make(costs=COSTS).fit(X, y), make().fit(X, y)
    predicted, shares = model.predict(new), model.predict_proba(new)
    assert ((predicted == "bad") == (15 * shares[:, 0] >= shares[:, 1])).all()
    assert shares[:, 0].mean() == pytest.approx(chance.mean(), abs=0.015)

    def cost(labels):
        return np.where(actual == "bad", 15, 1)[labels != actual].sum() / len(actual)

    assert cost(predicted) < 0.8 * min(map(cost, [plain.predict(new), "bad", "good"]))
    assert model.held_out_scores_["cost"] == pytest.approx(cost(predicted), rel=0.25)
    exported = run(model.to_onnx(), new)
    assert (exported["prediction"] == predicted).all()
    np.testing.assert_allclose(exported["probabilities"], shares, atol=1e-9)
    model.save(tmp_path / "model")
    for copy in boscage.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert copy.costs == COSTS
        assert (copy.predict(new) == predicted).all()


def test_calibration_lowers_the_log_loss_and_keeps_the_order():
    (X, y, _), (new, actual, _) = loans(3000, 0), loans(6000, 1)
    plain, calibrated = (CLASSIFIERS[0](calibrate=flag).fit(X, y) for flag in (False, True))
    before, after = plain.predict_proba(new), calibrated.predict_proba(new)
    assert log_loss(actual, after) < 0.9 * log_loss(actual, before)
    assert (np.diff(after[np.argsort(before[:, 0]), 0]) > -1e-12).all()
    assert not hasattr(calibrated, "oob_score_")
    means = calibrated.partial_dependence(new[:50], "a", values=[2.0]).average
    np.testing.assert_allclose(
        np.ravel(means), calibrated.predict_proba(new[:50].assign(a=2.0))[:, 1].mean()
    )


@pytest.mark.parametrize("threshold", [0.0, 0.07, 0.3, 1.0])
def test_a_probability_at_the_threshold_is_positive_in_onnx_too(threshold):
    X, y, _ = loans(1000, 0)
    model = CLASSIFIERS[0](threshold=threshold, oob_score=True).fit(X, y)
    new = loans(2000, 1)[0]
    is_bad = model.predict_proba(new)[:, 0] >= threshold
    assert ((model.predict(new) == "bad") == is_bad).all()
    assert ((run(model.to_onnx(), new)["prediction"] == "bad") == is_bad).all()
    assert model.oob_score_ == np.mean(
        (model.oob_decision_function_[:, 0] >= threshold) == (y == "bad")
    )


def test_sets_cover_the_rare_class():
    (X, y, _), (new, actual, _) = loans(6000, 0), loans(10_000, 1)
    sets = CLASSIFIERS[0](oob_score=True, min_samples_leaf=10).fit(X, y).predict_set(new, 0.9)
    assert sets[actual == "bad", 0].mean() > 0.87
    assert sets[actual == "good", 1].mean() > 0.87
    assert sets.sum(axis=1).mean() < 1.7


def test_the_verdict_and_the_report_tell_of_a_class_that_is_hardly_found():
    X = pd.read_csv(Path(__file__).parents[3] / "examples/data/loans.csv")
    y = X.pop("outcome")
    model = CLASSIFIERS[0](oob_score=True).fit(X, y)
    assert "hardly ever finds `bad`" in model.verdict_
    assert "costs=" in model.verdict_
    page = model.report(X, y).html
    assert page.index("hardly ever finds") < page.index("Accuracy")
    assert all(title in page for title in ["Precision against recall", "Lift", "Cost by threshold"])
    assert "hardly" not in CLASSIFIERS[0](costs=COSTS).fit(X, y).verdict_


def test_the_command_s_thresholds_are_scikit_learn_s(tmp_path):
    (X, y, _), (new, actual, _) = loans(2000, 0), loans(2000, 1)
    model = CLASSIFIERS[0]().fit(X, pd.Series(y, name="outcome"))
    model.save(tmp_path / "model")
    new.assign(outcome=actual).to_csv(tmp_path / "new.csv", index=False)
    command = [sys.executable, "-m", "boscage", "evaluate", "model", "new.csv", "--json"]
    points = json.loads(subprocess.check_output(command, cwd=tmp_path))["thresholds"]
    assert len(points) > 3
    for point in points:
        flagged = model.predict_proba(new)[:, 0] >= point["threshold"]
        precision = precision_score(actual == "bad", flagged)
        expected = [
            precision,
            recall_score(actual == "bad", flagged),
            precision / np.mean(actual == "bad"),
        ]
        assert [point["precision"], point["recall"], point["lift"]] == pytest.approx(expected)
        assert point["cost"] == pytest.approx(np.mean(flagged != (actual == "bad")))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"costs": {"Bda": 2}}, "no class `Bda`"),
        ({"costs": {"bad": 0}}, "above 0"),
        ({"costs": {"bad": float("nan")}}, "above 0"),
        ({"costs": [15, 1]}, "a dict"),
        ({"threshold": 1.5}, "from 0 to 1"),
    ],
)
def test_a_bad_cost_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        CLASSIFIERS[0](**given).fit(*loans(200, 0)[:2])


def test_the_costlier_class_is_the_positive_one():
    X, y, _ = loans(2000, 0)
    repaid = np.where(y == "good", "yes", "no")
    plain = boscage.RandomForestClassifier(oob_score=True, random_state=0).fit(X, repaid)
    assert "hardly ever finds `no`" in plain.verdict_
    assert "lower threshold" not in plain.verdict_
    costly = plain.set_params(costs={"no": 15}).fit(X, repaid)
    assert costly.positive_class_ == "no"
    assert "of the rows of `no`" in costly.verdict_


def test_a_stray_label_is_not_in_every_set():
    X = np.random.default_rng(0).standard_normal((2000, 3))
    y = np.where(X[:, 0] > 0, "yes", "no")
    y[0] = "n0"
    model = boscage.RandomForestClassifier(oob_score=True, random_state=0).fit(X[:1000], y[:1000])
    sets = model.predict_set(X[1000:], 0.9)
    assert sets[:, list(model.classes_).index("n0")].mean() < 0.01
    assert sets[model.classes_ == y[1000:, np.newaxis]].mean() >= 0.9


def test_the_verdict_claims_no_variance_where_r2_is_below_zero():
    X = pd.read_csv(Path(__file__).parents[3] / "examples/data/sales.csv", parse_dates=["day"])
    day, y = X.pop("day"), X.pop("units")
    forest = boscage.RandomForestRegressor(random_state=0).fit(X, y, time=day)
    assert forest.held_out_scores_["r2"] < 0
    assert forest.verdict_.endswith("Its R² is below zero.")
