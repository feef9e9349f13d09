"""Growing a forest on a cluster.

Three steps: each partition is packed and surveyed, the packs go to the tasks that need them, and
each task grows its trees. The driver sees only the survey and the trees.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from .._boscage import Model, Plan, Survey, merge_models, model_bytes
from .._notices import notify
from ._layout import Layout, plain, table_of
from ._transport import CELLS, Batches, cell, collected, merged, packed, state_cells, task, unpacked

# The number of a cell that holds rows. Those of the partitions, from 0, hold their surveys.
_ROWS = -1


def train(frame: DataFrame, layout: Layout, settings: dict[str, Any]) -> Model:
    """Fits a model with an estimator's parameters."""
    # With the packs cached, the source is computed once however costly or random it is.
    cells = layout.select(frame).mapInArrow(partial(pack, layout), CELLS)
    cells = cells.persist(StorageLevel.DISK_ONLY)
    try:
        survey = merged(cells.where(F.col("number") != _ROWS))
        if survey is None:
            raise ValueError("the DataFrame has no rows")
        for column in survey.crowded_columns():
            _keep_common_levels(survey, column, frame, layout)
        return _grown(cells.where(F.col("number") == _ROWS), layout, survey, settings)
    finally:
        cells.unpersist()


def _grown(packs: DataFrame, layout: Layout, survey: Survey, settings: dict[str, Any]) -> Model:
    n_shares = settings["numShares"] or survey.fewest_shares(settings["taskMemoryInMB"] << 20)
    plan = Plan.of(settings, survey, n_shares, settings["numTasks"] or _n_slots(packs.sparkSession))
    if survey.n_unanswered:
        notify(
            "unused_rows",
            f"{survey.n_unanswered} row(s) have no `{layout.label}`, and are left out",
        )
    if n_shares > settings["numTrees"]:
        notify(
            "unused_rows",
            f"the rows make {n_shares} shares, but {settings['numTrees']} trees can use only that "
            "many of them; to use every row, raise numTrees or taskMemoryInMB",
        )
    n_jobs = len(plan.shares)
    if n_shares == 1:
        jobs = F.explode(F.sequence(F.lit(0), F.lit(n_jobs - 1)))
        sent = packs.select(jobs.alias("number"), "bytes")
    else:
        sent = packs.mapInArrow(partial(deal, plan), CELLS)
    keys = ", ".join(map(str, _hash_keys(n_jobs)))
    received = sent.repartition(n_jobs, F.expr(f"array({keys})[number]"))
    grown = received.mapInArrow(partial(grow, layout, plan), CELLS)
    files = {row["number"]: row["bytes"] for row in grown.collect()}
    if len(files) < n_jobs:
        raise ValueError(f"one of the {n_shares} shares got no rows; lower numShares")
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
    answered = frame.where(plain(frame, [layout.label])[0].isNotNull())
    counts = answered.select(values.alias("level")).dropna().groupBy("level").count()
    # Among levels that are as common, a hash favours none.
    ranked = counts.where("count > 1").orderBy(F.desc("count"), F.xxhash64("level"), "level")
    levels = collected(ranked.limit(Survey.MAX_LEVELS).select("level"))
    survey.keep_levels(column, table_of(levels, ["level"]))
    notify(
        "unused_column",
        f"column `{name}` has over {Survey.MAX_LEVELS} levels; the {len(levels)} commonest of "
        "those that repeat are kept, and the rest count as missing",
    )


def pack(layout: Layout, batches: Batches) -> Iterator[pa.RecordBatch]:
    """A cell for each batch of a partition, and then one for their survey."""
    survey = None
    for batch in filter(len, batches):
        rows = pa.table(batch)
        more = Survey.of(layout.share(rows))
        if survey is None:
            survey = more
        else:
            survey.merge(more)
        yield cell(_ROWS, packed(rows))
    yield from state_cells(filter(None, [survey]))


def deal(plan: Plan, batches: Batches) -> Iterator[pa.RecordBatch]:
    """A partition's rows in random shares, in cells that are numbered for the jobs."""
    dealer, shares_of_jobs = plan.dealer(task().partitionId()), np.array(plan.shares)
    for rows in map(unpacked, batches):
        shares = dealer.deal(rows["key"].to_numpy()).astype(np.int64)
        order = np.argsort(shares, kind="stable")
        rows = rows.take(order)
        starts, ends = np.searchsorted(shares[order], [shares_of_jobs, shares_of_jobs + 1])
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
    rows = _with_long_offsets(pa.concat_tables(parts)).combine_chunks()
    del parts
    rows = rows.take(pc.sort_indices(rows, [(key, "ascending") for key in layout.sort_keys]))
    share = layout.share(rows)
    del rows
    pa.default_memory_pool().release_unused()
    yield cell(job, model_bytes(plan.grow(job, share, task().cpus())))


def _with_long_offsets(rows: pa.Table) -> pa.Table:
    """The rows with their text in a type whose one array holds over 2 GiB."""
    types = {pa.string(): pa.large_string()}
    return rows.cast(pa.schema(f.with_type(types.get(f.type, f.type)) for f in rows.schema))
