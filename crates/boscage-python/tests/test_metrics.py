"""`boscage.metrics` against scikit-learn and trec_eval."""

import doctest

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import pytrec_eval
from releases import needs
from sklearn import metrics as theirs

from boscage import metrics as ours

KEYS = ["user", "item"]
LIBRARIES = [pd.DataFrame, pl.DataFrame, pa.table]
LABELS = [[0, 1], [False, True], [-1, 1], [1, 2], [3, 7, 9], list("dcba"), [1.0, 5.0, 6.0]]


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


def agree(rng, name, y_true, y_pred, **options):
    for weights in (None, rng.random(len(y_true)) + 0.1):
        found, expected = (
            getattr(module, name)(y_true, y_pred, sample_weight=weights, **options)
            for module in (ours, theirs)
        )
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9, err_msg=f"{name} {options}")


def test_ratings_agree_with_scikit_learn(rng):
    actual, predicted = rng.normal(size=(2, 200)) + 3
    for name in ["mean_squared_error", "root_mean_squared_error", "mean_absolute_error"]:
        agree(rng, name, actual, predicted)
    agree(rng, "r2_score", actual, predicted)
    agree(rng, "explained_variance_score", actual[::2], list(predicted[::2]))
    agree(rng, "mean_pinball_loss", actual, predicted, alpha=rng.random())


@pytest.mark.parametrize("labels", LABELS)
def test_labels_agree_with_scikit_learn(labels):
    rng = np.random.default_rng(len(labels))
    actual, predicted = rng.choice(labels, (2, 200))
    for name in ["accuracy_score", "balanced_accuracy_score", "cohen_kappa_score"]:
        agree(rng, name, actual, predicted)
    agree(rng, "matthews_corrcoef", actual, predicted)
    agree(rng, "confusion_matrix", actual, predicted)
    agree(rng, "confusion_matrix", actual, predicted, labels=labels[::-1][:2])
    for average in [None, "macro", "micro", "weighted", *["binary"] * (len(labels) == 2)]:
        for name in ["precision_score", "recall_score", "f1_score"]:
            agree(rng, name, actual, predicted, average=average)
        agree(rng, "fbeta_score", actual, predicted, average=average, beta=0.5, labels=labels[1:])


def scored(labels):
    rng = np.random.default_rng(len(labels))
    actual = rng.choice(labels, 200)
    counts = rng.integers(1, 5, (200, len(labels)))
    return rng, actual, counts / counts.sum(axis=1, keepdims=True)


@needs("scikit-learn", "1.7", "has the Brier score of one column only")
@pytest.mark.parametrize("labels", LABELS)
def test_the_brier_score_of_all_classes_agrees_with_scikit_learn(labels):
    rng, actual, shares = scored(labels)
    agree(rng, "brier_score_loss", actual, shares)


@pytest.mark.parametrize("labels", LABELS)
def test_scores_agree_with_scikit_learn(labels):
    rng, actual, shares = scored(labels)
    agree(rng, "log_loss", actual, shares)
    if len(labels) == 2:
        for name in ["roc_auc_score", "average_precision_score", "log_loss", "brier_score_loss"]:
            agree(rng, name, actual, shares[:, 1])
    else:
        agree(rng, "roc_auc_score", actual, shares, multi_class="ovr")
        agree(rng, "average_precision_score", actual, shares)


def test_single_labels_and_zero_division():
    assert np.isnan(ours.roc_auc_score([1, 1], [0.2, 0.4]))
    assert ours.precision_score([0, 1, 1], [0, 0, 0], zero_division=1) == 1
    assert ours.f1_score([0, 0], [0, 0]) == 0
    assert ours.f1_score([0, 1], [0, 1], average="macro", labels=[0, 1, 2]) == pytest.approx(2 / 3)
    assert ours.brier_score_loss([0, 0], [0.5, 0.0]) == 0.125


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ours.r2_score([1, 2], [1, np.nan]), "prediction of row 1"),
        (lambda: ours.r2_score([1, 2], pd.Series([1, None], dtype="Int8")), "of row 1"),
        (lambda: ours.accuracy_score([1, 2], [1]), "1 values; expected 2"),
        (lambda: ours.accuracy_score([0, 1], [0.2, 0.9]), "y_pred has 0.2 in row 0"),
        (lambda: ours.accuracy_score(["a", np.nan], ["a", "a"]), "y_true has nan in row 1"),
        (lambda: ours.accuracy_score(["1"], [1]), "mix text and numbers"),
        (lambda: ours.f1_score([0, 1, 2], [0, 1, 2]), "another `average`"),
        (lambda: ours.f1_score(["a", "b"], ["a", "b"]), "pos_label is 1"),
        (lambda: ours.mean_squared_error([], []), "some rows"),
    ],
)
def test_bad_arrays_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("frame", LIBRARIES)
def test_lists_agree_with_trec_eval(rng, frame):
    def sample(n_items, low, high):
        items = np.concatenate([rng.permutation(30)[:n_items] for _ in range(40)])
        values = rng.integers(low, high, len(items))
        nested = {str(user): {} for user in range(40)}
        for row, (item, value) in enumerate(zip(items, values.tolist(), strict=True)):
            nested[str(row // n_items)][str(item)] = value
        return frame({"user": np.arange(40).repeat(n_items), "item": items, "x": values}), nested

    # Small whole scores tie often, and are exact in single precision.
    (actual, grades), (predicted, scores) = sample(6, 0, 4), sample(15, -8, 8)
    names = {"P_5": "precision@5", "recall_5": "recall@5", "map_cut_5": "map@5", "map": "map"}
    names |= {"ndcg_cut_5": "ndcg@5", "success_5": "hit_rate@5", "recip_rank": "mrr"}
    users = pytrec_eval.RelevanceEvaluator(grades, names.keys()).evaluate(scores).values()
    report = ours.score(
        actual, predicted, names.values(), on=KEYS, ties="by_item", without_relevant="zero"
    )
    for theirs_name, name in names.items():
        assert report[name] == pytest.approx(np.mean([u[theirs_name] for u in users]), abs=1e-9)


@pytest.mark.parametrize("frame", LIBRARIES)
@pytest.mark.parametrize("ids", [[1, 2, 3], ["a", "007", "7"], [2**60, 2**60 + 1, 5]])
def test_frames_are_joined_and_compared(frame, ids):
    def table(rows, ratings):
        return frame({"user": ["u"] * len(rows), "item": [ids[r] for r in rows], "r": ratings})

    actual = table([0, 1, 2], [1, 2, 3])
    predicted = {"exact": table([2, 0, 1], [3, 1, 2]), "off": table([1, 0], [4.0, 2.0])}
    with pytest.warns(UserWarning, match="1 only among the actual rows|has: 2 of 3"):
        report = ours.compare(actual, predicted, "mae", on=KEYS)
    assert dict(report) == {"mae": 0}
    assert [row["value"] for row in report.rows()] == [0, 1.5]
    assert report.rows()[1]["p_value"] == pytest.approx(1 - 2 * np.arctan(3) / np.pi)
    with pytest.raises(ValueError, match=rf"\(u, {ids[1]}\)"):
        ours.score(actual, table([1, 1], [1, 2]), on=KEYS)


@pytest.mark.parametrize("frame", LIBRARIES)
def test_a_rare_label_is_positive_in_tables_but_arrays_keep_pos_label(frame):
    actual, predicted = ["bad"] * 5 + ["good"] * 95, ["good"] * 100
    frames = frame({"y": actual}), frame({"y": predicted})
    for options, label, recall in [({}, "bad", 0), ({"positive": "good"}, "good", 1)]:
        report = ours.score(*frames, "recall", **options)
        assert (report.positive, report["recall"]) == (label, recall)
    scores = np.linspace(0, 1, 100)
    assert ours.roc_auc_score(actual, scores) == 1


@pytest.mark.parametrize(
    ("keys", "others"),
    [
        (["2024-01-05", "2024-01-25"], ["1/25/2024", "01/05/2024"]),
        (pd.to_datetime(["2024-01-05", "2024-01-25"]), ["25 Jan 2024", "5 Jan 2024"]),
        (["1.1", "1.10"], ["1.10", "1.1"]),
    ],
)
def test_keys_are_joined_by_what_they_mean(keys, others):
    actual = pd.DataFrame({"key": keys, "y": [1, 2]})
    report = ours.score(actual, pd.DataFrame({"key": others, "y": [2, 1]}), "mae", on="key")
    assert (report["mae"], report.details["n_scored"]) == (0, 2)


def test_places_in_lists_need_the_option_for_ranks():
    actual = pd.DataFrame({"user": range(5), "item": 0})
    lists = pd.DataFrame([(u, i, i + 1) for u in range(5) for i in range(4)], columns=[*KEYS, "at"])
    with pytest.raises(ValueError, match="`ranks`"):
        ours.score(actual, lists, "mrr", on=KEYS)
    assert ours.score(actual, lists, "mrr", on=KEYS, ranks=True)["mrr"] == 1
    assert ours.score(actual, lists, "mrr", on=KEYS, ranks=False)["mrr"] == 0.25


def test_the_examples_run():
    for module in (ours, ours._frames):
        assert doctest.testmod(module).failed == 0
