"""Export to ONNX."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _boscage


class OnnxMixin:
    """Gives an estimator `to_onnx`."""

    def to_onnx(self: Any, dtype: DTypeLike = np.float64) -> bytes:
        """The bytes of an ONNX file that predicts as this model does.

        A model of numbers and booleans takes one matrix, `X`. Any other takes a vector for each
        column, under its name: text for a category, and seconds for a date or a duration. For
        timestamps with a zone that is Unix time. The first output is `prediction`. A classifier
        also gives `probabilities`, in the order of `classes_`.
        For an isolation forest, `prediction` is `-score_samples`, and `outlier` follows it.

        Parameters
        ----------
        dtype : {numpy.float64, numpy.float32}
            The type of the numbers that go in and come out.
        """
        if np.dtype(dtype) not in (np.float64, np.float32):
            raise ValueError(f"dtype must be float64 or float32. Got {dtype!r} instead.")
        return _boscage.to_onnx(self._model, np.dtype(dtype) == np.float32, self._n_jobs)
