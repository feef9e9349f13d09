"""Survival and causal forests, and forest weights."""

import pickle
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import boscage
from boscage import CausalForest, RandomSurvivalForest, metrics


@pytest.fixture
def pumps():
    table = pd.read_csv(Path(__file__).parents[3] / "examples/data/pumps.csv")
    table.loc[::9, "age"] = np.nan
    return table[["site", "load", "age"]], table


def test_a_survival_target_may_be_a_frame_in_any_order_or_a_structured_array(pumps, tmp_path):
    X, table = pumps
    records = table[["failed", "months"]].astype({"failed": bool}).to_records(index=False)
    forest = RandomSurvivalForest(20, oob_score=True, random_state=0).fit(X, records)
    forest.save(tmp_path / "model")
    opened = boscage.load(tmp_path / "model")
    others = [
        clone(opened).fit(X, table[names]) for names in (["months", "failed"], ["failed", "months"])
    ]
    for other in [*others, opened, pickle.loads(pickle.dumps(forest))]:
        assert_array_equal(other.predict(X), forest.predict(X))
        assert other.oob_score_ == pytest.approx(
            metrics.concordance(records, forest.oob_prediction_)
        )
    assert cross_val_score(forest, X, records, cv=3).mean() > 0.68
    assert forest.permutation_importance(X, records).top_features[0] == "load"
    assert "Survival by predicted risk" in forest.report(X, records).html


def test_curves_risks_and_medians_agree(pumps):
    X, table = pumps
    X, y = X[["load", "age"]], table[["failed", "months"]]
    forest = RandomSurvivalForest(30, oob_score=True, random_state=0).fit(X, y)
    times, event_times = forest.unique_times_, np.unique(table.months[table.failed == 1])
    assert_array_equal(times, np.unique(table.months))
    for oob, risks in [(None, forest.predict(X)), (y, forest.oob_prediction_)]:
        hazards = forest.predict_cumulative_hazard_function(X, times=event_times, oob=oob)
        assert_allclose(hazards.sum(axis=1), risks, rtol=1e-5)
        is_past = forest.predict_survival_function(X, True, oob=oob) <= 0.5 + 1e-7
        medians = np.where(is_past.any(axis=1), times[is_past.argmax(axis=1)], np.nan)
        assert_array_equal(forest.predict_median_time(X, oob=oob), medians)
    curve, at = forest.predict_survival_function(X[:1])[0], [0, 7.5, 30, 1000]
    assert_allclose(curve(at), forest.predict_survival_function(X[:1], times=at)[0])
    assert_allclose(forest.shap_values(X).sum(axis=1) + forest.expected_value_, forest.predict(X))
    session = onnxruntime.InferenceSession(forest.to_onnx())
    (exported,) = session.run(None, {session.get_inputs()[0].name: X.to_numpy(float)})
    assert_allclose(exported.ravel(), forest.predict(X), rtol=1e-5)


def test_the_metrics_give_scikit_survivals_values(pumps):
    _, table = pumps
    y, risk, times = table[["failed", "months"]], table.load.to_numpy(), np.array([10, 25, 60])
    survival = np.exp(-np.outer(risk, times) / 3000)
    found = [
        metrics.concordance(y, risk),
        metrics.uno_concordance(y[300:], risk[300:], y_train=y[:300], tau=70),
        metrics.survival_brier_score(y, survival[:, 1], 25),
        metrics.survival_brier_score(y, survival, times),
    ]
    # From scikit-survival 0.28.
    expected = [0.7390689817634418, 0.7248142442290831, 0.19191945429279195, 0.1625504065564938]
    assert_allclose(found, expected, rtol=0, atol=1e-9)


def test_a_causal_forest_finds_the_effect_of_servicing(pumps, tmp_path):
    X, table = pumps
    forest = CausalForest(400, random_state=0).fit(X, table.output, treatment=table.serviced == 1)
    effect, error = forest.average_treatment_effect()
    assert abs(effect - 0.6 * 7.5) < 3 * error < 1.2
    new = [{"site": "coast", "load": 60, "age": age} for age in (2, 13)]
    (low, high), effects = forest.predict_interval(new, 0.95).T, forest.predict(new)
    assert (low < effects).all() and (effects < high).all() and high[0] < low[1]
    assert_allclose(
        forest.predict_oob(X, table.output, table.serviced)[:, 0], forest.oob_prediction_
    )
    assert np.diff(forest.partial_dependence(X[:50], "age", values=[2, 13]).average[0])[0] > 3
    assert "Qini curve" in forest.report(X, table.output, table.serviced).html

    forest.save(tmp_path / "model")
    opened = boscage.load(tmp_path / "model")
    assert opened.get_params() | {"max_features": None} == forest.get_params()
    assert opened.average_treatment_effect() == (effect, error)
    with pytest.raises(ValueError, match="all have the same"):
        forest.fit(X, table.output, np.ones(len(X)))
    with pytest.raises(ValueError, match="the treatment is text; compare it"):
        forest.fit(X, table.output, np.where(table.serviced, "drug", "placebo"))


def test_weights_and_proximities_follow_from_the_leaves(pumps):
    X, table = pumps
    forest = boscage.ExtraTreesRegressor(7, min_samples_leaf=4, random_state=0)
    old, new, y = X[:400], X[400:], table.output[:400]
    shares_leaf = forest.fit(old, y).apply(new)[:, None] == forest.apply(old)[None]
    assert_allclose(forest.proximities(old, new).toarray(), shares_leaf.mean(axis=2))
    weights = forest.forest_weights(old, new).toarray()
    assert_allclose(weights, (shares_leaf / shares_leaf.sum(axis=1, keepdims=True)).mean(axis=2))
    assert_allclose(weights @ y, forest.predict(new))
    positions, largest = forest.nearest_rows(old, new, 3)
    assert_allclose(largest, -np.sort(-weights)[:, :3])
    assert_allclose(largest, np.take_along_axis(weights, positions, 1))


def test_durations_are_seconds_and_dates_are_refused(pumps):
    X, table = pumps
    y = table[["failed"]].assign(time=pd.to_timedelta(table.months, unit="min"))
    forest = RandomSurvivalForest(3, random_state=0).fit(X, y)
    assert_allclose(forest.unique_times_, 60 * np.unique(table.months))
    curves = [
        forest.predict_survival_function(X, times=at) for at in (np.timedelta64(9, "m"), [540])
    ]
    assert_array_equal(*curves)
    with pytest.raises(ValueError, match="not a date"):
        forest.fit(X, y.assign(time=pd.Timestamp("2020") + y.time))


def test_a_bad_event_is_blamed_on_its_own_column(pumps):
    X, table = pumps
    for failed in (table.failed + 1, table.failed.where(table.index > 0)):
        with pytest.raises(ValueError, match="`failed` is"):
            RandomSurvivalForest(3).fit(X, table[["months"]].assign(failed=failed))
