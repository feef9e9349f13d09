"""Tasks with a fraction of a core, and with more text than a plain Arrow array holds."""

from dataclasses import dataclass

import pyarrow as pa
import pytest
from pyspark import TaskContext

from boscage.spark import RandomForestRegressor, _estimators, _training
from boscage.spark._layout import Layout
from boscage.spark._releases import RELEASE
from boscage.spark._transport import unpacked


@pytest.mark.skipif(RELEASE < (4, 3), reason="spark.task.cpus is a whole number before Spark 4.3")
def test_half_a_core_for_a_task_makes_twice_the_tasks(start_spark, monkeypatch, tmp_path):
    spark, grow = start_spark("local[2]", {"spark.task.cpus": "0.5"}), _training.grow

    def noting(*args):
        task = TaskContext.get()
        (tmp_path / str(task.partitionId())).write_text(str(float(task.cpuAmount())))
        return grow(*args)

    monkeypatch.setattr(_training, "grow", noting)
    rows = spark.range(0, 40, 1, 1).selectExpr("id", "id % 3 AS label")
    model = RandomForestRegressor(numTrees=8, bootstrap=False).fit(rows)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["0.5"] * 4
    assert model.transform(rows).where("prediction = label").count() == 40


def test_a_large_batch_is_cached_in_cells_of_a_megabyte():
    rows = pa.table({"text": [f"{n:1000}" for n in range(5000)]})
    cells = list(_training.pack(lambda rows: None, rows.to_batches()))
    assert max(cell.nbytes for cell in cells) < 1.01 * 2**20
    assert pa.concat_tables(map(unpacked, cells)) == rows


@pytest.fixture
def one_byte_batches(spark):
    """Spark 4 ends a batch at this size. Spark 3.5 has no such setting."""
    spark.conf.set("spark.sql.execution.arrow.maxBytesPerBatch", 1)
    yield
    spark.conf.unset("spark.sql.execution.arrow.maxBytesPerBatch")


def test_the_text_of_a_task_is_never_in_one_array_with_short_offsets(
    spark, small_batches, one_byte_batches, monkeypatch, tmp_path
):
    """Such an array ends at 2 GiB, which would take minutes to reach."""

    def noting(step, work):
        def noted(*args):
            batches = list(args[-1])
            (tmp_path / step).write_text(f"{len(batches) > 1} {max(map(len, batches))}")
            return work(*args[:-1], batches)

        return noted

    @dataclass(frozen=True)
    class Noting(Layout):
        def shard(self, rows, schema):
            (tmp_path / "type").write_text(str(rows.schema.types[0]))
            return Layout.shard(self, rows, schema)

    steps = ["_summarize", "deal", "grow"]
    for step in steps:
        monkeypatch.setattr(_training, step, noting(step, getattr(_training, step)))
    monkeypatch.setattr(_estimators, "Layout", Noting)
    rows = spark.range(0, 300, 1, 1).selectExpr("concat('t', id % 3) AS text", "id AS label")
    RandomForestRegressor(numTrees=1, numShares=2, numTasks=1).fit(rows)
    # Each step got its packed batches one by one, and the last joined their rows.
    assert [(tmp_path / step).read_text() for step in steps] == ["True 1"] * 3
    assert (tmp_path / "type").read_text() == str(pa.large_string())
