"""Metrics for right-censored times."""

from typing import Any

import numpy as np

from .. import _boscage
from .._columns import Array, array_of


def elapsed(times: Any) -> Array:
    """Times as numbers. Durations become seconds, as in any table."""
    values = array_of(times)
    if values.dtype.kind == "M":
        raise ValueError("expected the time that passed, and not a date; subtract each row's start")
    return values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values


def times_and_events(y: Any) -> list[tuple[str, Array]]:
    """The names and values of the time and of the event, from a structured array or a frame.

    The event is the column of booleans; or of only 0 and 1; or of fewer values; or else the first.
    """
    names = getattr(getattr(y, "dtype", None), "names", None)
    names = names or getattr(y, "column_names", None) or list(getattr(y, "columns", []))
    if len(names) != 2:
        raise ValueError("y must be a structured array or a frame of two: the event and the time")
    columns = [(str(name), elapsed(y[name])) for name in names]

    def is_like_an_event(column: tuple[str, Array]) -> tuple[bool, bool, int]:
        values = set(column[1].tolist())
        return column[1].dtype.kind == "b", values <= {0, 1}, -len(values)

    return sorted(columns, key=is_like_an_event, reverse=True)[::-1]


def _observed(y: Any) -> Array:
    rows = np.column_stack([values.astype(float) for _, values in times_and_events(y)])
    if not np.isin(rows[:, 1], [0, 1]).all() or not np.isfinite(rows).all():
        raise ValueError("each time must be finite, and each event true or false")
    return rows


def _metric(name: str, y: Any, predicted: Any, y_train: Any, times: list[float]) -> float:
    actual, predicted = _observed(y), np.asarray(predicted, float)
    predicted = predicted[:, None] if predicted.ndim == 1 else predicted
    shape = len(actual), len(times) if name == "brier" else 1
    if predicted.shape != shape or not np.isfinite(predicted).all():
        raise ValueError(f"expected finite predictions of shape {shape}, not {predicted.shape}")
    training = actual if y_train is None else _observed(y_train)
    return _boscage.survival_metric(name, training, actual, predicted, times)


def concordance(y: Any, risk: Any) -> float:
    """Harrell's: how often, of two rows, the one with the higher risk has the event first."""
    return _metric("harrell", y, risk, None, [])


def uno_concordance(y: Any, risk: Any, *, y_train: Any = None, tau: float = np.inf) -> float:
    """Uno's concordance of the events before `tau`. Censoring is estimated on `y_train`, or `y`."""
    return _metric("uno", y, risk, y_train, [tau])


def survival_brier_score(y: Any, survival: Any, times: Any, *, y_train: Any = None) -> float:
    """The Brier score of each row's chance of survival at a time, or its integral over several."""
    times = elapsed(np.ravel(times)).astype(float)
    if not len(times) or not (np.diff(times) > 0).all():
        raise ValueError("times must be one or more, and rising")
    return _metric("brier", y, survival, y_train, times.tolist())
