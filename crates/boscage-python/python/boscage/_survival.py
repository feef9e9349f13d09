"""Random survival forests, with scikit-survival's interface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from . import _boscage, _parameters, _targets
from ._boscage import Model
from ._columns import Array
from ._diagnosed import Diagnosed
from ._docstrings import documented
from ._snapshots import all_at_once, on_snapshot
from ._targets import Examples
from .metrics import concordance
from .metrics._survival import elapsed, times_and_events


@dataclass(frozen=True, eq=False)
class StepFunction:
    """A curve that is `y[i]` from the time `x[i]` on, and `start` before the first."""

    x: Array
    y: Array
    start: float

    def __call__(self, times: Any) -> Any:
        """Its value at a time, or at each of some."""
        return np.r_[self.start, self.y][np.searchsorted(self.x, times, side="right")]


@documented
class RandomSurvivalForest(Diagnosed):
    """A forest for times that may be right-censored, split by the log-rank test.

    `y` is a structured array, or a frame, of the event (true, or false if censored) and the time.
    """

    _kind = "survival"
    _FOLLOW_THE_MODEL = (*Diagnosed._FOLLOW_THE_MODEL, "unique_times_", "oob_score_")
    _forms: ClassVar = {"low_memory": [_parameters._BOOLEAN]}
    _own_docs: ClassVar = {
        "max_features": ('"sqrt", "log2", int, float or None', "The features that a node tries."),
        "oob_score": ("bool", "Whether to score the training rows by trees that did not see them."),
        "warm_start": (
            "bool",
            "Whether fitting again keeps the seed, and so grows the same trees.",
        ),
        "low_memory": ("bool", "It has no effect: curves are always built on demand."),
        "unique_times_": ("ndarray", "The distinct times of training, at which curves step."),
        "oob_score_": ("float", "With `oob_score`, Harrell's concordance out of bag."),
        "oob_prediction_": ("ndarray", "With `oob_score`, each row's risk score out of bag."),
        "scores_": ("dict", "With `oob_score`, each metric out of bag, with its standard error."),
    }

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 6,
        min_samples_leaf: float = 3,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        max_samples: float | None = None,
        low_memory: bool = False,
        categorical_features: Any = None,
    ) -> None:
        self._keep(locals())

    @cached_property
    def unique_times_(self) -> Array:
        return np.array(_boscage.survival_times(self._model))

    @all_at_once
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the forest. Columns may hold numbers, text, categories or dates, and gaps."""
        if self.oob_score and not self.bootstrap:
            raise ValueError("Out of bag estimation only available if bootstrap=True")
        is_warm = self.warm_start and self.__sklearn_is_fitted__()
        return self._fit(self._examples(X, y, sample_weight), self._model if is_warm else None)

    @on_snapshot
    def predict(self, X: Any) -> Array:
        """Each row's risk score: its cumulative hazard, summed over the times of all events."""
        return self._model.predict(self._table(X), self.n_jobs)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance of the risk scores."""
        return concordance(y, self.predict(X))

    def predict_survival_function(
        self, X: Any, return_array: bool = False, *, times: Any = None, oob: Any = None
    ) -> Array:
        """Each row's chance of having had no event, over time.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        return_array : bool
            Whether to give a column for each of `unique_times_`, and not a function for each row.
        times : array-like, optional
            Give a column for each of these times instead, which takes far less memory.
        oob : optional
            For the training rows, their `y`, or `(y, sample_weight)`. Each row is then predicted by
            the trees that did not see it.
        """
        return self._curves(X, "survival", return_array, times, oob)

    def predict_cumulative_hazard_function(
        self, X: Any, return_array: bool = False, *, times: Any = None, oob: Any = None
    ) -> Array:
        """Each row's cumulative hazard, with the parameters of `predict_survival_function`."""
        return self._curves(X, "hazard", return_array, times, oob)

    def predict_median_time(self, X: Any, *, oob: Any = None) -> Array:
        """The first time at which each row's survival is a half or less; NaN if it never is."""
        return self._curves(X, "median", True, [], oob)[:, 0]

    @on_snapshot
    def _curves(self, X: Any, what: str, return_array: bool, times: Any, oob: Any) -> Array:
        asked = self.unique_times_ if times is None else elapsed(np.ravel(times))
        at: Sequence[float] = asked.tolist()
        y, weights = oob if isinstance(oob, tuple) else (oob, None)
        rows = self._table(X) if y is None else self._examples(X, y, weights, self._model)
        values = _boscage.curves(self._model, rows, what, at, self.n_jobs)
        if return_array or times is not None:
            return values
        start = float(what == "survival")
        return np.array([StepFunction(self.unique_times_, row, start) for row in values])

    def _examples(
        self, X: Any, y: Any, sample_weight: Any, earlier: Model | None = None
    ) -> Examples:
        if y is None:
            return super()._examples(X, y, sample_weight, earlier)
        columns = times_and_events(y)
        examples = super()._examples(X, columns[0][1], sample_weight, earlier)
        return replace(examples, targets=[_targets.values_of(*column) for column in columns])

    def _adopt(self, model: Model) -> Self:
        super()._adopt(model)
        if self.scores_:
            self.oob_score_ = self.scores_["concordance"].value
        return self
