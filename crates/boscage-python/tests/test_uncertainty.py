"""Quantiles, intervals and sets of labels."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from releases import needs
from sklearn.exceptions import NotFittedError

import boscage
from boscage import (
    DecisionTreeRegressor,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)


def test_quantiles_although_no_tree_splits():
    x, y = np.zeros((5, 1)), [1, 2, 3, 4, 100]
    for model in (
        RandomForestRegressor(bootstrap=False),
        ExtraTreesRegressor(),
        DecisionTreeRegressor(),
    ):
        assert model.fit(x, y).predict_quantiles([[0]], [0, 0.5, 1]).tolist() == [[1, 3, 100]]
        assert model.predict_quantiles(x, 0.5).tolist() == [3] * 5


@needs("numpy", "2.0", "has no weighted quantiles")
def test_quantiles_are_numpys_of_the_rows_that_share_a_leaf(titanic, tmp_path):
    x = titanic[0][["Pclass", "Sex", "Age", "Embarked"]]
    y, quantiles = titanic[0]["Fare"].to_numpy(), [0.917, 0.083, 0.501]
    forest = RandomForestRegressor(10, min_samples_leaf=5, random_state=0).fit(x, y)
    leaves = forest.apply(x)
    counts = np.column_stack(
        [np.bincount(rows, minlength=len(y)) for rows in forest.estimators_samples_]
    )
    expected = []
    for own in leaves:
        mates = counts * (leaves == own)
        weights = (mates / mates.sum(axis=0)).sum(axis=1)
        expected.append(np.quantile(y, quantiles, method="inverted_cdf", weights=weights))
    forest.save(tmp_path / "model")
    for model in forest, boscage.load(tmp_path / "model"), pickle.loads(pickle.dumps(forest)):
        assert_array_equal(model.predict_quantiles(x, quantiles), expected)


def test_several_outputs_and_sparse_rows(waves):
    x, y = waves
    forest = RandomForestRegressor(40, oob_score=True, random_state=0).fit(x, np.c_[y, 10 * y])
    quantiles, ends = forest.predict_quantiles(x, [0.1, 0.5, 0.9]), forest.predict_interval(x, 0.8)
    assert (quantiles.shape, ends.shape) == ((300, 2, 3), (300, 2, 2))
    assert_array_equal(quantiles[:, 1], 10 * quantiles[:, 0])
    np.testing.assert_allclose(ends[:, 1], 10 * ends[:, 0])
    assert_array_equal(forest.predict_quantiles(scipy.sparse.csr_array(x), 0.5), quantiles[..., 1])
    assert_array_equal(forest.predict_interval(scipy.sparse.csr_array(x), 0.8), ends)
    labels = np.c_[y > 0, np.digitize(y, [-0.5, 0.5])]
    sets = RandomForestClassifier(40, oob_score=True, random_state=0).fit(x, labels).predict_set(x)
    assert [output.shape for output in sets] == [(300, 2), (300, 3)]


def test_intervals_and_sets_hold_new_passengers(titanic, tmp_path):
    x, survived = titanic[0][["Pclass", "Sex", "Age", "Embarked", "SibSp"]], titanic[1]
    fare, fate = titanic[0]["Fare"].to_numpy(), np.where(survived, "lived", "died")
    in_range, in_set = [], []
    for fold in range(3):
        new = np.arange(len(x)) % 3 == fold
        RandomForestRegressor(oob_score=True, random_state=0).fit(x[~new], fare[~new]).save(
            tmp_path / "model"
        )
        low, high = boscage.load(tmp_path / "model").predict_interval(x[new], 0.9).T
        in_range.extend((low <= fare[new]) & (fare[new] <= high))
        forest = RandomForestClassifier(oob_score=True, random_state=0).fit(x[~new], fate[~new])
        sets = zip(forest.predict_set(x[new], 0.9), fate[new], strict=True)
        in_set.extend(label in forest.classes_[chosen] for chosen, label in sets)
    assert [np.mean(in_range), np.mean(in_set)] == pytest.approx([0.9, 0.9], abs=0.03)


def test_refusals_say_what_to_do(waves):
    x, y = waves
    with pytest.raises(NotFittedError):
        RandomForestRegressor().predict_quantiles(x, 0.5)
    forest = RandomForestRegressor(5).fit(x, y)
    with pytest.raises(ValueError, match="oob_score=True"):
        forest.predict_interval(x, 0.9)
    with pytest.raises(ValueError, match="oob_score=True"):
        RandomForestClassifier(5).fit(x, y > 0).predict_set(x, 0.9)
    with pytest.raises(ValueError, match="quantiles is 90; expected numbers from 0 to 1"):
        forest.predict_quantiles(x, [0.1, 90])
    with pytest.raises(ValueError, match="a number or a list"):
        forest.predict_quantiles(x, [[0.1]])
