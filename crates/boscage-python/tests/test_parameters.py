"""Each parameter means what it does in scikit-learn."""

import numpy as np
import pytest
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal
from releases import needs
from sklearn.base import clone
from sklearn.metrics import accuracy_score, f1_score, r2_score

from boscage import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 4)).astype(np.float32)
VALUES = np.exp(X[:, 0] - X[:, 1] * X[:, 2] / 2 + rng.normal(size=400) / 3)
CLASSES = np.digitize(VALUES, [0.5, 3])
WEIGHTS = rng.uniform(0.5, 2, size=400)

# Each stops the tree before its nodes are so small that splits tie.
LIMITS = [
    {"max_depth": 2},
    {"max_leaf_nodes": 6},
    {"min_samples_leaf": 0.08, "max_depth": 3},
    {"min_samples_split": 0.4},
    {"min_weight_fraction_leaf": 0.15},
    {"min_impurity_decrease": 0.025, "min_samples_leaf": 15},
    {"ccp_alpha": 0.02, "min_samples_leaf": 15},
]


def assert_same_tree(ours, theirs):
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-5)
    our_path, their_path = ours.decision_path(X).indices, theirs.decision_path(X).indices
    for name in ["feature", "threshold", "impurity", "n_node_samples", "weighted_n_node_samples"]:
        our_nodes, their_nodes = getattr(ours.tree_, name), getattr(theirs.tree_, name)
        assert_allclose(our_nodes[our_path], their_nodes[their_path], 1e-4, 1e-6, err_msg=name)
    assert_allclose(ours.tree_.value[ours.apply(X)], theirs.tree_.value[theirs.apply(X)])


@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_a_tree_equals_scikit_learns(limits, criterion, n_outputs):
    kind = DecisionTreeClassifier if criterion in ("gini", "entropy") else DecisionTreeRegressor
    y = CLASSES if kind is DecisionTreeClassifier else VALUES
    y = y if n_outputs == 1 else np.column_stack([y, X[:, 3] + y > 1])
    ours = kind(criterion=criterion, **limits).fit(X, y, WEIGHTS)
    theirs = getattr(sklearn.tree, kind.__name__)(criterion=criterion, **limits).fit(X, y, WEIGHTS)
    assert_same_tree(ours, theirs)
    assert_allclose(ours.predict(X), theirs.predict(X))


@needs("scikit-learn", "1.8", "can miss the weighted median of a node")
@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_absolute_error_equals_scikit_learns(limits):
    ours, theirs = (
        kind(criterion="absolute_error", **limits).fit(X, VALUES, WEIGHTS)
        for kind in (DecisionTreeRegressor, sklearn.tree.DecisionTreeRegressor)
    )
    assert_same_tree(ours, theirs)


def test_the_pruning_path_equals_scikit_learns():
    ours, theirs = (
        kind(min_samples_leaf=8).cost_complexity_pruning_path(X, VALUES, WEIGHTS)
        for kind in (DecisionTreeRegressor, sklearn.tree.DecisionTreeRegressor)
    )
    assert_allclose(ours.ccp_alphas, theirs.ccp_alphas, rtol=1e-4)
    assert_allclose(ours.impurities, theirs.impurities, rtol=1e-4)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3, 2: 0.5}])
def test_class_weights_equal_scikit_learns(class_weight):
    ours, theirs = (
        kind(class_weight=class_weight, max_depth=2).fit(X, CLASSES)
        for kind in (DecisionTreeClassifier, sklearn.tree.DecisionTreeClassifier)
    )
    assert_same_tree(ours, theirs)


@pytest.mark.parametrize("kind", [str, bytes, object, "datetime64[D]", float])
def test_class_weights_find_labels_of_any_type(kind):
    y = CLASSES.astype(kind)
    ours = DecisionTreeClassifier(class_weight={np.unique(y)[1]: 3}, max_depth=1).fit(X, y)
    weights = np.bincount(CLASSES) * [1, 3, 1]
    assert_allclose(ours.tree_.value[0, 0], weights / weights.sum(), rtol=1e-5)
    with pytest.raises(ValueError, match="not in class_weight"):
        DecisionTreeClassifier(class_weight={"none": 3}).fit(X, y)


def test_balanced_subsample_balances_each_tree():
    forest = RandomForestClassifier(5, class_weight="balanced_subsample").fit(X, CLASSES)
    assert_allclose([tree.tree_.value[0, 0] for tree in forest], 1 / 3, rtol=1e-5)


@pytest.mark.parametrize(
    "kind", [DecisionTreeRegressor, RandomForestRegressor, ExtraTreesRegressor]
)
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
@pytest.mark.parametrize("ccp_alpha", [0, 0.003])
def test_constraints_hold(kind, criterion, ccp_alpha):
    model = kind(
        criterion=criterion, monotonic_cst=[1, -1, 0, 0], ccp_alpha=ccp_alpha, random_state=0
    )
    if kind is not DecisionTreeRegressor:
        model.set_params(n_estimators=3)
    predicted = model.fit(X, VALUES).predict(X)
    assert r2_score(VALUES, predicted) > 0.2
    for step in [0.1, 1]:
        assert np.all(model.predict(X + np.array([step, 0, 0, 0])) >= predicted)
        assert np.all(model.predict(X + np.array([0, step, 0, 0])) <= predicted)


def test_a_constraint_on_classes_is_about_the_second():
    forest = RandomForestClassifier(9, monotonic_cst=[1, 0, 0, 0], ccp_alpha=0.003, random_state=0)
    before = forest.fit(X, VALUES > 1).predict_proba(X)[:, 1]
    rise = forest.predict_proba(X + np.array([0.3, 0, 0, 0]))[:, 1] - before
    assert rise.min() >= 0 and rise.mean() > 0.03


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_out_of_bag_predictions_come_from_the_trees_that_lack_the_row(weights):
    forest = RandomForestRegressor(30, oob_score=True, max_samples=0.5).fit(X, VALUES, weights)
    assert {len(rows) for rows in forest.estimators_samples_} == {200}
    lacks = [~np.isin(np.arange(400), rows) for rows in forest.estimators_samples_]
    expected = np.average([tree.predict(X) for tree in forest.estimators_], axis=0, weights=lacks)
    assert_allclose(forest.oob_prediction_, expected)
    assert forest.oob_score_ == pytest.approx(r2_score(VALUES, expected))


def test_the_out_of_bag_metric_can_be_chosen():
    y = CLASSES > 0
    for oob_score, metric in [(True, accuracy_score), (f1_score, f1_score)]:
        forest = ExtraTreesClassifier(40, bootstrap=True, oob_score=oob_score, random_state=0).fit(
            X, y
        )
        assert forest.oob_score_ == metric(y, forest.oob_decision_function_.argmax(axis=1))
    assert not hasattr(forest.set_params(oob_score=False).fit(X, y), "oob_score_")


def test_there_is_no_out_of_bag_score_if_a_class_is_in_every_bag():
    rare = np.arange(400) < 8
    forest = RandomForestClassifier(oob_score=True, class_weight="balanced", random_state=0)
    with pytest.warns(UserWarning) as caught:
        forest.fit(X, rare)
    assert any("the heaviest rows" in str(warning.message) for warning in caught)
    assert np.isnan(forest.oob_score_)
    assert_array_equal(np.isnan(forest.oob_decision_function_[:, 0]), rare)
    assert forest.set_params(class_weight=None).fit(X, rare).oob_score_ > 0.95


def test_a_warm_start_grows_the_same_forest(titanic):
    X, y = titanic
    whole = RandomForestClassifier(60, oob_score=True, random_state=3).fit(X, y)
    warm = RandomForestClassifier(30, oob_score=True, random_state=3, warm_start=True).fit(X, y)
    assert len(warm.estimators_) == 30
    warm.set_params(n_estimators=60).fit(X, y)
    assert len(warm.estimators_) == 60
    assert_array_equal(warm.oob_decision_function_, whole.oob_decision_function_)
    with pytest.warns(UserWarning, match="no out-of-bag scores"):
        warm.set_params(n_estimators=70).fit(X[::-1], y[::-1])
    assert not hasattr(warm, "oob_score_")


def test_later_rows_may_lack_a_class():
    forest = RandomForestClassifier(2, warm_start=True, class_weight={2: 3}).fit(X, CLASSES)
    forest.set_params(n_estimators=3).fit(X[CLASSES > 0], CLASSES[CLASSES > 0])
    assert forest.classes_.tolist() == [0, 1, 2]
    assert set(forest.estimators_[2].predict(X)) == {1, 2}


def test_paths_and_leaves_are_those_of_the_trees():
    forest = RandomForestClassifier(3).fit(X, np.array(["a", "b", "c"])[CLASSES])
    paths, starts = forest.decision_path(X)
    for at, tree in enumerate(forest):
        assert_array_equal(forest.apply(X)[:, at], tree.apply(X))
        assert (paths[:, starts[at] : starts[at + 1]] != tree.decision_path(X)).nnz == 0
    assert_allclose(np.mean([tree.predict_proba(X) for tree in forest], 0), forest.predict_proba(X))


@pytest.mark.parametrize("kind", [RandomForestRegressor, ExtraTreesRegressor])
def test_a_clone_of_a_forests_tree_grows_it_again(kind):
    forest = kind(3, max_features=2, bootstrap=True).fit(X, VALUES)
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        again = clone(tree).fit(X, VALUES, np.bincount(rows, minlength=400))
        assert_allclose(again.predict(X), tree.predict(X))


def test_an_exact_forests_tree_also_grows_again_from_repeated_rows():
    forest = RandomForestClassifier(3, exact=True, random_state=0).fit(X, CLASSES)
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        assert_allclose(clone(tree).fit(X[rows], CLASSES[rows]).tree_.value, tree.tree_.value)


def test_the_nodes_predict_as_scikit_learns_do():
    ours, theirs = (
        kind(max_depth=2).fit(X, CLASSES).tree_
        for kind in (DecisionTreeClassifier, sklearn.tree.DecisionTreeClassifier)
    )
    assert_array_equal(ours.apply(X), theirs.apply(X))
    assert_allclose(ours.predict(X), theirs.predict(X))
    assert (ours.decision_path(X) != theirs.decision_path(X)).nnz == 0
    assert_array_equal(ours.compute_node_depths(), theirs.compute_node_depths())
    falls = [tree.compute_feature_importances(normalize=False) for tree in (ours, theirs)]
    assert_allclose(*falls, rtol=1e-5)


def test_the_nodes_are_read_only_and_name_their_levels():
    tree = DecisionTreeRegressor().fit([["a"], ["b"], ["c"]], [1, 5, 1]).tree_
    left = tree.left_levels(0)
    assert (left, tree.value[1, 0, 0]) in [(["a", "c"], 1), (["b"], 5)]
    with pytest.raises(ValueError, match="read-only"):
        tree.threshold[0] = 1
    with pytest.raises(AttributeError, match="read-only"):
        tree.max_depth = 1


def test_without_a_seed_numpys_global_generator_decides():
    def predicted():
        return RandomForestRegressor(2).fit(X, VALUES).predict(X)

    np.random.seed(1)
    first, second = predicted(), predicted()
    np.random.seed(1)
    assert np.array_equal(predicted(), first) and not np.array_equal(first, second)


def test_an_exact_forest_tries_every_threshold():
    x = np.arange(5000.0)[:, np.newaxis]
    forest = RandomForestClassifier(1, max_depth=1, bootstrap=False, exact=True)
    assert forest.fit(x, x[:, 0] > 1234).score(x, x[:, 0] > 1234) == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_estimators", 0),
        ("n_estimators", 10.0),
        ("criterion", "squared_error"),
        ("max_depth", -1),
        ("max_features", "auto"),
        ("max_features", 1.5),
        ("min_samples_split", 1),
        ("max_samples", 0.0),
        ("n_jobs", 0),
        ("random_state", -1),
        ("ccp_alpha", np.nan),
        ("class_weight", "even"),
        ("class_weight", [{0: 1}, {0: 1}]),
        ("monotonic_cst", [1, 0]),
        ("categorical_features", [4]),
        ("categorical_features", ["colour"]),
        ("categorical_features", [True]),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        RandomForestClassifier(**{name: value}).fit(X, CLASSES)
