"""Metrics of arrays, with scikit-learn's names. Each takes one output."""

from typing import Any, Literal, TypeAlias

import numpy as np

from .._boscage import class_scores, confusion, metric
from .._columns import Array
from ._rows import of_labels, of_scores, of_values

Average: TypeAlias = Literal["binary", "macro", "micro", "weighted"] | None


def mean_squared_error(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The mean of the squared errors."""
    return metric("mse", of_values(y_true, y_pred, sample_weight))


def root_mean_squared_error(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The root of the mean of the squared errors."""
    return metric("rmse", of_values(y_true, y_pred, sample_weight))


def mean_absolute_error(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The mean of the absolute errors."""
    return metric("mae", of_values(y_true, y_pred, sample_weight))


def mean_pinball_loss(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, alpha: float = 0.5
) -> float:
    """The loss that the quantile `alpha` minimises."""
    return metric(f"pinball@{_decimal(alpha)}", of_values(y_true, y_pred, sample_weight))


def r2_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """R². If all of `y_true` are equal, it is 1 for no error and 0 otherwise."""
    return metric("r2", of_values(y_true, y_pred, sample_weight))


def explained_variance_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """R² of the errors less their mean."""
    return metric("explained_variance", of_values(y_true, y_pred, sample_weight))


def accuracy_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The share of the rows that are right."""
    return metric("accuracy", of_labels(y_true, y_pred, sample_weight))


def balanced_accuracy_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The mean recall of the labels in `y_true`."""
    return metric("balanced_accuracy", of_labels(y_true, y_pred, sample_weight))


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Matthews' correlation; 0 if a side has a single label."""
    return metric("mcc", of_labels(y_true, y_pred, sample_weight))


def cohen_kappa_score(y1: Any, y2: Any, *, sample_weight: Any = None) -> float:
    """Cohen's kappa, in which every disagreement counts the same."""
    return metric("kappa", of_labels(y1, y2, sample_weight))


def confusion_matrix(
    y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None
) -> Array:
    """A row for each actual label and a column for each predicted one, sorted or as in `labels`."""
    rows = of_labels(y_true, y_pred, sample_weight)
    shown = list(range(rows.n_classes) if labels is None else map(rows.class_of, labels))
    matrix = np.zeros((rows.n_classes,) * 2, np.int64 if sample_weight is None else np.float64)
    for actual, predicted, weight in confusion(rows):
        matrix[actual, predicted] = weight
    return matrix[np.ix_(shown, shown)]


def precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: Average = "binary",
    sample_weight: Any = None,
    zero_division: float = 0.0,
) -> Any:
    """The share of a label's predictions that are right. The parameters are as in `fbeta_score`."""
    options = labels, pos_label, average, sample_weight, zero_division
    return _class_score("precision", 1.0, y_true, y_pred, *options)


def recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: Average = "binary",
    sample_weight: Any = None,
    zero_division: float = 0.0,
) -> Any:
    """The share of a label's rows that are found. The parameters are as in `fbeta_score`."""
    options = labels, pos_label, average, sample_weight, zero_division
    return _class_score("recall", 1.0, y_true, y_pred, *options)


def f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: Average = "binary",
    sample_weight: Any = None,
    zero_division: float = 0.0,
) -> Any:
    """`fbeta_score` with a `beta` of 1."""
    options = labels, pos_label, average, sample_weight, zero_division
    return _class_score("f", 1.0, y_true, y_pred, *options)


def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: Any = None,
    pos_label: Any = 1,
    average: Average = "binary",
    sample_weight: Any = None,
    zero_division: float = 0.0,
) -> Any:
    """The harmonic mean of precision and recall, with recall weighing `beta` squared.

    Parameters
    ----------
    labels : array-like, optional
        The labels to average over. By default those on either side.
    pos_label
        The label that `"binary"` scores.
    average : {"binary", "macro", "micro", "weighted"} or None
        `None` gives an array with each label's score.
    zero_division : {0, 1, nan}
        What 0/0 counts as.
    """
    if not 0 <= beta < np.inf:
        raise ValueError(f"beta is {beta}; expected a finite number that is not negative")
    options = labels, pos_label, average, sample_weight, zero_division
    return _class_score("f", beta, y_true, y_pred, *options)


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    sample_weight: Any = None,
    multi_class: Literal["ovr"] = "ovr",
    labels: Any = None,
) -> float:
    """The chance that a row of the later label outscores another; a tie counts half.

    With a column for each of more than two labels, it is the mean of each against the rest.
    """
    if multi_class != "ovr":
        raise ValueError(f"multi_class is {multi_class!r}; expected 'ovr'")
    return metric("roc_auc", of_scores(y_true, y_score, sample_weight, labels, None))


def average_precision_score(
    y_true: Any, y_score: Any, *, pos_label: Any = 1, sample_weight: Any = None
) -> float:
    """The mean precision at the scores of the positive rows; tied scores are one step."""
    return metric("average_precision", of_scores(y_true, y_score, sample_weight, None, pos_label))


def log_loss(y_true: Any, y_proba: Any, *, sample_weight: Any = None, labels: Any = None) -> float:
    """The mean of minus the logarithm of the actual label's probability."""
    return metric("log_loss", of_scores(y_true, y_proba, sample_weight, labels, None))


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
) -> float:
    """The mean squared error of the probabilities, halved for two labels."""
    return metric("brier", of_scores(y_true, y_proba, sample_weight, labels, pos_label))


def _class_score(
    score: str,
    beta: float,
    y_true: Any,
    y_pred: Any,
    labels: Any,
    pos_label: Any,
    average: Average,
    sample_weight: Any,
    zero_division: float,
) -> Any:
    rows = of_labels(y_true, y_pred, sample_weight)
    rows.zero_division = zero_division
    name = f"f{_decimal(beta)}" if score == "f" else score
    if average == "binary":
        if rows.n_classes > 2:
            raise ValueError(f"there are {rows.n_classes} labels; choose another `average`")
        rows.set_positive(pos_label)
        return metric(name, rows)
    rows.averaged_over = None if labels is None else list(map(rows.class_of, labels))
    if average is None:
        each = np.array(class_scores(rows, beta))[:, ("precision", "recall", "f").index(score)]
        return each if labels is None else each[rows.averaged_over]
    if average not in ("macro", "micro", "weighted"):
        raise ValueError(f"average is {average!r}; expected binary, macro, micro, weighted or None")
    return metric(f"{name}_{average}", rows)


def _decimal(number: float) -> str:
    return np.format_float_positional(float(number), trim="-")
