"""Warnings, which are raised at the user's own line."""

import sys
import warnings
from types import FrameType

# The packages whose code stands between a user's call and ours.
_LIBRARIES = {"boscage", "functools", "joblib", "pyspark", "sklearn"}


class Notice(UserWarning):
    """Something that was decided or found on the way to a result, and that you may not expect.

    Attributes
    ----------
    topic : str
        What it is about: "column_kind", "unseen_levels", "unused_column", "unused_rows",
        "target", "duplicates", "score", "drift" or "layout".
    """

    __module__ = "boscage"

    def __init__(self, message: str, topic: str = "") -> None:
        super().__init__(message)
        self.topic = topic


def notify(topic: str, message: str) -> None:
    """Warns with a notice. The compiled module calls this for those of the library."""
    warn(Notice(message, topic))


def warn(warning: Warning) -> None:
    """Warns at the nearest line that is no library's."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
