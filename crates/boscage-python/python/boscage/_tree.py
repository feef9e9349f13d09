"""Single decision trees."""

from typing import Any, ClassVar, Self

import numpy as np

from ._docstrings import documented
from ._estimator import Classifier, Estimator, Regressor


class DecisionTree(Estimator):
    """One tree on all the rows."""

    _method = "tree"
    _fixed: ClassVar = {
        "n_estimators": 1,
        "bootstrap": False,
        "max_samples": None,
        "oob_score": False,
        "exact": True,
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Columns may hold numbers, text, categories, booleans or dates, and missing values.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        sample_weight : array-like of shape (n_samples,), optional
            Only the ratios matter. Weight 2 acts as two copies of a row, and 0 as its absence.
        """
        self._train(self._examples(X, y, sample_weight))
        return self


@documented
class DecisionTreeClassifier(Classifier, DecisionTree):
    """A decision tree for classes."""

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = None,
        random_state: int | np.random.RandomState | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
    ) -> None:
        self._keep(locals())


@documented
class DecisionTreeRegressor(Regressor, DecisionTree):
    """A decision tree for numbers."""

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: str | float | None = None,
        random_state: int | np.random.RandomState | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
    ) -> None:
        self._keep(locals())
