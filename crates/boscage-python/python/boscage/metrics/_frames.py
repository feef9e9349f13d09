"""Scoring data frames of predictions against a data frame of what happened."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, TypedDict, Unpack

from .._boscage import Table, score_tables
from .._columns import spell
from .._keys import keyed_table, long_ids


class CommonOptions(TypedDict, total=False):
    """The keywords of `score` and `compare` that `boscage.spark` takes too."""

    on: str | Iterable[str]
    actual_column: str | None
    predicted_column: str | None
    weight_column: str | None
    threshold: float | None
    predicted_threshold: float | None
    positive: Any
    zero_division: float
    ranks: bool | None
    ties: Literal["mean", "by_item"]
    without_relevant: Literal["leave_out", "zero"]


class Options(CommonOptions, total=False):
    """The keywords of `score` and `compare`."""

    history: Any
    items: Any
    confidence: float
    intervals: bool
    by_class: bool
    by_user: bool
    n_jobs: int | None


_DEFAULTS: dict[str, Any] = dict.fromkeys(Options.__annotations__) | {
    "on": (),
    "zero_division": 0.0,
    "ties": "mean",
    "without_relevant": "leave_out",
    "confidence": 0.95,
    "intervals": True,
    "by_class": False,
    "by_user": False,
}


class Report(Mapping[str, float]):
    """Each metric's value for the first table of predictions. It prints as a table of them all.

    Attributes
    ----------
    notes : list of str
        What a reader of the values should know, such as the rows on one side only.
    details : dict
        All that `boscage score --json` prints; `None` stands for an undefined value.
    """

    def __init__(self, details: str, text: str, notes: list[str]) -> None:
        self.details: dict[str, Any] = json.loads(details)
        self.notes = notes
        self._text = text

    def __getitem__(self, metric: str) -> float:
        return number(self.details["metrics"][metric])

    def __iter__(self) -> Iterator[str]:
        yield from self.details["metrics"]

    def __len__(self) -> int:
        return len(self.details["metrics"])

    def __repr__(self) -> str:
        return self._text.rstrip()

    @property
    def positive(self) -> str | None:
        """The label that was scored against the rest, if any."""
        label: str | None = self.details["positive"]
        return label

    @property
    def error_bounds(self) -> dict[str, float]:
        """The most by which each value can differ from the exact one: 0 but for areas in Spark."""
        scores = self.details["models"][0]["scores"]
        return {score["metric"]: score.get("error_bound", 0.0) for score in scores}

    def rows(self) -> list[dict[str, Any]]:
        """A row for each table and metric, to make a data frame of.

        `difference` and `p_value` are from the paired test against the first table.
        """

        def row(name: str, score: dict[str, Any]) -> dict[str, Any]:
            test = score["versus_first"] or {"difference": {"value": None}, "p_value": None}
            numbers = {key: score[key] for key in ("value", "standard_error", "low", "high")}
            numbers |= {"difference": test["difference"]["value"], "p_value": test["p_value"]}
            defined = {key: number(value) for key, value in numbers.items()}
            return {"predictions": name, "metric": score["metric"], **defined}

        models = self.details["models"]
        return [row(model["name"], score) for model in models for score in model["scores"]]


def number(value: float | None) -> float:
    """A number from JSON, which has no NaN."""
    return math.nan if value is None else value


def score(
    actual: Any, predicted: Any, metrics: str | Iterable[str] = (), **options: Unpack[Options]
) -> Report:
    """Score one data frame of predictions. The parameters are as in `compare`.

    >>> import pandas as pd
    >>> actual = pd.DataFrame({"user": ["ann", "ann"], "item": [1, 2], "rating": [5, 2]})
    >>> predicted = pd.DataFrame({"user": ["ann", "ann"], "item": [2, 1], "rating": [3, 4]})
    >>> dict(score(actual, predicted, ["rmse", "ndcg@10"], on=["user", "item"]))
    {'rmse': 1.0, 'ndcg@10': 1.0}
    """
    return _report(actual, {"predicted": predicted}, metrics, options)


def compare(
    actual: Any,
    predicted: Mapping[str, Any],
    metrics: str | Iterable[str] = (),
    **options: Unpack[Options],
) -> Report:
    """Score several data frames of predictions, and test each later one against the first.

    Frames of pandas, polars and pyarrow work. If a rating or label metric has to leave rows out
    because a table lacks their key, a warning counts them.

    Parameters
    ----------
    actual : data frame
        What happened.
    predicted : mapping of str to data frame
        The predictions, by name.
    metrics : str or list of str
        Names such as `rmse`, `f1_macro` or `ndcg@10`. By default RMSE and MAE, or accuracy.
    on : str or list of str
        The columns to join rows on; for lists the first is the user. By default rows pair by
        position.
    actual_column, predicted_column : str, optional
        The column of values. By default the one that is not a key, or else `prediction`.
    weight_column : str, optional
        The column of `actual` that weighs the rows.
    threshold, predicted_threshold : float, optional
        Ratings are good, and relevant in lists, from this value up. The second is for predictions
        on another scale.
    positive : optional
        The label that is scored against the rest. By default 1 or true; else a label of under a
        quarter of the rows; else the later of two.
    zero_division : {0, 1, nan}
        What a precision, recall or F-score of 0/0 counts as.
    ranks : bool, optional
        Whether the predictions in lists are ranks, lowest first, or scores, highest first. By
        default a column named `rank` or `position` holds ranks, and in any other, values that run
        from 1 to k for every user are refused.
    ties : {"mean", "by_item"}
        Equal scores give the mean over all their orders, or are ordered as by trec_eval.
    without_relevant : {"leave_out", "zero"}
        What becomes of a user who has no relevant item.
    history, items : data frame, optional
        The training interactions, for novelty and the like; the items' features, for diversity.
    confidence : float, default 0.95
    intervals : bool, default True
        Whether rating and label metrics get intervals and tests.
    by_class, by_user : bool, default False
        Whether `Report.details` has the scores of each label, or of each user.
    n_jobs : int, optional
        The number of threads, which never changes a result. By default one for each core.
    """
    if not isinstance(predicted, Mapping):
        raise TypeError("predicted must map names to data frames; `score` takes a single one")
    return _report(actual, predicted, metrics, options)


def settings_of(metrics: Any, options: Mapping[str, Any], known: type, docs: str) -> dict[str, Any]:
    """The settings that the compiled module reads, if all the options are among the `known`."""
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"there is no parameter {min(unknown)!r}; see `{docs}`")
    settings: dict[str, Any] = {**_DEFAULTS, **options, "metrics": _names(metrics)}
    settings["on"] = _names(settings["on"])
    if settings["positive"] is not None:
        settings["positive"] = spell(settings["positive"])
    return settings


def _report(actual: Any, predicted: Mapping[str, Any], metrics: Any, options: Options) -> Report:
    settings = settings_of(metrics, options, Options, "boscage.metrics.compare")
    keys = settings["on"]

    def needed(column: str | None, *others: str | None) -> list[str] | None:
        """Where the column of values is named, the others need not even be readable."""
        return None if column is None else [*keys, column, *filter(None, others)]

    frames = [
        (settings["history"], keys),
        (settings["items"], None),
        (actual, needed(settings["actual_column"], settings["weight_column"])),
        *((frame, needed(settings["predicted_column"])) for frame in predicted.values()),
    ]

    def scored(exact: bool) -> Report:
        def table(job: tuple[Any, list[str] | None]) -> Any:
            return None if job[0] is None else keyed_table(job[0], keys, job[1], exact)

        with ThreadPoolExecutor(1 if settings["n_jobs"] == 1 else len(frames)) as threads:
            tables: list[Table] = list(threads.map(table, frames))
        named = list(zip(map(str, predicted), tables[3:], strict=True))
        sides = {"history": tables[0], "items": tables[1]}
        return Report(*score_tables(tables[2], named, settings | sides))

    try:
        return scored(exact=False)
    except ValueError:
        # Looking for long ids takes a pass over every key, so it waits until they are refused.
        if not any(long_ids(frame, keys) for frame, _ in frames):
            raise
        return scored(exact=True)


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
