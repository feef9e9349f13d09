"""Single decision trees."""

import inspect
import traceback
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import sklearn.tree
from sklearn.base import clone
from sklearn.utils import Bunch, metadata_routing

from ._columns import Array
from ._docstrings import documented
from ._estimator import Classifier, Estimator, Regressor
from ._nodes import Tree
from ._report import Reports
from ._snapshots import all_at_once, on_snapshot
from ._uncertainty import Quantiles


class DecisionTree(Reports, Estimator):
    """One tree on all the rows."""

    _method = "tree"
    _fixed: ClassVar = {
        "n_estimators": 1,
        "bootstrap": False,
        "max_samples": None,
        "oob_score": False,
    }
    _FOLLOW_THE_MODEL = (*Estimator._FOLLOW_THE_MODEL, "tree_")

    # `check_input` is no metadata for a pipeline to route.
    __metadata_request__fit: ClassVar = {"check_input": metadata_routing.UNUSED}
    __metadata_request__predict: ClassVar = {"check_input": metadata_routing.UNUSED}

    @cached_property
    def tree_(self) -> Tree:
        """The nodes, as read-only arrays."""
        return Tree(self._model)

    @property
    def max_features_(self) -> int:
        """How many features each node tries."""
        return self._model.max_features

    @all_at_once
    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Columns may hold numbers, text, categories, booleans or dates, and missing values.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        sample_weight : array-like of shape (n_samples,), optional
            Only the ratios matter. Weight 2 acts as two copies of a row, and 0 as its absence.
        check_input : bool
            Here and in the other methods, False allows checks to be skipped. They are cheap, and
            are made all the same.
        """
        self._train(self._examples(X, y, sample_weight))
        return self

    def apply(self, X: Any, check_input: bool = True) -> Array:
        """The number of the leaf that each row ends in, as an index into `tree_`."""
        return self._apply(X)[:, 0]

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        """A sparse matrix of shape (n_samples, n_nodes) that marks the nodes each row passes."""
        return self._decision_paths(X)[0]

    def get_depth(self) -> int:
        """The number of splits on the longest path."""
        return self._model.depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self._model.n_leaves

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grow an unpruned tree, and list what `ccp_alpha` can make of it.

        Returns
        -------
        Bunch
            `ccp_alphas`, the rising values at which the tree loses leaves, and `impurities`, the
            total impurity of the leaves that each keeps.
        """
        whole = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        alphas, impurities = whole._model.pruning_path()
        return Bunch(ccp_alphas=np.array(alphas), impurities=np.array(impurities))


@documented
class DecisionTreeClassifier(Classifier, DecisionTree):
    """A decision tree for classes."""

    __metadata_request__predict_proba: ClassVar = {"check_input": metadata_routing.UNUSED}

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
        exact: bool = True,
        text_features: Any = None,
        calibrate: bool = False,
        costs: dict[Any, float] | None = None,
        threshold: float | None = None,
    ) -> None:
        self._keep(locals())

    def predict(self, X: Any, check_input: bool = True) -> Array:
        """The class of each row, of shape (n_samples,) or (n_samples, n_outputs)."""
        return Classifier.predict(self, X)

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        """The share of each of `classes_` in each row's leaf; a list for several outputs."""
        return Classifier.predict_proba(self, X)


@documented
class DecisionTreeRegressor(Quantiles, Regressor, DecisionTree):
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
        exact: bool = True,
        text_features: Any = None,
    ) -> None:
        self._keep(locals())

    def predict(self, X: Any, check_input: bool = True) -> Array:
        """The value of each row's leaf, of shape (n_samples,) or (n_samples, n_outputs)."""
        return Regressor.predict(self, X)

    @on_snapshot
    def _compute_partial_dependence_recursion(self, grid: Any, target_features: Any) -> Array:
        """What `sklearn.inspection.partial_dependence` asks of a regression tree."""
        columns: list[int | None] = np.asarray(target_features).tolist()
        if (X := _rows_of_partial_dependence()) is not None:
            column_at = {at: column for column, at in enumerate(self._positions(X)[0])}
            columns = [column_at.get(at) for at in target_features]
        return self.tree_._nodes.predict_given(np.asarray(grid, np.float64), columns)[:, 0]


def _rows_of_partial_dependence() -> Any:
    """The `X` that scikit-learn's `partial_dependence` was given, if that is the caller.

    It passes on only positions in `X`, which say nothing to a model that finds columns by name.
    """
    from sklearn.inspection import partial_dependence  # It is slow to import, and seldom needed.

    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_code is inspect.unwrap(partial_dependence).__code__:
            return frame.f_locals["X"]
    return None


# `plot_tree` and `export_text` take only what scikit-learn counts as its own trees.
sklearn.tree.DecisionTreeClassifier.register(DecisionTreeClassifier)
sklearn.tree.DecisionTreeRegressor.register(DecisionTreeRegressor)
