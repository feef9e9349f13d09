"""Permutation importance."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from sklearn.utils import Bunch

from . import _boscage, _parameters
from ._parameters import _BOOLEAN, _UP_TO_ONE, _count
from ._snapshots import on_snapshot

_FORMS = {
    "n_repeats": [_count(1)],
    "scoring": [_parameters.instance("the name of a metric", str), _parameters.NONE],
    "groups": [_parameters.instance("a dict", Mapping), _parameters.NONE],
    "max_samples": [_count(2), _UP_TO_ONE],
    "oob": [_BOOLEAN, _parameters.NONE],
    "random_state": _parameters.FORMS["random_state"],
}


class Importance:
    """A mixin for estimators that learn from targets."""

    @on_snapshot
    def permutation_importance(
        self: Any,
        X: Any,
        y: Any,
        *,
        n_repeats: int = 5,
        scoring: str | None = None,
        positive: Any = None,
        groups: Mapping[str, Iterable[str | int]] | None = None,
        sample_weight: Any = None,
        max_samples: float = 1.0,
        oob: bool | None = None,
        random_state: Any = None,
    ) -> Bunch:
        """How far the score falls when each column is shuffled.

        Unlike `feature_importances_`, it does not favour ids or columns with many values.

        Parameters
        ----------
        X, y
            New rows, or the training rows, which are then judged by the trees that did not see
            them. Those need the order and the `sample_weight` that they were fitted with.
        n_repeats : int
            How many times each column is shuffled.
        scoring : str, optional
            A metric such as "accuracy", "r2", "roc_auc" or "neg_log_loss". The default,
            "covariance", is in units of R², sees a rare class, and gives nothing to a column for
            being correlated with others.
        positive : label, optional
            The class that a metric such as "recall" is about. By default it is `positive_class_`.
        groups : dict, optional
            The columns to shuffle together, by name or position in training, under a name each.
            Every other column stands alone.
        sample_weight : array-like of shape (n_samples,), optional
        max_samples : int or float
            The most rows to score, or their share.
        oob : bool, optional
            True insists on the training rows. False lets every tree judge every row.
        random_state : int, RandomState or None

        Returns
        -------
        Bunch
            `importances_mean`, `importances_std` and `importances` as from scikit-learn;
            `standard_error`, over rows; the `names` of the columns and groups, in the order of
            training; `top_features`, those that stand out from chance; the unshuffled `score`,
            which by default is R²; and the `basis`, such as "out-of-bag rows".
        """
        _parameters.check(locals(), _FORMS, "permutation_importance")
        model = self._model
        examples = self._examples(X, y, sample_weight, model)
        if not isinstance(max_samples, Integral):
            max_samples *= examples.table.shape[0]
        shuffling = {
            "n_repeats": n_repeats,
            "seed": _parameters.origin_of(random_state)[1],
            "scoring": scoring,
            "groups": [(str(name), _names(model, keys)) for name, keys in (groups or {}).items()],
            "max_samples": int(max_samples),
            "oob": oob,
            "positive": None if positive is None else str(positive),
        }
        found = _boscage.permutation_importance(model, examples, shuffling, self._n_jobs)
        return Bunch(**found)


def _names(model: _boscage.Model, keys: Iterable[str | int]) -> list[str]:
    """The names by which a model knows some columns."""
    known = model.names

    def name(key: str | int) -> str:
        if isinstance(key, str):
            return key
        if not 0 <= key < model.n_columns:
            raise ValueError(f"groups has the column {key}, but there are {model.n_columns}")
        return f"x{key}" if known is None else known[key]

    return [name(key) for key in ([keys] if isinstance(keys, str) else keys)]
