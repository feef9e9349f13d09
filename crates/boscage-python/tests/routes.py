"""One table, as each interface holds it."""

import datetime as dt
import io
import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import onnxruntime
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa

import boscage

STEPS = range(12)
NEW_YORK = pd.date_range("2024-11-02 21:00", periods=24, freq="h", tz="America/New_York")
SIZES = ["XS", "S", "M", "L", "XL", "XXL"]

# Distinct values of each kind, so close that a row which is misread ends in another leaf.
KINDS = {
    "int": pd.array([3 * step - 7 for step in STEPS], "Int64"),
    "float": np.array([step / 7 - 0.3 for step in STEPS]),
    "float32": np.float32([0.1 * step + 0.05 for step in STEPS]),
    "boolean": pd.array([True, False], "boolean"),
    "text": np.array(["red", "dark blue", "é", "a,b", "x1"], object),
    "category": pd.Categorical(["north", "south", "east", "west"]),
    "ordered": pd.Categorical(SIZES, SIZES, ordered=True),
    "date": np.array([dt.date(2024, 2, 23) + dt.timedelta(step) for step in STEPS]),
    "naive": pd.date_range("2024-03-01 20:30:15", periods=12, freq="47min"),
    # The clocks go back during these, and the second of the two hours that look alike is left out.
    "zoned": NEW_YORK.delete(5),
    "duration": pd.to_timedelta([7 * 3600 * step + 90.5 for step in STEPS], "s").as_unit("us"),
    "time_of_day": np.array([dt.time(2 * step, 15, step) for step in STEPS]),
    "period": pd.period_range("2023-07", periods=12, freq="M"),
    "decimal": np.array([Decimal(step) / 4 - 1 for step in STEPS]),
    "long_id": pd.array([2**60 + step for step in STEPS], "Int64"),
    "nanoseconds": pd.array([1_700_000_000_123_456_789 + 10**12 * step for step in STEPS], "Int64"),
}
CATEGORICAL = {"text", "category", "ordered", "long_id"}

# polars has no periods, and `read_csv` rounds long integers beside a missing value.
CANNOT_HOLD = {("polars", "period"), ("read_csv", "long_id")}


def column(kind, codes):
    """The values of a kind at some places, where -1 is missing."""
    values = pd.Series(KINDS[kind]).reindex(codes).reset_index(drop=True)
    return values.where(values.notna(), None) if values.dtype == object else values


def cells(values):
    """A column as Python's objects."""
    return [None if pd.isna(value) else value for value in values.tolist()]


def write_xlsx(frame, path):
    def cell(value):
        is_long = isinstance(value, int) and abs(value) > 2**53
        has_no_type = is_long or isinstance(value, pd.Period) or getattr(value, "tzinfo", None)
        return str(value) if has_no_type else value

    book = openpyxl.Workbook()
    book.active.append(list(frame))
    for row in zip(*(cells(frame[name]) for name in frame), strict=True):
        book.active.append(list(map(cell, row)))
    book.save(path)


def as_json(frame):
    """The rows as a web service gets them: times are text, and instants are in UTC."""

    def text(value):
        if getattr(value, "tzinfo", None):
            value = value.tz_convert("UTC")
        return value.isoformat() if hasattr(value, "isoformat") else str(value)

    rows = zip(*(cells(frame[name]) for name in frame), strict=True)
    return json.loads(
        json.dumps([dict(zip(frame, row, strict=True)) for row in rows], default=text)
    )


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": write_xlsx,
}
HOLDERS = {
    "pandas": lambda frame: frame,
    "read_csv": lambda frame: pd.read_csv(io.StringIO(frame.to_csv(index=False))),
    "polars": lambda frame: pl.from_arrow(pa.table(frame)),
    "arrow": pa.RecordBatch.from_pandas,
    "dicts": lambda frame: frame.to_dict("records"),
}
FITTING = [*WRITERS, *HOLDERS]
PREDICTING = [*FITTING, "json", "dict", "onnx"]


def command(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "boscage", *arguments], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


class Routes:
    """Fits regressors to a table and predicts it, through each interface. Models are files."""

    def __init__(self, X, y, folder):
        self.X, self.y, self.folder = X, y, folder
        for name, write in WRITERS.items():
            write(X.assign(y=y), folder / f"table.{name}")

    def fit(self, route, n_trees=1):
        """One tree that tries every feature, or a forest whose nodes try one."""
        path = self.folder / f"{route}.bsc"
        if route in WRITERS:
            forest = ["--trees", str(n_trees), "--max-features", "1"]
            learner = ["--learner", "tree"] if n_trees == 1 else forest
            command("train", self.folder / f"table.{route}", "-t", "y", "-o", path, *learner)
        else:
            forest = boscage.RandomForestRegressor(n_trees, max_features=1, random_state=0)
            model = boscage.DecisionTreeRegressor(random_state=0) if n_trees == 1 else forest
            model.fit(HOLDERS[route](self.X), self.y).save(path)
        return path

    def predict(self, route, path):
        if route in WRITERS:
            printed = command("predict", path, self.folder / f"table.{route}")
            return pd.read_csv(io.StringIO(printed))["prediction"].to_numpy()
        model = boscage.load(path)
        if route == "onnx":
            return run_onnx(model, self.X)
        if route == "dict":
            return np.concatenate(list(map(model.predict, self.X.to_dict("records"))))
        return model.predict(as_json(self.X) if route == "json" else HOLDERS[route](self.X))


def run_onnx(model, X):
    """Feeds each column as the manual says."""

    def number(value):
        if isinstance(value, str):
            value = pd.Timestamp(value)
        if isinstance(value, dt.time):
            value = dt.datetime.combine(dt.date(1970, 1, 1), value)
        if isinstance(value, dt.date | pd.Period):
            return pd.Timestamp(getattr(value, "start_time", value)).timestamp()
        if isinstance(value, dt.timedelta):
            return value.total_seconds()
        return np.nan if value is None else float(value)

    def feed(given):
        if len(given.shape) == 2:
            names = model.feature_names_in_
            return np.array([list(map(number, cells(X[name]))) for name in names]).T
        if given.type == "tensor(string)":
            return np.array(["" if v is None else str(v) for v in cells(X[given.name])], object)
        return np.array(list(map(number, cells(X[given.name]))))

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.to_onnx(), options)
    return session.run(None, {given.name: feed(given) for given in session.get_inputs()})[0]
