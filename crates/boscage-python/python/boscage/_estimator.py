"""What every estimator does: it converts its input, and calls the compiled model."""

import os
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from . import _boscage, _parameters, _targets
from ._boscage import Frame, Model, Table
from ._columns import Array, spell
from ._importance import Importance
from ._neighbours import Neighbours
from ._nodes import decision_paths
from ._notices import warn
from ._onnx import OnnxMixin
from ._shap import ShapMixin
from ._snapshots import on_snapshot
from ._state import StateMixin
from ._tables import frame_for, frame_of, frame_of_columns, guessed
from ._targets import Classes, Examples, Values

_FEWEST_ROWS_FOR_DRIFT = 100


class Estimator(ShapMixin, Neighbours, OnnxMixin, MultiOutputMixin, StateMixin, BaseEstimator):
    """A tree or a forest, for either task."""

    _method: ClassVar[str]
    """The learner's name on the command line."""
    _fixed: ClassVar[dict[str, Any]]
    """The settings that are not among this estimator's parameters."""
    _forms: ClassVar[dict[str, list[_parameters.Form]]]
    """What the parameters may be, where that differs between estimators."""
    _FOLLOW_THE_MODEL: ClassVar[tuple[str, ...]] = ("feature_names_in_",)
    """Attributes that not every fit sets, and that must not outlive their model."""
    # Not every estimator has these parameters, nor one that was pickled before there were any such.
    text_features: Any = None
    calibrate: bool = False
    costs: dict[Any, float] | None = None
    threshold: float | None = None

    @cached_property
    def _model(self) -> Model:
        """Fitting sets an attribute of this name, which then hides this one."""
        raise NotFittedError(
            f"This {type(self).__name__} instance is not fitted yet. "
            "Call 'fit' with appropriate arguments before using this estimator."
        )

    @property
    def _n_jobs(self) -> int | None:
        return None

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the fall in impurity.

        It favours columns with many values: a row number can outrank a column that matters.
        """
        return self._model.impurity_importance()

    @on_snapshot
    def drift(self, X: Any) -> list[dict[str, Any]]:
        """The columns of new rows that have drifted from training, or lie outside its range.

        Each has `column`, its population `stability_index`, the share of rows `outside` the range,
        and a `message`. Only a model that was fitted with feature names has any.
        """
        names = ("column", "stability_index", "outside", "message")
        found = _boscage.drift(self._model, self._table(X))
        return [dict(zip(names, each, strict=True)) for each in found]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model's file, which `boscage.load`, the command line and Rust all open.

        If writing fails or is interrupted, an earlier file stays whole.
        """
        self._model.save(path)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Stores the arguments of a constructor just as they are, as scikit-learn asks."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _targets_of(self, outputs: list[tuple[str, Array]]) -> list[Values] | list[Classes]:
        raise NotImplementedError

    def _examples(
        self, X: Any, y: Any, sample_weight: Any, earlier: Model | None = None
    ) -> Examples:
        """Checks the parameters and the data."""
        owner = type(self).__name__
        _parameters.check(vars(self), _parameters.FORMS | self._forms, owner)
        if y is None:
            raise ValueError(f"{owner} requires y to be passed, but the target y is None")
        table = self._training_table(X, earlier)
        targets = self._targets_of(_targets.outputs_of(y))
        return Examples(table, targets, _targets.weights_of(sample_weight, table.shape[0]))

    def _training_table(self, X: Any, earlier: Model | None) -> Table:
        """The rows to learn from, read as any `earlier` model reads them."""
        if earlier is not None:
            return self._table(X)
        frame = frame_of(X)
        self._check_not_empty(frame)
        as_given = _parameters.chosen_columns(
            "categorical_features", self.categorical_features, frame
        )
        as_given += _parameters.chosen_columns("text_features", self.text_features, frame)
        return guessed(frame, as_given, verbatim=(), n_jobs=self._n_jobs)

    def _to_learn(self, examples: Examples, earlier: Model | None, time: Any = None) -> Examples:
        """The examples, with what only fitting needs of them."""
        if time is not None:
            time = (time, None) if isinstance(time, str) else _times(time)
        text = None if earlier else self.text_features
        return replace(
            examples,
            costs=[(spell(label), float(cost)) for label, cost in (self.costs or {}).items()],
            threshold=self.threshold,
            time=time,
            text=_parameters.chosen_columns("text_features", text, examples.table),
        )

    def _settings(self, examples: Examples, earlier: Model | None) -> dict[str, Any]:
        settings: dict[str, Any] = {"class_weight": None, "category_splits": None}
        settings |= self._fixed | vars(self) | {"method": self._method}
        settings["first_tree"], settings["seed"] = _parameters.origin_of(self.random_state)
        settings["oob_score"] = bool(settings["oob_score"])
        if isinstance(settings["class_weight"], dict | list):
            classes = [given.classes for given in examples.targets if isinstance(given, Classes)]
            classes = classes if earlier is None else _targets.labels_of(earlier)
            settings["class_weight"] = _parameters.class_factors(self.class_weight, classes)
        if self.monotonic_cst is not None:
            n_columns = examples.table.shape[1]
            settings["monotonic_cst"] = _parameters.directions(self.monotonic_cst, n_columns)
        return settings

    def _train(
        self, examples: Examples, earlier: Model | None = None, time: Any = None
    ) -> "_boscage.Training":
        verbose = bool(getattr(self, "verbose", False))
        training = _boscage.train(
            self._settings(examples, earlier),
            self._to_learn(examples, earlier, time),
            earlier,
            self._n_jobs,
            verbose,
        )
        self._adopt(training["model"])
        return training

    def _adopt(self, model: Model) -> Self:
        """Takes a model as its own, in place of any earlier one."""
        for name in self._FOLLOW_THE_MODEL:
            self.__dict__.pop(name, None)
        self._model = model
        self.n_features_in_ = model.n_columns
        self.n_outputs_ = len(model.outputs)
        if (names := model.names) is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        self.is_categorical_ = None
        if categorical := model.categorical:
            self.is_categorical_ = np.isin(np.arange(model.n_columns), categorical)
        return self

    def _table(self, X: Any) -> Table:
        """The rows to predict."""
        model = self._model
        if (table := model.plain_table(X)) is not None:
            return table
        frame = frame_for(model, X)
        if 0 in frame.shape:
            self._check_not_empty(frame)
        if not (model.has_names and frame.has_names):
            self._check_positions(frame)
        return model.read(frame, self._n_jobs)

    def _new_rows(self, X: Any) -> Table:
        """As `_table`, with a warning of drift if the rows are enough to be a batch."""
        table = self._table(X)
        if table.shape[0] >= _FEWEST_ROWS_FOR_DRIFT:
            _boscage.warn_of_drift(self._model, table)
        return table

    def _check_positions(self, table: Frame | Table) -> None:
        """For a table whose columns are matched by position."""
        model, owner = self._model, type(self).__name__
        if table.shape[1] != model.n_columns:
            raise ValueError(
                f"X has {table.shape[1]} features, "
                f"but {owner} is expecting {model.n_columns} features as input."
            )
        if table.has_names:
            message = f"X has feature names, but {owner} was fitted without feature names"
            warn(UserWarning(message))
        elif hasattr(self, "feature_names_in_"):
            message = (
                f"X does not have valid feature names, but {owner} was fitted with feature names"
            )
            warn(UserWarning(message))

    @on_snapshot
    def _apply(self, X: Any) -> Array:
        return self._model.apply(self._table(X), self._n_jobs).view(np.intp)

    @on_snapshot
    def _decision_paths(self, X: Any) -> tuple[Any, Array]:
        return decision_paths(self._model, self._table(X), self._n_jobs)

    def _check_not_empty(self, table: Frame | Table) -> None:
        for size, what in zip(table.shape, ["sample", "feature"], strict=True):
            if size == 0:
                raise ValueError(
                    f"Found array with 0 {what}(s) (shape={table.shape}) "
                    f"while a minimum of 1 is required by {type(self).__name__}."
                )


def _times(values: Any) -> tuple[str, Table]:
    if np.ndim(values) != 1:
        raise ValueError("time must be the name of a column, or a date or a number for each row")
    name = name if isinstance(name := getattr(values, "name", None), str) else "time"
    column = values if isinstance(values, np.ndarray) or hasattr(values, "iloc") else list(values)
    return name, guessed(frame_of_columns({name: column}), (), verbatim=())


class Classifier(ClassifierMixin, Importance, Estimator):
    """An estimator of classes."""

    _forms: ClassVar = {"criterion": [_parameters.one_of("gini", "entropy", "log_loss")]}

    @property
    @on_snapshot
    def positive_class_(self) -> Any:
        """Of two classes, the one that scores, curves and reasons are about; otherwise `None`.

        It is 1 or true where those are the labels, or else a class of under a quarter of the rows,
        or else the second. Arrays keep the order of `classes_`.
        """
        place = self._model.positive
        return None if place is None else self._classes(0)[place]

    @on_snapshot
    def predict(self, X: Any) -> Array:
        """The class of each row: the likeliest, unless there are `costs` or a `threshold`.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features), or dicts
            Columns are matched by name if they have names, here and in training. A dict is one
            row, and a list of dicts is several.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
        """
        codes = self._model.predict(self._new_rows(X), self._n_jobs)
        labels: Array
        if codes.ndim == 1:
            labels = self.classes_[codes]
        else:
            outputs = zip(self.classes_, codes.T, strict=True)
            labels = np.column_stack([classes[column] for classes, column in outputs])
        return labels

    @on_snapshot
    def predict_proba(self, X: Any) -> Any:
        """The probability of each class for each row, in the order of `classes_`.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or a list of one for each output
        """
        return self._by_output(self._model.predict_values(self._new_rows(X), self._n_jobs))

    def predict_log_proba(self, X: Any) -> Any:
        """The natural logarithm of `predict_proba`."""
        shares = self.predict_proba(X)
        return list(map(np.log, shares)) if isinstance(shares, list) else np.log(shares)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _by_output(self, shares: Array) -> Any:
        return (
            shares if self.n_outputs_ == 1 else np.hsplit(shares, np.cumsum(self.n_classes_[:-1]))
        )

    def _targets_of(self, outputs: list[tuple[str, Array]]) -> list[Classes]:
        return [_targets.classes_of(name, y) for name, y in outputs]

    def _adopt(self, model: Model) -> Self:
        super()._adopt(model)
        self._name_classes(_targets.labels_of(model))
        return self

    def _name_classes(self, classes: list[Array]) -> None:
        self.classes_: Any = classes if len(classes) > 1 else classes[0]
        self.n_classes_: Any = list(map(len, classes)) if len(classes) > 1 else len(classes[0])


class Regressor(RegressorMixin, Importance, Estimator):
    """An estimator of numbers."""

    _forms: ClassVar = {
        "criterion": [_parameters.one_of("squared_error", "absolute_error", "poisson")]
    }

    @on_snapshot
    def predict(self, X: Any) -> Array:
        """The predicted value of each row.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features), or dicts
            Columns are matched by name if they have names, here and in training. A dict is one
            row, and a list of dicts is several.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
        """
        return self._model.predict(self._new_rows(X), self._n_jobs)

    def _targets_of(self, outputs: list[tuple[str, Array]]) -> list[Values]:
        targets = [_targets.values_of(name, y) for name, y in outputs]
        if self.criterion == "poisson":
            _targets.check_counts(targets)
        return targets

    def _keep(self, arguments: dict[str, Any]) -> None:
        super()._keep(arguments)
        if isinstance(arguments["criterion"], str) and arguments["criterion"] == "friedman_mse":
            message = 'Value `"friedman_mse"` for `criterion` is deprecated: it is "squared_error".'
            warn(FutureWarning(message))
            self.criterion = "squared_error"
