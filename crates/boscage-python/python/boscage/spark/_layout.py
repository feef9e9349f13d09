"""Which columns of a DataFrame go to the executors, and how they become the library's tables."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from .._boscage import Frame, Schema, Table
from .._tables import guessed
from ._transport import task

_PLAIN = (
    T.NumericType
    | T.BooleanType
    | T.StringType
    | T.DateType
    | T.TimestampNTZType
    | T.DayTimeIntervalType
    | getattr(T, "TimeType", T.DateType)  # It came with Spark 4.1.
)

# The commonest of Java's own names for zones.
_JAVA_ZONES = {
    "Z": "UTC",
    "UT": "UTC",
    "PST": "America/Los_Angeles",
    "CST": "America/Chicago",
    "IST": "Asia/Kolkata",
    "CTT": "Asia/Shanghai",
    "JST": "Asia/Tokyo",
}

# A vector with nominal slots is read as dense, which one much wider than this could not be.
_MAX_NOMINAL_WIDTH = 1000


def named(name: str) -> Column:
    """The column of just this name, even if it has a dot in it."""
    return F.col("`" + name.replace("`", "``") + "`")


def field_of(frame: DataFrame, name: str) -> T.StructField:
    """A column's type and metadata. Spark finds it by its own rules, or says what is near."""
    return frame.select(named(name)).schema[0]


def plain(frame: DataFrame, names: Sequence[str], as_instants: bool = False) -> list[Column]:
    """Columns of numbers, text, booleans or times, in types that Arrow hands to the library.

    Timestamps are on the session's clock, unless they are wanted `as_instants`.
    """

    def convert(name: str, kind: T.DataType) -> Column:
        if isinstance(kind, T.TimestampType):
            return named(name) if as_instants else named(name).cast("timestamp_ntz")
        if isinstance(kind, T.NullType):
            return named(name).cast("double")
        if isinstance(kind, _PLAIN):
            return named(name)
        raise TypeError(
            f"column `{name}` has the type {kind.simpleString()}; "
            "expected numbers, text, booleans or dates"
        )

    fields = frame.select(*map(named, names)).schema
    return [convert(name, field.dataType) for name, field in zip(names, fields, strict=True)]


def numbered(columns: Sequence[Column]) -> list[Column]:
    """The columns under names that cannot clash."""
    return [column.alias(f"c{at}") for at, column in enumerate(columns)]


def table_of(columns: pa.Table, as_levels: Collection[str] = ()) -> Table:
    """The library's table of some Arrow columns, in which text stays text."""
    return guessed(Frame.of_arrow(columns), as_levels, verbatim=None, n_jobs=1)


def session_zone(frame: DataFrame) -> str:
    """The zone whose clock a session shows, with an offset such as `GMT+8` as `+08:00`."""
    zone = frame.sparkSession.conf.get("spark.sql.session.timeZone") or "UTC"
    if offset := re.fullmatch(r"(?:UTC|GMT|UT)?([+-])(\d\d?):?(\d\d?)?(?::?00)?", zone):
        return f"{offset[1]}{int(offset[2]):02}:{int(offset[3] or 0):02}"
    return _JAVA_ZONES.get(zone, zone)


@dataclass(frozen=True)
class PlainFeatures:
    """Features that each have a column."""

    names: list[str]
    zone: str
    categorical: tuple[int, ...] = ()

    def columns(self, frame: DataFrame) -> list[Column]:
        return plain(frame, self.names, as_instants=True)

    def frame(self, rows: pa.Table) -> Frame:
        """The features, which are the first columns of `rows`."""
        zoned = pa.timestamp("us", self.zone)
        own = rows.columns[: len(self.names)]
        own = [column.cast(zoned) if getattr(column.type, "tz", None) else column for column in own]
        return Frame.of_arrow(pa.table(own, self.names))

    def feature(self, frame: DataFrame, at: int) -> tuple[str, Column]:
        """The name and the values of one feature."""
        return self.names[at], plain(frame, [self.names[at]])[0]


@dataclass(frozen=True)
class VectorFeatures:
    """Features in one column of vectors or arrays."""

    name: str
    slot_names: list[str] | None = None
    nominal: tuple[int, ...] = ()

    @classmethod
    def described(cls, frame: DataFrame, name: str) -> "VectorFeatures":
        """With the names and the nominal slots that MLlib's transformers have noted."""
        noted = field_of(frame, name).metadata.get("ml_attr", {})
        size, kinds = noted.get("num_attrs", 0), noted.get("attrs", {})
        names = {slot["idx"]: slot.get("name") for slots in kinds.values() for slot in slots}
        has_names = 0 < size == len(set(names.values()) - {None})
        nominal = kinds.get("nominal", []) if size <= _MAX_NOMINAL_WIDTH else []
        slot_names = [names[at] for at in range(size)] if has_names else None
        return cls(name, slot_names, tuple(slot["idx"] for slot in nominal))

    def columns(self, frame: DataFrame) -> list[Column]:
        kind = field_of(frame, self.name).dataType
        if isinstance(kind, VectorUDT):
            return [named(self.name)]
        if isinstance(kind, T.ArrayType) and isinstance(kind.elementType, T.NumericType):
            return [named(self.name).cast("array<double>")]
        raise TypeError(
            f"column `{self.name}` has the type {kind.simpleString()}; expected a vector or an "
            "array of numbers. Plain columns go in featuresCols"
        )

    def frame(self, rows: pa.Table) -> Table:
        """The features, which are in the first column of `rows`."""
        own = rows.select([0]).rename_columns([self.name])
        return Table.from_vectors(own, self.slot_names, list(self.nominal))

    def feature(self, frame: DataFrame, at: int) -> tuple[str, Column]:
        """The name and the values of one nominal feature."""
        return f"{self.name}[{at}]", vector_to_array(named(self.name))[at]


Features = PlainFeatures | VectorFeatures


@dataclass(frozen=True)
class Shard:
    """Rows to learn from, in the form that the compiled module reads."""

    features: Table
    targets: Table
    label: str
    has_classes: bool


@dataclass(frozen=True)
class Layout:
    """The columns that training reads."""

    features: Features
    label: str
    weight: str | None
    order: str | None
    has_classes: bool

    def select(self, frame: DataFrame) -> DataFrame:
        """The features, and then `label`, any `weight` and `order`, and `key`: a hash of them."""
        _check_type(frame, self.label, may_be_text=self.has_classes)
        if self.weight:
            _check_type(frame, self.weight, may_be_text=False)
        given = {"label": self.label, "weight": self.weight, "order": self.order}
        others = [plain(frame, [name])[0].alias(role) for role, name in given.items() if name]
        rows = frame.select(*numbered(self.features.columns(frame)), *others)
        # Spark's hash skips a null, so (null, 1) would have the key of (1, null).
        nulls = [f"isnull({field.name})" for field in rows.schema if field.nullable]
        return rows.selectExpr("*", f"xxhash64({', '.join(rows.columns + nulls)}) AS key")

    @property
    def sort_keys(self) -> list[str]:
        """The selected columns that put the rows in an order which no partitioning changes."""
        return ["order", "key"] if self.order else ["key"]

    def shard(self, rows: pa.Table, schema: Schema | None) -> Shard:
        """Some of the selected rows. Plain features are read by a schema."""
        features = self.features.frame(rows)
        if isinstance(features, Frame):
            assert schema is not None
            features = schema.read(features, task().cpus())
        roles = ["label", "weight"] if self.weight else ["label"]
        targets = table_of(pa.table([_as_doubles(rows[role]) for role in roles], roles))
        return Shard(features, targets, self.label, self.has_classes)


def _as_doubles(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Long numbers as doubles, so that no batch takes them for ids."""
    is_long = pa.types.is_int64(values.type) or pa.types.is_decimal(values.type)
    return values.cast(pa.float64(), safe=False) if is_long else values


def _check_type(frame: DataFrame, name: str, may_be_text: bool) -> None:
    kind = field_of(frame, name).dataType
    is_text = isinstance(kind, T.StringType)
    if not (isinstance(kind, T.NumericType | T.BooleanType) or is_text and may_be_text):
        expected = "numbers, text or booleans" if may_be_text else "numbers"
        raise TypeError(f"column `{name}` has the type {kind.simpleString()}; expected {expected}")
