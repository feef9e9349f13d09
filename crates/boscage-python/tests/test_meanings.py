"""A column means at prediction what it meant in training, however it is held."""

import datetime as dt
import io
import subprocess
import sys
import uuid
import warnings
from decimal import Decimal

import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from routes import command, run_onnx
from sklearn.datasets import load_svmlight_file

import boscage
from boscage import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestRegressor

HOLDERS = [pd.DataFrame, pl.from_pandas, pa.table, lambda X: X.to_dict("records")]
each_holder = pytest.mark.parametrize("hold", HOLDERS, ids=["pandas", "polars", "arrow", "dicts"])
quiet = pytest.mark.filterwarnings("error::boscage.Notice")
ignoring = pytest.mark.filterwarnings("ignore::boscage.Notice")

NUMBERS = np.random.default_rng(0).uniform(0, 900, 300).round(2)
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(NUMBERS.astype(int), "D")
TEXTS = {
    "dates": (DAYS.strftime("%Y-%m-%d"), DAYS),
    "numbers": (NUMBERS.astype(str), NUMBERS),
    "one question mark": (["?", *NUMBERS[1:].astype(str)], [np.nan, *NUMBERS[1:]]),
    "dotted dates": (DAYS.strftime("%m.%d.%Y"), DAYS),
    "units": ([f"{number} mm" for number in NUMBERS], NUMBERS),
}


@each_holder
@pytest.mark.parametrize("kind", TEXTS)
def test_text_whose_every_cell_parses_is_read_as_its_kind_with_a_notice(hold, kind):
    text, typed = (pd.DataFrame({"x": values}) for values in TEXTS[kind])
    with pytest.warns(boscage.Notice, match="`x`") as told:
        forest = RandomForestRegressor(5, random_state=0).fit(hold(text[:200]), NUMBERS[:200])
    assert told[0].message.topic == "column_kind" and forest.is_categorical_ is None
    expected = RandomForestRegressor(5, random_state=0).fit(typed[:200], NUMBERS[:200])
    assert_array_equal(forest.predict(hold(text[200:])), expected.predict(typed[200:]))
    assert forest.score(typed[200:], NUMBERS[200:]) > 0.99


def test_other_text_stays_a_category_with_a_notice_if_it_is_mostly_numbers():
    X = pd.DataFrame({"x": ["many", *map(str, np.arange(59) % 7)]})
    with pytest.warns(boscage.Notice, match="many.*`x`"):
        assert DecisionTreeRegressor().fit(X, np.arange(60)).is_categorical_.tolist() == [True]


@quiet
@pytest.mark.parametrize("hold", HOLDERS[:3], ids=["pandas", "polars", "arrow"])
def test_a_category_or_a_declared_column_is_never_parsed(hold):
    X = pd.DataFrame({"zip": ["01", "1", "1.0", "2"]})
    for tree, rows in [
        (DecisionTreeClassifier(), X.astype("category")),
        (DecisionTreeClassifier(categorical_features=["zip"]), X),
    ]:
        assert tree.fit(hold(rows), range(4)).predict(hold(X)).tolist() == [0, 1, 2, 3]


@quiet
def test_a_date_column_reads_text_dicts_and_nulls():
    X = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2024-06-01", None])})
    tree = DecisionTreeClassifier().fit(X, [0, 1, 2])
    assert tree.predict(pd.DataFrame({"day": ["2024-01-01", "2024-06-01"]})).tolist() == [0, 1]
    assert tree.predict([{"day": dt.date(2024, 6, 1)}, {"day": "2024-01-01"}]).tolist() == [1, 0]
    assert tree.predict(pl.DataFrame({"day": [None]})).tolist() == [2]
    assert tree.predict(pl.DataFrame({"day": [None]}, {"day": pl.String})).tolist() == [2]


@each_holder
@pytest.mark.parametrize(
    "zone",
    ["UTC", "Asia/Kolkata", dt.timezone(-dt.timedelta(hours=3)), dateutil.tz.gettz("Europe/Paris")],
    ids=str,
)
def test_a_model_keeps_its_zone(hold, zone):
    times = pd.Series(pd.date_range("2024-01-01", periods=900, freq="11h", tz="America/New_York"))
    y = times.dt.hour.between(9, 17)
    tree = DecisionTreeClassifier().fit(hold(times.to_frame("t")), y)
    elsewhere = times.dt.tz_convert(zone).to_frame("t")
    assert tree.get_n_leaves() == 3
    assert tree.score(elsewhere, y) == tree.score(elsewhere.to_dict("records"), y) == 1
    assert tree.score(hold(times.dt.tz_convert("UTC").to_frame("t")), y) == 1
    assert tree.score(elsewhere.astype(str), y) == 1


@pytest.mark.parametrize("zone", ["America/New_York", "Australia/Lord_Howe", "+05:30", "UTC"])
def test_onnx_puts_instants_on_the_clock_of_training(zone):
    rng = np.random.default_rng(0)
    change = pd.Timestamp("2024-03-10 07:00Z").timestamp() + np.arange(-2, 3)
    seconds = np.concatenate([rng.integers(-3 * 10**9, 10**11, 3000), change]).astype(np.int64)
    X = pa.table({"t": pa.array(seconds, pa.timestamp("s", zone), mask=seconds % 50 == 7)})
    forest = RandomForestRegressor(3, max_features=1, random_state=0).fit(X, rng.random(len(X)))
    in_utc = X.cast(pa.schema({"t": pa.timestamp("s", "UTC")})).to_pandas()
    assert_allclose(run_onnx(forest, in_utc), forest.predict(X))


@ignoring
@each_holder
def test_long_measurements_stay_ordered_and_long_ids_distinct(hold):
    moments = 1_700_000_000 * 10**9 + np.arange(200) * (10**12 + 1)
    tree = DecisionTreeRegressor().fit(hold(pd.DataFrame({"ns": moments})), np.arange(200))
    assert_array_equal(tree.predict(hold(pd.DataFrame({"ns": moments + 10**9}))), np.arange(200))
    ids = hold(pd.DataFrame({"id": [Decimal(10**37 + n % 4) for n in range(40)]}))
    assert DecisionTreeClassifier().fit(ids, np.arange(40) % 4).score(ids, np.arange(40) % 4) == 1


@ignoring
@pytest.mark.skipif(not hasattr(pl, "Int128"), reason="this polars has no Int128")
def test_the_widest_integers_of_polars_are_numbers():
    tree = DecisionTreeClassifier()
    wide = pl.DataFrame({"n": [1, 5, None]}, {"n": pl.Int128})
    assert tree.fit(wide, [0, 1, 2]).predict({"n": [1, 5, None]}).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="`n`"):
        tree.predict(pl.DataFrame({"n": [2**127 - 1]}, {"n": pl.Int128}))


@ignoring
def test_integers_beyond_any_float_are_numbers():
    tree = DecisionTreeClassifier().fit([[-(10**400)], [0], [10**400]], [0, 1, 2])
    assert tree.predict([[-np.inf], [0], [np.inf]]).tolist() == [0, 1, 2]
    for fit in [
        lambda: DecisionTreeRegressor().fit([[0], [1]], [0, 10**400]),
        lambda: DecisionTreeRegressor().fit([[0], [1]], [0, 1], [1, 10**400]),
        lambda: DecisionTreeRegressor(ccp_alpha=10**400).fit([[0], [1]], [0, 1]),
    ]:
        with pytest.raises(ValueError, match="target `y`|sample_weight|ccp_alpha"):
            fit()


@pytest.mark.parametrize("hold", [pa.table, pl.DataFrame, pd.DataFrame])
def test_dates_of_the_years_1_and_9999_are_dates(hold):
    X = hold({"day": [dt.date.min, dt.date(2024, 1, 1), dt.date.max]})
    tree = DecisionTreeClassifier().fit(X, [0, 1, 2])
    assert tree.is_categorical_ is None
    assert tree.predict({"day": ["0001-01-01", "2024-01-01", "9999-12-31"]}).tolist() == [0, 1, 2]


def as_enum(X):
    return pl.DataFrame({"cut": pl.Series(list(X["cut"]), dtype=pl.Enum(list(X["cut"])))})


@pytest.mark.parametrize("hold", [pd.DataFrame, pa.table, as_enum])
def test_an_ordered_category_keeps_its_order(hold):
    """One split can then part levels that no row of training has."""
    grades = ["poor", "fair", "good", "very good", "ideal", "flawless"]
    X = pd.DataFrame({"cut": pd.Categorical(grades, grades, ordered=True)})
    tree = DecisionTreeRegressor(max_depth=1).fit(hold(X), [0, 9, 0, 1, 9, 9])
    assert tree.predict({"cut": grades}).tolist() == [2.5] * 4 + [9] * 2
    assert run_onnx(tree, X).tolist() == [2.5] * 4 + [9] * 2


@quiet
def test_uuids_are_levels_as_their_text_is():
    ids = [uuid.UUID(int=n) for n in range(3)]
    packed = pa.array([it.bytes for it in ids], pa.binary(16))
    tree = DecisionTreeClassifier().fit(pd.DataFrame({"id": ids}), [0, 1, 2])
    assert tree.predict({"id": "00000000-0000-0000-0000-000000000002"}).tolist() == [2]
    assert tree.predict(pa.table({"id": packed})).tolist() == [0, 1, 2]


@quiet
def test_the_intervals_of_pandas_are_levels():
    X = pd.DataFrame({"band": pd.cut([1, 5, 9], [0, 3, 6, 10])})
    tree = DecisionTreeClassifier().fit(X, [0, 1, 2])
    assert tree.predict(X.to_dict("records")).tolist() == [0, 1, 2]


@each_holder
@pytest.mark.parametrize("others", [[1.0, 2.0], ["a", "b"]], ids=str)
def test_a_column_that_was_empty_in_training_has_no_effect(hold, others):
    X = pd.DataFrame({"x": others, "note": np.nan})
    with warnings.catch_warnings(action="ignore"):
        tree = DecisionTreeClassifier().fit(hold(X), [0, 1])
    assert tree.predict(hold(X.assign(note=["late", "7"]))).tolist() == [0, 1]


@ignoring
@each_holder
def test_booleans_match_their_words(hold):
    words, flags = (hold(pd.DataFrame({"paid": x})) for x in (["yes", "no"], [True, False]))
    assert DecisionTreeClassifier().fit(words, [1, 0]).predict(flags).tolist() == [1, 0]
    assert DecisionTreeClassifier().fit(flags, [1, 0]).predict(words).tolist() == [1, 0]
    declared = DecisionTreeClassifier(categorical_features=["paid"]).fit(words, [1, 0])
    assert declared.predict(flags).tolist() == [1, 0]


def test_a_libsvm_file_that_counts_from_one_is_predicted_as_scikit_learn_read_it(tmp_path):
    rows = np.random.default_rng(0).random((50, 3))
    lines = [f"{int(b > 0.5)} 1:{a} 2:{b} 3:{c}\n" for a, b, c in rows]
    (tmp_path / "rows.svm").write_text("".join(lines))
    X, y = load_svmlight_file(tmp_path / "rows.svm")
    DecisionTreeClassifier().fit(X, y).save(tmp_path / "model")
    printed = command("predict", tmp_path / "model", tmp_path / "rows.svm")
    assert_array_equal(pd.read_csv(io.StringIO(printed))["prediction"], y)


def test_a_multiindex_is_no_feature_through_any_route(tmp_path):
    index = pd.MultiIndex.from_arrays([[5, 3, 8, 1], list("abab")])
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": [0.5, 1, 2, 3]}, index)
    frame.to_parquet(tmp_path / "rows.parquet")
    command("train", tmp_path / "rows.parquet", "-t", "y", "-o", tmp_path / "model")
    in_python = DecisionTreeRegressor().fit(pa.table(frame[["x"]]), frame["y"])
    for model in boscage.load(tmp_path / "model"), in_python:
        assert model.feature_names_in_.tolist() == ["x"]


@quiet
def test_float32_levels_match_in_any_form():
    singles = np.float32([0.1, 0.2, 0.3, -0.0])
    forms = [
        pd.DataFrame({"x": singles}),
        pd.DataFrame({"x": singles}).astype("category"),
        pa.table({"x": singles}),
        [{"x": single} for single in singles],
    ]
    for fitted in forms:
        tree = DecisionTreeClassifier(categorical_features=["x"]).fit(fitted, range(4))
        for rows in [*forms, {"x": [0.1, 0.2, 0.3, 0]}]:
            assert tree.predict(rows).tolist() == [0, 1, 2, 3]


def test_pandas_needs_no_pyarrow():
    code = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd, boscage
X = pd.DataFrame({"a": ["x", "y"], "b": pd.Categorical(["p", "q"]), "c": pd.array([1, None])})
X["d"] = pd.date_range("2024-01-01", periods=2, tz="Asia/Tokyo")
assert boscage.DecisionTreeClassifier().fit(X, [0, 1]).predict(X).tolist() == [0, 1]
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_explanations_show_durations_and_times_of_day_as_such():
    hours = np.arange(48)
    opens = [dt.time(hour % 3, 30) for hour in hours]
    X = pd.DataFrame({"wait": pd.to_timedelta(hours, "h"), "opens": opens})
    model = DecisionTreeRegressor().fit(X, 10.0 * (hours > 20) + (hours % 3 > 0))
    assert [it.value for it in model.reasons(X[26:27])[0].reasons] == ["1d 2h", "02:30:00"]
    found = model.partial_dependence(X, "opens")
    assert list(found.grid_values[0]) == opens[:3]
    again = model.partial_dependence(X, "opens", values=found.grid_values[0])
    assert_array_equal(again.average, found.average)


@pytest.mark.filterwarnings("ignore::boscage.Notice")
@pytest.mark.parametrize("frequency", ["Q-MAR", pd.offsets.YearEnd(month=6), "W"], ids=str)
def test_periods_in_dicts_are_those_of_frames_and_of_text(frequency):
    periods, y = pd.period_range("2001-01-01", periods=30, freq=frequency), np.arange(30.0)
    frame, dicts = pd.DataFrame({"p": periods}), [{"p": period} for period in periods]
    for given in (frame, frame.astype(str), dicts):
        tree = boscage.DecisionTreeRegressor().fit(given, y)
        assert tree.predict(dicts).tolist() == tree.predict(frame.astype(str)).tolist() == list(y)
    if frequency == "Q-MAR":
        with pytest.raises(ValueError, match="fiscal year"):
            tree.predict(frame)
