"""The text that the estimators' docstrings share."""

import inspect
import textwrap
from typing import Any, TypeVar

from sklearn.base import ClassifierMixin

_T = TypeVar("_T", bound=type[Any])

_CRITERIA = {
    True: ('{"gini", "entropy", "log_loss"}', "How splits are scored. The last two are the same."),
    False: (
        '{"squared_error", "absolute_error", "poisson"}',
        "How splits are scored. With absolute error, leaves predict the median.",
    ),
}

_PARAMETERS = {
    "n_estimators": ("int", "The number of trees."),
    "splitter": ('{"best", "random"}', "Try every threshold of a feature, or one at random."),
    "max_depth": ("int or None", "The most splits on a path."),
    "min_samples_split": (
        "int or float",
        "The fewest distinct rows that a node needs to be split, or that share of all rows.",
    ),
    "min_samples_leaf": (
        "int or float",
        "The fewest distinct rows in a leaf, or that share of all rows.",
    ),
    "min_weight_fraction_leaf": ("float", "The least share of a tree's weight in a leaf."),
    "max_features": (
        '{"sqrt", "log2"}, int, float or None',
        "How many features each node tries: by a rule, a count, a share, or all.",
    ),
    "max_leaf_nodes": ("int or None", "The most leaves. The splits that gain most are made first."),
    "min_impurity_decrease": (
        "float",
        "The least fall in impurity, times its node's share of the weight, that a split needs.",
    ),
    "bootstrap": ("bool", "Whether each tree draws its rows with replacement, or has them all."),
    "oob_score": (
        "bool or callable",
        (
            "Scores each row by the trees that did not see it: with accuracy or R², or with "
            "the given `metric(y_true, y_pred)`."
        ),
    ),
    "n_jobs": (
        "int or None",
        ("The threads. None and -1 are every core, and -2 all but one. It never changes a result."),
    ),
    "random_state": (
        "int, RandomState or None",
        "The seed, or what it is drawn from. None draws from NumPy's global generator.",
    ),
    "verbose": ("int", "Above 0, fitting shows a progress bar."),
    "warm_start": ("bool", "Whether fitting again keeps the trees so far, and adds the rest."),
    "class_weight": (
        '"balanced", dict, list of dicts or None',
        (
            'A factor on each class, with a dict for each output. "balanced" gives every '
            'class the same weight; in a forest, "balanced_subsample" does so in each bag.'
        ),
    ),
    "ccp_alpha": (
        "float",
        "Prunes subtrees that lower the impurity by at most this for each leaf.",
    ),
    "max_samples": ("int, float or None", "The draws of a bootstrap: a count, or a share of rows."),
    "monotonic_cst": (
        "array-like of -1, 0 and 1, or None",
        (
            "Whether the prediction must fall, is free, or must rise with each column. For two "
            "classes it is about the probability of the second."
        ),
    ),
    "categorical_features": (
        'array-like of bool, int or str, "from_dtype" or None',
        (
            "Columns to take as categories, with all their levels, whatever they hold: a mask, "
            "positions or names. Text that is neither numbers nor dates is a category anyway."
        ),
    ),
    "text_features": (
        "array-like of bool, int or str, or None",
        (
            "Columns to cut into words or tags: a mask, positions or names. Sentences, `a|b` tags "
            "and lists are found without this, but not names or ids."
        ),
    ),
    "calibrate": (
        "bool",
        "Whether probabilities are calibrated on rows that the trees did not see.",
    ),
    "costs": (
        "dict or None",
        (
            "By label, the cost of getting a row of that class wrong; 1 for any other. The model "
            "is then calibrated, and predicts the class of least expected cost."
        ),
    ),
    "threshold": (
        "float or None",
        "Of two classes, `positive_class_` is predicted where its probability is at least this.",
    ),
    "category_splits": (
        '"mixed", "shuffled", "by-target", "each-node" or None',
        "How a tree orders the levels of a category. None is the forest's usual way.",
    ),
    "exact": ("bool", "Try every threshold in large nodes too, and not just a histogram's edges."),
    "tune": (
        "bool or list of str",
        (
            'Whether fitting chooses "max_features", "min_samples_leaf" and "category_splits" by '
            "the out-of-bag loss of small forests. True tunes those that are at their defaults, "
            "and a list just those that it names."
        ),
    ),
}

_ATTRIBUTES = {
    "classes_": ("ndarray, or a list of one for each output", "The labels, sorted."),
    "positive_class_": ("label or None", "Of two classes, the one that scores are about."),
    "n_classes_": ("int, or one for each output", "The number of classes."),
    "n_features_in_": ("int", "The number of columns."),
    "feature_names_in_": ("ndarray of str", "The names of the columns, if they had any."),
    "is_categorical_": ("ndarray of bool, or None", "Which columns are categorical, if any is."),
    "n_outputs_": ("int", "The number of outputs."),
    "feature_importances_": ("ndarray", "Each column's share of the fall in impurity."),
}

_TREE_ATTRIBUTES = {
    "tree_": ("Tree", "The nodes, as read-only arrays."),
    "max_features_": ("int", "How many features each node tries."),
}

_FOREST_ATTRIBUTES = {
    "estimator_": ("estimator", "An unfitted tree of the kind that the forest has."),
    "estimators_": ("tuple of estimators", "The trees."),
    "estimators_samples_": ("list of ndarray", "The rows that each tree drew."),
    "tuned_params_": ("dict", "With `tune`, what was chosen."),
    "held_out_scores_": ("dict", "The scores out of bag, or with `time` those of later rows."),
    "verdict_": ("str or None", "Those scores in plain words."),
    "oob_score_": ("float", "With `oob_score`, the score of the rows that some tree did not see."),
    "oob_decision_function_": (
        "ndarray",
        "Their probabilities; NaN for a row that every tree saw.",
    ),
    "oob_prediction_": ("ndarray", "Their predictions; NaN for a row that every tree saw."),
}

_ONLY_FOR_CLASSES = {"classes_", "positive_class_", "n_classes_", "oob_decision_function_"}


def documented(estimator: _T) -> _T:
    """Adds an estimator's parameters and attributes to its docstring."""
    is_classifier = issubclass(estimator, ClassifierMixin)
    parameters = inspect.signature(estimator).parameters
    texts = _PARAMETERS | {"criterion": _CRITERIA[is_classifier]}
    kind = _FOREST_ATTRIBUTES if "bootstrap" in parameters else _TREE_ATTRIBUTES
    own = getattr(estimator, "_own_docs", kind)
    texts |= own
    attributes = _ATTRIBUTES | {name: own[name] for name in own if name.endswith("_")}
    absent = {"oob_prediction_"} if is_classifier else _ONLY_FOR_CLASSES

    def entry(name: str, kind: str, text: str) -> str:
        if name in parameters:
            kind += f", default={parameters[name].default!r}"
        return f"{name} : {kind}\n{textwrap.indent(textwrap.fill(text, 84), '    ')}"

    sections = [
        inspect.cleandoc(estimator.__doc__ or ""),
        "\nParameters\n----------",
        *(entry(name, *texts[name]) for name in parameters),
        "\nAttributes\n----------",
        *(entry(name, *text) for name, text in attributes.items() if name not in absent),
    ]
    estimator.__doc__ = "\n".join(sections)
    return estimator
