"""What survival and causal forests share: two targets, one prediction, and scores of their own."""

from typing import Any, ClassVar, NamedTuple, Self

from . import _boscage, _parameters, _targets
from ._boscage import Model
from ._columns import Array
from ._estimator import Estimator
from ._importance import Importance
from ._report import Reports
from ._targets import Examples, Values


class Estimate(NamedTuple):
    """A number and its standard error."""

    value: float
    standard_error: float


class Diagnosed(Importance, Reports):
    """A forest whose predictions are not of its target's form."""

    _kind: ClassVar[str]
    _method = "forest"
    _FOLLOW_THE_MODEL = (*Estimator._FOLLOW_THE_MODEL, "oob_prediction_")
    _fixed: ClassVar[dict[str, Any]] = {
        "splitter": "best",
        "exact": False,
        "criterion": "squared_error",
        "min_samples_split": 2,
        "min_weight_fraction_leaf": 0.0,
        "max_leaf_nodes": None,
        "min_impurity_decrease": 0.0,
        "ccp_alpha": 0.0,
        "bootstrap": True,
        "max_samples": None,
        "oob_score": True,
    }
    monotonic_cst = None

    @property
    def _n_jobs(self) -> int | None:
        n_jobs: int | None = self.n_jobs
        return n_jobs

    def apply(self, X: Any) -> Array:
        """The node that each row ends in, of shape (n_samples, n_estimators)."""
        return self._apply(X)

    def _targets_of(self, outputs: list[tuple[str, Array]]) -> list[Values]:
        return [_targets.values_of(name, y) for name, y in outputs]

    def _fit(self, examples: Examples, with_seed_of: Model | None = None) -> Self:
        settings = self._settings(examples, None) | {"monotonic_cst": None}
        if with_seed_of is not None:
            settings["seed"] = with_seed_of.settings()["seed"]
        model, out_of_bag = _boscage.fit_diagnosed(
            self._kind, settings, examples, self.n_jobs, bool(self.verbose)
        )
        self._adopt(model)
        if out_of_bag is not None:
            self.oob_prediction_ = out_of_bag[:, 0]
        return self

    def _adopt(self, model: Model) -> Self:
        super()._adopt(model)
        self.scores_ = self._scores(None)
        return self

    def _scores(self, examples: Examples | None) -> dict[str, Estimate]:
        found = _boscage.diagnose(self._model, examples, self.n_jobs)
        return {name: Estimate(value, error) for name, value, error in found}

    @classmethod
    def _loaded(cls, model: Model) -> Self:
        settings, estimator = model.settings(), cls()
        settings["categorical_features"] = model.declared or None
        settings["random_state"] = _parameters.random_state_of(settings)
        own = {name: settings[name] for name in estimator.get_params() if name in settings}
        loaded: Self = estimator.set_params(**own)._adopt(model)
        return loaded
