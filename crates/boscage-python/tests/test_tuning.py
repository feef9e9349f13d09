import numpy as np
import pytest
from sklearn.base import clone

import boscage
from boscage import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor


@pytest.fixture
def noisy():
    rng = np.random.default_rng(0)
    x = rng.random((500, 6))
    return x, x[:, 0] + rng.normal(size=500)


@pytest.mark.parametrize("make", [RandomForestRegressor, ExtraTreesRegressor])
def test_the_choice_is_shown_saved_and_repeatable(make, noisy, tmp_path):
    model = make(20, tune=True, random_state=0).fit(*noisy)
    chosen = model.tuned_params_
    assert chosen["min_samples_leaf"] > 1
    assert model.min_samples_leaf == 1
    assert model.estimators_[0].min_samples_leaf == chosen["min_samples_leaf"]
    model.save(tmp_path / "model")
    assert boscage.load(tmp_path / "model").tuned_params_ == chosen
    for same in make(20, random_state=0, **chosen), clone(boscage.load(tmp_path / "model")):
        np.testing.assert_array_equal(same.fit(*noisy).predict(noisy[0]), model.predict(noisy[0]))
    assert not hasattr(model.set_params(tune=False).fit(*noisy), "tuned_params_")


@pytest.mark.parametrize(
    ("given", "tuned"),
    [
        ({"tune": True, "min_samples_leaf": 2}, {"max_features", "category_splits"}),
        ({"tune": True, "max_features": 1}, {"min_samples_leaf", "category_splits"}),
        ({"tune": ["max_features"]}, {"max_features"}),
    ],
)
def test_what_is_given_stays(given, tuned, noisy):
    model = RandomForestRegressor(5, random_state=0, **given).fit(*noisy)
    assert set(model.tuned_params_) == tuned
    kept = model._model.settings()
    for name in {"max_features", "min_samples_leaf"} - tuned:
        assert kept[name] == getattr(model, name)


def test_the_way_of_splitting_categories_can_be_given_and_is_saved(titanic, tmp_path):
    usual = RandomForestClassifier(5, random_state=0).fit(*titanic)
    other = clone(usual).set_params(category_splits="each-node").fit(*titanic)
    assert not np.array_equal(other.predict_proba(titanic[0]), usual.predict_proba(titanic[0]))
    for model in usual, other:
        model.save(tmp_path / "model")
        assert boscage.load(tmp_path / "model").category_splits == model.category_splits


def test_a_warm_start_keeps_the_first_choice(titanic):
    model = RandomForestClassifier(10, tune=True, warm_start=True, random_state=0).fit(*titanic)
    chosen = model.tuned_params_
    assert model.set_params(n_estimators=20).fit(*titanic).tuned_params_ == chosen
    assert len(model) == 20


def test_tuning_cannot_begin_on_a_warm_start(titanic):
    model = RandomForestClassifier(10, warm_start=True).fit(*titanic)
    with pytest.raises(ValueError, match="cannot begin on a warm start"):
        model.set_params(n_estimators=20, tune=True).fit(*titanic)


@pytest.mark.parametrize("tune", ["max_features", ["max_depth"], 1.5])
def test_a_wrong_tune_is_refused(tune, noisy):
    with pytest.raises(ValueError, match="'tune' parameter"):
        RandomForestRegressor(tune=tune).fit(*noisy)
