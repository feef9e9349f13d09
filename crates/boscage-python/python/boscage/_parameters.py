"""What each parameter may be, and the forms that the compiled module takes them in."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight

from ._boscage import Table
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


NONE = instance("None", type(None))
_BOOLEAN = instance("a boolean", bool, np.bool_)
_ARRAY = Form("an array-like", lambda value: np.ndim(value) == 1)
_UP_TO_ONE = _share("in (0, 1]", lambda share: 0 < share <= 1)
_NOT_NEGATIVE = _number("of at least 0", lambda number: 0 <= number < math.inf)
_SEED = Form(
    "an int from 0 to 2**32 - 1", lambda v: isinstance(v, Integral) and 0 <= int(v) < 2**32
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
    "n_jobs": [Form("an int other than 0", lambda v: isinstance(v, Integral) and v != 0), NONE],
    "random_state": [_SEED, instance("a RandomState", np.random.RandomState), NONE],
    "verbose": [_count(0), _BOOLEAN],
    "warm_start": [_BOOLEAN],
    "class_weight": [one_of("balanced"), instance("a dict, a list of dicts", dict, list), NONE],
    "ccp_alpha": [_NOT_NEGATIVE],
    "max_samples": [_count(1), _share("above 0", lambda share: 0 < share < math.inf), NONE],
    "monotonic_cst": [_ARRAY, NONE],
    "categorical_features": [one_of("from_dtype"), _ARRAY, NONE],
    "exact": [_BOOLEAN],
}


def check(parameters: Mapping[str, Any], forms: Mapping[str, list[Form]], owner: str) -> None:
    """Raises unless each of the parameters that has forms is in one of them."""
    for name, value in parameters.items():
        if name in forms and not any(form.accepts(value) for form in forms[name]):
            expected = " or ".join(form.text for form in forms[name])
            raise ParameterError(
                f"The {name!r} parameter of {owner} must be {expected}. Got {value!r} instead."
            )


def seed_of(random_state: Any) -> int:
    """An int is the seed itself, as on the command line. Anything else is drawn from."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def class_factors(class_weight: Any, classes: list[Array]) -> list[list[float]]:
    """For each output, the factor of each of its classes."""
    given = class_weight if isinstance(class_weight, list) else [class_weight]
    if len(given) != len(classes) or not all(isinstance(factors, dict) for factors in given):
        raise ValueError(
            "the number of elements in class_weight should match the number of outputs: "
            f"expected a list of dicts, one for each of the {len(classes)}"
        )
    return [
        compute_class_weight(factors, classes=labels, y=labels).tolist()
        for factors, labels in zip(given, classes, strict=True)
    ]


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


def categorical_keys(categorical_features: Any) -> list[Any]:
    """The names or positions that `categorical_features` lists or marks."""
    if categorical_features is None or isinstance(categorical_features, str):
        return []
    given = np.asarray(categorical_features)
    keys: list[Any] = (np.flatnonzero(given) if given.dtype.kind == "b" else given).tolist()
    if not (all(type(key) is int for key in keys) or all(isinstance(key, str) for key in keys)):
        raise ValueError(f"categorical_features must be all bool, all int or all str; got {keys}")
    return keys


def check_categorical(categorical_features: Any, table: Table) -> None:
    """Raises unless `categorical_features` fits the columns of a table."""
    n_columns, given = table.shape[1], np.asarray(categorical_features)
    if given.dtype.kind == "b" and len(given) != n_columns:
        raise ValueError(
            f"categorical_features is a mask of {len(given)} columns, but X has {n_columns}"
        )
    if keys := categorical_keys(categorical_features):
        known = {*range(n_columns), *(table.names or [])}
        if unknown := [key for key in keys if key not in known]:
            raise ValueError(f"categorical_features has {unknown[0]!r}, which is no column of X")
