"""One column of NumPy or pandas, in a form that the compiled module reads."""

import datetime
import decimal
import numbers
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_NUMBERS = (numbers.Real, decimal.Decimal)
_BOOLEANS = (bool, np.bool_)
_DATES = (datetime.date, np.datetime64)
_SPANS = (datetime.timedelta, np.timedelta64)


@dataclass(frozen=True)
class Levels:
    """Row `i` has `levels[codes[i]]`, or is missing if there is no such level."""

    levels: list[str]
    codes: NDArray[np.uint32]


@dataclass(frozen=True)
class Flags:
    """1 for true, 0 for false and NaN for missing."""

    flags: NDArray[np.float32]


@dataclass(frozen=True)
class Times:
    """Seconds since 1970, or NaN."""

    seconds: NDArray[np.float64]


Column: TypeAlias = Array | Levels | Flags | Times


def array_of(data: Any) -> Array:
    """As `numpy.asarray`, which alone turns the numbers of a list into text if any cell is."""
    array = np.asarray(data)
    if array.dtype.kind in "US" and isinstance(data, Sequence):
        objects = np.asarray(data, dtype=object)
        if not all(isinstance(value, str | bytes) for value in objects.flat):
            return objects
    return array


def floats(array: Array) -> Array:
    """Numbers in the narrowest float that holds them, without a copy if they are in it already."""
    fits_single = np.can_cast(array.dtype, np.float32)
    return array.astype(np.float32 if fits_single else np.float64, copy=False)


def column_of_array(values: Array, name: str, as_levels: bool = False) -> Column:
    """The column of a one-dimensional array. With `as_levels`, integers keep all their digits."""
    match values.dtype.kind:
        case "i" | "u" if as_levels:
            distinct, codes = np.unique(values, return_inverse=True)
            return Levels(distinct.astype(str).tolist(), codes.astype(np.uint32))
        case "i" | "u" | "f":
            return np.require(floats(values), requirements=["C", "A"])
        case "b":
            return Flags(values.astype(np.float32))
        case "M":
            return Times((values - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
        case "m":
            return np.asarray(values / np.timedelta64(1, "s"))
        case "O" | "U" | "S" | "T":
            return _column_of_objects(values.tolist(), name, as_levels)
        case "c":
            raise ValueError(f"Complex data not supported: column `{name}` is {values.dtype}")
    raise TypeError(_refusal(name, values.dtype))


def column_of_series(series: Any, name: str, as_levels: bool = False) -> Column:
    """The column of a pandas series."""
    pandas, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, np.dtype):
        return column_of_array(series.to_numpy(), name, as_levels)
    if isinstance(dtype, pandas.CategoricalDtype):
        return _levels(_values(dtype.categories), series.array.codes)
    if isinstance(dtype, pandas.PeriodDtype):
        return column_of_array(series.dt.start_time.to_numpy(), name)
    if dtype.kind in "iuf" and not as_levels:
        exact = np.float32 if dtype.kind == "f" and dtype.type is np.float32 else np.float64
        return column_of_array(series.to_numpy(exact, na_value=np.nan), name)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return column_of_array(series.dt.tz_localize(None).to_numpy(), name)
    try:
        codes, distinct = series.factorize()
    except NotImplementedError:
        raise TypeError(_refusal(name, dtype)) from None
    is_dictionary = hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type")
    return _column_of_distinct(_values(distinct), codes, name, as_levels or is_dictionary)


def factorize(values: Sequence[Any], name: str) -> tuple[list[Any], NDArray[np.intp]]:
    """The distinct values in order of appearance, and each row's place among them."""
    try:
        places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        odd = next((type(value) for value in values if type(value).__hash__ is None), tuple)
        raise TypeError(_refusal(name, odd.__name__)) from None
    return list(places), np.fromiter(map(places.__getitem__, values), np.intp, len(values))


def is_missing(value: Any) -> bool:
    """Whether a value is `None`, NaN, or the missing value of NumPy or pandas."""
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA) or bool(value != value)  # noqa: PLR0124


def spell(value: Any) -> str:
    """A level's text, as the library spells it: 1 and 1.0 are one level."""
    if isinstance(value, _BOOLEANS):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value + 0, trim="-")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _values(index: Any) -> list[Any]:
    """The values of a pandas index. Floats keep their width, which decides their spelling."""
    index = getattr(index, "start_time", index)  # A period is the time of its start.
    return list(index.to_numpy() if index.dtype.kind == "f" else index.tolist())


def _seconds(value: Any) -> float:
    """A duration, or the time since 1970 or since midnight on a value's own clock."""
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date(1970, 1, 1), value)
    if isinstance(value, datetime.datetime):
        value = value.replace(tzinfo=None)
    if isinstance(value, _DATES):
        value = np.array(value, "datetime64[us]") - np.datetime64(0, "s")
    return float(np.array(value, "timedelta64[us]") / np.timedelta64(1, "s"))


def _level(value: Any) -> str:
    """The level that a value has when the library reads it from a column of its own type."""
    if isinstance(value, (*_DATES, *_SPANS, datetime.time)):
        return spell(_seconds(value))
    if isinstance(value, decimal.Decimal):
        return spell(int(value) if float(value).is_integer() else float(value))
    return spell(value)


def _column_of_objects(values: Sequence[Any], name: str, as_levels: bool) -> Column:
    if not as_levels and set(map(type, values)) <= {int, float}:
        return np.array(values, np.float64)
    return _column_of_distinct(*factorize(values, name), name, as_levels)


def _column_of_distinct(distinct: list[Any], codes: Array, name: str, as_levels: bool) -> Column:
    """A column of the kind that all its values have. If any is text, all are levels."""
    if set(map(type, distinct)) == {str}:
        return _levels(distinct, codes)
    present = [None if is_missing(value) else value for value in distinct]
    types = set(map(type, present)) - {type(None)}

    def all_are(*kinds: type) -> bool:
        return all(issubclass(found, kinds) for found in types)

    def expanded(values: list[Any], dtype: str) -> Column:
        # The code -1 is missing, and takes the last entry.
        return column_of_array(np.array([*values, None], dtype)[codes], name)

    if as_levels or any(issubclass(found, str | bytes) for found in types):
        return _levels(present, codes)
    if types and all_are(*_BOOLEANS):
        return Flags(np.array([*present, None], np.float32)[codes])
    if types and all_are(*_SPANS):
        return expanded(present, "timedelta64[us]")
    if all_are(*_NUMBERS, *_BOOLEANS):
        return expanded(present, "float64")
    if all_are(*_DATES):
        local = [v.replace(tzinfo=None) if isinstance(v, datetime.datetime) else v for v in present]
        return expanded(local, "datetime64[us]")
    if all_are(datetime.time):
        return expanded([value and _seconds(value) for value in present], "float64")
    raise TypeError(_refusal(name, " and ".join(sorted(found.__name__ for found in types))))


def _levels(distinct: list[Any], codes: Array) -> Levels:
    """`None` among the distinct values is missing, and so is the code -1."""
    if set(map(type, distinct)) == {str}:
        return Levels(distinct, codes.astype(np.uint32))
    places = [-1 if value is None else place for place, value in enumerate(distinct)]
    levels = ["" if value is None else _level(value) for value in distinct]
    return Levels(levels, np.array([*places, -1]).astype(np.uint32)[codes])


def _refusal(name: str, found: object) -> str:
    return (
        f"column `{name}` holds {found}; "
        "the argument must be made of strings, numbers, booleans or dates"
    )
