"""Isolation forests."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from . import _boscage, _parameters, _targets
from ._boscage import Model
from ._columns import Array
from ._estimator import Estimator
from ._members import Members
from ._notices import warn
from ._parameters import _UP_TO_ONE, _count, _number, one_of
from ._report import Drawings
from ._snapshots import all_at_once, on_snapshot
from ._tree import DecisionTreeRegressor

_USUAL_SAMPLE = 256


class IsolationForest(OutlierMixin, Drawings, Members):
    """Finds unusual rows: random splits set them apart from the rest sooner than usual ones.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_samples : "auto", int or float, default="auto"
        The rows that each tree draws: 256, a count or a share, and never more than there are.
    contamination : "auto" or float, default="auto"
        The share of the training rows, up to 0.5, that are to be outliers. With "auto", they are
        the rows whose `score_samples` is below -0.5.
    max_features : int or float, default=1.0
        The features that each tree draws: a count or a share.
    bootstrap : bool, default=False
        Whether a tree may draw a row twice.
    n_jobs : int, default=None
        The threads for fitting and scoring. `None` is every core. It never changes a result.
    random_state : int or RandomState, default=None
        The seed. An int gives the model that `--seed` gives on the command line.
    verbose : int, default=0
        Whether to show a progress bar.
    warm_start : bool, default=False
        Whether `fit` keeps the trees that there are, and adds to them. The new ones draw as many
        rows as those did.
    categorical_features : array-like of bool, int or str, default=None
        Columns that are categorical although they hold numbers. Text and categories always are.

    Attributes
    ----------
    offset_ : float
        What `decision_function` takes from `score_samples`, so that outliers are below 0.
    max_samples_ : int
        The number of rows that each tree drew.
    estimator_ : DecisionTreeRegressor
        An unfitted tree with random splits.
    estimators_ : tuple of DecisionTreeRegressor
        The trees. Each reads all the columns, and predicts a row's path length.
    estimators_features_ : list of ndarray
        The features that each tree could split.
    estimators_samples_ : list of ndarray
        The rows that each tree drew.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The names of the columns, if they had any.
    is_categorical_ : ndarray of bool, or None
        Which columns are categorical, if any is.
    """

    _method = "isolation"
    _forms: ClassVar = _parameters.FORMS | {
        "max_samples": [one_of("auto"), _count(1), _UP_TO_ONE],
        "contamination": [one_of("auto"), _number("in (0, 0.5]", lambda share: 0 < share <= 0.5)],
        "max_features": [_count(1), _UP_TO_ONE],
    }
    _FOLLOW_THE_MODEL = (*Estimator._FOLLOW_THE_MODEL, "_members", "_row_weights")

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: str | float = "auto",
        contamination: str | float = "auto",
        max_features: float = 1.0,
        bootstrap: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        categorical_features: Any = None,
    ) -> None:
        self._keep(locals())

    @all_at_once
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Columns may hold numbers, text, categories, booleans or dates, and missing values.
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
            Rows are drawn in proportion to their weight.
        """
        _parameters.check(vars(self), self._forms, type(self).__name__)
        earlier = self._model if self.warm_start and self.__sklearn_is_fitted__() else None
        table = self._training_table(X, earlier)
        weights = _targets.weights_of(sample_weight, table.shape[0])
        if earlier is not None:
            self._check_more_trees(earlier.n_trees)
        first_tree, seed = _parameters.origin_of(self.random_state)
        settings = {
            "n_estimators": self.n_estimators,
            "max_samples": self._sample_size(table.shape[0]),
            "bootstrap": bool(self.bootstrap),
            "max_features": self._features_of_a_tree(table.shape[1]),
            "contamination": None if self.contamination == "auto" else self.contamination,
            "seed": seed,
            "first_tree": first_tree,
        }
        self._adopt(
            _boscage.isolate(settings, table, weights, earlier, self.n_jobs, bool(self.verbose))
        )
        self._row_weights = None if weights is None else weights.copy()
        return self

    @on_snapshot
    def score_samples(self, X: Any) -> Array:
        """How usual each row is, from -1 to 0: the negative of the score in the original paper.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Columns are matched by name if they have names, here and in training.
        """
        return -_boscage.anomaly_scores(self._model, self._table(X), self.n_jobs)

    @on_snapshot
    def decision_function(self, X: Any) -> Array:
        """`score_samples` less `offset_`, which is below 0 for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        """-1 for each row that is an outlier, and 1 for the others."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    @property
    def feature_importances_(self) -> Array:
        """Absent, since random splits lower no impurity."""
        raise AttributeError("an IsolationForest has no feature_importances_")

    @property
    def estimator_(self) -> DecisionTreeRegressor:
        """An unfitted tree with random splits."""
        check_is_fitted(self)
        depth = (max(self.max_samples_, 2) - 1).bit_length()
        return DecisionTreeRegressor(splitter="random", max_features=1, max_depth=depth)

    @property
    @on_snapshot
    def estimators_features_(self) -> list[Array]:
        """For each tree, the features that it could split, in rising order."""
        samples = _boscage.tree_samples(self._model, getattr(self, "_row_weights", None))
        return [np.array(features or range(self.n_features_in_)) for _, features in samples]

    @property
    @on_snapshot
    def estimators_samples_(self) -> list[Array]:
        """For each tree, the rows that it drew."""
        if self.__sklearn_is_fitted__() and not hasattr(self, "_row_weights"):
            raise AttributeError("estimators_samples_ is not kept in a model's file")
        samples = _boscage.tree_samples(self._model, self._row_weights)
        return [rows.view(np.intp) for rows, _ in samples]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    def _adopt(self, model: Model) -> Self:
        isolation = _boscage.isolation_of(model)
        assert isolation is not None
        self.max_samples_, self.offset_ = isolation[0], -isolation[1]
        return super()._adopt(model)

    def _sample_size(self, n_rows: int) -> int:
        if isinstance(self.max_samples, str):
            return _USUAL_SAMPLE
        if not isinstance(self.max_samples, Integral):
            return max(1, int(self.max_samples * n_rows))
        if int(self.max_samples) > n_rows:
            message = (
                f"max_samples ({self.max_samples}) is greater than the total number of samples "
                f"({n_rows}). max_samples will be set to n_samples for estimation."
            )
            warn(UserWarning(message))
        return int(self.max_samples)

    def _features_of_a_tree(self, n_columns: int) -> int | None:
        """`None` is all of them, the parts of dates included."""
        is_count = isinstance(self.max_features, Integral)
        count = int(self.max_features if is_count else max(1, self.max_features * n_columns))
        if count > n_columns:
            raise ValueError("max_features must be <= n_features")
        return None if count == n_columns else count


def loaded(model: Model) -> IsolationForest | None:
    """The estimator of a model from a file, if that is an isolation forest."""
    if (isolation := _boscage.isolation_of(model)) is None:
        return None
    (sample_size, _, contamination), settings = isolation, model.settings()
    features = _boscage.tree_samples(model, None)[0][1]
    return IsolationForest(
        n_estimators=model.n_trees,
        max_samples="auto" if sample_size == _USUAL_SAMPLE else sample_size,
        contamination=contamination or "auto",
        max_features=min(len(features), model.n_columns) if features else 1.0,
        bootstrap=settings["max_samples"] is not None,
        random_state=_parameters.random_state_of(settings),
        categorical_features=model.declared or None,
    )._adopt(model)
