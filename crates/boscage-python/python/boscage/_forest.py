"""Random forests and extra trees."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import DataConversionWarning
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from . import _parameters
from ._boscage import Model, decide
from ._columns import Array
from ._docstrings import documented
from ._estimator import Classifier, Estimator, Regressor
from ._members import Members
from ._notices import notify, warn
from ._report import Reports
from ._snapshots import all_at_once, on_snapshot
from ._targets import Classes, Examples, Values
from ._tree import DecisionTreeClassifier, DecisionTreeRegressor
from ._uncertainty import Intervals, LabelSets, Quantiles


class Forest(Reports, Members):
    """Many trees, each with random choices of its own."""

    _fixed: ClassVar = {"splitter": "best", "exact": False}
    _tree_class: ClassVar[Any]
    # An estimator that was pickled before there were such parameters has none of its own.
    tune: bool | Sequence[str] = False
    category_splits: str | None = None
    _FOLLOW_THE_MODEL = (
        *Estimator._FOLLOW_THE_MODEL,
        "_members",
        "_row_weights",
        "tuned_params_",
        "oob_score_",
        "oob_prediction_",
        "oob_decision_function_",
    )

    def _member(self, number: int) -> Any:
        tree = super()._member(number)
        tree.random_state = _parameters.random_state_of(tree._model.settings())
        if isinstance(tree, Classifier):
            tree._name_classes([np.arange(float(n)) for n in np.atleast_1d(tree.n_classes_)])
        return tree

    @property
    def estimator(self) -> Any:
        """An unfitted tree of the kind that the forest grows."""
        return self._tree_class(splitter="random" if self._method == "extra-trees" else "best")

    @property
    @on_snapshot
    def estimator_(self) -> Any:
        """An unfitted tree with the parameters that it shares with the fitted forest."""
        check_is_fitted(self)
        tree = self.estimator
        shared = (vars(tree).keys() & vars(self).keys()) - {
            "class_weight",
            "random_state",
            "calibrate",
            "costs",
            "threshold",
        }
        values = vars(self) | getattr(self, "tuned_params_", {})
        vars(tree).update({name: values[name] for name in shared})
        return tree

    @property
    @on_snapshot
    def estimators_samples_(self) -> list[Array]:
        """For each tree, the rows that it drew: in rising order, each as often as it was drawn."""
        if self.__sklearn_is_fitted__() and not hasattr(self, "_row_weights"):
            raise AttributeError("estimators_samples_ is not kept in a model's file")
        bags = self._model.bags(self._row_weights)
        return [np.repeat(np.arange(len(bag), dtype=np.int32), bag) for bag in bags]

    @all_at_once
    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, time: Any = None) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Columns may hold numbers, text, categories, booleans or dates, and missing values.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        sample_weight : array-like of shape (n_samples,), optional
            Only the ratios matter. A bootstrap draws rows in proportion to their weight.
        time : str or array-like of shape (n_samples,), optional
            A column of `X`, or a date or a number for each row. Scores, tuning and intervals then
            rest on later rows that are predicted from earlier ones alone.
        """
        earlier = self._model if self.warm_start and self.__sklearn_is_fitted__() else None
        examples = self._examples(X, y, sample_weight, earlier)
        if earlier is not None:
            self._check_more_trees(earlier.n_trees)
            if _parameters.to_tune(self) and not hasattr(self, "tuned_params_"):
                raise ValueError("tune cannot begin on a warm start, whose trees are not tuned")
            lacks_score = self.oob_score and not hasattr(self, "oob_score_")
            if self.n_estimators == earlier.n_trees and not lacks_score:
                return self
        if not self.bootstrap and self.max_samples is not None:
            raise ValueError(
                "`max_sample` cannot be set if `bootstrap=False`. "
                "Either switch to `bootstrap=True` or set `max_sample=None`."
            )
        if not self.bootstrap and self.oob_score:
            raise ValueError("Out of bag estimation only available if bootstrap=True")
        if len(examples.targets) == 1 and len(getattr(y, "shape", "1")) == 2:
            message = "A column-vector y was passed when a 1d array was expected."
            warn(DataConversionWarning(message))
        training = self._train(examples, earlier, time)
        self._row_weights = training["weights"] if self.bootstrap else None
        if self.oob_score and (predictions := training["out_of_bag"]) is not None:
            outputs = self._keep_out_of_bag(predictions)
            self.oob_score_ = np.nan
            if not training["is_unscored"]:
                self._score_out_of_bag(examples, outputs, predictions, training["weights"])
        return self

    def apply(self, X: Any) -> Array:
        """The number of the leaf that each row ends in, of shape (n_samples, n_estimators)."""
        return self._apply(X)

    def decision_path(self, X: Any) -> tuple[Any, Array]:
        """The nodes that each row passes.

        Returns
        -------
        indicator : sparse matrix of shape (n_samples, n_nodes)
        n_nodes_ptr : ndarray of shape (n_estimators + 1,)
            Tree `i` has the columns from `n_nodes_ptr[i]` up to `n_nodes_ptr[i + 1]`.
        """
        return self._decision_paths(X)

    def _adopt(self, model: Model) -> Self:
        super()._adopt(model)
        if tuned := model.tuned:
            chosen = {
                "max_features": model.max_features,
                "min_samples_leaf": model.settings()["min_samples_leaf"],
                "category_splits": model.category_splits,
            }
            self.tuned_params_ = {name: chosen[name] for name in tuned}
        return self

    def _settings(self, examples: Examples, earlier: Model | None) -> dict[str, Any]:
        return super()._settings(examples, earlier) | {"tune": _parameters.to_tune(self) or False}

    def _score_out_of_bag(
        self, examples: Examples, outputs: Array, predictions: Array, weights: Array | None
    ) -> None:
        has_prediction = ~np.isnan(predictions[:, 0])
        if not (has_prediction if weights is None else has_prediction[weights > 0]).all():
            notify(
                "score",
                "Some inputs do not have OOB scores: every tree saw them, so their predictions "
                "are NaN and the score leaves them out. More trees would help.",
            )
        targets: Sequence[Classes | Values] = examples.targets
        given = [self._numbered(at, target) for at, target in enumerate(targets)]
        actual, predicted = np.column_stack(given)[has_prediction], outputs[has_prediction]
        metric = self.oob_score if callable(self.oob_score) else self._default_metric
        if self.n_outputs_ == 1:
            actual, predicted = actual[:, 0], predicted[:, 0]
        self.oob_score_ = metric(actual, predicted) if len(actual) else np.nan

    def _numbered(self, output: int, target: Classes | Values) -> Array:
        """A target as the model numbers it. A row that it left out may have a label of its own."""
        if isinstance(target, Values):
            return target.values
        places = {label: at for at, label in enumerate(self._model.outputs[output]["labels"])}
        return np.array([places.get(label, -1) for label in target.labels])[target.codes]

    def _keep_out_of_bag(self, predictions: Array) -> Array:
        """Sets their attribute, and returns each row's class number or value for each output."""
        raise NotImplementedError


class ForestClassifier(LabelSets, Classifier, Forest):
    """A forest whose trees' class shares are averaged."""

    _tree_class = DecisionTreeClassifier
    _forms: ClassVar = Classifier._forms | {
        "class_weight": [
            _parameters.one_of("balanced_subsample"),
            *_parameters.FORMS["class_weight"],
        ]
    }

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
        return np.column_stack([decide(self._model, shares) for shares in outputs])


class ForestRegressor(Intervals, Quantiles, Regressor, Forest):
    """A forest whose trees' values are averaged."""

    _tree_class = DecisionTreeRegressor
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
        category_splits: str | None = None,
        tune: bool | Sequence[str] = False,
        text_features: Any = None,
        calibrate: bool = False,
        costs: dict[Any, float] | None = None,
        threshold: float | None = None,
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
        category_splits: str | None = None,
        tune: bool | Sequence[str] = False,
        text_features: Any = None,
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
        category_splits: str | None = None,
        tune: bool | Sequence[str] = False,
        text_features: Any = None,
        calibrate: bool = False,
        costs: dict[Any, float] | None = None,
        threshold: float | None = None,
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
        category_splits: str | None = None,
        tune: bool | Sequence[str] = False,
        text_features: Any = None,
    ) -> None:
        self._keep(locals())
