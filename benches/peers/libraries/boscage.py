"""Boscage, through its Python package and with its defaults."""

import boscage

from ..forest import ScikitStyleForest


class Adapter(ScikitStyleForest):
    distribution = "boscage"
    estimators = boscage

    def saved_bytes(self) -> int:
        return self._bytes_of_model_file()
