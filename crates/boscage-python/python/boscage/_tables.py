"""Any array, data frame or sparse matrix as a table of the library's."""

import re
import sys
from collections.abc import Callable, Collection
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ._boscage import Model, Table
from ._columns import Array, array_of, column_of_array, column_of_series, floats

# Taking a frame apart costs microseconds a column; beyond this many, numbers go as one matrix.
_MOST_COLUMNS_APART = 256

# The column in which Arrow and Parquet keep a pandas index that has no name.
_ROW_LABELS = re.compile(r"__index_level_\d+__")


class UnsupportedError(NotImplementedError, ValueError):
    """Input that cannot be used, for which scikit-learn raises `NotImplementedError`."""


def table_of(
    data: Any, *, only: Collection[str] | None = None, levels: Collection[str | int] = ()
) -> Table:
    """The table of a NumPy array, a data frame, a SciPy sparse matrix or a list of rows.

    Memory is read in place where its layout allows, so it must not change while the table lives.

    Parameters
    ----------
    data : array-like, data frame or sparse matrix
        Frames of pandas, polars and pyarrow work, and any other that offers an Arrow stream.
    only : collection of str, optional
        If the columns have names, all but these, in any letter case, may be left unread.
    levels : collection of str or int, optional
        The columns, by name or position, that are categorical whatever their type.
    """
    if isinstance(data, Table):
        return data
    exact, chosen = set(only or ()), set(levels)
    wanted = {name.lower() for name in exact}
    chosen_in_any_case = {name.lower() for name in exact if name in chosen}

    def is_wanted(name: str) -> bool:
        return only is None or name.lower() in wanted

    def is_row_label(name: str) -> bool:
        return name not in exact and _ROW_LABELS.fullmatch(name) is not None

    def is_levels(position: int, name: str | None) -> bool:
        stands_in = name is not None and name not in exact and name.lower() in chosen_in_any_case
        return position in chosen or name in chosen or stands_in

    pandas, sparse = sys.modules.get("pandas"), sys.modules.get("scipy.sparse")
    if pandas and isinstance(data, pandas.DataFrame):
        return _table_of_pandas(data, is_wanted, is_levels)
    if sparse and sparse.issparse(data):
        if levels:
            raise UnsupportedError("Categorical features not supported with sparse inputs")
        return _table_of_sparse(data)
    if nw.dependencies.is_into_dataframe(data):
        frame = nw.from_native(data, eager_only=True)
        kept = [name for name in frame.columns if is_wanted(name) and not is_row_label(name)]
        if 0 < len(kept) < len(frame.columns):
            frame = frame[:, kept]
        return Table.from_arrow(_plain(frame).to_native(), is_levels)
    if nw.dependencies.is_polars_lazyframe(data):
        raise TypeError("A LazyFrame holds no data yet: call its `collect` first")
    if hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", "2d")) == 2:
        return Table.from_arrow(data, is_levels)
    return _table_of_array(data, is_levels if levels else None)


def table_for(model: Model, X: Any) -> Table:
    """A table of the columns that a model reads, of the kinds that it had."""
    names, categorical = model.names, model.categorical
    if names and _has_names(X):
        return table_of(X, only=names, levels=[names[at] for at in categorical])
    return table_of(X, levels=categorical)


def _has_names(data: Any) -> bool:
    """Whether the columns of a table will be known by name."""
    if hasattr(data, "column_names") or not hasattr(data, "columns"):
        return hasattr(data, "__arrow_c_stream__")
    return any(isinstance(label, str) for label in data.columns)


def _table_of_array(data: Any, is_levels: Callable[[int, None], bool] | None) -> Table:
    array = array_of(data)
    if np.ma.is_masked(data):
        array = np.where(data.mask, np.nan if array.dtype.kind in "biuf" else None, array)  # type: ignore[arg-type]
    _check_dimensions(array.ndim, data)
    if array.shape[1] == 0:
        return _table_of_matrix(np.empty(array.shape))
    if array.dtype.kind in "biuf" and is_levels is None:
        return _table_of_matrix(array)
    positions = range(array.shape[1])
    as_levels = {at for at in positions if is_levels and is_levels(at, None)}
    columns = [column_of_array(array[:, at], f"x{at}", at in as_levels) for at in positions]
    return Table.from_columns(columns, None, sorted(as_levels))


def _table_of_matrix(array: Array, names: list[str] | None = None) -> Table:
    matrix = floats(array)
    table = Table.from_matrix(matrix, names) or Table.from_matrix(matrix.copy(), names)
    assert table is not None
    return table


def _table_of_sparse(matrix: Any, names: list[str] | None = None) -> Table:
    _check_dimensions(matrix.ndim, matrix)
    if matrix.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    rows = matrix.tocsr()
    end = rows.indptr[-1]
    columns = np.ascontiguousarray(rows.indices[:end], np.int32).view(np.uint32)
    values = np.ascontiguousarray(rows.data[:end], np.float64)
    return Table.from_sparse(rows.shape[1], rows.indptr.astype(np.uintp), columns, values, names)


def _table_of_pandas(
    frame: Any, is_wanted: Callable[[str], bool], is_levels: Callable[[int, str | None], bool]
) -> Table:
    names = list(map(str, frame.columns.tolist())) if _has_names(frame) else None
    if names and not all(kept := list(map(is_wanted, names))) and any(kept):
        frame, names = frame.loc[:, kept], list(filter(is_wanted, names))
    positions, dtypes = range(frame.shape[1]), set(frame.dtypes)
    as_levels = {at for at in positions if is_levels(at, names[at] if names else None)}
    if not as_levels and all(
        isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes
    ):
        is_narrow = 0 < len(positions) <= _MOST_COLUMNS_APART
        if not (is_narrow and frame.iloc[:, 0].to_numpy().flags.contiguous):
            return _table_of_matrix(frame.to_numpy(), names)
    elif not as_levels and all(getattr(dtype, "fill_value", None) == 0 for dtype in dtypes):
        return _table_of_sparse(frame.sparse.to_coo(), names)
    columns = [
        column_of_series(series, str(label), at in as_levels)
        for at, (label, series) in enumerate(frame.items())
    ]
    return Table.from_columns(columns, names, sorted(as_levels))


def _plain(frame: Any) -> Any:
    """Gives Python objects a type, and puts times on their own zone's clock."""
    for name, dtype in frame.schema.items():
        if dtype == nw.Object:
            values = frame[name].to_list()
            frame = frame.with_columns(nw.new_series(name, values, backend=frame.implementation))
        elif getattr(dtype, "time_zone", None):
            frame = frame.with_columns(frame[name].dt.replace_time_zone(None))
    return frame


def _check_dimensions(n_dimensions: int, data: object) -> None:
    if n_dimensions != 2:
        raise ValueError(
            f"Expected 2D array, got a {n_dimensions}D {type(data).__name__} instead. Reshape your "
            "data with array.reshape(-1, 1) for one column, or array.reshape(1, -1) for one row."
        )
