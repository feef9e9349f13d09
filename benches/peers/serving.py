"""One row at a time, from a dict or a pandas frame: boscage beside its own export in onnxruntime.

python -m peers.serving FOLDER [N_TREES] [SET,SET]

Each side's time includes its conversion. onnxruntime has one thread, its quickest for one row, and
the better of two ways to take a frame apart.
"""

import statistics
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd

import boscage

from .datasets import Dataset, from_folder
from .timing import _repeat

N_ROWS = 50

Feeds = dict[str, Any]


def converters(session: Any, names: list[str]) -> dict[str, list[Callable[[Any], Feeds]]]:
    """The ways from each form of a row to onnxruntime's inputs."""
    if len(session.get_inputs()[0].shape) == 2:
        return {
            "dict": [lambda row: {"X": np.array([[row[name] for name in names]], np.float64)}],
            "frame": [lambda row: {"X": row.to_numpy(np.float64)}],
        }
    is_text = [given.type == "tensor(string)" for given in session.get_inputs()]

    def of_cells(cells: Any) -> Feeds:
        return {
            name: np.array([cell if isinstance(cell, str) else ""], object)
            if text
            else np.array([cell], np.float64)
            for name, text, cell in zip(names, is_text, cells, strict=True)
        }

    return {
        "dict": [lambda row: of_cells(map(row.get, names))],
        "frame": [
            lambda row: of_cells(row.to_numpy(object)[0]),
            lambda row: of_cells(next(row.itertuples(index=False, name=None))),
        ],
    }


def microseconds(call: Callable[[Any], object], rows: Sequence[Any]) -> float:
    return 1e6 * statistics.median(_repeat(lambda at: call(rows[at % len(rows)]), 2000, 0.2))


def measure(data: Dataset, n_trees: int) -> dict[str, float]:
    train, test = data.split(seed=0)
    table = data.features.rename(columns=str)
    # Text, as `read_csv` or a request would give it.
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
    texts = list(table.select_dtypes(exclude="number"))
    kind = (
        boscage.RandomForestClassifier if data.is_classification else boscage.RandomForestRegressor
    )
    forest = kind(n_trees, random_state=0, categorical_features=texts or None)
    forest.fit(table.iloc[train], data.target[train])
    predict = forest.predict_proba if data.is_classification else forest.predict
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(forest.to_onnx(), options)
    output = [session.get_outputs()[-1].name]

    new = table.iloc[test[:N_ROWS]]
    forms: dict[str, list[Any]] = {
        "dict": new.to_dict("records"),
        "frame": [new.iloc[[at]].copy() for at in range(len(new))],
    }
    found = {"columns": float(table.shape[1])}
    for form, ways in converters(session, list(table)).items():
        rows, times = forms[form], []
        for convert in ways:

            def run(row: Any, convert: Callable[[Any], Feeds] = convert) -> Any:
                return session.run(output, convert(row))[0]

            np.testing.assert_allclose(list(map(run, rows)), list(map(predict, rows)), atol=1e-12)
            times.append(microseconds(run, rows))
        ours = microseconds(predict, rows)
        found |= {f"{form}: onnxruntime µs": min(times), f"{form}: boscage µs": ours}
    return found


def main(folder: str, n_trees: str = "100", sets: str = "") -> None:
    warnings.simplefilter("ignore", boscage.Notice)
    catalogue = from_folder(Path(folder))
    names = sets.split(",") if sets else catalogue
    table = pd.DataFrame({name: measure(catalogue[name](), int(n_trees)) for name in names}).T
    print(table.round(1).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
