"""Any array, data frame, sparse matrix or dictionary, as a frame or a table of the library's."""

import sys
from collections.abc import Collection, Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ._boscage import Frame, Model, Table
from ._columns import Array, array_of, vector_of_pandas
from ._libraries import check_release

# The numbers of a wider data frame go as one matrix, even if each column lies in one piece.
_MOST_COLUMNS_APART = 256


class UnsupportedError(NotImplementedError, ValueError):
    """Input that cannot be used, for which scikit-learn raises `NotImplementedError`."""


def frame_of(data: Any, only: Collection[str] | None = None) -> Frame | Table:
    """The columns of some data, still to be converted. A sparse matrix is a table already.

    Memory is read in place where its layout allows, so it must not change while the result lives.

    Parameters
    ----------
    data : array-like, data frame, sparse matrix, dict or list of dicts
        Frames of pandas, polars and pyarrow work, and any other that offers an Arrow stream.
    only : collection of str, optional
        If the columns have names, all but these, in any letter case, may be left out.
    """
    if _is_dict(data):
        is_columns = all(map(_is_column, data.values()))
        return frame_of_columns(data) if is_columns else Frame.of_rows([data])
    pandas, sparse = sys.modules.get("pandas"), sys.modules.get("scipy.sparse")
    if pandas and isinstance(data, pandas.DataFrame):
        return _frame_of_pandas(data)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return Frame.of_rows([_row(row, at) for at, row in enumerate(data)])
    if isinstance(data, Table):
        return data
    if sparse and sparse.issparse(data):
        return _table_of_sparse(data)
    if isinstance(data, Mapping):
        return frame_of(dict(data))
    check_release(data)
    if nw.dependencies.is_into_dataframe(data):
        return Frame.of_arrow(_exportable(_narrowed(data, only)))
    if nw.dependencies.is_polars_lazyframe(data):
        raise TypeError("A LazyFrame holds no data yet: call its `collect` first")
    if hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", "2d")) == 2:
        return Frame.of_arrow(data)
    return _frame_of_array(data)


def frame_for(model: Model, X: Any) -> Frame | Table:
    """The rows that a model is to read."""
    if _is_dict(X) or isinstance(X, list) and X and isinstance(X[0], dict):
        if not model.has_names:
            raise ValueError(
                "The model was fitted without feature names, so it cannot read a dict: "
                "give each row as a list of its values"
            )
        return frame_of(X)
    is_exported = not hasattr(type(X), "iloc") and hasattr(X, "schema")
    return frame_of(X, model.names if is_exported else None)


def frame_of_columns(columns: Mapping[Any, Any]) -> Frame:
    """The frame of a list, an array or a series for each name."""
    arrays = [_vector(values) for values in columns.values()]
    for name, array in zip(columns, arrays, strict=True):
        if len(array) != len(arrays[0]):
            raise ValueError(f"column `{name}` has {len(array)} row(s); expected {len(arrays[0])}")
    blocks = [(np.array([at]), array) for at, array in enumerate(arrays)]
    return Frame.of_blocks(blocks, len(arrays[0]) if arrays else 0, list(map(str, columns)))


def guessed(
    frame: Frame | Table,
    categorical: Collection[str | int],
    verbatim: Collection[str] | None,
    n_jobs: int | None = None,
) -> Table:
    """The table of a frame, whose `categorical` columns are given by name or position.

    Text is read as numbers or dates where it is those, but in the columns that are `verbatim`, in
    any letter case. `None` is every column.
    """
    if isinstance(frame, Table):
        if categorical:
            raise UnsupportedError("Categorical features not supported with sparse inputs")
        return frame
    names: Any = (categorical or verbatim) and frame.names
    chosen, positions = set(categorical), range(frame.shape[1])
    declared = (
        [at for at in positions if at in chosen or names and names[at] in chosen] if chosen else []
    )
    if verbatim is None:
        return frame.guess(declared, list(positions), n_jobs)
    folded = {name.lower() for name in verbatim}
    kept = [at for at, name in enumerate(names or ()) if name.lower() in folded]
    return frame.guess(declared, kept, n_jobs)


def table_of(
    data: Any,
    *,
    only: Collection[str] | None = None,
    levels: Collection[str] = (),
    verbatim: Collection[str] | None = None,
) -> Table:
    """The table of some data that no forest reads, such as predictions to be scored.

    `only` is as in `frame_of`. `levels` and `verbatim` name columns as for `guessed`.
    """
    if only is not None and nw.dependencies.is_pandas_dataframe(data):
        data = _narrowed(data, only)
    return guessed(frame_of(data, only), levels, verbatim)


def _is_dict(data: Any) -> bool:
    """One of SciPy's sparse formats is a `dict` too."""
    return isinstance(data, dict) and not hasattr(data, "tocsr")


def _is_column(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1


def _vector(values: Any) -> Any:
    if isinstance(values, np.ndarray):
        return _unmasked(values)
    return vector_of_pandas(values) if hasattr(values, "iloc") else np.fromiter(values, object)


def _row(row: Any, number: int) -> dict[Any, Any]:
    if not isinstance(row, Mapping):
        raise TypeError(f"row {number} is a {type(row).__name__}; expected a dict, as the first is")
    return row if isinstance(row, dict) else dict(row)


def _unmasked(data: Any) -> Array:
    array = array_of(data)
    if np.ma.is_masked(data):
        return np.where(data.mask, np.nan if array.dtype.kind in "biuf" else None, array)  # type: ignore[arg-type]
    return array


def _frame_of_array(data: Any) -> Frame:
    array = _unmasked(data)
    _check_dimensions(array.ndim, data)
    if array.dtype.kind in "biuf" and not _has_long_integers(array):
        return Frame.of_matrix(array, None)
    return Frame.of_blocks([(np.arange(array.shape[1]), array.T)], len(array), None)


def _has_long_integers(array: Array) -> bool:
    """Whether floats might not tell its values apart."""
    is_wide = array.dtype.kind in "iu" and array.itemsize == 8 and array.size > 0
    return is_wide and max(int(array.max()), -int(array.min())) > 2**53


def _frame_of_pandas(frame: Any) -> Frame | Table:
    # The public ways to a column build a Series, which takes longer than predicting a row.
    blocks, names = frame._mgr.blocks, _names(frame.columns.array)
    if len(blocks) == 1 and _is_matrix(blocks[0]):
        return Frame.of_matrix(blocks[0].values.T, names)
    if blocks and all(getattr(block.dtype, "fill_value", None) == 0 for block in blocks):
        matrix = frame.sparse.to_coo()
        return _table_of_sparse(matrix, None if names is None else list(map(str, frame.columns)))
    arrays = [(block.mgr_locs.as_array, block.values) for block in blocks]
    return Frame.of_blocks(arrays, len(frame), names)


def _names(labels: Any) -> Any:
    """Columns are known by name if any of their labels is text. Arrow's are left where they are."""
    if getattr(labels.dtype, "storage", None) == "pyarrow":
        texts = labels.__arrow_array__()
        if texts.num_chunks == 1 and not texts.null_count and str(texts.type) == "large_string":
            return texts.chunk(0)
    found = np.asarray(labels).tolist()
    return found if any(isinstance(label, str) for label in found) else None


def _is_matrix(block: Any) -> bool:
    """Whether the only block of a frame is best read whole."""
    values = block.values
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "iuf":
        return False
    (n_columns, n_rows), positions = values.shape, block.mgr_locs
    if not (positions.is_slice_like and positions.as_slice == slice(0, n_columns, 1)):
        return False
    is_in_rows = n_columns > _MOST_COLUMNS_APART or not values.flags.c_contiguous
    return bool(n_rows == 1 or is_in_rows and not _has_long_integers(values))


def _table_of_sparse(matrix: Any, names: list[str] | None = None) -> Table:
    _check_dimensions(matrix.ndim, matrix)
    if matrix.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    rows = matrix.tocsr()
    end = rows.indptr[-1]
    columns = np.ascontiguousarray(rows.indices[:end], np.int32).view(np.uint32)
    values = np.ascontiguousarray(rows.data[:end], np.float64)
    return Table.from_sparse(rows.shape[1], rows.indptr.astype(np.uintp), columns, values, names)


def _narrowed(data: Any, only: Collection[str] | None) -> Any:
    """A data frame without the columns that match none of `only`, unless that is all of them."""
    if only is None:
        return data
    wanted, is_pandas = {name.strip().lower() for name in only}, hasattr(data, "iloc")
    frame = data if is_pandas else nw.from_native(data, eager_only=True)
    kept = [at for at, name in enumerate(frame.columns) if str(name).strip().lower() in wanted]
    if not 0 < len(kept) < len(frame.columns):
        return data
    return frame.iloc[:, kept] if is_pandas else frame[:, kept].to_native()


def _exportable(frame: Any) -> Any:
    """A data frame in which the types that polars exports in a way of its own are Arrow's."""
    if not nw.dependencies.is_polars_dataframe(frame):
        return frame
    polars = sys.modules["polars"]
    for name, dtype in frame.schema.items():
        if dtype == polars.Object:
            frame = frame.with_columns(polars.Series(name, frame[name].to_list()))
        if dtype == polars.Null or dtype == polars.Object and frame[name].dtype == polars.Null:
            frame = frame.cast({name: polars.Float32})
        elif str(dtype) in ("Int128", "UInt128"):
            try:
                frame = frame.cast({name: polars.Decimal(38, 0)})
            except polars.exceptions.InvalidOperationError:
                raise ValueError(f"column `{name}` has integers of over 38 digits") from None
    return frame


def _check_dimensions(n_dimensions: int, data: object) -> None:
    if n_dimensions != 2:
        raise ValueError(
            f"Expected 2D array, got a {n_dimensions}D {type(data).__name__} instead. Reshape your "
            "data with array.reshape(-1, 1) for one column, or array.reshape(1, -1) for one row."
        )
