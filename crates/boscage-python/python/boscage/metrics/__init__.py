"""Metrics for ratings, labels and ranked lists, whoever made the predictions.

The functions of arrays have scikit-learn's names and conventions. `score` and `compare` take data
frames, join them on key columns, and score ranked lists too.

>>> from boscage.metrics import f1_score
>>> f1_score([0, 1, 1, 1], [0, 1, 0, 1])
0.8
"""

from ._arrays import (
    accuracy_score,
    average_precision_score,
    balanced_accuracy_score,
    brier_score_loss,
    cohen_kappa_score,
    confusion_matrix,
    explained_variance_score,
    f1_score,
    fbeta_score,
    log_loss,
    matthews_corrcoef,
    mean_absolute_error,
    mean_pinball_loss,
    mean_squared_error,
    precision_score,
    r2_score,
    recall_score,
    roc_auc_score,
    root_mean_squared_error,
)
from ._frames import Report, compare, score
from ._survival import concordance, survival_brier_score, uno_concordance

__all__ = [
    "Report",
    "accuracy_score",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "cohen_kappa_score",
    "compare",
    "concordance",
    "confusion_matrix",
    "explained_variance_score",
    "f1_score",
    "fbeta_score",
    "log_loss",
    "matthews_corrcoef",
    "mean_absolute_error",
    "mean_pinball_loss",
    "mean_squared_error",
    "precision_score",
    "r2_score",
    "recall_score",
    "roc_auc_score",
    "root_mean_squared_error",
    "score",
    "survival_brier_score",
    "uno_concordance",
]
