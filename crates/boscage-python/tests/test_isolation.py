"""Isolation forests, beside scikit-learn's."""

import inspect
import pickle

import numpy as np
import pytest
import scipy.sparse
import sklearn.ensemble
from releases import needs
from scipy.stats import spearmanr
from sklearn.utils.estimator_checks import parametrize_with_checks

import boscage


def expected_failures(_):
    reason = "as in scikit-learn, a sample of weighted rows is not one of repeated rows"
    return {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ["dense", "sparse"]
    }


@parametrize_with_checks(
    [boscage.IsolationForest(n_estimators=10)], expected_failed_checks=expected_failures
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture
def cloud():
    return np.random.default_rng(0).standard_t(3, (600, 4))


def test_the_parameters_and_attributes_are_scikit_learns(cloud):
    ours, theirs = boscage.IsolationForest(), sklearn.ensemble.IsolationForest()
    signatures = [
        [(p.name, p.kind, p.default) for p in inspect.signature(type(forest)).parameters.values()]
        for forest in (ours, theirs)
    ]
    assert signatures[0][:-1] == signatures[1]
    ours.fit(cloud)
    fitted = [name for name in dir(theirs.fit(cloud)) if name.endswith("_") and name[0] != "_"]
    assert [name for name in fitted if not hasattr(ours, name)] == []
    assert (ours.max_samples_, ours.offset_, len(ours)) == (256, -0.5, 100)


@pytest.mark.parametrize(
    ("parameters", "noise"),
    [({}, 0.006), ({"bootstrap": True}, 0.006), ({"max_features": 2, "max_samples": 0.1}, 0.01)],
    ids=str,
)
@pytest.mark.parametrize(
    "has_gaps",
    [False, pytest.param(True, marks=needs("scikit-learn", "1.9", "isolates NaN in another way"))],
)
def test_scores_agree_with_scikit_learns(cloud, has_gaps, parameters, noise):
    """The noise is that of 400 trees, which differ more if each has only some features."""
    if has_gaps:
        cloud[::9, 0] = np.nan
    ours, theirs = (
        kind(n_estimators=n_trees, random_state=0, **parameters).fit(cloud).score_samples(cloud)
        for kind, n_trees in [
            (boscage.IsolationForest, 3000),
            (sklearn.ensemble.IsolationForest, 400),
        ]
    )
    assert np.abs(ours - theirs).mean() < noise
    assert spearmanr(ours, theirs).statistic > 0.98


def test_a_score_follows_from_the_trees_as_the_paper_says(cloud):
    def usual(n):
        return np.where(
            n > 2, 2 * (np.log(np.maximum(n - 1, 1)) + np.euler_gamma - (n - 1) / n), n - 1
        )

    forest = boscage.IsolationForest(n_estimators=7, max_features=0.5).fit(cloud)
    lengths = []
    for tree, rows, features in zip(
        forest, forest.estimators_samples_, forest.estimators_features_, strict=True
    ):
        leaves, nodes = tree.apply(cloud), tree.tree_
        assert len(set(rows)) == 256 and set(nodes.feature) - {-2} <= set(features)
        n_rows = np.bincount(leaves[rows], minlength=nodes.node_count)[leaves]
        lengths.append(nodes.compute_node_depths()[leaves] - 1 + usual(n_rows))
    expected = -(2 ** (-np.mean(lengths, axis=0) / usual(256)))
    np.testing.assert_allclose(forest.score_samples(cloud), expected, rtol=1e-12)


def test_contamination_is_a_percentile_of_the_training_scores(cloud):
    forest = boscage.IsolationForest(contamination=0.05).fit(cloud)
    assert forest.offset_ == pytest.approx(np.percentile(forest.score_samples(cloud), 5))
    assert (forest.predict(cloud) == -1).sum() == 30


def test_a_frame_with_text_is_saved_loaded_and_pickled(titanic, tmp_path):
    X, _ = titanic
    forest = boscage.IsolationForest(
        n_estimators=20, contamination=0.1, max_features=5, bootstrap=True, random_state=3
    ).fit(X)
    forest.save(tmp_path / "model")
    loaded = boscage.load(tmp_path / "model")
    for copy in [loaded, pickle.loads(pickle.dumps(forest))]:
        assert np.array_equal(copy.decision_function(X.iloc[:, ::-1]), forest.decision_function(X))
    assert loaded.get_params() | {"categorical_features": None} == forest.get_params()


def test_sparse_input_and_warm_starts_give_the_same_scores(cloud):
    cloud[np.abs(cloud) < 1] = 0
    whole = boscage.IsolationForest(n_estimators=20, random_state=1).fit(cloud)
    steps = boscage.IsolationForest(n_estimators=5, random_state=1, warm_start=True).fit(cloud)
    steps.set_params(n_estimators=20).fit(scipy.sparse.csc_array(cloud))
    assert np.array_equal(steps.score_samples(cloud), whole.score_samples(cloud))
    with pytest.warns(UserWarning, match="without increasing"):
        steps.fit(cloud)


def test_wrong_sizes_are_refused_or_cut(cloud):
    with pytest.warns(UserWarning, match="max_samples will be set to n_samples"):
        assert boscage.IsolationForest(max_samples=1000).fit(cloud).max_samples_ == 600
    for wrong in [{"max_features": 5}, {"contamination": 0.6}, {"max_samples": 1.5}]:
        with pytest.raises(ValueError, match=next(iter(wrong))):
            boscage.IsolationForest(**wrong).fit(cloud)
