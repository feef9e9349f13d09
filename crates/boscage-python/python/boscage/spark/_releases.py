"""What is done in one way on PySpark 3.5, and in another on 4.x or through Spark Connect."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyspark
from pyspark.errors import PythonException
from pyspark.sql import Column, DataFrame, Row, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas import functions as udfs
from pyspark.sql.pandas.types import to_arrow_schema

from .._libraries import release_of

RELEASE = release_of(pyspark.__version__)


def metadata_context(session: SparkSession) -> Any:
    """What MLlib's writer and reader of metadata take."""
    return session if RELEASE >= (4, 0) else session.sparkContext


def arrow_schema(fields: T.StructType) -> pa.Schema:
    """The types in which Arrow carries some columns, with timestamps in UTC."""
    takes_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    options: dict[str, Any] = {"timezone": "UTC"} if takes_zone else {}
    return to_arrow_schema(fields, **options)


def map_large_rows(
    frame: DataFrame, work: Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]
) -> DataFrame:
    """As `mapInArrow`, from and to the same columns, for rows that may each hold megabytes."""
    if RELEASE >= (4, 0):
        return frame.mapInArrow(work, frame.schema)

    # Spark 3.5 puts 10,000 rows in a batch whatever their size, and fails at 2 GiB. An RDD streams.
    schema = arrow_schema(frame.schema)

    def on_rows(rows: Iterable[Row]) -> Iterator[dict[str, Any]]:
        for batch in work(pa.RecordBatch.from_pylist([row.asDict()], schema) for row in rows):
            yield from batch.to_pylist()

    return frame.sparkSession.createDataFrame(frame.rdd.mapPartitions(on_rows), frame.schema)


@contextmanager
def python_exceptions() -> Iterator[None]:
    """Raises a task's error as `PythonException`, which PySpark does not do for an RDD's task."""
    try:
        yield
    except Exception as error:
        java = getattr(error, "java_exception", None)
        cause = java and java.getCause()
        if cause and cause.getClass().getSimpleName() == "PythonException":
            raise PythonException(cause.getMessage()) from None
        raise


def batch_column(
    work: Callable[[pa.Table], pa.Table], frame: DataFrame, inputs: list[Column], kind: T.StructType
) -> Column:
    """The column of structs that some work makes of each batch of the inputs."""
    if RELEASE >= (4, 1):

        def on_arrow(rows):  # type: ignore[no-untyped-def]
            return work(pa.Table.from_struct_array(rows)).to_struct_array().combine_chunks()

        return udfs.arrow_udf(on_arrow, kind)(F.struct(*inputs))  # type: ignore[call-overload, no-any-return]

    fields = frame.select(*inputs).schema
    carried = [
        _carried(one, f.dataType).alias(f.name) for one, f in zip(inputs, fields, strict=True)
    ]
    wanted, sent = arrow_schema(fields), arrow_schema(frame.select(*carried).schema)

    def restored(values: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
        if getattr(kind, "tz", None):
            values = values.cast(pa.int64())
        return values.cast(kind) if pa.types.is_primitive(kind) else values

    def on_pandas(frame):  # type: ignore[no-untyped-def]
        columns = pa.Table.from_pandas(frame, sent, preserve_index=False, nthreads=1).columns
        return work(pa.table(list(map(restored, columns, wanted.types)), wanted.names)).to_pandas()

    return udfs.pandas_udf(on_pandas, kind)(F.struct(*carried))  # type: ignore[call-overload, no-any-return]


def _carried(column: Column, kind: T.DataType) -> Column:
    """A column in a type that pandas leaves whole: it would round long integers beside a null,
    refuse distant times, and confuse the two instants of an hour that the clocks repeat."""
    if isinstance(kind, T.TimestampType):
        return F.unix_micros(column).cast("string")
    if isinstance(kind, T.LongType | T.TimestampNTZType):
        return column.cast("string")
    return F.unwrap_udt(column) if isinstance(kind, T.UserDefinedType) else column
