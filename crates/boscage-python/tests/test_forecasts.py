"""Training by time, calibrating again, and drift."""

import warnings

import numpy as np
import pandas as pd
import pytest

import boscage

REGRESSORS = [
    lambda: boscage.RandomForestRegressor(40, oob_score=True, random_state=0),
    lambda: boscage.RandomForestRegressor(40, oob_score=True, tune=True, random_state=0),
    lambda: boscage.HistGradientBoostingRegressor(tune=True, random_state=0),
    lambda: boscage.HistGradientBoostingRegressor(early_stopping=True, random_state=0),
]


def days(n_rows, trend=0.02):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=n_rows), "x": rng.random(n_rows)})
    return X, 10 * X["x"] + trend * np.arange(n_rows) + rng.standard_normal(n_rows)


@pytest.mark.filterwarnings("ignore::boscage.Notice")
@pytest.mark.parametrize("make", REGRESSORS)
def test_scores_and_intervals_by_time_hold_for_later_rows(make):
    X, y = days(1800)
    past, future = np.random.default_rng(0).permutation(1600), np.arange(1600, 1800)
    model, blind = make().fit(X.iloc[past], y[past], time="day"), make().fit(X.iloc[past], y[past])
    actual = np.sqrt(np.mean((model.predict(X.iloc[future]) - y[future]) ** 2))
    assert model.held_out_scores_["rmse"] == pytest.approx(actual, rel=0.35)
    assert blind.held_out_scores_["rmse"] < 0.6 * actual
    covered = [
        y[future].between(*it.predict_interval(X.iloc[future]).T).mean() for it in (model, blind)
    ]
    assert covered[0] > 0.8 > covered[1]
    report = model.report(X.iloc[past], y[past])
    assert (report.scored_on, report.scores) == ("later rows", model.held_out_scores_)


def test_the_score_by_time_is_that_of_the_last_three_eighths_from_all_before():
    X, y = days(800)
    X = X[["x"]].assign(step=np.arange(800) * 1.5)
    errors = []
    for end in (500, 600, 700):
        earlier = boscage.RandomForestRegressor(10, random_state=0).fit(X[:end], y[:end])
        with warnings.catch_warnings(action="ignore"):
            errors.extend(earlier.predict(X[end : end + 100]) - y[end : end + 100])
    for time in "step", np.arange(800), list(days(800)[0]["day"].astype(str)):
        with warnings.catch_warnings(action="ignore"):
            model = boscage.RandomForestRegressor(10, random_state=0).fit(X, y, time=time)
        assert model.held_out_scores_["mae"] == pytest.approx(np.mean(np.abs(errors)))


@pytest.mark.parametrize("make", REGRESSORS)
def test_a_flattering_score_is_pointed_out_unasked(make):
    with pytest.warns(boscage.Notice, match="`day`.*flatter a forecast"):
        make().fit(*days(1000))
    with warnings.catch_warnings(action="error"):
        make().fit(*days(1000, trend=0))


@pytest.mark.filterwarnings("ignore::boscage.Notice")
@pytest.mark.parametrize("make", REGRESSORS[::2])
def test_recent_rows_restore_the_coverage(make):
    X, y = days(3000, trend=0)
    X, y = X[["x"]], y + 3 * np.random.default_rng(1).standard_normal(3000) * (X.index >= 1000)
    model = make().fit(X[:1000], y[:1000])
    before = model.predict(X)
    assert y[2000:].between(*model.predict_interval(X[2000:]).T).mean() < 0.7
    with pytest.raises(ValueError, match="did not learn from"):
        model.recalibrate(X[500:1500], y[500:1500])
    model.recalibrate(X[1000:2000], y[1000:2000])
    assert y[2000:].between(*model.predict_interval(X[2000:]).T).mean() == pytest.approx(
        0.9, abs=0.03
    )
    assert (model.predict(X) == before).all()


def table(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.lognormal(size=n_rows),
            "share": rng.random(n_rows),
            "flag": (rng.random(n_rows) < 0.95).astype(int),
            "town": rng.choice(["Bath", "Ely", "York"], n_rows),
        }
    )
    return X, np.log(X["size"]) + X["share"] + X["flag"] + (X["town"] == "Ely")


@pytest.mark.parametrize(
    "model", [boscage.RandomForestRegressor(10), boscage.HistGradientBoostingRegressor()]
)
def test_only_a_column_that_changed_has_drifted(model):
    model.fit(*table(2000, 0))
    assert not any(
        model.drift(table(size, seed)[0]) for size in (10, 50, 3000) for seed in range(1, 20)
    )
    new, rng = table(500, 1)[0], np.random.default_rng(0)
    for column, values, words in [
        ("share", new["share"] + 0.2, "outside its training range"),
        ("share", 0.3 + new["share"] / 3, "has drifted"),
        ("size", new["size"].where(rng.random(500) < 0.6), "is missing in"),
        ("flag", rng.integers(2, size=500), "has drifted"),
        ("town", rng.choice(["Bath", "Ely", "York"], 500, p=[0.8, 0.1, 0.1]), "has drifted"),
    ]:
        changed = new.assign(**{column: values})
        assert [found["column"] for found in model.drift(changed)] == [column]
        with pytest.warns(boscage.Notice, match=f"`{column}` .*{words}"):
            model.predict(changed)
        assert words in model.report(changed, table(500, 1)[1]).html


@pytest.mark.filterwarnings("ignore::boscage.Notice")
@pytest.mark.parametrize(
    ("time", "message"),
    [
        ("dya", "dya"),
        (["a", "b"] * 50, "dates or numbers"),
        ([1.0] * 100, "three different times"),
        ([*range(50), None, *range(49)], "row 50"),
        (range(99), "99"),
    ],
)
def test_bad_times_are_refused(time, message):
    with pytest.raises(ValueError, match=message):
        boscage.RandomForestRegressor(3).fit(*days(100), time=time)


def test_a_column_that_is_stuck_has_drifted():
    model, new = boscage.RandomForestRegressor(10).fit(*table(2000, 0)), table(500, 1)[0]
    for column, value in [("town", "Ely"), ("share", 0.5), ("flag", 0)]:
        assert [found["column"] for found in model.drift(new.assign(**{column: value}))] == [column]


def test_a_class_whose_labels_are_late_is_not_calibrated_away():
    X = pd.DataFrame({"x": np.random.default_rng(0).standard_normal(1200)})
    y = np.where((X.index < 700) & (X["x"] > 1), "bad", "good")
    model = boscage.RandomForestClassifier(costs={"bad": 5}, min_samples_leaf=10, random_state=0)
    with pytest.warns(boscage.Notice, match="latest rows have only 0 of the .* rows of `bad`"):
        model.fit(X, y, time=X.index.to_numpy())
    assert model.predict({"x": [2.0, 0.0]}).tolist() == ["bad", "good"]
