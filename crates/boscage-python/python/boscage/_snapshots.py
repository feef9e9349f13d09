"""Lets threads use an estimator while another fits it again.

A fit never changes the dictionary of an estimator's attributes: it fills a new one, and then puts
that in its place in one step. A call that holds on to one dictionary sees one model throughout.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def on_snapshot(method: Method) -> Method:
    """For a method that reads more than one fitted attribute, or one more than once."""

    @wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        snapshot = object.__new__(type(self))
        snapshot.__dict__ = self.__dict__
        return method(snapshot, *args, **kwargs)

    return cast(Method, call)


def all_at_once(fit: Method) -> Method:
    """For `fit`, which then also leaves the estimator as it was if it fails."""

    @wraps(fit)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        draft = object.__new__(type(self))
        draft.__dict__ = self.__dict__.copy()
        fit(draft, *args, **kwargs)
        self.__dict__ = draft.__dict__
        return self

    return cast(Method, call)
