"""What each parameter may be, and the forms that the compiled module takes them in."""

import inspect
import math
import sys
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from ._boscage import Frame, Table
from ._columns import Array


class ParameterError(ValueError, TypeError):
    """A parameter has the wrong type or value. As in scikit-learn, it is both errors."""


class Form(NamedTuple):
    """One of the things that a parameter may be."""

    text: str
    accepts: Callable[[Any], bool]


def one_of(*names: str) -> Form:
    """One of some strings."""
    return Form(
        ", ".join(map(repr, names)), lambda value: isinstance(value, str) and value in names
    )


def instance(text: str, *types: type) -> Form:
    """An instance of one of some types."""
    return Form(text, lambda value: isinstance(value, types))


def _count(least: int) -> Form:
    def accepts(value: Any) -> bool:
        return isinstance(value, Integral) and least <= int(value) < 2**63

    return Form(f"an int of at least {least}", accepts)


def _share(text: str, holds: Callable[[Any], bool]) -> Form:
    return Form(f"a float {text}", lambda v: isinstance(v, float | np.floating) and holds(v))


def _number(text: str, holds: Callable[[Any], bool]) -> Form:
    return Form(f"a number {text}", lambda value: isinstance(value, Real) and holds(value))


def _is_dict_of_numbers(given: Any) -> bool:
    return isinstance(given, dict) and all(isinstance(value, Real) for value in given.values())


NONE = instance("None", type(None))
_BOOLEAN = instance("a boolean", bool, np.bool_)
_ARRAY = Form("an array-like", lambda value: np.ndim(value) == 1)
_UP_TO_ONE = _share("in (0, 1]", lambda share: 0 < share <= 1)
_NOT_NEGATIVE = _number("of at least 0", lambda number: 0 <= number <= sys.float_info.max)

TUNABLE = ("max_features", "min_samples_leaf", "category_splits")
_SOME_TUNABLE = Form(
    f"a list of some of {', '.join(map(repr, TUNABLE))}",
    lambda names: isinstance(names, list | tuple) and all(name in TUNABLE for name in names),
)

FORMS = {
    "n_estimators": [_count(1)],
    "splitter": [one_of("best", "random")],
    "max_depth": [_count(1), NONE],
    "min_samples_split": [_count(2), _UP_TO_ONE],
    "min_samples_leaf": [_count(1), _share("in (0, 1)", lambda share: 0 < share < 1)],
    "min_weight_fraction_leaf": [_number("from 0 to 0.5", lambda share: 0 <= share <= 0.5)],
    "max_features": [_count(1), _UP_TO_ONE, one_of("sqrt", "log2"), NONE],
    "max_leaf_nodes": [_count(2), NONE],
    "min_impurity_decrease": [_NOT_NEGATIVE],
    "bootstrap": [_BOOLEAN],
    "oob_score": [_BOOLEAN, Form("a callable", callable)],
    "n_jobs": [
        Form("an int other than 0", lambda v: isinstance(v, Integral) and 0 < abs(int(v)) < 2**31),
        NONE,
    ],
    "random_state": [_count(0), instance("a RandomState", np.random.RandomState), NONE],
    "verbose": [_count(0), _BOOLEAN],
    "warm_start": [_BOOLEAN],
    "class_weight": [one_of("balanced"), instance("a dict, a list of dicts", dict, list), NONE],
    "ccp_alpha": [_NOT_NEGATIVE],
    "max_samples": [_count(1), _share("above 0", lambda share: 0 < share < math.inf), NONE],
    "monotonic_cst": [_ARRAY, NONE],
    "categorical_features": [one_of("from_dtype"), _ARRAY, NONE],
    "category_splits": [one_of("mixed", "shuffled", "by-target", "each-node"), NONE],
    "exact": [_BOOLEAN],
    "text_features": [_ARRAY, NONE],
    "calibrate": [_BOOLEAN],
    "costs": [Form("a dict of a number for each label", _is_dict_of_numbers), NONE],
    "threshold": [_number("from 0 to 1", lambda share: 0 <= share <= 1), NONE],
    "tune": [_BOOLEAN, _SOME_TUNABLE],
}


def check(parameters: Mapping[str, Any], forms: Mapping[str, list[Form]], owner: str) -> None:
    """Raises unless each of the parameters that has forms is in one of them."""
    for name, value in parameters.items():
        if name in forms and not any(form.accepts(value) for form in forms[name]):
            expected = " or ".join(form.text for form in forms[name])
            raise ParameterError(
                f"The {name!r} parameter of {owner} must be {expected}. Got {value!r} instead."
            )


def to_tune(estimator: Any) -> list[str]:
    """The names that its `tune` lists, or if that is `True`, of what it has left at the default."""
    if isinstance(estimator.tune, list | tuple) or not estimator.tune:
        return list(estimator.tune or [])
    parameters = inspect.signature(type(estimator)).parameters

    def is_left_alone(name: str) -> bool:
        # The count 1 equals the share 1.0, but means something else.
        given, default = getattr(estimator, name), parameters[name].default
        return isinstance(given, type(default)) and given == default

    return list(filter(is_left_alone, TUNABLE))


def origin_of(random_state: Any) -> tuple[int, int]:
    """The number of the first tree, and the seed.

    An int is the seed itself, as on the command line, and anything else is drawn from. The bits
    above a seed's 32 hold the number, so each tree of a forest has a state that grows it again.
    """
    if isinstance(random_state, Integral):
        return divmod(int(random_state), 2**32)
    return 0, int(check_random_state(random_state).randint(2**31 - 1))


def random_state_of(settings: Mapping[str, Any]) -> int | None:
    """The reverse of `origin_of`; `None` for a seed from elsewhere that is too large."""
    first_tree, seed = int(settings["first_tree"]), int(settings["seed"])
    return first_tree * 2**32 + seed if seed < 2**32 and first_tree < 2**31 else None


def class_factors(class_weight: Any, classes: list[Array]) -> list[list[float]]:
    """For each output, the factor of each of its classes."""
    given = class_weight if isinstance(class_weight, list) else [class_weight]
    if len(given) != len(classes) or not all(isinstance(factors, dict) for factors in given):
        raise ValueError(
            "the number of elements in class_weight should match the number of outputs: "
            f"expected a list of dicts, one for each of the {len(classes)}"
        )
    return list(map(_factors_of, given, classes))


def _factors_of(given: dict[Any, Any], labels: Array) -> list[float]:
    """As `compute_class_weight`, which in some releases takes the label "1" for the number."""
    if not _is_dict_of_numbers(given):
        raise ParameterError(f"class_weight must have a number for each label: {given}")
    absent = [at for at, label in enumerate(labels) if label not in given]
    # With both a class and a key left over, the key is probably misspelled.
    if absent and len(labels) - len(absent) != len(given):
        raise ValueError(f"The classes, {labels[absent].tolist()}, are not in class_weight")
    return [float(given.get(label, 1)) for label in labels]


def directions(monotonic_cst: Any, n_columns: int) -> list[int]:
    """The direction of each column."""
    signs = np.asarray(monotonic_cst)
    if len(signs) != n_columns:
        raise ValueError(
            f"monotonic_cst has shape {len(signs)} but the input data X has {n_columns} features."
        )
    if not np.isin(signs, (-1, 0, 1)).all():
        raise ValueError(
            f"monotonic_cst must be None or an array-like of -1, 0 or 1, but got {signs.tolist()}"
        )
    return [int(sign) for sign in signs]


def chosen_columns(parameter: str, chosen: Any, table: Frame | Table) -> list[int]:
    """The positions of the columns that a parameter such as `text_features` lists or marks."""
    if chosen is None or isinstance(chosen, str):
        return []
    n_columns, given = table.shape[1], np.asarray(chosen)
    if given.dtype.kind == "b" and len(given) != n_columns:
        raise ValueError(f"{parameter} as a boolean mask must have shape ({n_columns},)")
    keys: list[Any] = (np.flatnonzero(given) if given.dtype.kind == "b" else given).tolist()
    if not (all(type(key) is int for key in keys) or all(isinstance(key, str) for key in keys)):
        raise ValueError(f"{parameter} must be an array-like of bool, int or str: {keys}")
    places: dict[Any, int] = {at: at for at in range(n_columns)}
    places |= {name: at for at, name in enumerate(table.names or [])}
    for key in keys:
        if key not in places:
            rule = "be a column of X" if isinstance(key, str) else "be in [0, n_features - 1]"
            raise ValueError(f"{parameter} has {key!r}, but each must {rule}")
    return [places[key] for key in keys]
