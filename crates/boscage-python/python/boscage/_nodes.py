"""The nodes of a tree, laid out as in scikit-learn's `tree_`."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config

from ._boscage import Model, Nodes, Table
from ._columns import Array
from ._tables import frame_for


def decision_paths(model: Model, table: Table, n_jobs: int | None) -> tuple[Any, Array]:
    """A sparse matrix that marks the nodes each row passes, and where each tree's columns start."""
    starts, nodes, roots = (array.view(np.intp) for array in model.decision_paths(table, n_jobs))
    kind = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
    return kind((np.ones_like(nodes), nodes, starts), (len(starts) - 1, roots[-1])), roots


class Tree:
    """A fitted tree as read-only arrays with an entry for each node. Node 0 is the root.

    Attributes
    ----------
    children_left, children_right : ndarray of int
        The numbers of the children; -1 for a leaf.
    feature : ndarray of int
        The column that is tested; -2 for a leaf. The weekday, month and hour of date columns are
        numbered after all columns, and the words of text after those.
    threshold : ndarray of float
        A value goes left if it is at most this. NaN for a category: see `left_levels`.
    missing_go_to_left : ndarray of int
        1 if missing values go left.
    impurity, n_node_samples, weighted_n_node_samples : ndarray
        The impurity, the number of distinct rows and the weight of a node's training rows.
    value : ndarray of shape (node_count, n_outputs, max_n_classes)
        A leaf's class shares or value. A split has the mean of its leaves, by their weight.
    """

    children_left: Array
    children_right: Array
    feature: Array
    threshold: Array
    missing_go_to_left: Array
    impurity: Array
    n_node_samples: Array
    weighted_n_node_samples: Array
    value: Array
    n_classes: Array
    node_count: int
    n_leaves: int
    max_depth: int
    n_features: int
    n_outputs: int
    max_n_classes: int
    _model: Model
    _nodes: Nodes

    def __init__(self, model: Model) -> None:
        nodes = Nodes(model)
        arrays = nodes.arrays()
        n_classes = np.array([len(output["labels"]) or 1 for output in model.outputs])
        value = np.zeros((len(arrays["value"]), len(n_classes), n_classes.max()))
        value[:, np.arange(n_classes.max()) < n_classes[:, np.newaxis]] = arrays["value"]
        arrays |= {"value": value, "n_classes": n_classes}
        for array in arrays.values():
            array.flags.writeable = False
        vars(self).update(
            arrays,
            node_count=len(value),
            n_leaves=model.n_leaves,
            max_depth=model.depth,
            n_features=model.n_columns,
            n_outputs=len(n_classes),
            max_n_classes=value.shape[2],
            _model=model,
            _nodes=nodes,
        )

    def apply(self, X: Any) -> Array:
        """The number of the leaf that each row ends in."""
        return self._model.apply(self._table(X), None).view(np.intp)[:, 0]

    def predict(self, X: Any) -> Array:
        """The `value` of each row's leaf, without the axis of outputs if there is one."""
        values: Array = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of shape (n_samples, node_count) that marks the nodes each row passes."""
        return decision_paths(self._model, self._table(X), None)[0]

    def compute_feature_importances(self, normalize: bool = True) -> Array:
        """Each column's share of the fall in impurity, or without `normalize` the fall itself."""
        _, impurities = self._model.pruning_path()
        fall = 1 if normalize else impurities[-1] - impurities[0]
        return self._model.impurity_importance() * fall

    def compute_node_depths(self) -> Array:
        """The number of nodes on the path to each node, so 1 for the root."""
        depths = np.ones(self.node_count, np.int64)
        for split in np.flatnonzero(self.children_left >= 0):
            depths[[self.children_left[split], self.children_right[split]]] = depths[split] + 1
        return depths

    def left_levels(self, node: int) -> list[str]:
        """The levels that go left at a node that splits a category, as text."""
        return self._nodes.left_levels(node)

    def _table(self, X: Any) -> Table:
        return self._model.read(frame_for(self._model, X), None)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"tree_.{name} is read-only")

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (self._model,)
