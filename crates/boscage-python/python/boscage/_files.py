"""Opening a model's file."""

import os
from typing import Any

from . import _boosting, _isolation, _parameters, _targets
from ._boscage import Model
from ._causal import CausalForest
from ._forest import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from ._survival import RandomSurvivalForest
from ._tree import DecisionTreeClassifier, DecisionTreeRegressor

_ESTIMATORS: dict[tuple[str, str], Any] = {
    ("forest", "classification"): RandomForestClassifier,
    ("forest", "regression"): RandomForestRegressor,
    ("extra-trees", "classification"): ExtraTreesClassifier,
    ("extra-trees", "regression"): ExtraTreesRegressor,
    ("tree", "classification"): DecisionTreeClassifier,
    ("tree", "regression"): DecisionTreeRegressor,
}


def load(path: str | os.PathLike[str]) -> Any:
    """Open a model that was saved from Python, the command line or Rust.

    The file holds only data: nothing in it is unpickled or run.

    Returns
    -------
    estimator
        A fitted estimator of the class that suits the model, with the parameters that come nearest
        to those it was fitted with.
    """
    model = Model.load(path)
    if (forest := _isolation.loaded(model)) is not None:
        return forest
    if (boosted := _boosting.loaded(model)) is not None:
        return boosted
    for diagnosed in (RandomSurvivalForest, CausalForest):
        if model.kind == diagnosed._kind:
            return diagnosed._loaded(model)
    settings = model.settings() | _targets.kept_by(model)
    settings["categorical_features"] = model.declared or None
    settings["random_state"] = _parameters.random_state_of(settings)
    if isinstance(settings["class_weight"], list):
        outputs = zip(_targets.labels_of(model), settings["class_weight"], strict=False)
        factors = [dict(zip(labels.tolist(), given, strict=False)) for labels, given in outputs]
        settings["class_weight"] = factors[0] if len(factors) == 1 else factors
    estimator = _ESTIMATORS[settings["method"], model.task]()
    own = {name: settings[name] for name in estimator.get_params() if name in settings}
    return estimator.set_params(**own)._adopt(model)
