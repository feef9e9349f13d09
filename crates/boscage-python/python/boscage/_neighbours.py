"""Which rows a forest takes to be alike."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from . import _boscage
from ._boscage import Model, Table
from ._columns import Array
from ._snapshots import on_snapshot


class Neighbours:
    """A model holds no rows, so each method takes the training rows, or any others, again."""

    if TYPE_CHECKING:

        @property
        def _model(self) -> Model: ...
        @property
        def _n_jobs(self) -> int | None: ...
        def _table(self, X: Any) -> Table: ...

    def forest_weights(self, X_train: Any, X: Any, k: int | None = None) -> Any:
        """How much each training row counts for each row of `X`, as a sparse matrix.

        Each tree shares 1 evenly among the training rows in a row's leaf, and the trees are
        averaged. `k` keeps only a row's largest weights.
        """
        return self._neighbours(X_train, X, False, k).sorted_indices()

    def proximities(self, X_train: Any, X: Any = None, k: int | None = None) -> Any:
        """The share of the trees in which two rows share a leaf, as a sparse matrix.

        It has a row for each of `X`, which is by default `X_train`. `k` keeps a row's largest.
        """
        return self._neighbours(X_train, X_train if X is None else X, True, k).sorted_indices()

    def nearest_rows(self, X_train: Any, X: Any, k: int = 5) -> tuple[Array, Array]:
        """The positions and weights of each row's `k` nearest training rows, the nearest first.

        Where fewer share a leaf with it, the rest are -1 and 0.
        """
        found = self._neighbours(X_train, X, False, k)
        is_found = np.arange(k) < np.diff(found.indptr)[:, None]
        positions, weights = np.full(is_found.shape, -1), np.zeros(is_found.shape)
        positions[is_found], weights[is_found] = found.indices, found.data
        return positions, weights

    @on_snapshot
    def _neighbours(self, X_train: Any, X: Any, is_proximity: bool, k: int | None) -> Any:
        if k is not None and k < 1:
            raise ValueError(f"k is {k}; expected at least 1")
        training, table = self._table(X_train), self._table(X)
        parts = _boscage.neighbours(self._model, training, table, is_proximity, k, self._n_jobs)
        return csr_array(parts, shape=(table.shape[0], training.shape[0]))
