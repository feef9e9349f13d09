import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer

import boscage
from boscage import DecisionTreeClassifier, RandomForestClassifier, RandomForestRegressor


def rows(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, 4))
    return x, 2 * x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=n_rows) / 2


@pytest.mark.parametrize(
    ("make", "target"),
    [
        (RandomForestRegressor, lambda y: y),
        (RandomForestRegressor, lambda y: np.column_stack([y, 100 * y**2])),
        (RandomForestClassifier, lambda y: np.where(y > 0, "high", "low")),
        (RandomForestClassifier, lambda y: np.column_stack([y > 0, y > 1])),
    ],
)
def test_new_rows_agree_with_scikit_learn_within_the_spread(make, target):
    (x, y), (new_x, new_y) = rows(0), rows(1, 400)
    model = make(20, random_state=0).fit(x, target(y))
    how = {"n_repeats": 40, "random_state": 0, "sample_weight": 1.0 + np.arange(400) % 3}
    scoring = "r2" if make is RandomForestRegressor else "accuracy"
    ours = model.permutation_importance(new_x, target(new_y), scoring=scoring, **how)
    theirs = permutation_importance(model, new_x, target(new_y), **how)
    assert ours.basis == "new rows"
    assert ours.importances.shape == theirs.importances.shape
    assert ours.score == pytest.approx(model.score(new_x, target(new_y), how["sample_weight"]))
    gap = abs(ours.importances_mean - theirs.importances_mean)
    assert (gap < 4 * theirs.importances_std * np.sqrt(2 / 40)).all()
    assert ours.importances_std == pytest.approx(ours.importances.std(axis=1))


@pytest.mark.parametrize(
    ("make", "scoring"),
    [
        (RandomForestClassifier, "roc_auc"),
        (RandomForestClassifier, "average_precision"),
        (RandomForestClassifier, "f1"),
        (RandomForestClassifier, "balanced_accuracy"),
        (RandomForestRegressor, "neg_mean_absolute_error"),
    ],
)
def test_any_metric_agrees_with_scikit_learn_s_scorer(make, scoring):
    (x, y), (new_x, new_y) = rows(0), rows(1, 400)
    if make is RandomForestClassifier:
        y, new_y = (y > 2).astype(int), (new_y > 2).astype(int)
    model = make(20, random_state=0).fit(x, y)
    how = {"n_repeats": 30, "random_state": 0, "scoring": scoring}
    ours = model.permutation_importance(new_x, new_y, **how)
    theirs = permutation_importance(model, new_x, new_y, **how)
    assert ours.score == pytest.approx(abs(get_scorer(scoring)(model, new_x, new_y)))
    gap = abs(ours.importances_mean - theirs.importances_mean)
    assert (gap <= 4 * theirs.importances_std * np.sqrt(2 / 30)).all()


def test_a_loaded_model_knows_its_training_rows_and_groups_its_columns(titanic, tmp_path):
    x, y = titanic
    model = RandomForestClassifier(50, oob_score=True, random_state=0).fit(x, y)
    model.save(tmp_path / "model")
    groups = {"family": ["SibSp", x.columns.get_loc("Parch")]}
    found = boscage.load(tmp_path / "model").permutation_importance(
        x, y, groups=groups, scoring="accuracy"
    )
    assert (found.basis, found.score) == ("out-of-bag rows", pytest.approx(model.oob_score_))
    assert found.names == [*x.columns[:5], "family", *x.columns[7:]]
    assert found.names[found.importances_mean.argmax()] == "Sex"


def test_sparse_rows_give_what_dense_ones_do():
    x, y = rows(0)
    x[x < 0] = 0
    model = RandomForestRegressor(20, random_state=0).fit(x, y)
    dense, sparse = (model.permutation_importance(m, y, random_state=1) for m in (x, csr_array(x)))
    np.testing.assert_array_equal(sparse.importances, dense.importances)


def test_a_class_that_training_lacked_counts_as_wrong():
    x, y = rows(0)
    model = RandomForestClassifier(10, random_state=0).fit(x, np.where(y > 0, "b", "c"))
    labels = np.where(y > 1, "a", np.where(y > 0, "b", "c"))[:200]
    found = model.permutation_importance(x[:200], labels, scoring="accuracy", oob=False)
    assert found.score == pytest.approx(model.score(x[:200], labels))


def test_rows_that_the_trees_may_have_seen_are_not_passed_off_as_new():
    x, y = rows(0)
    forest = RandomForestRegressor(10).fit(x, y, sample_weight=1 + np.arange(300) % 2)
    with pytest.warns(UserWarning, match="other weights"):
        forest.permutation_importance(x, y)
    with pytest.raises(ValueError, match="the training rows"):
        forest.permutation_importance(x, y, oob=True)
    with pytest.warns(UserWarning, match="these are the training rows"):
        DecisionTreeClassifier().fit(x, y > 0).permutation_importance(x, y > 0)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"n_repeats": 0}, "n_repeats"),
        ({"n_repeats": 10**6}, "from 1 to 1000"),
        ({"scoring": "f1"}, "to suit the target"),
        ({"scoring": "nope"}, "a metric of rows"),
        ({"groups": {"g": [9]}}, "column 9"),
        ({"groups": {"g": ["age"]}}, "no column `age`"),
        ({"max_samples": 0.001}, "at least 2 rows"),
    ],
)
def test_bad_arguments_are_named(how, message):
    x, y = rows(0)
    with pytest.raises(ValueError, match=message):
        RandomForestRegressor(5).fit(x, y).permutation_importance(x, y, **how)
