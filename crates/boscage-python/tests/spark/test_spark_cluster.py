"""Two executor processes, and tasks that fail once."""

import os
import time

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pyspark import TaskContext

import boscage
from boscage.spark import RandomForestRegressor, _training, score
from boscage.spark._transport import collected

N_ROWS = 600


@pytest.fixture
def spark(start_spark):
    return start_spark("local-cluster[2,1,1024]")


@pytest.fixture
def rows():
    i = np.arange(N_ROWS)
    return pa.table({"id": i, "a": i % 17 / 2, "b": [f"b{n}" for n in i // 60], "label": np.sin(i)})


def failing_once(work, name, folder):
    """Makes the first task that does some work fail, after it has given some output."""

    def attempt(*args):
        for batch in work(*args):
            yield batch
            if not (folder / name).exists():
                (folder / name).touch()
                raise OSError("a failure on purpose")

    return attempt


def test_two_executors_grow_and_apply_the_model_of_one_machine(frame, rows, monkeypatch, tmp_path):
    grow = _training.grow

    def grow_on_each(*args):
        # Each task waits for the other, so that one executor cannot run both.
        (tmp_path / str(os.getppid())).touch()
        deadline = time.monotonic() + 300
        while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return grow(*args)

    monkeypatch.setattr(_training, "grow", grow_on_each)
    model = RandomForestRegressor(numTrees=5, seed=2, orderCol="id").fit(frame(rows).repartition(2))
    assert len(list(tmp_path.iterdir())) == 2
    features = rows.select(["a", "b"])
    alone = boscage.RandomForestRegressor(5, random_state=2).fit(features, rows["label"])
    found = collected(model.transform(frame(rows))).sort_by("id")["prediction"]
    assert_array_equal(found, alone.predict(features))


def test_a_retried_task_changes_nothing(frame, rows, monkeypatch, tmp_path):
    def backwards_if_retried(batches):
        # A task that reads a shuffle again may get its rows in another order.
        step = -1 if TaskContext.get().attemptNumber() else 1
        for batch in batches:
            yield batch.take(np.arange(len(batch))[::step])

    def results(source, name):
        model = RandomForestRegressor(featuresCols=["a", "b"], numTrees=4, numShares=2).fit(source)
        model.toFile(tmp_path / name)
        return model, (tmp_path / name).read_bytes()

    steady = frame(rows).repartition(2, "id")
    model, expected = results(steady, "steady")
    for step in ("pack", "deal", "grow"):
        monkeypatch.setattr(_training, step, failing_once(getattr(_training, step), step, tmp_path))
    assert results(steady.mapInArrow(backwards_if_retried, steady.schema), "retried")[1] == expected

    predicted = model.transform(steady).select("id", "prediction")
    shaky = predicted.mapInArrow(
        failing_once(backwards_if_retried, "score", tmp_path), predicted.schema
    )
    reports = [score(steady.select("id", "label"), one, on="id") for one in (predicted, shaky)]
    assert reports[0].details == reports[1].details and reports[1].details["n_scored"] == N_ROWS
    assert all((tmp_path / step).exists() for step in ("pack", "deal", "grow", "score"))
