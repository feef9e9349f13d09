"""Causal forests."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Bunch

from . import _boscage, _targets
from ._boscage import Model, Report
from ._columns import Array, array_of, factorize
from ._diagnosed import Diagnosed, Estimate
from ._docstrings import documented
from ._snapshots import all_at_once, on_snapshot
from ._targets import Examples


@documented
class CausalForest(Diagnosed):
    """How the effect of a treatment on an outcome varies with the features. Its defaults are grf's.

    The effects are causal only if the features hold every confounder.
    """

    _kind = "causal"
    _forms: ClassVar = {}
    _own_docs: ClassVar = {
        "min_samples_leaf": (
            "int",
            "The fewest rows of a child on each side of the mean treatment.",
        ),
        "max_features": (
            '"sqrt", "log2", int, float or None',
            "The features that a node tries. None is 20 more than their square root.",
        ),
        "oob_prediction_": ("ndarray", "Each training row's effect, out of bag."),
        "scores_": ("dict", "The average effect, the test of heterogeneity and Qini, out of bag."),
    }

    def __init__(
        self,
        n_estimators: int = 2000,
        *,
        min_samples_leaf: int = 5,
        max_features: float | str | None = None,
        max_depth: int | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        categorical_features: Any = None,
    ) -> None:
        self._keep(locals())

    @all_at_once
    def fit(
        self, X: Any, y: Any, treatment: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Columns may hold numbers, text, categories, booleans or dates, and missing values.
        y : array-like of shape (n_samples,)
            The outcome.
        treatment : array-like of shape (n_samples,)
            Booleans or numbers. An effect is the change in the outcome for one more unit.
        sample_weight : array-like of shape (n_samples,), optional
        groups : array-like of shape (n_samples,), optional
            Clusters, such as schools. They are drawn whole, and standard errors allow for them.
        """
        return self._fit(self._examples(X, (y, treatment, groups), sample_weight))

    @on_snapshot
    def predict(self, X: Any) -> Array:
        """Each row's effect. For the training rows, use `oob_prediction_`."""
        return self._model.predict(self._table(X), self.n_jobs)

    @on_snapshot
    def predict_interval(self, X: Any, coverage: float = 0.95) -> Array:
        """A confidence interval for each row's effect, as rows of low and high."""
        ends = self._model.predict_interval(self._table(X), coverage, self.n_jobs)
        return ends.reshape(-1, 2)

    @on_snapshot
    def predict_oob(
        self, X: Any, y: Any, treatment: Any, sample_weight: Any = None, groups: Any = None
    ) -> Array:
        """For all that `fit` was given, each row's effect and its standard error, out of bag."""
        examples = self._examples(X, (y, treatment, groups), sample_weight, self._model)
        return _boscage.effects_out_of_bag(self._model, examples, self.n_jobs)

    def average_treatment_effect(self) -> Estimate:
        """The doubly robust mean effect over the training rows, and its standard error."""
        if "average_effect" not in (scores := self._scores(None)):
            raise ValueError("too few rows were out of bag for an average effect; see fit's notice")
        return scores["average_effect"]

    @on_snapshot
    def evaluate(
        self, X: Any, y: Any, treatment: Any, sample_weight: Any = None, groups: Any = None
    ) -> dict[str, Estimate]:
        """What `scores_` holds, for other rows."""
        return self._scores(self._examples(X, (y, treatment, groups), sample_weight, self._model))

    def permutation_importance(  # type: ignore[override]
        self, X: Any, y: Any, treatment: Any, *, clusters: Any = None, **options: Any
    ) -> Bunch:
        """How much each column explains of the effects, with the options of any forest's.

        `clusters` are the `groups` of `fit`.
        """
        return super().permutation_importance(X, (y, treatment, clusters), **options)

    def report(  # type: ignore[override]
        self, X: Any, y: Any, treatment: Any, sample_weight: Any = None, groups: Any = None
    ) -> Report:
        """One HTML page about the effects on the training rows, or on new ones."""
        return super().report(X, (y, treatment, groups), sample_weight)

    def _examples(
        self, X: Any, y: Any, sample_weight: Any, earlier: Model | None = None
    ) -> Examples:
        outcome, treatment, groups = y
        examples = super()._examples(X, outcome, sample_weight, earlier)
        name = getattr(treatment, "name", None)
        name, values = name if isinstance(name, str) and name else "treatment", array_of(treatment)
        if len(examples.targets) > 1 or values.ndim != 1:
            raise ValueError("y and treatment must each have one value for each row")
        try:
            targets: list[Any] = [*examples.targets, _targets.values_of(name, values)]
        except ValueError as error:
            if not isinstance(first := values[:1].tolist()[0], str):
                raise
            remedy = f"compare it with the treated label, as in `treatment == {first!r}`"
            raise ValueError(f"the treatment is text; {remedy}") from error
        if groups is not None:
            groups = factorize(array_of(groups).tolist(), "groups")[1].tolist()
        return replace(examples, targets=targets, groups=groups)
