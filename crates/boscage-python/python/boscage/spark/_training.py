"""Growing a forest on a cluster.

Three steps: each partition is packed and surveyed, the packs go to the tasks that need them, and
each task grows its trees. If the kind of a column depends on its values, the first step finds the
kinds, and the packs are surveyed after it. The driver sees only the survey and the trees.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from .._boscage import Kinds, Model, Plan, Schema, Survey, merge_models, model_bytes
from .._notices import notify
from ._layout import Layout, PlainFeatures, plain, table_of
from ._releases import map_large_rows
from ._transport import (
    CELLS,
    Batches,
    State,
    cell,
    collected,
    merge_all,
    merged,
    no_rows,
    packed,
    state_cells,
    task,
    unpacked,
    with_long_offsets,
)

# The number of a cell that holds rows. Those of the partitions, from 0, hold their surveys.
_ROWS = -1

# Java's serializer holds 100 cached batches at a time, so large cells would fill the JVM's heap.
_CELL_BYTES = 1 << 20

# The types whose kind depends on their values: text may be numbers, and long integers ids.
_UNSETTLED = T.StringType | T.LongType | T.DecimalType


def train(frame: DataFrame, layout: Layout, settings: dict[str, Any]) -> Model:
    """Fits a model with an estimator's parameters."""
    rows, features = layout.select(frame), layout.features
    schema, summarize = None, None
    if isinstance(features, PlainFeatures):
        summarize = partial(_kinds, features)
        fields = rows.schema.fields[: len(features.names)]
        if not any(isinstance(field.dataType, _UNSETTLED) for field in fields):
            schema, summarize = summarize(no_rows(rows)).schema(), None
    # With the packs cached, the source is computed once however costly or random it is.
    first: Callable[[pa.Table], Any] = summarize if summarize else partial(_summary, layout, schema)
    cells = rows.mapInArrow(partial(pack, first), CELLS).persist(StorageLevel.DISK_ONLY)
    try:
        packs = cells.where(F.col("number") == _ROWS)
        summary = merged(cells.where(F.col("number") != _ROWS))
        if summary is None:
            raise ValueError("the DataFrame has no rows")
        if isinstance(summary, Kinds):
            summary = merged(map_large_rows(packs, partial(_summarize, layout, summary.schema())))
        for column in summary.crowded_columns():
            _keep_common_levels(summary, column, frame, layout)
        summary.warn()
        return _grown(packs, layout, summary, settings)
    finally:
        cells.unpersist()


def _kinds(features: PlainFeatures, rows: pa.Table) -> Kinds:
    return Kinds.of(features.frame(rows), features.categorical)


def _summary(layout: Layout, schema: Schema | None, rows: pa.Table) -> Survey:
    return Survey.of(layout.shard(rows, schema))


def _summarize(layout: Layout, schema: Schema, packs: Batches) -> Iterator[pa.RecordBatch]:
    return state_cells(_summary(layout, schema, unpacked(cells)) for cells in filter(len, packs))


def _grown(packs: DataFrame, layout: Layout, survey: Survey, settings: dict[str, Any]) -> Model:
    n_shards = settings["numShares"] or survey.fewest_shards(settings["taskMemoryInMB"] << 20)
    plan = Plan.of(settings, survey, n_shards, settings["numTasks"] or _n_slots(packs.sparkSession))
    if survey.n_unlabelled:
        notify(
            "unused_rows",
            f"{survey.n_unlabelled} row(s) have no `{layout.label}`, and are left out",
        )
    if n_shards > settings["numTrees"]:
        notify(
            "unused_rows",
            f"the rows make {n_shards} shards, but {settings['numTrees']} trees can use only that "
            "many of them; to use every row, raise numTrees or taskMemoryInMB",
        )
    n_jobs = len(plan.shards)
    if n_shards == 1:
        jobs = F.explode(F.sequence(F.lit(0), F.lit(n_jobs - 1)))
        sent = packs.select(jobs.alias("number"), "bytes")
    else:
        sent = map_large_rows(packs, partial(deal, plan))
    keys = ", ".join(map(str, _hash_keys(n_jobs)))
    received = sent.repartition(n_jobs, F.expr(f"array({keys})[number]"))
    grown = map_large_rows(received, partial(grow, layout, plan))
    files = {row["number"]: row["bytes"] for row in grown.collect()}
    if len(files) < n_jobs:
        raise ValueError(f"one of the {n_shards} shards got no rows; lower numShares")
    return merge_models([files[job] for job in range(n_jobs)])


def _n_slots(session: SparkSession) -> int:
    """How many tasks can run at once."""
    # A range has a partition for each core, and its only row is in the last.
    n_cores: int = session.range(1).select(F.spark_partition_id()).collect()[0][0] + 1
    return max(1, int(n_cores / float(session.conf.get("spark.task.cpus", "1") or 1)))


def _hash_keys(n_partitions: int) -> list[int]:
    """For each partition, an integer that Spark's hash sends there."""
    from sklearn.utils import murmurhash3_32  # It is slow to import, and no worker needs it.

    found: dict[int, int] = {}
    for key in itertools.takewhile(lambda _: len(found) < n_partitions, itertools.count()):
        found.setdefault(murmurhash3_32(key, seed=42) % n_partitions, key)
    return [found[partition] for partition in range(n_partitions)]


def _keep_common_levels(survey: Survey, column: int, frame: DataFrame, layout: Layout) -> None:
    """Counts the levels in Spark, which unlike a task can spill them to disk."""
    name, values = layout.features.feature(frame, column)
    labelled = frame.where(plain(frame, [layout.label])[0].isNotNull())
    counts = labelled.select(values.alias("level")).dropna().groupBy("level").count()
    # Among levels that are as common, a hash favours none.
    ranked = counts.where("count > 1").orderBy(F.desc("count"), F.xxhash64("level"), "level")
    levels = collected(ranked.limit(Survey.MAX_LEVELS).select("level"))
    survey.keep_levels(column, table_of(levels, ["level"]))
    notify(
        "unused_column",
        f"column `{name}` has over {Survey.MAX_LEVELS} levels; the {len(levels)} commonest of "
        "those that repeat are kept, and the rest count as missing",
    )


def pack(summarize: Callable[[pa.Table], State], batches: Batches) -> Iterator[pa.RecordBatch]:
    """Cells of a partition's rows, and then one for their summary."""
    summary = None
    for rows in map(pa.table, filter(len, batches)):
        summary = merge_all(filter(None, [summary, summarize(rows)]))
        n_rows = max(1, len(rows) * _CELL_BYTES // rows.nbytes)
        for start in range(0, len(rows), n_rows):
            yield cell(_ROWS, packed(rows.slice(start, n_rows)))
    yield from state_cells(filter(None, [summary]))


def deal(plan: Plan, batches: Batches) -> Iterator[pa.RecordBatch]:
    """A partition's rows in random shards, in cells that are numbered for the jobs."""
    dealer, shards_of_jobs = plan.dealer(task().partitionId()), np.array(plan.shards)
    for rows in map(unpacked, batches):
        shards = dealer.deal(rows["key"].to_numpy()).astype(np.int64)
        order = np.argsort(shards, kind="stable")
        rows = rows.take(order)
        starts, ends = np.searchsorted(shards[order], [shards_of_jobs, shards_of_jobs + 1])
        for job in np.flatnonzero(starts < ends).tolist():
            yield cell(job, packed(rows.slice(starts[job], ends[job] - starts[job])))


def grow(layout: Layout, plan: Plan, batches: Batches) -> Iterator[pa.RecordBatch]:
    """The file of the trees of the job whose cells these are."""
    parts = []
    for cells in batches:
        job = cells["number"][0].as_py()
        assert pc.all(pc.equal(cells["number"], job)).as_py(), "a task has the rows of one job"
        parts.append(unpacked(cells))
    if not parts:
        return
    # Each step frees the copy before it.
    rows = with_long_offsets(pa.concat_tables(parts)).combine_chunks()
    del parts
    rows = rows.take(pc.sort_indices(rows, [(key, "ascending") for key in layout.sort_keys]))
    shard = layout.shard(rows, plan.schema)
    del rows
    pa.default_memory_pool().release_unused()
    yield cell(job, model_bytes(plan.grow(job, shard, task().cpus())))
