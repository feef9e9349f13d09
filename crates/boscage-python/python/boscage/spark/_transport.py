"""Moving batches of rows, mergeable states and models between the driver and the tasks."""

import pickle
import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame

from .._boscage import Model, model_bytes
from ._releases import arrow_schema, map_large_rows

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
    return pa.RecordBatch.from_pydict({"number": pa.array([number], pa.int32()), "bytes": [data]})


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


def with_long_offsets(rows: pa.Table) -> pa.Table:
    """The rows with their text in a type whose one array holds over 2 GiB."""
    types = {pa.string(): pa.large_string()}
    return rows.cast(pa.schema(f.with_type(types.get(f.type, f.type)) for f in rows.schema))


def collected(frame: DataFrame) -> pa.Table:
    """All the rows of a small DataFrame, on the driver."""
    found = frame.mapInArrow(_pack_each, CELLS).collect()
    tables = [pa.ipc.open_stream(row["bytes"]).read_all() for row in found]
    return pa.concat_tables(tables) if tables else no_rows(frame)


def no_rows(frame: DataFrame) -> pa.Table:
    """An empty table with a DataFrame's columns."""
    return arrow_schema(frame.schema).empty_table()


def _pack_each(batches: Batches) -> Iterator[pa.RecordBatch]:
    return (cell(0, packed(pa.table(batch))) for batch in batches)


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
    found = map_large_rows(in_order, _merge_cells).collect()
    return pickle.loads(found[0]["bytes"]) if found else None


def fold(frame: DataFrame, states_of: Callable[[Batches], Iterable[State]]) -> Any:
    """The merged states that each partition gives, or `None` if none gives any."""
    return merged(frame.mapInArrow(lambda batches: state_cells(states_of(batches)), CELLS))


class SentModel:
    """A model that travels with the functions that use it, and that a worker opens only once."""

    def __init__(self, model: Model, key: str | None = None) -> None:
        self.model, self._key = model, key or uuid.uuid4().hex

    @cached_property
    def _bytes(self) -> bytes:
        return model_bytes(self.model)

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self._key, self._bytes)


# The models that this process has received, the latest last. A pipeline may use several at once.
_RECEIVED: dict[str, SentModel] = {}
_MOST_RECEIVED = 4


def _received(key: str, data: bytes) -> SentModel:
    sent = _RECEIVED[key] = _RECEIVED.pop(key) if key in _RECEIVED else SentModel(Model(data), key)
    if len(_RECEIVED) > _MOST_RECEIVED:
        del _RECEIVED[next(iter(_RECEIVED))]
    return sent
