"""Gradient boosting."""

import inspect
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags

from . import _boosting_parameters, _boscage, _parameters, _targets
from ._boscage import Model
from ._columns import Array, array_of, factorize
from ._docstrings import documented
from ._estimator import Classifier, Estimator, Regressor
from ._notices import warn
from ._report import Reports
from ._snapshots import all_at_once, on_snapshot
from ._stopping import stacked, stopping_loss
from ._targets import Classes, Examples, Values
from ._uncertainty import Intervals, LabelSets


class Boosting(Reports):
    """Small trees, each fitted to the gradients of the loss of those before it."""

    _FOLLOW_THE_MODEL = (*Estimator._FOLLOW_THE_MODEL, "_boosting", "tuned_params_")
    _own_docs: ClassVar = _boosting_parameters.DOCS

    @cached_property
    def _boosting(self) -> "_boscage.Boosting":
        found = _boscage.boosting_of(self._model)
        assert found is not None
        return found

    @property
    def _n_jobs(self) -> int | None:
        n_jobs: int | None = self.n_jobs
        return n_jobs

    @property
    def n_iter_(self) -> int:
        """The number of rounds that the model has."""
        return self._model.n_trees // self._boosting["n_margins"]

    @all_at_once
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
        groups: Any = None,
        time: Any = None,
    ) -> Self:
        """Add trees until there are `max_iter` rounds, or until they stop helping.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Columns may hold numbers, text, categories, booleans or dates, and missing values.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
        X_val, y_val, sample_weight_val : optional
            The rows that early stopping or `tune` looks at, in place of some that are drawn. With
            `tune`, the model then learns from them too.
        groups : array-like of shape (n_samples,), optional
            Rows of one group, such as a patient, are held out together.
        time : str or array-like of shape (n_samples,), optional
            A column of `X`, or a date or a number for each row. Scores, tuning, early stopping and
            intervals then rest on later rows that are predicted from earlier ones alone.
        """
        earlier = self._model if self.warm_start and self.__sklearn_is_fitted__() else None
        first_validation_row = None
        if X_val is not None or y_val is not None:
            if time is not None:
                raise ValueError("time picks the validation rows, so it takes no X_val or y_val")
            if self.early_stopping is False and not self.tune:
                raise ValueError(
                    "X_val and y_val are passed to fit while at the same time early_stopping is "
                    "False. Set it to 'auto' or True."
                )
            first_validation_row, groups = len(array_of(y)), None
            X, y, sample_weight = stacked(
                (X, y, sample_weight), (X_val, y_val, sample_weight_val), self
            )
        examples = self._examples(X, y, sample_weight, earlier)
        if len(examples.targets) == 1 and array_of(y).ndim == 2:
            message = "A column-vector y was passed when a 1d array was expected."
            warn(DataConversionWarning(message))
        if earlier is not None and self.tune:
            raise ValueError("tune=True cannot add to an earlier model; set warm_start=False")
        if earlier is not None and self.max_iter < self.n_iter_:
            raise ValueError(
                f"max_iter={self.max_iter} must be larger than or equal to "
                f"n_iter_={self.n_iter_} when warm_start==True"
            )
        settings = self._settings(examples, earlier, first_validation_row)
        loss = stopping_loss(self, X, examples, settings["loss"]) if settings["stopping"] else None
        if groups is not None:
            groups = factorize(array_of(groups).tolist(), "groups")[1].tolist()
        examples = self._to_learn(examples, earlier, time)
        model = _boscage.boost(
            settings, examples, groups, earlier, loss, self.n_jobs, bool(self.verbose)
        )
        return self._adopt(model)

    def apply(self, X: Any) -> Array:
        """The number of the leaf that each row ends in, of shape (n_samples, n_trees)."""
        return self._apply(X)

    def get_metadata_routing(self) -> Any:
        """The metadata that each method asks for, which in scikit-learn 1.10 includes `X_val`."""
        requests = super().get_metadata_routing()
        if hasattr(requests.fit, "add_auto_request"):
            requests.fit.add_auto_request("X_val", "y_val", "sample_weight_val")
        return requests

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    def _settings(
        self, examples: Examples, earlier: Model | None, first_validation_row: int | None = None
    ) -> dict[str, Any]:
        if len(examples.targets) > 1:
            raise ValueError(
                f"y should be a 1d array, got {len(examples.targets)} outputs instead."
            )
        n_rows, n_columns = examples.table.shape
        settings: dict[str, Any] = {"class_weight": None} | self.get_params(deep=False)
        settings["max_leaf_nodes"] = self.max_leaf_nodes or _boosting_parameters.NO_LIMIT
        # scikit-learn rounds a share up, and the library down. It stays a share, of any words too.
        n_tried = math.ceil(self.max_features * n_columns)
        settings["max_features"] = min(1.0, (n_tried + 0.5) / n_columns)
        if self.tune:
            defaults = inspect.signature(type(self)).parameters
            for name in _boosting_parameters.TUNABLE:
                if getattr(self, name) == defaults[name].default:
                    settings[name] = None
        if self.loss == "quantile":
            if self.quantile is None:
                raise ValueError("loss='quantile' needs a quantile between 0 and 1")
            settings["loss"] = f"quantile={float(self.quantile)!r}"
        stops = self.early_stopping
        if isinstance(stops, str):
            stops = n_rows > 10_000 or first_validation_row is not None
        settings["stopping"] = None
        if stops and not self.tune:
            settings["stopping"] = (self.n_iter_no_change, self.tol)
        settings["first_validation_row"] = first_validation_row
        settings["monotonic_cst"] = _boosting_parameters.directions(self, examples.table)
        settings["interaction_cst"] = _boosting_parameters.interactions(self, n_columns)
        if isinstance(settings["class_weight"], dict):
            classes = [given.classes for given in examples.targets if isinstance(given, Classes)]
            classes = classes if earlier is None else _targets.labels_of(earlier)
            settings["class_weight"] = _parameters.class_factors(self.class_weight, classes)
        # The same rows must be held out as before.
        if earlier is None:
            settings["seed"] = _parameters.origin_of(self.random_state)[1]
        else:
            settings["seed"] = self._boosting["settings"]["seed"]
        return settings

    def _adopt(self, model: Model) -> Self:
        super()._adopt(model)
        found = self._boosting
        self.n_trees_per_iteration_ = found["n_margins"]
        self.do_early_stopping_ = found["settings"]["stopping"] is not None
        self.train_score_ = -np.array(found["training_losses"])
        self.validation_score_ = -np.array(found["validation_losses"])
        if found["parts"]:
            names = ("max_iter", "learning_rate", "max_leaf_nodes", "random_thresholds", "weight")
            self.tuned_params_ = [dict(zip(names, part, strict=True)) for part in found["parts"]]
        return self

    def _margins(self, X: Any) -> Array:
        return _boscage.margins(self._model, self._table(X), 0, self._model.n_trees, self.n_jobs)

    @on_snapshot
    def _staged(self, X: Any, linked: bool) -> Iterator[Array]:
        """The margins, or the predictions, after each round."""
        model, table, width = self._model, self._table(X), self.n_trees_per_iteration_
        margins = base = _boscage.margins(model, table, 0, 0, self.n_jobs)
        for first in range(0, model.n_trees, width):
            with_base = _boscage.margins(model, table, first, first + width, self.n_jobs)
            margins = margins + (with_base - base)
            yield _boscage.predictions_of(model, margins) if linked else margins.copy()


@documented
class HistGradientBoostingClassifier(LabelSets, Classifier, Boosting):
    """Gradient boosting on histograms, for classes. `tune=True` chooses its settings."""

    _forms: ClassVar = _boosting_parameters.FORMS | {"loss": [_parameters.one_of("log_loss")]}

    def __init__(
        self,
        loss: str = "log_loss",
        *,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        interaction_cst: Any = None,
        warm_start: bool = False,
        early_stopping: str | bool = "auto",
        scoring: Any = "loss",
        validation_fraction: float | None = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-7,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        class_weight: Any = None,
        n_jobs: int | None = None,
        tune: bool = False,
        text_features: Any = None,
        calibrate: bool = False,
        costs: dict[Any, float] | None = None,
        threshold: float | None = None,
    ) -> None:
        self._keep(locals())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = False
        return tags

    @on_snapshot
    def decision_function(self, X: Any) -> Array:
        """The sums of the trees: the log odds of the second of two classes, or one a class."""
        return _flat(self._margins(X))

    def staged_decision_function(self, X: Any) -> Iterator[Array]:
        """`decision_function` after each round."""
        yield from map(_flat, self._staged(X, linked=False))

    def staged_predict_proba(self, X: Any) -> Iterator[Array]:
        """`predict_proba` after each round."""
        yield from self._staged(X, linked=True)

    @on_snapshot
    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` after each round."""
        for shares in self._staged(X, linked=True):
            yield self.classes_[_boscage.decide(self._model, shares)]


@documented
class HistGradientBoostingRegressor(Intervals, Regressor, Boosting):
    """Gradient boosting on histograms, for numbers. `tune=True` chooses its settings."""

    _forms: ClassVar = _boosting_parameters.FORMS | {
        "loss": [
            _parameters.one_of("squared_error", "absolute_error", "poisson", "gamma", "quantile")
        ]
    }

    def __init__(
        self,
        loss: str = "squared_error",
        *,
        quantile: float | None = None,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categorical_features: Any = "from_dtype",
        monotonic_cst: Any = None,
        interaction_cst: Any = None,
        warm_start: bool = False,
        early_stopping: str | bool = "auto",
        scoring: Any = "loss",
        validation_fraction: float | None = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-7,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        tune: bool = False,
        text_features: Any = None,
    ) -> None:
        Estimator._keep(self, locals())

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` after each round."""
        yield from map(_flat, self._staged(X, linked=True))

    def _targets_of(self, outputs: list[tuple[str, Array]]) -> list[Values]:
        return [_targets.values_of(name, y) for name, y in outputs]


def loaded(model: Model) -> Boosting | None:
    """The estimator of a model, if that is boosted."""
    if (found := _boscage.boosting_of(model)) is None:
        return None
    is_classes = model.task == "classification"
    estimator = HistGradientBoostingClassifier() if is_classes else HistGradientBoostingRegressor()
    given = _boosting_parameters.of_settings(found["settings"], model) | _targets.kept_by(model)
    own = {name: given[name] for name in estimator.get_params() if name in given}
    fitted: Boosting = estimator.set_params(**own)._adopt(model)
    return fitted


def _flat(matrix: Array) -> Array:
    return matrix[:, 0] if matrix.shape[1] == 1 else matrix
