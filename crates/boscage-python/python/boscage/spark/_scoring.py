"""Scoring DataFrames of predictions: Spark joins them, and Rust folds each partition."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from .._boscage import PartialReport, Table, describe_metric
from ..metrics._frames import CommonOptions, Report, settings_of
from ._layout import plain, table_of
from ._transport import Batches, collected, fold, with_long_offsets

# Each task gets all the labels. Far more than this are ids or measurements.
MAX_LABELS = 100_000


def score(
    actual: DataFrame,
    predicted: DataFrame,
    metrics: str | Iterable[str] = (),
    **options: Unpack[CommonOptions],
) -> Report:
    """Score one DataFrame of predictions. The parameters are as in `compare`."""
    return compare(actual, {"predicted": predicted}, metrics, **options)


def compare(
    actual: DataFrame,
    predicted: Mapping[str, DataFrame],
    metrics: str | Iterable[str] = (),
    **options: Unpack[CommonOptions],
) -> Report:
    """Score several DataFrames of predictions, joined with the actual rows on the columns `on`.

    The metrics, the parameters and the values are those of `boscage.metrics.compare`, but there
    are no intervals, and of the metrics beyond accuracy only `user_coverage` and
    `prediction_coverage`. An area such as `roc_auc` comes from at most 65,536 bins of scores, and
    the report's `error_bounds` say how far that can be from the exact one.
    """
    if not isinstance(predicted, Mapping):
        raise TypeError("predicted must map names to DataFrames; `score` takes a single one")
    settings = settings_of(metrics, options, CommonOptions, "boscage.spark.compare")
    if not settings["on"]:
        raise ValueError(
            "a DataFrame's rows have no order to pair them by: name the key columns with on=, "
            "or score columns of one DataFrame with an Evaluator"
        )
    sides = [Side.of("actual", actual, settings, is_actual=True)]
    sides += [Side.of(str(name), frame, settings) for name, frame in predicted.items()]
    return report_on(_joined(sides, settings), sides, settings)


@dataclass(frozen=True)
class Side:
    """The actual rows or some predictions, and the columns of theirs that are read."""

    name: str
    frame: DataFrame
    columns: list[str]
    """The value, if there is one, and then any weight."""

    @classmethod
    def of(
        cls, name: str, frame: DataFrame, settings: dict[str, Any], is_actual: bool = False
    ) -> "Side":
        value = settings["actual_column" if is_actual else "predicted_column"]
        weights = [weight] if (weight := settings["weight_column"]) else []
        others = [value] if value else frame.drop(*settings["on"], *weights).columns
        if not is_actual and "prediction" in others:
            others = ["prediction"]
        if len(others) > 1:
            raise ValueError(
                f"{name}: the values could be in any of {others}; name their column with "
                f"{'actual' if is_actual else 'predicted'}_column="
            )
        return cls(name, frame, others + (weights if is_actual else []))

    def cells(self, number: int) -> list[Column]:
        """Its columns in the joined rows: how many of its rows have the key, and their values."""
        values = enumerate(plain(self.frame, self.columns))
        return [F.lit(1).alias(f"n{number}"), *(v.alias(f"v{number}_{at}") for at, v in values)]


def key_cells(frame: DataFrame, settings: dict[str, Any]) -> list[Column]:
    """The first columns of the joined rows."""
    return [key.alias(f"k{at}") for at, key in enumerate(plain(frame, settings["on"]))]


def _inputs(settings: dict[str, Any]) -> set[str]:
    return {describe_metric(name)[0] for name in settings["metrics"]}


def _joined(sides: list[Side], settings: dict[str, Any]) -> DataFrame:
    """A full outer join, as a union that is grouped: one shuffle serves any number of sides, and a
    repeated key is counted where a join would multiply its rows."""
    frames = [
        side.frame.select(*key_cells(side.frame, settings), *side.cells(number))
        for number, side in enumerate(sides)
    ]
    union = reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)
    n_keys = len(settings["on"])
    keys, cells = union.columns[:n_keys], union.columns[n_keys:]
    gathered = [(F.count if name[0] == "n" else F.max)(name).alias(name) for name in cells]
    joined = union.groupBy(*keys).agg(*gathered)
    return by_user(joined) if "lists" in _inputs(settings) else joined


def by_user(rows: DataFrame) -> DataFrame:
    """Brings each user's rows together. It must come last: Spark may shuffle for any other step."""
    return rows.repartition("k0").sortWithinPartitions("k0")


def report_on(joined: DataFrame, sides: list[Side], settings: dict[str, Any]) -> Report:
    """Scores joined rows, among which those of one user are together if a list is to be scored."""
    whole_values = _whole_values(sides, settings)
    scorer = _Scorer([(side.name, side.columns) for side in sides], whole_values, settings)
    # Scoring no rows finds what is wrong with the settings before the join is run.
    state = scorer.part(to_arrow_schema(joined.schema).empty_table())
    if (found := fold(joined, scorer.parts)) is not None:
        state.merge(found)
    return Report(*state.finish())


def _whole_values(sides: list[Side], settings: dict[str, Any]) -> list[pa.Table]:
    """The distinct values of each side, if they are needed to number the labels. The actual ones
    have their weights beside them, from which the positive label is chosen."""
    if not all(side.columns for side in sides) or settings["threshold"] is not None:
        return []
    values = [
        side.frame.select(plain(side.frame, side.columns)[0].alias("value")) for side in sides
    ]
    is_numeric = isinstance(values[0].schema[0].dataType, T.NumericType)
    inputs = _inputs(settings) or ({"values"} if is_numeric else {"classes"})
    if not inputs & {"classes", "probabilities"}:
        return []
    value, *weights = plain(sides[0].frame, sides[0].columns)
    weight = F.sum((weights or [F.lit(1)])[0].cast("double")).alias("weight")
    found = [_collect(sides[0], sides[0].frame.groupBy(value.alias("value")).agg(weight))]
    has_fractions = is_numeric and np.any(found[0]["value"].cast("double").to_numpy() % 1)
    for side, frame in zip(sides[1:], values[1:], strict=True):
        if "classes" not in inputs or settings["predicted_threshold"] is not None:
            frame = frame.limit(0)
        elif isinstance(frame.schema[0].dataType, T.FractionalType) and not has_fractions:
            # These are scores if any has a fraction, and then one stands for them all.
            frame = frame.selectExpr("if(value % 1 = 0, value, 0.5) AS value")
        found.append(_collect(side, frame.distinct()))
    return found


def _collect(side: Side, values: DataFrame) -> pa.Table:
    found = collected(values.dropna().limit(MAX_LABELS + 1))
    if len(found) > MAX_LABELS:
        raise ValueError(
            f"{side.name}: column `{side.columns[0]}` has over {MAX_LABELS} labels; "
            "a threshold turns ratings into two"
        )
    return found


@dataclass(frozen=True)
class _Scorer:
    """What a task needs to score its joined rows."""

    sides: list[tuple[str, list[str]]]
    whole_values: list[pa.Table]
    settings: dict[str, Any]

    def parts(self, batches: Batches) -> Iterator[PartialReport]:
        are_lists = "lists" in _inputs(self.settings)
        return map(self.part, _whole_users(batches) if are_lists else map(pa.table, batches))

    def part(self, rows: pa.Table) -> PartialReport:
        # One user's rows are scored together, however many batches they fill.
        rows, keys = with_long_offsets(rows), self.settings["on"]
        own_keys = rows.select(range(len(keys)))
        long_ids = [key for key, ids in zip(keys, own_keys.columns, strict=True) if _are_long(ids)]

        def table(number: int, columns: list[str]) -> Table:
            cells = own_keys.column_names + [f"v{number}_{at}" for at in range(len(columns))]
            # A repeated key is given twice, for the library to refuse.
            counts = np.minimum(rows[f"n{number}"].to_numpy(), 2)
            own = rows.select(cells).take(np.repeat(np.arange(len(rows)), counts))
            return table_of(own.rename_columns(keys + columns), long_ids)

        tables = [(name, table(at, columns)) for at, (name, columns) in enumerate(self.sides)]
        values = [table_of(whole.select(["value"])) for whole in self.whole_values]
        weights = self.whole_values[0]["weight"].to_pylist() if values else None
        return PartialReport.of(tables[0][1], tables[1:], values, weights, self.settings)


def _are_long(ids: pa.ChunkedArray) -> bool:
    """Whether these are integers that a float cannot tell apart."""
    ends = pc.min_max(ids).as_py().values() if pa.types.is_int64(ids.type) else []
    return any(end is not None and abs(end) >= 2**53 for end in ends)


def _whole_users(batches: Batches) -> Iterator[pa.Table]:
    """Batches that are sorted by their first column, cut anew so that no user is in two."""
    held: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        users = batch.column(0)
        if (last_start := pc.index(users, users[-1]).as_py()) > 0:
            yield pa.Table.from_batches([*held, batch[:last_start]])
            held, batch = [], batch[last_start:]
        held.append(batch)
    if held:
        yield pa.Table.from_batches(held)
