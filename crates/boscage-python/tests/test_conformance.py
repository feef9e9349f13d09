"""scikit-learn's checks, and its tools that take an estimator."""

import inspect
import pickle

import joblib
import numpy as np
import pytest
import sklearn.ensemble
import sklearn.tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_diabetes, load_iris
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import boscage

ESTIMATORS = [
    boscage.RandomForestClassifier(5),
    boscage.RandomForestRegressor(5),
    boscage.ExtraTreesClassifier(5),
    boscage.ExtraTreesRegressor(5),
    boscage.DecisionTreeClassifier(),
    boscage.DecisionTreeRegressor(),
    boscage.DecisionTreeRegressor(criterion="absolute_error"),
]


def expected_failures(estimator):
    if not getattr(estimator, "bootstrap", False):
        return {}
    reason = "as in scikit-learn, a bootstrap of weighted rows is not one of repeated rows"
    return {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ["dense", "sparse"]
    }


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS[:6], ids=repr)
def test_parameters_have_the_same_order_and_defaults(estimator):
    name = type(estimator).__name__
    theirs = inspect.signature(getattr(sklearn.ensemble, name, None) or getattr(sklearn.tree, name))
    ours = inspect.signature(type(estimator)).parameters.values()
    expected = [(p.name, p.kind, p.default) for p in theirs.parameters.values()]
    assert [(p.name, p.kind, p.default) for p in ours if p.name in theirs.parameters] == expected
    assert all(f"\n{p.name} : " in estimator.__doc__ for p in ours)


def test_a_pipeline_is_searched_in_other_processes():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), boscage.RandomForestClassifier(10, random_state=0))
    grid = {"randomforestclassifier__min_samples_leaf": [60, 1]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2).fit(X, y)
    assert search.best_index_ == 1 and search.best_score_ > 0.9


def test_a_frame_with_text_is_validated_and_calibrated(titanic):
    X, y = titanic
    forest = boscage.RandomForestClassifier(50, random_state=0)
    assert cross_val_score(forest, X, y, cv=3, scoring="roc_auc").mean() > 0.83
    assert CalibratedClassifierCV(forest, cv=3).fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.78


def test_pickle_and_joblib_keep_the_model_and_clone_drops_it(titanic, tmp_path):
    X, y = titanic
    forest = boscage.RandomForestClassifier(5).fit(X, y)
    tree = forest.estimators_[0].tree_
    joblib.dump(forest, tmp_path / "forest")
    for copy in [pickle.loads(pickle.dumps(forest)), joblib.load(tmp_path / "forest")]:
        assert np.array_equal(copy.predict_proba(X), forest.predict_proba(X))
    assert np.array_equal(pickle.loads(pickle.dumps(tree)).value, tree.value)
    assert not hasattr(clone(forest), "estimators_")


def test_other_estimators_build_on_ours():
    X, y = load_iris(return_X_y=True)
    stump = boscage.DecisionTreeClassifier(max_depth=1)
    assert sklearn.ensemble.AdaBoostClassifier(stump, random_state=0).fit(X, y).score(X, y) > 0.95
    bagged = sklearn.ensemble.BaggingClassifier(boscage.DecisionTreeClassifier(), random_state=0)
    assert bagged.fit(X, y).score(X, y) > 0.95
    selector = SelectFromModel(boscage.ExtraTreesClassifier(random_state=0)).fit(X, y)
    assert selector.get_support().tolist() == [False, False, True, True]


def test_a_tree_is_exported_and_inspected_as_scikit_learns_is():
    X, y = load_diabetes(return_X_y=True)
    X = X.astype(np.float32)
    ours = boscage.DecisionTreeRegressor(max_depth=3).fit(X, y)
    theirs = sklearn.tree.DecisionTreeRegressor(max_depth=3).fit(X, y)
    assert sklearn.tree.export_text(ours) == sklearn.tree.export_text(theirs)
    assert sklearn.tree.export_graphviz(ours, precision=1) == sklearn.tree.export_graphviz(
        theirs, precision=1
    )
    curves = [partial_dependence(tree, X, [2], grid_resolution=7) for tree in (ours, theirs)]
    np.testing.assert_allclose(curves[0].average, curves[1].average)
