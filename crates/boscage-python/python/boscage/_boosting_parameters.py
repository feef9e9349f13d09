"""What boosting's parameters may be and mean, and the forms that the compiled module has."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from . import _parameters, _targets
from ._boscage import Model, Table
from ._parameters import (
    _ARRAY,
    _BOOLEAN,
    _NOT_NEGATIVE,
    _UP_TO_ONE,
    NONE,
    Form,
    _count,
    _number,
    _share,
    instance,
    one_of,
)

NO_LIMIT = int(np.iinfo(np.uintp).max)

TUNABLE = (
    "max_iter",
    "learning_rate",
    "max_leaf_nodes",
    "min_samples_leaf",
    "l2_regularization",
    "max_features",
)

_MOST_COLUMNS = {"no_interactions": 1, "pairwise": 2}

FORMS = {
    "quantile": [_number("in (0, 1)", lambda level: 0 < level < 1), NONE],
    "learning_rate": [_number("above 0", lambda rate: 0 < rate < np.inf)],
    "max_iter": [_count(1)],
    "min_samples_leaf": [_count(1)],
    "l2_regularization": [_NOT_NEGATIVE],
    "max_features": [_UP_TO_ONE],
    "max_bins": [Form("an int from 2 to 255", lambda n: _count(2).accepts(n) and n <= 255)],
    "monotonic_cst": [instance("a dict", dict), _ARRAY, NONE],
    "interaction_cst": [one_of(*_MOST_COLUMNS), instance("a list of lists", list, tuple), NONE],
    "early_stopping": [one_of("auto"), _BOOLEAN],
    "scoring": [instance("a string", str), Form("a callable", callable), NONE],
    "validation_fraction": [_share("in (0, 1)", lambda share: 0 < share < 1), _count(1), NONE],
    "n_iter_no_change": [_count(1)],
    "tol": [_NOT_NEGATIVE],
    "class_weight": [one_of("balanced"), instance("a dict", dict), NONE],
    "tune": [_BOOLEAN],
}

DOCS = {
    "loss": (
        "str",
        (
            'What is minimised: "log_loss" for classes; "squared_error", "absolute_error", '
            '"quantile", "poisson" or "gamma" for numbers.'
        ),
    ),
    "quantile": ("float or None", 'The quantile that the loss "quantile" predicts.'),
    "learning_rate": ("float", "What each tree's values are multiplied by."),
    "max_iter": ("int", "The most rounds. Each adds a tree, or one for each of 3 or more classes."),
    "min_samples_leaf": ("int", "The fewest rows in a leaf."),
    "l2_regularization": ("float", "The penalty on the square of a leaf's value."),
    "max_features": ("float", "The share of the features that each node tries."),
    "max_bins": ("int", "The most bins for a numeric column. A category has one for each level."),
    "monotonic_cst": (
        "array-like of int, dict or None",
        "For each column, by position or name: 1 if predictions never fall as it rises, -1, or 0.",
    ),
    "interaction_cst": (
        '"pairwise", "no_interactions", list of lists of int, or None',
        "Which columns may meet on one path. Those in no list make one more.",
    ),
    "warm_start": ("bool", "Whether fitting again keeps the trees so far, and adds the rest."),
    "early_stopping": (
        '"auto" or bool',
        'Whether to stop once the score does. "auto" is with `X_val` or over 10,000 rows.',
    ),
    "scoring": ("str, callable or None", 'What early stopping looks at: "loss", or a scorer.'),
    "validation_fraction": (
        "float, int or None",
        "The share or number of rows held out for early stopping. None looks at training rows.",
    ),
    "n_iter_no_change": ("int", "The rounds without a better score after which boosting stops."),
    "tol": ("float", "The least rise in the score that counts."),
    "class_weight": ('"balanced", dict or None', "A factor on the weight of each class."),
    "tune": (
        "bool",
        (
            "Chooses by cross-validation the rounds, and whichever of learning_rate, "
            "max_leaf_nodes, min_samples_leaf, l2_regularization and max_features are left at "
            "their defaults. The model is then fitted to all rows, without early stopping."
        ),
    ),
    "n_iter_": ("int", "The number of rounds."),
    "n_trees_per_iteration_": ("int", "The number of trees in a round."),
    "do_early_stopping_": ("bool", "Whether early stopping was on."),
    "train_score_": ("ndarray", "With early stopping, the score at first and after each round."),
    "validation_score_": ("ndarray", "The same on the rows that were held out."),
    "held_out_scores_": ("dict", "With `tune`, early stopping or `time`, the held-out scores."),
    "verdict_": ("str or None", "Those scores in plain words."),
    "tuned_params_": ("list of dict", "With `tune`, the settings of each part of the model."),
}


def directions(estimator: Any, table: Table) -> list[int] | None:
    """The direction of each column."""
    given, names = estimator.monotonic_cst, table.names
    if isinstance(given, dict):
        if names is None:
            raise ValueError(
                f"{type(estimator).__name__} was not fitted on data with feature names. "
                "Pass monotonic_cst as an integer array instead."
            )
        if unknown := sorted(set(given) - set(names)):
            raise ValueError(
                f"monotonic_cst contains {len(unknown)} unexpected feature names: {unknown[:5]}."
            )
        given = [given.get(name, 0) for name in names]
    return None if given is None else _parameters.directions(given, table.shape[1])


def interactions(estimator: Any, n_columns: int) -> int | list[list[int]] | None:
    """The most columns on a path, or the lists of those that may share one."""
    given = estimator.interaction_cst
    if given is None or isinstance(given, str):
        return _MOST_COLUMNS.get(given or "")
    try:
        lists = [list(columns) for columns in given]
    except TypeError:
        raise ValueError(
            f"Interaction constraints must be a sequence of tuples or lists, got: {given!r}."
        ) from None
    for columns in lists:
        if not all(isinstance(at, Integral) and 0 <= int(at) < n_columns for at in columns):
            raise ValueError(
                "Interaction constraints must consist of integer indices in [0, n_features - 1] = "
                f"[0, {n_columns - 1}], specifying the position of features, got {columns!r}"
            )
    return [[int(at) for at in columns] for columns in lists]


def of_settings(settings: Mapping[str, Any], model: Model) -> dict[str, Any]:
    """The parameters that come nearest to a model's settings. Those that it chose are absent."""
    given = {name: value for name, value in settings.items() if value is not None}
    loss, _, level = settings["loss"].partition("=")
    given |= {"loss": loss.replace("-", "_"), "quantile": float(level) if level else None}
    if settings["max_leaf_nodes"] == NO_LIMIT:
        given["max_leaf_nodes"] = None
    if isinstance(most := settings["interaction_cst"], int):
        given["interaction_cst"] = {n: name for name, n in _MOST_COLUMNS.items()}.get(most)
    if not settings["tune"]:
        given["early_stopping"] = "stopping" in given
        given["validation_fraction"] = settings["validation_fraction"]
    if "stopping" in given:
        given["n_iter_no_change"], given["tol"] = given["stopping"]
    if isinstance(factors := settings["class_weight"], list):
        labels = _targets.labels_of(model)[0].tolist()
        given["class_weight"] = dict(zip(labels, factors[0], strict=False))
    given["random_state"] = settings["seed"] if settings["seed"] < 2**32 else None
    return given | {"categorical_features": model.declared or "from_dtype"}
