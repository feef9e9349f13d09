"""The same data gives the same model, however it is held."""

import datetime as dt
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from boscage import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestRegressor


def forest(**parameters):
    return RandomForestRegressor(10, random_state=7, **parameters)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    packed = np.zeros(len(X), [("pad", "u1"), ("row", "f8", X.shape[1])])
    packed["row"] = X
    return packed["row"]


LAYOUTS = {
    "column-major": np.asfortranarray,
    "every second column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "negative stride": lambda X: X[::-1].copy()[::-1],
    "read-only": read_only,
    "big-endian": lambda X: X.astype(">f8"),
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "unnamed frame": pd.DataFrame,
    "frame over rows": lambda X: pd.DataFrame(X, copy=False),
    **{t: lambda X, t=t: X.astype(t) for t in ["i1", "u2", "i4", "u8", "f2", "f4", "g", "O"]},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_nothing(waves, layout):
    X, y = waves[0][:60], waves[1][:60]
    plain, other = forest().fit(X, y), LAYOUTS[layout](X)
    assert_array_equal(plain.predict(other), plain.predict(X))
    assert_array_equal(forest().fit(other, y).predict(X), plain.predict(X))


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil"])
def test_absent_and_stored_zeros_are_both_zero(form):
    X = scipy.sparse.csr_array(([2.0, 0, -1, 3], [1, 0, 0, 0], [0, 2, 3, 3, 4]), shape=(4, 2))
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    tree = DecisionTreeClassifier().fit(X.asformat(form), [0, 1, 2, 3])
    assert tree.predict(X.asformat(form)).tolist() == [0, 1, 2, 3]
    assert tree.predict([[0, 2], [-1, 0], [0, 0], [3, 0]]).tolist() == [0, 1, 2, 3]


def test_a_sparse_matrix_of_a_terabyte_if_dense_is_learned():
    n = 400_000
    X = scipy.sparse.csr_array((np.ones(n), np.diag_indices(n)))[:, 1:]
    X = scipy.sparse.hstack([X, scipy.sparse.csr_array(np.arange(n)[:, np.newaxis] % 2)])
    assert DecisionTreeClassifier().fit(X, np.arange(n) % 2).score(X, np.arange(n) % 2) == 1


@pytest.mark.parametrize("hold", [np.asarray, np.asfortranarray, read_only, pd.DataFrame])
def test_floats_are_not_copied(hold):
    rows = np.random.default_rng(0).random((20_000, 50))
    X, y = hold(rows), rows[:, 0] > 0.5
    tracemalloc.start()
    DecisionTreeClassifier().fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 8


def test_masked_cells_are_missing():
    X = np.ma.masked_equal([[4.0], [4.0], [4.0], [-1.0]], -1)
    X.data[3] = 4
    assert DecisionTreeClassifier().fit(X, [0, 0, 0, 1]).predict(X).tolist() == [0, 0, 0, 1]


START = dt.datetime.fromisoformat("2024-03-01T08:30")
COLUMNS = {
    "text": ["b", "a", None, "a b", "é"],
    "whole": [3, None, -2, 7, 0],
    "real": [0.5, None, -1.5, 2.25, 9.0],
    "flag": [True, False, None],
    "time": [START + dt.timedelta(hours=31 * i) for i in range(4)] + [None],
    "date": [START.date() + dt.timedelta(days=40 * i) for i in range(4)] + [None],
    "span": [dt.timedelta(seconds=90 * i) for i in range(4)] + [None],
    "clock": [dt.time(5 * i, 15) for i in range(4)] + [None],
    "money": [Decimal(i) / 4 for i in range(4)] + [None],
}
FRAMES = {
    "objects": lambda c: pd.DataFrame(c, dtype=object),
    "pandas": pd.DataFrame,
    "nullable": lambda c: pd.DataFrame(c).convert_dtypes(),
    "pandas on arrow": lambda c: pa.table(c).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "polars objects": lambda c: pl.DataFrame(c, dict.fromkeys(c, pl.Object)),
    "pyarrow": pa.table,
    "chunks": lambda c: pa.concat_tables([pa.table(c).slice(0, 2), pa.table(c).slice(2)]),
    "batch": pa.RecordBatch.from_pydict,
}


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("name", COLUMNS)
def test_every_frame_holds_the_same_values(frame, name):
    column = {name: COLUMNS[name]}
    y = list(range(len(COLUMNS[name])))
    tree = DecisionTreeClassifier(random_state=0).fit(FRAMES[frame](column), y)
    reference = DecisionTreeClassifier(random_state=0).fit(pa.table(column), y)
    assert_array_equal(tree.tree_.threshold, reference.tree_.threshold)
    assert tree.predict(pa.table(column)).tolist() == y
    assert reference.predict(FRAMES[frame](column)).tolist() == y
    assert tree.feature_names_in_.tolist() == [name]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", ["datetime64[{}]", "datetime64[{}, UTC]", "timedelta64[{}]"])
def test_the_unit_of_a_time_changes_nothing(kind):
    """pandas 2 counts nanoseconds where pandas 3 counts microseconds."""
    ticks = np.random.default_rng(0).integers(-(2**52), 2**52, 50)
    X = pd.DataFrame({"t": pd.Series(ticks).astype(kind.format("us"))}).reindex(range(51))
    finer = X.astype(kind.format("ns"))
    trees = [
        DecisionTreeRegressor(random_state=0).fit(rows, range(51)).tree_
        for rows in (pa.table(X), X, finer, finer.to_dict("records"))
    ]
    for tree in trees[1:]:
        assert_array_equal(tree.threshold, trees[0].threshold)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_zoned_time_is_read_on_its_own_clock(convert):
    local = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=24, freq="h")})
    tree = DecisionTreeClassifier().fit(local, range(24))
    zoned = convert(local.assign(t=local.t.dt.tz_localize("Asia/Tokyo")))
    assert tree.predict(zoned).tolist() == list(range(24))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_categories_are_their_values(titanic, convert):
    X, y = titanic
    coded = convert(X.astype(dict.fromkeys(["Name", "Sex", "Cabin", "Embarked"], "category")))
    assert_array_equal(forest().fit(coded, y).predict(coded), forest().fit(X, y).predict(X))


def test_chunks_may_have_dictionaries_of_their_own():
    chunks = [pa.array(chunk).dictionary_encode() for chunk in (["a", "b"], ["c", None, "a"])]
    tree = DecisionTreeRegressor().fit(pa.table({"k": pa.chunked_array(chunks)}), [1, 2, 3, 4, 1])
    assert tree.predict(pd.DataFrame({"k": ["a", "b", "c", None]})).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("chosen", [["id"], [1], [False, True]])
def test_ids_that_are_categories_keep_all_their_digits(convert, chosen):
    X = convert({"x": [0.0] * 4, "id": [2**60 + i for i in range(4)]})
    stump = DecisionTreeClassifier(max_depth=1, categorical_features=chosen).fit(X, [0, 1, 0, 1])
    assert stump.is_categorical_.tolist() == [False, True]
    assert stump.predict(X).tolist() == [0, 1, 0, 1]


def test_letter_case_matters_where_it_tells_columns_apart():
    X = pd.DataFrame({"a": [1, 1, 2, 2], "A": [2**60, 2**60 + 1] * 2})
    tree = DecisionTreeClassifier(categorical_features=["A"]).fit(X, range(4))
    assert tree.is_categorical_.tolist() == [False, True] and tree.score(X, range(4)) == 1
    tree.fit(X[["A"]], [0, 1, 0, 1])
    assert tree.predict(X[["A"]].rename(columns=str.lower)).tolist() == [0, 1, 0, 1]


def test_a_level_is_the_same_as_an_integer_or_a_float():
    stump = DecisionTreeClassifier(max_depth=1, categorical_features=[0])
    stump.fit(np.array([[1], [2], [3], [4]]), [0, 1, 0, 1])
    assert stump.predict(np.array([[1.0], [2.0], [3.0], [4.0]])).tolist() == [0, 1, 0, 1]


SINGLES = np.float32([0.1, 0.2, 0.3, 0.4, np.nan])
LEVELS = {**COLUMNS, "single": SINGLES, "money": [Decimal("1.50"), Decimal("2.00"), None]}
HOLDERS = {**FRAMES, "category": lambda c: pd.DataFrame(c).astype("category")}


@pytest.mark.parametrize("frame", HOLDERS)
@pytest.mark.parametrize("name", LEVELS)
def test_every_frame_holds_the_same_levels(frame, name):
    if name == "single" and "objects" in frame:
        pytest.skip("Python's own floats are doubles")
    column, y = {name: LEVELS[name]}, list(range(len(LEVELS[name])))
    tree = DecisionTreeClassifier(categorical_features=[name]).fit(HOLDERS[frame](column), y)
    assert tree.predict(pa.table(column)).tolist() == y


@pytest.mark.parametrize("dtype", ["period[M]", "category"])
def test_a_period_is_the_time_of_its_start(dtype):
    months = pd.DataFrame({"t": pd.PeriodIndex(["2024-01", "2024-02", None], freq="M")})
    tree = DecisionTreeClassifier().fit(months.astype(dtype), [0, 1, 2])
    starts = pd.DataFrame({"t": pd.to_datetime(["2024-01-01", "2024-02-01", None])})
    assert tree.predict(starts).tolist() == [0, 1, 2]


@pytest.mark.parametrize("convert", [pa.table, lambda X: pl.from_arrow(pa.table(X))])
def test_a_pandas_index_in_arrow_is_no_feature(convert):
    X = pd.DataFrame({"x": [1, 1, 1]}, index=[7, 2, 5])
    tree = DecisionTreeClassifier().fit(convert(X), [1, 0, 1])
    assert tree.feature_names_in_.tolist() == ["x"] and tree.get_n_leaves() == 1


@pytest.mark.parametrize(
    ("frame", "library", "release"),
    [("polars", pl, "1.3.0"), ("batch", pa, "13.0.0"), ("pandas on arrow", pa, "13.0.0")],
)
def test_a_library_that_is_too_old_is_named(monkeypatch, frame, library, release):
    X = FRAMES[frame]({"x": [1, 2]})
    monkeypatch.setattr(library, "__version__", release)
    with pytest.raises(ImportError, match=f"{library.__name__} {release} is too old"):
        DecisionTreeClassifier().fit(X, [0, 1])


def test_a_lazy_frame_is_told_to_be_collected():
    with pytest.raises(TypeError, match="collect"):
        DecisionTreeClassifier().fit(pl.LazyFrame({"x": [1, 2]}), [0, 1])


@pytest.mark.parametrize(("other", "problem"), [(np.nan, "missing in row 1"), (1, "mixes text")])
def test_a_list_of_labels_is_not_turned_into_text(other, problem):
    with pytest.raises(ValueError, match=problem):
        DecisionTreeClassifier().fit([[0], [1]], ["a", other])


def test_a_list_may_mix_numbers_and_text():
    tree = DecisionTreeClassifier().fit([[1, "a"], [9, "a"], [1, "b"]], [0, 1, 2])
    assert tree.is_categorical_.tolist() == [False, True]
    assert tree.predict([[10, "a"]]).tolist() == [1]


@pytest.mark.parametrize(
    "y",
    [
        np.array(["b", "a"]),
        np.array(["b", "a"], object),
        np.array([b"\xff", b"a"]),
        np.array([2**63 + 2, 2**63 + 1], np.uint64),
        np.array([True, False]),
        np.array([10, 9], np.int8),
        np.array([2**60 + 1, 2**60]),
        np.array([1.0, -1.0], np.float32),
        np.array(["2024-02-01", "2024-01-01"], "datetime64[D]"),
        pd.Series(["b", "a"], dtype="category"),
        pl.Series(["b", "a"]),
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_come_back_as_they_were_given(y):
    tree = DecisionTreeClassifier().fit([[0], [1]], y)
    assert_array_equal(tree.predict([[0], [1]]), np.asarray(y), strict=True)
    assert_array_equal(tree.classes_, np.asarray(y)[::-1], strict=True)


@pytest.mark.parametrize("dtype", ["Int8", "Float32", "boolean", "uint16[pyarrow]"])
def test_nullable_labels_keep_their_type(dtype):
    y = pd.Series([1, 0]).astype(dtype)
    assert DecisionTreeClassifier().fit([[0], [1]], y).classes_.dtype == y.dtype.numpy_dtype


@pytest.mark.parametrize("dtype", ["Int8", "Float32", "int64[pyarrow]"])
def test_a_missing_weight_is_refused_by_its_row(dtype):
    with pytest.raises(ValueError, match="weight of row 1"):
        DecisionTreeClassifier().fit([[0], [1]], [0, 1], pd.Series([1, None], dtype=dtype))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_errors_name_the_column(convert):
    with pytest.raises(TypeError, match="`tags`"):
        DecisionTreeClassifier().fit(convert({"x": [1, 2], "tags": [[1.5], [2.5]]}), [0, 1])
    tree = DecisionTreeClassifier().fit(convert({"age": [1, 2]}), [0, 1])
    assert tree.predict(convert({"tags": [[1]], "age": [2]})).tolist() == [1]
    with pytest.raises(ValueError, match="`old`.*`age`.*not a number"):
        tree.predict(convert({"age": ["old"]}))


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.parametrize("dtype", [float, object, "Int64"])
def test_a_missing_target_is_refused_by_its_row(kind, dtype):
    with pytest.raises(ValueError, match="`paid` is missing in row 1"):
        kind().fit([[0], [1], [2]], pd.Series([1, None, 0], dtype=dtype, name="paid"))
