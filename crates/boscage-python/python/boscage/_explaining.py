"""SHAP values, reasons in words and partial dependence, for every estimator."""

from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.utils import Bunch

from . import _targets
from ._boscage import DEPENDENCE_ROWS, Explainer, Model, Table
from ._columns import Array
from ._snapshots import on_snapshot
from ._tables import frame_of_columns


class Reason(NamedTuple):
    """What one cell of a row did to its prediction."""

    column: str
    value: str
    """The cell in words."""
    effect: float
    """Its SHAP value."""


class Explanation(NamedTuple):
    """One row's prediction with its top reasons. It prints as its sentence."""

    sentence: str
    label: Any
    """The class whose probability is explained; `None` for regression."""
    prediction: float
    expected_value: float
    reasons: list[Reason]

    def __str__(self) -> str:
        return self.sentence


class Explaining:
    """What an estimator says of why it predicts as it does."""

    if TYPE_CHECKING:

        @property
        def _model(self) -> Model: ...
        @property
        def _n_jobs(self) -> int | None: ...
        def _table(self, X: Any) -> Table: ...

    @property
    @on_snapshot
    def expected_value_(self) -> Any:
        """The mean prediction for the training rows, from which `shap_values` start.

        It is a number, or has one for each class or output, as a row of a prediction does. For
        boosting it is a mean of margins, as `shap_values` describes.
        """
        values = self._like_a_prediction(Explainer.expected_value(self._model))
        return float(values) if isinstance(values, np.ndarray) and values.ndim == 0 else values

    @on_snapshot
    def shap_values(self, X: Any) -> Any:
        """What each column adds to each row's prediction: exact path-dependent SHAP values.

        With `expected_value_`, a row's values add up to `predict`, or for classes `predict_proba`
        before any calibration.
        For boosting they add up to the margin: `decision_function`, which for two classes needs no
        last axis, or under the Poisson and gamma losses the logarithm of `predict`.
        For a causal forest they add up to the effect. That is a ratio of means over the trees, so
        they are the means' exact values, combined by the chain rule.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The columns are those of `X` in its order, with zeros for any that the model does not
            read; for dicts, they are the model's.
            Classes or several outputs add a last axis; with both there is a list of arrays.
        """
        return self._like_a_prediction(self._in_columns_of(X, self._explainer(X).shap_values()))

    @on_snapshot
    def reasons(
        self, X: Any, top: int = 3, *, label: Any = None, output: int = 0
    ) -> list[Explanation]:
        """Each row's prediction, with the cells that moved it most.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        top : int, default=3
            The most reasons for a row.
        label : optional
            The class whose probability is explained; by default `positive_class_`, or without
            one each row's predicted class.
        output : int, default=0
            Which of several outputs is explained.

        Returns
        -------
        list of (sentence, label, prediction, expected_value, reasons)
            Each prints as its sentence. A reason is a `(column, value, effect)`.
        """
        outputs = self._model.outputs
        _check("top", top, top >= 0, "at least 0")
        _check("output", output, 0 <= output < len(outputs), f"from 0 to {len(outputs) - 1}")
        texts = outputs[output]["labels"]
        labels = list(self._classes(output)) if texts else []
        _check("label", label, label is None or label in labels, "one of the model's classes")
        chosen = None if label is None else labels.index(label)
        label_of = dict(zip(texts, labels, strict=True))
        rows = self._explainer(X).reasons(top, output, chosen)
        return [
            Explanation(words, label_of.get(text), number, start, list(map(Reason._make, reasons)))
            for words, text, number, start, reasons in rows
        ]

    @on_snapshot
    def partial_dependence(
        self,
        X: Any,
        feature: str | int,
        *,
        grid_resolution: int = 100,
        values: Any = None,
        sample_weight: Any = None,
        max_rows: int | None = DEPENDENCE_ROWS,
    ) -> Bunch:
        """The mean prediction for the rows when all are given each value of one column in turn.

        Up to `max_rows`, it is `sklearn.inspection.partial_dependence` with `method="brute"`.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        feature : str or int
            The column's name, or its position in `X`.
        grid_resolution : int, default=100
            A column with more values gets this many: numbers evenly spaced from the 5th to the 95th
            percentile, times that occur, or the commonest levels. A missing value comes last.
        values : array-like of shape (n_points,), optional
            The grid, in place of that one.
        sample_weight : array-like of shape (n_samples,), optional
        max_rows : int or None, default=10000
            Of more rows, this many are drawn, in proportion to their weight. `None` takes all.

        Returns
        -------
        Bunch
            `grid_values` is a list of the one grid, with levels as text. `average` has shape
            (n_outputs, n_points) or (n_classes, n_points), and of two classes only the second's
            row. For several outputs of classes it is a list of such arrays.
        """
        _check("grid_resolution", grid_resolution, grid_resolution >= 2, "at least 2")
        table = self._table(X)
        explainer, positions = Explainer(self._model, table, self._n_jobs), self._positions(X)[0]
        names = self._model.names or list(map(str, _names_of(X)))
        known: list[Any] = names if isinstance(feature, str) else positions
        _check("feature", feature, feature in known, "the name or position of a model's column")
        column = known.index(feature)
        given = None if values is None else self._grid(values, column)
        weights = _targets.weights_of(sample_weight, table.shape[0])
        most = table.shape[0] + 1 if max_rows is None else max_rows
        _check("max_rows", most, isinstance(most, Integral) and most >= 1, "a count, or None")
        most = min(most, table.shape[0] + 1)
        kind, grid, means = explainer.partial_dependence(
            column, given, grid_resolution, weights, most
        )
        average = [
            each.T[1:] if each.shape[1] == 2 and self._model.task == "classification" else each.T
            for each in self._by_classes(means)
        ]
        return Bunch(
            grid_values=[_array_of_grid(kind, grid)],
            average=average if len(average) > 1 else average[0],
        )

    def _explainer(self, X: Any) -> Explainer:
        return Explainer(self._model, self._table(X), self._n_jobs)

    def _positions(self, X: Any) -> tuple[list[int], int]:
        """Where `X` has each of the model's columns, and how many it has."""
        model, names = self._model, _names_of(X)
        if model.has_names and any(isinstance(name, str) for name in names):
            return model.positions(list(map(str, names))), len(names)
        return list(range(model.n_columns)), model.n_columns

    def _in_columns_of(self, X: Any, values: Array) -> Array:
        """SHAP values of the model's columns, moved to where `X` has those."""
        positions, n_columns = self._positions(X)
        if positions != list(range(n_columns)):
            in_model_order, values = values, np.zeros((len(values), n_columns, values.shape[2]))
            values[:, positions] = in_model_order
        return values

    def _grid(self, values: Any, column: int) -> Table:
        _check("values", values, np.ndim(values) == 1, "a list of the column's values")
        name = names[column] if (names := self._model.names) else f"x{column}"
        frame = frame_of_columns({name: values})
        if np.asarray(values).dtype.kind == "f" and column not in self._model.categorical:
            # They are as the model's own grid has them: a duration's are seconds.
            return frame.guess([], [], 1)
        return self._model.read_column(frame, column)

    def _classes(self, output: int) -> Array:
        classes: Any = vars(self)["classes_"]
        labels: Array = classes[output] if isinstance(classes, list) else classes
        return labels

    def _by_classes(self, values: Array) -> list[Array]:
        """The last axis cut into the classes of each output. Outputs of numbers stay together."""
        n_classes = [len(output["labels"]) for output in self._model.outputs]
        return np.split(values, np.cumsum(n_classes[:-1]), axis=-1) if n_classes[0] else [values]

    def _needs_axis(self, values: Array) -> bool:
        """One number, or the one log-odds of two classes, does not. A lone class keeps its own."""
        return values.shape[-1] > 1 or len(self._model.outputs[0]["labels"]) == 1

    def _like_a_prediction(self, values: Array) -> Any:
        if not self._needs_axis(values):
            return values[..., 0]
        parts = self._by_classes(values)
        return parts if len(parts) > 1 else parts[0]


def _check(name: str, value: Any, is_right: bool, expected: str) -> None:
    if not is_right:
        raise ValueError(f"{name} is {value!r}; expected {expected}")


def _names_of(X: Any) -> list[Any]:
    """The labels of all the columns of a frame."""
    if hasattr(X, "column_names") or not hasattr(X, "columns"):
        return list(getattr(getattr(X, "schema", None), "names", []))
    return list(X.columns)


def _array_of_grid(kind: str, values: list[Any]) -> Array:
    if kind == "time":
        return np.asarray(np.round(np.array(values) * 1e6), "datetime64[us]")
    if kind == "time of day":
        return np.array([time and time.time() for time in _array_of_grid("time", values).tolist()])
    return np.array(values, object if kind == "categorical" else None)
