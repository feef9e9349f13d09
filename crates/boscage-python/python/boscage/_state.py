"""What pickle and skops keep of an estimator."""

from typing import Any

from sklearn.base import BaseEstimator

# They are made again from the model when they are asked for.
_CACHES = ("_members", "tree_")
_KEYED_BY_LABEL = ("class_weight", "costs")


class StateMixin(BaseEstimator):
    """Keeps the state to types that skops trusts, and reads back as they were."""

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        kept = {name: value for name, value in state.items() if name not in _CACHES}
        return kept | {name: _packed(state[name]) for name in _KEYED_BY_LABEL if name in state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        own = {name: _unpacked(state[name]) for name in _KEYED_BY_LABEL if name in state}
        super().__setstate__(state | own)


def _packed(value: Any) -> Any:
    """A dict as a tagged list of pairs: skops spells keys as text, and reads `False` as `True`."""
    if isinstance(value, list):
        return list(map(_packed, value))
    if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        return "pairs", list(value.items())
    return value


def _unpacked(value: Any) -> Any:
    match value:
        case list():
            return list(map(_unpacked, value))
        case ("pairs", pairs):
            return dict(pairs)
    return value
