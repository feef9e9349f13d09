"""Explanations and models in the forms that the shap package takes."""

from collections.abc import Sequence
from importlib.metadata import distributions
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _boscage
from ._boscage import Explainer
from ._columns import Array
from ._explaining import Explaining, _names_of
from ._libraries import release_of
from ._snapshots import on_snapshot

if TYPE_CHECKING:
    import shap


class ShapMixin(Explaining):
    """Gives an estimator `explain` and `to_shap`."""

    @on_snapshot
    def explain(self, X: Any) -> "shap.Explanation":
        """The `shap_values` of some rows as a `shap.Explanation`, for shap's plots.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features), or dicts

        Returns
        -------
        shap.Explanation of shape (n_samples, n_features)
            Classes or several outputs add a last axis, as in `shap_values`; with both, it has the
            classes of each output in turn. `data` is all numbers, with codes for categories and
            seconds for dates, and `display_data` has those cells in words. In such a column, a
            missing cell has a number below the others.
        """
        try:
            import shap
        except ModuleNotFoundError as error:
            if error.name != "shap":
                raise
            message = "explain needs the shap package: `pip install shap`. shap_values does not."
            raise ModuleNotFoundError(message, name="shap") from None

        model, table = self._model, self._table(X)
        values = self._in_columns_of(X, Explainer(model, table, self._n_jobs).shap_values())
        base_values = np.tile(Explainer.expected_value(model), (len(values), 1))
        has_outputs = self._needs_axis(values)
        data, display_data = self._cells(X, table)
        return shap.Explanation(
            values if has_outputs else values[..., 0],
            base_values if has_outputs else base_values[:, 0],
            data,
            display_data,
            feature_names=self._column_names(X),
            output_names=self._output_names() if has_outputs else None,
        )

    @on_snapshot
    def to_shap(self, X: Any = None) -> dict[str, Any]:
        """The model for `shap.TreeExplainer`, which adds interaction values and background data.

        It gives what `shap_values` explains. shap reads columns by position, so they must be those
        of training, in their order. A model with categories, dates, durations, words or multiway
        splits raises `ValueError`, as a causal forest does; `explain` takes them all.
        shap has interaction values only without background data: with it, they come out as zeros.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features), optional
            The background data together with the rows to explain. With background data, shap
            before 0.55 rounds thresholds to float32, so a value can go the wrong way. The
            thresholds are placed so that no value of `X` does, or else `ValueError` is raised.
        """
        table = None if X is None else self._table(X)
        positions, n_columns = self._positions(X)
        if positions != list(range(n_columns)):
            raise ValueError(
                f"shap reads columns by position, so X must have just these: {self._model.names}"
            )
        version = next((found.version for found in distributions(name="shap")), "0.0")
        entries = _boscage.to_shap(self._model, release_of(version), table, self._n_jobs)
        return entries | {"trees": Trees(entries["trees"])}

    def _cells(self, X: Any, table: _boscage.Table) -> tuple[Array, Array | None]:
        """The cells as numbers, and with words for those that need any."""
        positions, n_columns = self._positions(X)
        data = np.zeros((table.shape[0], n_columns))
        labels: dict[int, Any] = dict.fromkeys(set(range(n_columns)) - set(positions), "unused")
        columns = _boscage.plotted_columns(self._model, table)
        for position, (numbers, words) in zip(positions, columns, strict=True):
            data[:, position] = numbers
            if words is not None:
                labels[position] = words
        if not labels:
            return data, None
        display_data = data.astype(object)
        for position, words in labels.items():
            display_data[:, position] = words
        return data, display_data

    def _column_names(self, X: Any) -> list[str]:
        names = _names_of(X)
        if not any(isinstance(name, str) for name in names):
            names = self._model.names or names or [f"x{at}" for at in range(self._model.n_columns)]
        return list(map(str, names))

    def _output_names(self) -> list[str]:
        names, outputs = self._model.output_names, self._model.outputs
        if not outputs[0]["labels"]:
            return names
        if len(outputs) == 1:
            return list(map(str, self._classes(0)))
        return [f"{name}={label}" for at, name in enumerate(names) for label in self._classes(at)]


class Trees(Sequence[Any]):
    """Trees that are read with a copy of their weights.

    shap overwrites those with the counts of any background data, which would change the values of
    the next explainer that is given the same dictionary.
    """

    def __init__(self, trees: list[dict[str, Array]]) -> None:
        self._trees = trees

    def __len__(self) -> int:
        return len(self._trees)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Trees(self._trees[index])
        tree = self._trees[index]
        return tree | {"node_sample_weight": tree["node_sample_weight"].copy()}
