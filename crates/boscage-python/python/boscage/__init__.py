"""Fast random forests with scikit-learn's interface: change the import and keep working.

>>> from boscage import RandomForestClassifier
>>> forest = RandomForestClassifier(random_state=0).fit([[1], [2], [8], [9]], ["a", "a", "b", "b"])
>>> forest.predict([[8.5]]).tolist()
['b']
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._boscage import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from ._boosting import HistGradientBoostingClassifier as HistGradientBoostingClassifier
    from ._boosting import HistGradientBoostingRegressor as HistGradientBoostingRegressor
    from ._causal import CausalForest as CausalForest
    from ._files import load as load
    from ._forest import ExtraTreesClassifier as ExtraTreesClassifier
    from ._forest import ExtraTreesRegressor as ExtraTreesRegressor
    from ._forest import RandomForestClassifier as RandomForestClassifier
    from ._forest import RandomForestRegressor as RandomForestRegressor
    from ._isolation import IsolationForest as IsolationForest
    from ._notices import Notice as Notice
    from ._survival import RandomSurvivalForest as RandomSurvivalForest
    from ._tree import DecisionTreeClassifier as DecisionTreeClassifier
    from ._tree import DecisionTreeRegressor as DecisionTreeRegressor
    from ._trusted import TRUSTED_TYPES as TRUSTED_TYPES

# All is imported on first use: scikit-learn takes a second, and the command needs none of it.
_MODULE_OF = {
    "CausalForest": "._causal",
    "DecisionTreeClassifier": "._tree",
    "DecisionTreeRegressor": "._tree",
    "ExtraTreesClassifier": "._forest",
    "ExtraTreesRegressor": "._forest",
    "HistGradientBoostingClassifier": "._boosting",
    "HistGradientBoostingRegressor": "._boosting",
    "IsolationForest": "._isolation",
    "Notice": "._notices",
    "RandomForestClassifier": "._forest",
    "RandomForestRegressor": "._forest",
    "RandomSurvivalForest": "._survival",
    "TRUSTED_TYPES": "._trusted",
    "load": "._files",
}

# Public submodules, which then work as `boscage.name` after a bare `import boscage`.
_SUBMODULES: list[str] = ["metrics", "recommend"]

__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f".{name}", __name__)
    if name == "spark":  # It is not listed, since `help(boscage)` would then need PySpark.
        return importlib.import_module(".spark", __name__)
    if name in _MODULE_OF:
        return getattr(importlib.import_module(_MODULE_OF[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_MODULE_OF, *_SUBMODULES, "__version__"]
