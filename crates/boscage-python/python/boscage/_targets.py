"""The target and the weights on their way in, and the labels on their way out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ._boscage import Model, Table, summary_of
from ._columns import Array, array_of, factorize, is_missing, spell

# A model's file names its labels' type, and NumPy is given none but these.
_LABEL_TYPES = re.compile(r"u?int(8|16|32|64)|float(16|32|64)|str|datetime64\[[a-zA-Z]+\]")


@dataclass(frozen=True)
class Values:
    """One output of numbers."""

    name: str
    values: NDArray[np.float64]


@dataclass(frozen=True)
class Classes:
    """One output of classes: row `i` has `classes[codes[i]]`."""

    name: str
    classes: Array
    codes: NDArray[np.uint32]

    @property
    def kind(self) -> str:
        kind = self.classes.dtype.kind
        return "boolean" if kind == "b" else "numeric" if kind in "iuf" else "categorical"

    @property
    def labels(self) -> list[str]:
        if self.classes.dtype.kind == "S":
            # Latin-1 has a character for each byte, so that any label comes back whole.
            return [label.decode("latin-1") for label in self.classes]
        return [spell(label) for label in self.classes]


@dataclass(frozen=True)
class Examples:
    """The rows to learn from."""

    table: Table
    targets: list[Values] | list[Classes]
    weights: NDArray[np.float64] | None
    groups: list[int] | None = None
    costs: Sequence[tuple[str, float]] = ()
    threshold: float | None = None
    time: tuple[str, Table | None] | None = None
    """The name of a column, of this table or else of the features."""
    text: Sequence[int] = ()
    """The positions of the columns that are declared text."""

    @property
    def label_type(self) -> str | None:
        dtypes = [target.classes.dtype for target in self.targets if isinstance(target, Classes)]
        if len({dtype.kind for dtype in dtypes}) != 1:
            return None
        return {"U": "str", "S": "bytes"}.get(dtypes[0].kind, dtypes[0].name)


def outputs_of(y: Any) -> list[tuple[str, Array]]:
    """The name and the values of each output of a target."""
    if issparse(y):
        raise ValueError("sparse multilabel-indicator for y is not supported.")
    array = array_of(y)
    if array.ndim not in (1, 2) or array.shape[1:] == (0,):
        raise ValueError(
            f"y has the shape {array.shape}; expected (n_rows,) or (n_rows, n_outputs)"
        )
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if np.ma.is_masked(y):
        raise _missing("y", np.nonzero(y.mask)[0][0])
    if array.ndim == 1:
        return [(name if isinstance(name := getattr(y, "name", ""), str) and name else "y", array)]
    names = getattr(y, "column_names", None) or getattr(y, "columns", None)
    names = [f"y{at}" for at in range(array.shape[1])] if names is None else list(map(str, names))
    return list(zip(names, array.T, strict=True))


def values_of(name: str, y: Array) -> Values:
    """One output for regression."""
    if y.dtype.kind == "O":
        y = np.array([None if is_missing(value) else value for value in y])
    try:
        values = np.require(y, np.float64, ["C", "A"])
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"the target `{name}` must be numbers: {error}") from None
    _check_finite(name, y if y.dtype.kind in "mM" else values)
    return Values(name, values)


def check_counts(outputs: list[Values]) -> None:
    """Raises what scikit-learn does for a target that the Poisson criterion cannot take."""
    for output in outputs:
        if np.any(negative := output.values < 0):
            raise ValueError(
                "Some value(s) of y are negative which is not allowed for Poisson regression. "
                f"The first is in row {np.argmax(negative)} of `{output.name}`."
            )
    if not any(output.values.any() for output in outputs):
        raise ValueError(
            "Sum of y is not strictly positive which is necessary for Poisson regression."
        )


def classes_of(name: str, y: Array) -> Classes:
    """One output for classification."""
    if y.dtype.kind in "OT":
        distinct, codes = factorize(y.tolist(), name)
        if missing := [code for code, label in enumerate(distinct) if is_missing(label)]:
            raise _missing(name, np.argmax(codes == missing[0]))
        are_texts = {isinstance(label, str) for label in distinct}
        if len(are_texts) > 1:
            raise ValueError(
                f"Unknown label type: the target `{name}` mixes text with other values"
            )
        labels = np.array(distinct, object if True in are_texts else None)
        if labels.dtype.kind == "O" and False in are_texts:
            raise ValueError(f"Unknown label type: the target `{name}` holds {type(distinct[0])}")
        classes, places = np.unique(labels, return_inverse=True)
        codes = places[codes]
    elif y.dtype.kind in "biufMUS":
        _check_finite(name, y)
        classes = np.unique(y)
        codes = np.searchsorted(classes, y)
    else:
        raise ValueError(f"Unknown label type: the target `{name}` is {y.dtype}")
    if classes.dtype.kind == "f" and np.any(classes % 1):
        raise ValueError(
            f"Unknown label type: continuous. The target `{name}` has fractions, "
            "so a regressor may be what you need"
        )
    return Classes(name, classes, codes.astype(np.uint32))


def weights_of(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    """A weight for each row, from one for each or one for all."""
    if sample_weight is None:
        return None
    try:
        weights = np.require(array_of(sample_weight), np.float64, ["C", "A"])
    except OverflowError as error:
        raise ValueError(f"sample_weight must be finite numbers: {error}") from None
    if np.isscalar(sample_weight):
        return np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}; expected ({n_rows},)")
    return weights


def labels_of(model: Model) -> list[Array]:
    """The classes of each output: of the type that `y` had, or else the one that suits them."""
    label_type = model.label_type or ""

    def labels(kind: str, labels: list[str], values: list[float]) -> Array:
        if label_type == "bytes":
            return np.array([label.encode("latin-1") for label in labels])
        if _LABEL_TYPES.fullmatch(label_type):
            return np.array(labels).astype(label_type)
        # A file's `yes` and `no` stay text, as pandas and polars read them.
        if kind == "boolean" and {label.lower() for label in labels} <= {"false", "true"}:
            return np.array(values, bool)
        if kind == "numeric":
            are_whole = all(value.is_integer() and abs(value) < 2**63 for value in values)
            return np.array(values, np.int64 if are_whole else np.float64)
        return np.array(labels, object)

    return [labels(**output) for output in model.outputs]


def kept_by(model: Model) -> dict[str, Any]:
    """The parameters that a model keeps apart from its learner's settings."""
    found = summary_of(model)
    costs = found["costs"] and dict(zip(labels_of(model)[0].tolist(), found["costs"], strict=True))
    text = found["text_columns"] or None
    return {"costs": costs, "threshold": found["threshold"], "text_features": text}


def _check_finite(name: str, y: Array) -> None:
    if y.dtype.kind in "fmM" and not np.all(is_finite := np.isfinite(y)):
        row = np.argmin(is_finite)
        if np.isnan(y[row]):
            raise _missing(name, row)
        raise ValueError(f"Input y contains infinity: the target `{name}` is {y[row]} in row {row}")


def _missing(name: str, row: object) -> ValueError:
    return ValueError(f"Input y contains NaN: the target `{name}` is missing in row {row}")
