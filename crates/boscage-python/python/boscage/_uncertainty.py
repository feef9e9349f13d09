"""How far to trust a prediction: quantiles, intervals and sets of labels."""

from typing import Any

import numpy as np

from ._columns import Array
from ._estimator import Classifier, Regressor
from ._snapshots import on_snapshot


class Quantiles(Regressor):
    """Quantile regression, from the training targets that share a row's leaves."""

    @on_snapshot
    def predict_quantiles(self, X: Any, quantiles: Any) -> Array:
        """Quantiles of each row's target (Meinshausen, 2006).

        Each is the least training target with that share of the weight at or below it. They are
        estimates: for a range with a known coverage, see a forest's `predict_interval`.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        quantiles : float or array-like of shape (n_quantiles,)
            From 0 to 1, in any order.

        Returns
        -------
        ndarray of shape (n_samples, n_quantiles) or (n_samples, n_outputs, n_quantiles)
            The last axis is absent if `quantiles` is one number.
        """
        asked = np.asarray(quantiles, dtype=np.float64)
        if asked.ndim > 1:
            raise ValueError(f"quantiles has shape {asked.shape}; expected a number or a list")
        found = self._model.predict_quantiles(
            self._new_rows(X), asked.ravel().tolist(), self._n_jobs
        )
        found = found[:, 0] if self.n_outputs_ == 1 else found
        return found if asked.ndim else found[..., 0]


class Intervals(Regressor):
    """Prediction intervals, calibrated on rows that the trees did not see."""

    @on_snapshot
    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """A range around each prediction, in a forest wider where the trees disagree.

        A forest needs `oob_score=True`, and boosting `tune=True` or early stopping.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        coverage : float
            The share of new rows, like those of training, whose target is to be in its range.

        Returns
        -------
        ndarray of shape (n_samples, 2) or (n_samples, n_outputs, 2)
            The low and the high end.
        """
        ends = self._model.predict_interval(self._new_rows(X), coverage, self._n_jobs)
        return ends[:, 0] if self.n_outputs_ == 1 else ends


class LabelSets(Classifier):
    """Sets of labels, calibrated on rows that the trees did not see."""

    @on_snapshot
    def predict_set(self, X: Any, coverage: float = 0.9) -> Any:
        """Each row's likeliest class, and any other that is likely enough.

        A forest needs `oob_score=True`, and boosting `tune=True` or early stopping.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        coverage : float
            The least share of new rows, like those of training, whose class is to be in its set.

        Returns
        -------
        ndarray of bool of shape (n_samples, n_classes), or a list of one for each output
            `classes_[sets[row]]` are the labels of a row.
        """
        return self._by_output(self._model.predict_set(self._new_rows(X), coverage, self._n_jobs))
