"""Data frames with columns of ids, as tables of the library's."""

from collections.abc import Collection
from typing import Any

import narwhals.stable.v2 as nw

from ._boscage import Table
from ._tables import table_of


def integer_columns(data: Any, names: Collection[str]) -> list[str]:
    """The integer columns of a data frame that have one of `names`, in any letter case."""
    if not nw.dependencies.is_into_dataframe(data):
        return []
    frame, wanted = nw.from_native(data, eager_only=True), {name.lower() for name in names}
    named = [name for name in frame.columns if str(name).lower() in wanted]
    return [name for name in named if frame.get_column(name).dtype.is_integer()]


def long_ids(data: Any, keys: Collection[str]) -> list[str]:
    """The key columns with integers that a float cannot tell apart."""

    def is_long(name: str) -> bool:
        ids = nw.from_native(data, eager_only=True).get_column(name).drop_nulls()
        return len(ids) > 0 and max(-int(ids.min()), int(ids.max())) >= 2**53

    return list(filter(is_long, integer_columns(data, keys)))


def keyed_table(
    data: Any,
    keys: Collection[str],
    only: Collection[str] | None = None,
    exact: bool = True,
    parse: bool = False,
) -> Table:
    """The table of a data frame. Unless `exact`, long ids are not looked for, and get refused.

    With `parse`, text that is numbers or dates is read as those, in any column but the keys.
    """
    if nw.dependencies.is_polars_dataframe(data) and not exact:
        # polars converts on all its threads, and the floats are then read in place.
        casts = [nw.col(name).cast(nw.Float64) for name in integer_columns(data, keys)]
        data = nw.from_native(data).with_columns(casts).to_native()
    return table_of(
        data,
        only=only,
        levels=long_ids(data, keys) if exact else (),
        verbatim=keys if parse else None,
    )
