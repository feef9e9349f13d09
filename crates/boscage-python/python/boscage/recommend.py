"""A recommender of boosted trees over simple models: ratings and top-k lists.

>>> import pandas as pd
>>> seen = pd.DataFrame({"user": ["ann", "bob", "bob"], "film": ["Up", "Up", "Heat"]})
>>> Recommender("user", "film").fit(seen).top(k=5)[["user", "film"]].to_dict("records")
[{'user': 'ann', 'film': 'Heat'}]
"""

import json
import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, Literal, Self

import narwhals.stable.v2 as nw
import numpy as np

from . import _boscage
from ._columns import Array
from ._keys import integer_columns, keyed_table
from ._tables import frame_of_columns, guessed
from .metrics._frames import number

__all__ = ["Recommender", "load"]


@dataclass(eq=False)
class Recommender:
    """Predicts ratings, and lists the items that each user is likeliest to have next.

    It reads data frames of pandas, polars and pyarrow. Ids are text or integers. Of the rows that
    repeat a pair the latest is kept, with a warning; with times, the others count as repeats.

    Parameters
    ----------
    user, item : str
        The columns of ids.
    rating, time : str, optional
        The column of ratings, and the column of dates or other rising numbers.
    n_estimators : int, default 200
        The number of trees that are boosted for ratings, and for lists.
    threshold : float, optional
        If given, lists aim at the items that will be rated this or higher.
    split : {"random", "per-user", "time", "latest"}, optional
        How interactions are held out. By default by time if there are times, or else per user.
    test_size : float, default 0.2
        The share that `evaluate` and `held_out` hold out.
    random_state : int, default 0
    n_jobs : int, optional
        The number of threads, which never changes a result. By default one for each core.
    verbose : bool, default False
        Whether to show progress.
    """

    user: str = "user"
    item: str = "item"
    rating: str | None = None
    time: str | None = None
    _: KW_ONLY
    n_estimators: int = 200
    threshold: float | None = None
    split: Literal["random", "per-user", "time", "latest"] | None = None
    test_size: float = 0.2
    random_state: int = 0
    n_jobs: int | None = None
    verbose: bool = False
    _fitted: _boscage.Recommender | None = field(default=None, init=False, repr=False)

    def fit(self, interactions: Any, *, items: Any = None, users: Any = None) -> Self:
        """Learn from a frame of interactions, and from frames that describe the items and users.

        In those, numbers and dates are features, text gives tags with `|` between several, and a
        title such as `Heat (1995)` gives its year.
        """
        data = self._read(interactions, items, users)
        frame = nw.from_native(interactions, eager_only=True)
        notes = {
            "library": str(frame.implementation),
            "integers": [bool(integer_columns(interactions, [n])) for n in (self.user, self.item)],
        }
        self._fitted = data.fit(self._settings(), {"python": json.dumps(notes)})
        return self

    def predict(self, pairs: Any) -> Array:
        """The rating of each row's user and item or, without ratings, their score in a list."""
        model = self._model
        keys = model.names[:2]
        return model.predict(keyed_table(pairs, keys, keys), self.n_jobs)

    def top(
        self,
        users: Any = None,
        k: int = 10,
        *,
        history: Any = None,
        candidates: Any = None,
        library: str | None = None,
    ) -> Any:
        """The best `k` items that each user has not had.

        Parameters
        ----------
        users : list of ids, or data frame with the user column, optional
            By default those of `history`, or else all that are known. A new user with no history
            gets the most popular items or, with times, what new users have had of late.
        history : data frame, dict or list of dicts, optional
            What users, new or known, have had since `fit`: the user, the item and perhaps the time.
        candidates : list of ids, or data frame with the item column, optional
            The only items to choose from, such as those in stock.
        library : {"pandas", "polars", "pyarrow"}, optional
            The kind of frame to return. By default the kind that was fitted, or else pandas.

        Returns
        -------
        data frame
            The user, the item, `rank` from 1, and the score as `prediction`.
        """
        user, item, _, time = self._model.names
        if history is not None:
            only = [user, item, *filter(None, [time])]
            history = keyed_table(history, [user, item], only, parse=True)
        tables = (
            _table_of_ids(users, user, "users"),
            history,
            _table_of_ids(candidates, item, "candidates"),
        )
        found = self._model.top(tables, _count("k", k), self.n_jobs)
        return self._frame(found, (user, item, "prediction"), (0, 1), library)

    def similar(self, items: Any = None, k: int = 10, *, library: str | None = None) -> Any:
        """The `k` items nearest to each of a list of ids, or to every item; `k` is at most 50.

        Returns
        -------
        data frame
            The item, `similar`, `rank` from 1, and `similarity`: the cosine of who has had the two.
        """
        item = self._model.names[1]
        found = self._model.similar(_table_of_ids(items, item, "items"), _count("k", k))
        return self._frame(found, (item, "similar", "similarity"), (1, 1), library)

    def _frame(
        self, found: Any, names: tuple[str, str, str], sides: tuple[int, int], library: str | None
    ) -> Any:
        """Lists as a data frame. `sides` says whether each column of ids is of users or items."""
        notes = json.loads(self._model.notes.get("python", "{}"))
        integers = notes.get("integers", (False, False))
        columns = {
            names[at]: _ids(found[at][0], found[at][1], integers[sides[at]]) for at in (0, 1)
        }
        columns |= {"rank": found[2].astype(int), names[2]: found[3]}
        backend: Any = library or notes.get("library", "pandas")
        return nw.from_dict(columns, backend=backend).to_native()

    def evaluate(
        self, interactions: Any, *, items: Any = None, users: Any = None, k: int = 10
    ) -> dict[str, dict[str, float]]:
        """Hold interactions out, fit the rest, and score the forest beside each simple model.

        Returns
        -------
        dict
            Each model's value for each metric; `pandas.DataFrame(result).T` shows it as a table.
        """
        data = self._read(interactions, items, users)
        evaluation = json.loads(data.evaluate(self._settings(), _count("k", k)))
        table: dict[str, dict[str, float]] = {}
        for report in filter(None, (evaluation["ratings"], evaluation["lists"])):
            for model in report["models"]:
                values = {score["metric"]: number(score["value"]) for score in model["scores"]}
                table.setdefault(model["name"], {}).update(values)
        return table

    def held_out(self, interactions: Any) -> Array:
        """For each row, whether `evaluate` holds it out, so that other models can do the same.

        A row that is held out by its time, but repeats a pair that is not, is not scored.
        """
        keys = [self.user, self.item]
        table = keyed_table(interactions, keys, [*keys, *filter(None, [self.time])], parse=True)
        return self._read(interactions, None, None).held_out(self._settings(), table)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `load` and `boscage recommend` open. It holds the interactions."""
        self._model.save(path)

    @property
    def _model(self) -> _boscage.Recommender:
        if self._fitted is None:
            raise ValueError("this Recommender is not fitted yet; call `fit` first")
        return self._fitted

    def _settings(self) -> dict[str, Any]:
        settings = {field.name: getattr(self, field.name) for field in fields(self)}
        return settings | {n: _count(n, settings[n]) for n in ("n_estimators", "random_state")}

    def _read(self, interactions: Any, items: Any, users: Any) -> _boscage.Interactions:
        names = self.user, self.item, self.rating, self.time
        return _boscage.Interactions(
            keyed_table(
                interactions, names[:2], [name for name in names if name is not None], parse=True
            ),
            names,
            None if items is None else keyed_table(items, [self.item], parse=True),
            None if users is None else keyed_table(users, [self.user], parse=True),
        )


def load(path: str | os.PathLike[str]) -> Recommender:
    """Open a recommender that was saved from Python, the command line or Rust."""
    fitted = _boscage.Recommender.load(path)
    recommender = Recommender(*fitted.names)
    recommender._fitted = fitted
    return recommender


def _count(name: str, value: int) -> int:
    if not isinstance(value, int | np.integer) or not 0 <= value < 2**64:
        raise ValueError(f"{name} is {value!r}; expected a whole number that is not negative")
    return value


def _table_of_ids(given: Any, name: str, parameter: str) -> _boscage.Table | None:
    if given is None:
        return None
    if nw.dependencies.is_into_dataframe(given):
        return keyed_table(given, [name], [name])
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"{parameter} is {given!r}; expected a list of ids, or a data frame")
    ids = np.array(given if hasattr(given, "__array__") else list(given), dtype=object)
    is_long = any(isinstance(one, int | np.integer) and abs(int(one)) >= 2**53 for one in ids)
    return guessed(frame_of_columns({name: ids}), [name] if is_long else [], verbatim=None)


def _ids(levels: list[str], codes: Array, are_integers: bool) -> Array:
    if are_integers and all(level.removeprefix("-").isdecimal() for level in levels):
        numbers = list(map(int, levels))
        return np.array(numbers, np.int64 if max(numbers, default=0) < 2**63 else np.uint64)[codes]
    # polars and pyarrow find the type of objects from their values, which an empty list lacks.
    return np.asarray(np.array(levels, dtype=object if len(codes) else str)[codes])
