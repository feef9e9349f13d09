"""Boscage, through its Python package and with its defaults."""

from typing import Any, ClassVar

import boscage

from ..forest import ScikitStyleForest


class Adapter(ScikitStyleForest):
    distribution = "boscage"
    estimators: ClassVar[Any] = boscage

    def saved_bytes(self) -> int:
        return self._bytes_of_model_file()
