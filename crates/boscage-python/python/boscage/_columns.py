"""The columns and cells of NumPy, pandas and Python, in forms that the compiled module reads.

Nothing here decides what a column means: the library does, in one way for every interface.
"""

import datetime
import decimal
import numbers
import sys
import uuid
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._libraries import check_release

Array: TypeAlias = NDArray[Any]

# Its kind, its seconds, and for an instant its offset from UTC and the name of its zone.
Time: TypeAlias = tuple[str, float, int | None, str | None]

_EPOCH, _SECOND = np.datetime64(0, "s"), np.timedelta64(1, "s")
_EPOCH_DAY = datetime.date(1970, 1, 1).toordinal()


def array_of(data: Any) -> Array:
    """As `numpy.asarray`, which alone turns the numbers of a list into text if any cell is."""
    array = np.asarray(_without_mask(data))
    if array.dtype.kind in "US" and isinstance(data, Sequence):
        objects = np.asarray(data, dtype=object)
        if not all(isinstance(value, str | bytes) for value in objects.flat):
            return objects
    return array


def _without_mask(data: Any) -> Any:
    """pandas' nullable numbers as NumPy's, where pandas before 2.2 would give objects."""
    dtype: Any = getattr(getattr(data, "dtype", None), "numpy_dtype", None)
    if dtype is None or dtype.kind not in "biuf":
        return data
    if not data.isna().any():
        return data.to_numpy(dtype)
    if dtype.kind == "b":
        return data
    return data.astype("Float64").to_numpy(np.float64, na_value=np.nan)


def floats(array: Array) -> Array:
    """A copy of some numbers, in the narrowest float that holds them."""
    return np.array(array, np.float32 if np.can_cast(array.dtype, np.float32) else np.float64)


def vector_of_pandas(values: Any) -> Any:
    """The array behind a series or an index: NumPy's, unless its type is one of pandas' own."""
    return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array


def plain_column(block: Any, row: int | None, name: str) -> Array | tuple[Any, ...]:
    """A vector of NumPy or pandas, or a row of a matrix, that the module cannot read as it is.

    The result is an array of floats, 64-bit integers or objects, or else one of:

    - `"arrow", chunks`
    - `"dictionary", levels, codes, is_ordered`
    - `"booleans"`, `"signed"` or `"unsigned"`, with `values, gaps`
    - `"periods", ordinals, gaps, frequency`
    - `"times"` or `"durations"`, with `seconds`
    - `"instants", seconds, zone`
    """
    values = block if row is None else block[row]
    if not isinstance(values.dtype, np.dtype):
        return _plain_extension(values, name)
    values = np.asarray(values)
    match values.dtype.kind:
        case "f":
            return floats(values)
        case "i":
            return values.astype(np.int64)
        case "u" | "b":
            return _with_gaps(values, np.zeros(len(values), bool))
        case "M":
            return "times", _seconds(values - _EPOCH)
        case "m":
            return "durations", _seconds(values)
        case "O" | "U" | "S" | "T":
            return values.astype(object)
        case "c":
            raise ValueError(f"Complex data not supported: column `{name}` is {values.dtype}")
    raise TypeError(_refusal(name, values.dtype))


def _plain_extension(values: Any, name: str) -> Array | tuple[Any, ...]:
    pandas, dtype = sys.modules["pandas"], values.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        levels, codes = vector_of_pandas(dtype.categories), values.codes.astype(np.uint32)
        return "dictionary", levels, codes, dtype.ordered
    if getattr(dtype, "storage", None) in ("pyarrow", "pyarrow_numpy"):
        chunked = values.__arrow_array__()
        check_release(chunked)
        return "arrow", chunked.chunks or [chunked.combine_chunks()]
    if isinstance(dtype, pandas.PeriodDtype):
        return "periods", values.asi8, values.isna().view(np.uint8), values.freqstr
    if isinstance(dtype, pandas.DatetimeTZDtype) and (zone := _zone_name(dtype.tz)):
        return "instants", _seconds(values.to_numpy(dtype.base) - _EPOCH), zone
    if isinstance(dtype, pandas.SparseDtype):
        return plain_column(np.asarray(values), None, name)
    if dtype.kind == "f":
        exact = np.float32 if dtype.type is np.float32 else np.float64
        return np.asarray(values.to_numpy(exact, na_value=np.nan))
    if dtype.kind in "iub":
        return _with_gaps(values.to_numpy(dtype.type, na_value=False), values.isna())
    return np.asarray(values, object)


def _with_gaps(values: Array, gaps: Array) -> tuple[str, Array, Array]:
    kind, dtype = {"b": ("booleans", "u1"), "i": ("signed", "i8"), "u": ("unsigned", "u8")}[
        values.dtype.kind
    ]
    return kind, values.astype(dtype), gaps.view(np.uint8)


def _seconds(spans: Any, second: Any = _SECOND) -> Any:
    """Durations as seconds, rounded as the library rounds Arrow's.

    A count of nanoseconds outgrows a float, so one division would let the unit change the result.
    """
    with np.errstate(invalid="ignore"):
        whole, rest = divmod(abs(spans), second)
    return np.copysign(whole + rest / second, spans / second)


def _zone_name(zone: Any) -> str | None:
    """The name of a zone of zoneinfo, pytz or dateutil, or a fixed offset as `+05:30`."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    if name := str(getattr(zone, "_filename", "")).partition("zoneinfo/")[2]:
        return name
    if (offset := zone.utcoffset(None)) is None:
        return None
    hours, minutes = divmod(int(abs(offset.total_seconds())) // 60, 60)
    return f"{'-' if offset.days < 0 else '+'}{hours:02}:{minutes:02}" if offset else "UTC"


def plain_cell(value: Any, name: str, as_level: bool) -> str | float | Time | None:
    """Any object but `None`, text or one of Python's numbers, as one of those or as a `Time`."""
    if isinstance(value, list | tuple | set | np.ndarray) and (tags := _tags(value)):
        return tags
    if not isinstance(value, Hashable):
        raise TypeError(_refusal(name, type(value).__name__))
    if is_missing(value):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return _time(value)
    if isinstance(value, np.datetime64):
        return "time", float(_seconds(value - _EPOCH)), None, None
    if isinstance(value, datetime.timedelta):
        return "duration", float(_seconds(value, datetime.timedelta(seconds=1))), None, None
    if isinstance(value, np.timedelta64):
        return "duration", float(_seconds(value)), None, None
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if (
        isinstance(value, decimal.Decimal)
        and value.adjusted() < 38
        and value == value.to_integral()
    ):
        return int(value) if value.is_finite() else float(value)
    if isinstance(value, numbers.Real | decimal.Decimal):
        return float(value)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.Period):
        return str(value)
    if as_level or isinstance(value, bytes | uuid.UUID):
        return spell(value)
    raise TypeError(_refusal(name, type(value).__name__))


def _tags(value: Any) -> str | None:
    """A list of texts or whole numbers as it prints, which is how a CSV of the table has it."""
    if getattr(value, "ndim", 1) != 1:
        return None
    items = [it.item() if isinstance(it, np.generic) else it for it in value if it is not None]
    if not all(isinstance(item, str | int) for item in items):
        return None
    return str(sorted(items, key=str) if isinstance(value, set) else items)


def _time(value: datetime.date | datetime.time) -> Time:
    days = value.toordinal() - _EPOCH_DAY if isinstance(value, datetime.date) else 0
    if not isinstance(value, datetime.datetime | datetime.time):
        return "time", days * 86_400.0, None, None
    whole = ((days * 24 + value.hour) * 60 + value.minute) * 60 + value.second
    fraction = value.microsecond / 1e6 + getattr(value, "nanosecond", 0) / 1e9
    if isinstance(value, datetime.time):
        return "time of day", whole + fraction, None, None
    if (offset := value.utcoffset()) is None:
        return "time", whole + fraction, None, None
    ahead = int(offset.total_seconds())
    return "time", whole - ahead + fraction, ahead, _zone_name(value.tzinfo)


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
    """A label's text, as the library spells it: 1 and 1.0 are one label."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        # Arithmetic would widen a float32 on NumPy 1, and so give it more digits.
        return np.format_float_positional(value, trim="-") if value else "0"
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _refusal(name: str, found: object) -> str:
    return (
        f"column `{name}` holds {found}; "
        "the argument must be made of strings, numbers, booleans or dates"
    )
