"""What scikit-learn lets early stopping look at: rows that are given apart, and any scorer."""

from collections.abc import Callable, Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing

from . import _boscage, _targets
from ._columns import Array, array_of
from ._libraries import library_of
from ._tables import frame_of
from ._targets import Classes, Examples

Data = tuple[Any, Any, Any]
"""X, y and any weights."""


def stacked(training: Data, validation: Data, estimator: Any) -> Data:
    """The training rows, and then those for validation."""
    (X, y, weights), (X_val, y_val, weights_val) = training, validation
    if X_val is None or y_val is None:
        given, absent = ("X_val", "y_val") if y_val is None else ("y_val", "X_val")
        raise ValueError(f"{given} is provided, but {absent} was not provided.")
    _check_alike(X, X_val)
    labels = array_of(y), array_of(y_val)
    for rows, own, name in zip((X, X_val), labels, ("X and y", "X_val and y_val"), strict=True):
        if (n_rows := _count_rows(rows)) != len(own):
            raise ValueError(f"{name} have inconsistent numbers of samples: {n_rows}, {len(own)}")
    if is_classifier(estimator):
        known, asked = (dict.fromkeys(own.ravel().tolist()) for own in labels)
        if unseen := [label for label in asked if label not in known]:
            raise ValueError(f"y_val contains previously unseen labels: {unseen[:5]}")
    if weights is not None or weights_val is not None:
        both = zip((weights, weights_val), labels, strict=True)
        parts: Any = [_targets.weights_of(1.0 if it is None else it, len(own)) for it, own in both]
        weights = np.concatenate(parts)
    return _stacked_rows(X, X_val), _stacked_rows(y, y_val), weights


def _check_alike(X: Any, X_val: Any) -> None:
    """Raises unless their columns can be matched by name, or by position in an array."""
    (form, names), (form_val, names_val) = _form_of(X), _form_of(X_val)
    if form != form_val and {form, form_val} != {"a pandas frame", "an array"}:
        raise TypeError(f"X is {form} and X_val is {form_val}; expected both in one form")
    if form == form_val and (absent := [name for name in names if name not in names_val]):
        raise ValueError(f"X_val has no column `{absent[0]}`")


def _form_of(X: Any) -> tuple[str, dict[Any, Any]]:
    """What holds some rows, and the names of their columns."""
    if scipy.sparse.issparse(X):
        return "an array", {}
    if isinstance(X, Mapping):
        return "a dict", dict(X)
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        return "a list of dicts", {name: None for row in X for name in row}
    if nw.dependencies.is_into_dataframe(X):
        return f"a {library_of(X)} frame", dict.fromkeys(nw.from_native(X, eager_only=True).columns)
    return "an array", {}


def _count_rows(X: Any) -> int:
    if hasattr(X, "shape"):
        return int(X.shape[0])
    return frame_of(X).shape[0] if isinstance(X, Mapping) else len(X)


def _stacked_rows(first: Any, second: Any) -> Any:
    if scipy.sparse.issparse(first):
        return scipy.sparse.vstack([first, second], format="csr")
    if isinstance(first, Mapping):
        return {name: _stacked_rows(values, second[name]) for name, values in first.items()}
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return [*first, *second]
    if nw.dependencies.is_pandas_series(first):
        return _stacked_rows(first.to_frame(0), array_of(second).reshape(-1, 1))[0].rename(
            first.name
        )
    if nw.dependencies.is_pandas_dataframe(first):
        import pandas

        if not nw.dependencies.is_pandas_dataframe(second):
            second = pandas.DataFrame(array_of(second), columns=first.columns).infer_objects()
        whole = pandas.concat([first, second[first.columns]], ignore_index=True)
        # Categories with other levels are joined as plain values.
        for name, dtype in first.select_dtypes("category").dtypes.items():
            whole[name] = whole[name].astype("category")
            if dtype.ordered:
                whole[name] = whole[name].cat.set_categories(dtype.categories, ordered=True)
        return whole
    if nw.dependencies.is_into_dataframe(first) and nw.dependencies.is_into_dataframe(second):
        top, bottom = (nw.from_native(part, eager_only=True) for part in (first, second))
        return nw.concat([top, bottom.select(top.columns)]).to_native()
    return np.concatenate([array_of(first), array_of(second)])


def stopping_loss(
    estimator: Any, X: Any, examples: Examples, loss: str
) -> Callable[[Array, Array], float] | None:
    """The negative of the estimator's `scoring`, of some rows and their margins."""
    if isinstance(estimator.scoring, str) and estimator.scoring == "loss":
        return None
    scorer, target = check_scoring(estimator, estimator.scoring), examples.targets[0]
    X = X.tocsr() if scipy.sparse.issparse(X) else X

    def of_rows(rows: Array, margins: Array) -> float:
        rows = rows.astype(np.intp)
        features = _picked(X, rows)
        stage: _Stage
        if isinstance(target, Classes):
            shares = _boscage.apply_link(loss, len(target.classes), margins)
            stage = _ClassifierStage(features, margins, shares, target.classes)
            actual = target.classes[target.codes[rows]]
        else:
            stage = _RegressorStage(features, margins, _boscage.apply_link(loss, 0, margins), None)
            actual = target.values[rows]
        extras = {} if examples.weights is None else {"sample_weight": examples.weights[rows]}
        return -float(scorer(stage, features, actual, **extras))

    return of_rows


def _picked(X: Any, rows: Array) -> Any:
    if isinstance(X, Mapping):
        return {name: _picked(values, rows) for name, values in X.items()}
    # scikit-learn 1.6 cannot pick rows of pyarrow's tables.
    return X.take(rows) if library_of(X) == "pyarrow" else _safe_indexing(X, rows)


class _Stage(BaseEstimator):
    """Stands for a model in the making, which has predicted some rows already."""

    def __init__(self, X: Any, margins: Array, predictions: Array, classes_: Any) -> None:
        self.X, self.margins, self.predictions, self.classes_ = X, margins, predictions, classes_

    def _for(self, X: Any, values: Array) -> Array:
        if X is not self.X:
            raise ValueError("During early stopping, a scorer can predict only the X it is given")
        return values


class _ClassifierStage(ClassifierMixin, _Stage):
    def predict_proba(self, X: Any) -> Array:
        return self._for(X, self.predictions)

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def decision_function(self, X: Any) -> Array:
        return self._for(X, self.margins[:, 0] if self.margins.shape[1] == 1 else self.margins)


class _RegressorStage(RegressorMixin, _Stage):
    def predict(self, X: Any) -> Array:
        return self._for(X, self.predictions[:, 0])
