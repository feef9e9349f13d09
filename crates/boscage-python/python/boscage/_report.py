"""Drawings of trees, and the report."""

import operator
from typing import Any, Self

from . import _boscage
from ._boscage import Drawing, Report
from ._estimator import Estimator
from ._snapshots import all_at_once, on_snapshot


class Drawings(Estimator):
    """Pictures of the trees."""

    def draw(self, tree: int = 0, max_depth: int | None = None) -> Drawing:
        """A picture of one tree, which a notebook shows. It needs no Graphviz.

        Parameters
        ----------
        tree : int
            Which tree, counted from 0.
        max_depth : int, optional
            The most splits to draw on a path. By default the tree is cut to fit a page.

        Returns
        -------
        Drawing
            It has `svg`, `dot` and `save(path)`.
        """
        for name, number in {"tree": tree, "max_depth": max_depth or 0}.items():
            if operator.index(number) < 0:
                raise ValueError(f"{name} is {number}; expected 0 or more")
        return Drawing(self._model, tree, max_depth)


class Reports(Drawings):
    """Scores, the report and recalibration, for an estimator that has a target."""

    @property
    def held_out_scores_(self) -> dict[str, float]:
        """The scores of rows that the trees did not see: out of bag, held out, or later ones."""
        return dict(_boscage.summary_of(self._model)["scores"])

    @property
    def verdict_(self) -> str | None:
        """Those scores in plain words, if there are any."""
        return _boscage.summary_of(self._model)["verdict"]

    @all_at_once
    def recalibrate(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the intervals or label sets, and any calibration, to recent rows.

        The trees stay as they are, and must not have learned from these rows.
        """
        examples = self._examples(X, y, sample_weight, self._model)
        self._model = _boscage.recalibrated(self._model, examples, self._n_jobs)
        return self

    @on_snapshot
    def report(self, X: Any, y: Any, sample_weight: Any = None, *, positive: Any = None) -> Report:
        """A page of scores and charts, which a notebook shows and `save` writes as one HTML file.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            New rows, or the training rows, which are never scored by a tree that saw them.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            For the training rows, give the weights that `fit` had.
        positive : label, optional
            The class that the curves and charts are about. By default it is `positive_class_`.

        Returns
        -------
        Report
            It has `html`, `save(path)`, `scores` and `scored_on`.
        """
        examples = self._examples(X, y, sample_weight, self._model)
        label = None if positive is None else str(positive)
        return Report(self._model, examples, self._n_jobs, label)
