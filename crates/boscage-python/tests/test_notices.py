"""What the library has to say reaches Python as a warning, at the user's own line."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import boscage

X = pd.DataFrame({"colour": ["red", "blue"] * 20, "size": np.arange(40.0)})
Y = np.arange(40) % 2
NEW = pd.DataFrame({"colour": ["red", "green", "green"], "size": [1.0, 2.0, 3.0]})

SHARED = ["predict", "apply", "decision_path", "shap_values", "reasons"]
METHODS = {
    boscage.RandomForestClassifier(30, oob_score=True, random_state=0): [
        *SHARED,
        "predict_proba",
        "predict_log_proba",
        "predict_set",
    ],
    boscage.RandomForestRegressor(30, oob_score=True, random_state=0): [
        *SHARED,
        "predict_interval",
    ],
    boscage.DecisionTreeRegressor(): SHARED,
    boscage.IsolationForest(n_estimators=3): ["predict", "score_samples", "decision_function"],
}


def notices(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    return [warning for warning in caught if warning.category is boscage.Notice]


@pytest.mark.parametrize(
    ("model", "method"), [(model, name) for model in METHODS for name in METHODS[model]], ids=str
)
def test_every_predicting_method_tells_once_of_unseen_levels(model, method):
    call = getattr(model.fit(X, Y), method)
    assert notices(lambda: call(X)) == []
    [told] = notices(lambda: call(NEW))
    assert told.filename == __file__ and told.message.topic == "unseen_levels"
    assert all(words in str(told.message) for words in ["`colour`", "2 rows", "green"])


def test_a_notice_from_within_a_pipeline_is_at_the_users_line_and_can_be_pickled():
    pipeline = make_pipeline(boscage.DecisionTreeClassifier()).fit(X, Y)
    [told] = notices(lambda: pipeline.predict(NEW))
    again = pickle.loads(pickle.dumps(told.message))
    assert (told.filename, again.topic, str(again)) == (
        __file__,
        "unseen_levels",
        str(told.message),
    )


def test_a_notice_can_be_made_an_error():
    tree = boscage.DecisionTreeRegressor().fit(X, Y)
    with warnings.catch_warnings():
        warnings.simplefilter("error", boscage.Notice)
        with pytest.raises(boscage.Notice, match="green"):
            tree.predict_quantiles(NEW, 0.5)
