"""Moving batches of rows and mergeable states between tasks, each as one binary cell."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, Self, TypeVar

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame

Batches = Iterable[pa.RecordBatch]

# What tasks hand on: a partition's or a job's number, and some bytes.
CELLS = "number int, bytes binary"


class State(Protocol):
    """What is known of some rows, and can take in what is known of others."""

    def merge(self, other: Self) -> None: ...


S = TypeVar("S", bound=State)


def task() -> TaskContext:
    """The task that is running."""
    context = TaskContext.get()
    assert context is not None, "only an executor runs this"
    return context


def cell(number: int, data: bytes) -> pa.RecordBatch:
    """One row of `CELLS`."""
    return pa.record_batch({"number": pa.array([number], pa.int32()), "bytes": [data]})


def packed(rows: pa.Table) -> bytes:
    """Rows as one value, which Spark caches and shuffles without looking at each."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    data: bytes = sink.getvalue().to_pybytes()
    return data


def unpacked(cells: pa.RecordBatch) -> pa.Table:
    """The rows that some `CELLS` hold, read in place."""
    return pa.concat_tables(
        pa.ipc.open_stream(data.as_buffer()).read_all() for data in cells.column("bytes")
    )


def merge_all(states: Iterable[S]) -> S | None:
    """The first state, with all the others merged into it."""
    merged = None
    for state in states:
        if merged is None:
            merged = state
        else:
            merged.merge(state)
    return merged


def state_cells(states: Iterable[State]) -> Iterator[pa.RecordBatch]:
    """One cell with all of a task's states, or none if it has none."""
    if (merged := merge_all(states)) is not None:
        yield cell(task().partitionId(), pickle.dumps(merged))


def _merge_cells(batches: Batches) -> Iterator[pa.RecordBatch]:
    return state_cells(pickle.loads(data.as_py()) for cells in batches for data in cells["bytes"])


def merged(states: DataFrame) -> Any:
    """The state of all the partitions, or `None` if all were empty.

    One task merges them, so the driver gets a single state however many partitions there are.
    It takes them in order, so sums are rounded alike each time.
    """
    in_order = states.repartition(1).sortWithinPartitions("number")
    found = in_order.mapInArrow(_merge_cells, CELLS).collect()
    return pickle.loads(found[0]["bytes"]) if found else None


def fold(frame: DataFrame, states_of: Callable[[Batches], Iterable[State]]) -> Any:
    """The merged states that each partition gives, or `None` if none gives any."""
    return merged(frame.mapInArrow(lambda batches: state_cells(states_of(batches)), CELLS))
