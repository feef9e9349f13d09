"""Arrays of values or labels, in the form that the compiled module reads."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._columns import Array, array_of, factorize, is_missing


@dataclass
class Rows:
    """Actual and predicted numbers, or classes that are numbered by their place in `labels`."""

    values: tuple[Array, Array] | None = None
    labels: list[Any] = field(default_factory=list)
    actual: Array | None = None
    predicted: Array | None = None
    probabilities: Array | None = None
    weights: Array | None = None
    positive: int | None = None
    averaged_over: list[int] | None = None
    zero_division: float = 0.0

    @property
    def n_classes(self) -> int:
        return len(self.labels)

    def class_of(self, label: Any) -> int:
        """A label's number. One that no row has becomes a class of its own."""
        if label not in self.labels:
            self.labels.append(label)
        return self.labels.index(label)

    def set_positive(self, label: Any) -> None:
        """Scores one of two labels against the other."""
        known = self.labels.copy()
        self.positive = self.class_of(label)
        if len(known) > 2:
            raise ValueError(f"there are {len(known)} labels, but this score is for two")
        if self.n_classes > 2:
            raise ValueError(f"pos_label is {label!r}; expected one of {known}")
        if self.n_classes == 1:
            self.labels.append(None)


def of_values(y_true: Any, y_pred: Any, sample_weight: Any) -> Rows:
    values = floats(_column(y_true, "y_true")), floats(_column(y_pred, "y_pred"))
    return Rows(values, weights=_weights(sample_weight))


def of_labels(y_true: Any, y_pred: Any, sample_weight: Any) -> Rows:
    """Rows whose classes are the sorted labels of either side. `y_pred` may be `None`."""
    given = {"y_true": y_true} if y_pred is None else {"y_true": y_true, "y_pred": y_pred}
    columns = [_numbered(_column(values, name), name) for name, values in given.items()]
    try:
        labels = sorted({label for own, _ in columns for label in own})
    except TypeError:
        raise ValueError("the labels mix text and numbers") from None
    places = {label: place for place, label in enumerate(labels)}

    def recoded(own: list[Any], codes: Array) -> Array:
        new = np.array([places[label] for label in own], np.uint32)
        return codes.astype(np.uint32, copy=False) if own == labels else new[codes]

    actual, *predicted = (recoded(*column) for column in columns)
    return Rows(None, labels, actual, next(iter(predicted), None), weights=_weights(sample_weight))


def of_scores(y_true: Any, y_score: Any, sample_weight: Any, labels: Any, positive: Any) -> Rows:
    """Rows with a score for the `positive` label, or with a column of them for each label."""
    rows, scores = of_labels(y_true, None, sample_weight), floats(y_score)
    if labels is not None and rows.actual is not None:
        known = np.asarray(labels).tolist()
        if known != sorted(set(known)) or not set(rows.labels) <= set(known):
            raise ValueError(f"labels is {known}; expected, in order, all of {rows.labels}")
        rows.actual = np.array(list(map(known.index, rows.labels)), np.uint32)[rows.actual]
        rows.labels = known
    if scores.ndim == 1 or scores.shape[1:] == (1,):
        later = 1 if rows.labels in ([0], [-1]) else rows.labels[-1]
        rows.set_positive(later if positive is None else positive)
    elif scores.shape[1:] != (rows.n_classes,):
        raise ValueError(
            f"the scores have the shape {scores.shape}; expected a column for each of {rows.labels}"
        )
    elif positive is not None and rows.n_classes == 2:
        rows.set_positive(positive)
    rows.probabilities = scores.ravel()
    return rows


def floats(values: Any) -> Array:
    return np.require(array_of(values), np.float64, ["C", "A", "E"])


def _weights(sample_weight: Any) -> Array | None:
    return None if sample_weight is None else floats(_column(sample_weight, "sample_weight"))


def _column(values: Any, name: str) -> Array:
    array = array_of(values)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)) or array.size == 0:
        raise ValueError(f"{name} has the shape {array.shape}; expected one column with some rows")
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values")
    return array.reshape(-1)


def _numbered(values: Array, name: str) -> tuple[list[Any], Array]:
    """The distinct labels, and each row's place among them."""
    if values.dtype.kind in "biu" and int(high := values.max()) - int(low := values.min()) < 2:
        is_high = np.empty(len(values), np.uint32)
        return sorted({low.item(), high.item()}), np.greater(values, low, out=is_high)
    if values.dtype.kind in "iuf":
        distinct = np.unique(values)
        labels, codes = distinct.tolist(), np.searchsorted(distinct, values)
    else:
        labels, codes = factorize(values.tolist(), name)
    for place, label in enumerate(labels):
        if is_missing(label) or (isinstance(label, float) and not label.is_integer()):
            row = np.argmax(codes == place)
            raise ValueError(f"{name} has {label} in row {row}; expected a label")
    return labels, codes
