"""Random forests and extra trees."""

import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import DataConversionWarning
from sklearn.metrics import r2_score

from ._columns import Array
from ._docstrings import documented
from ._estimator import Classifier, Estimator, Regressor
from ._targets import Classes, Examples


class Forest(Estimator):
    """Many trees, each with random choices of its own."""

    _fixed: ClassVar = {"splitter": "best", "exact": False}

    @property
    def _n_jobs(self) -> int | None:
        n_jobs: int | None = self.n_jobs
        return n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Columns may hold numbers, text, categories, booleans or dates, and missing values.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        sample_weight : array-like of shape (n_samples,), optional
            Only the ratios matter. A bootstrap draws rows in proportion to their weight.
        """
        examples = self._examples(X, y, sample_weight)
        if not self.bootstrap and self.max_samples is not None:
            raise ValueError("`max_samples` cannot be set if `bootstrap=False`")
        if not self.bootstrap and self.oob_score:
            raise ValueError("Out of bag estimation only available if bootstrap=True")
        if len(examples.answers) == 1 and len(getattr(y, "shape", "1")) == 2:
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        training = self._train(examples)
        if (predictions := training["out_of_bag"]) is not None:
            self._score_out_of_bag(examples, predictions)
        return self

    def _score_out_of_bag(self, examples: Examples, predictions: Array) -> None:
        has_prediction = ~np.isnan(predictions[:, 0])
        if not has_prediction.all():
            warnings.warn(
                "Some inputs do not have OOB scores: every tree saw them, so their predictions "
                "are NaN and the score leaves them out. More trees would help.",
                stacklevel=3,
            )
        given = [a.codes if isinstance(a, Classes) else a.values for a in examples.answers]
        actual = np.column_stack(given)[has_prediction]
        predicted = self._keep_out_of_bag(predictions)[has_prediction]
        metric = self.oob_score if callable(self.oob_score) else self._default_metric
        if self.n_outputs_ == 1:
            actual, predicted = actual[:, 0], predicted[:, 0]
        self.oob_score_ = metric(actual, predicted) if len(actual) else np.nan

    def _keep_out_of_bag(self, predictions: Array) -> Array:
        """Sets their attribute, and returns each row's class number or value for each output."""
        raise NotImplementedError


class ForestClassifier(Classifier, Forest):
    """A forest whose trees' class shares are averaged."""

    @staticmethod
    def _default_metric(actual: Array, predicted: Array) -> float:
        """Accuracy, in which a row is right if all its outputs are."""
        return float((actual == predicted).reshape(len(actual), -1).all(axis=1).mean())

    def _keep_out_of_bag(self, predictions: Array) -> Array:
        outputs = self._by_output(predictions)
        self.oob_decision_function_ = outputs
        if self.n_outputs_ == 1:
            outputs = [outputs]
        elif len(set(self.n_classes_)) == 1:
            self.oob_decision_function_ = np.stack(outputs, axis=2)
        return np.column_stack([shares.argmax(axis=1) for shares in outputs])


class ForestRegressor(Regressor, Forest):
    """A forest whose trees' values are averaged."""

    _default_metric = staticmethod(r2_score)

    def _keep_out_of_bag(self, predictions: Array) -> Array:
        self.oob_prediction_ = predictions[:, 0] if self.n_outputs_ == 1 else predictions
        return predictions


@documented
class RandomForestClassifier(ForestClassifier):
    """Breiman's random forest for classes: each tree takes the best splits of a bootstrap."""

    _method = "forest"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[[Any, Any], float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
        exact: bool = False,
    ) -> None:
        self._keep(locals())


@documented
class RandomForestRegressor(ForestRegressor):
    """Breiman's random forest for numbers: each tree takes the best splits of a bootstrap."""

    _method = "forest"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[[Any, Any], float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
        exact: bool = False,
    ) -> None:
        self._keep(locals())


@documented
class ExtraTreesClassifier(ForestClassifier):
    """Extremely randomised trees for classes: thresholds are drawn at random."""

    _method = "extra-trees"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Callable[[Any, Any], float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
    ) -> None:
        self._keep(locals())


@documented
class ExtraTreesRegressor(ForestRegressor):
    """Extremely randomised trees for numbers: thresholds are drawn at random."""

    _method = "extra-trees"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Callable[[Any, Any], float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
    ) -> None:
        self._keep(locals())
