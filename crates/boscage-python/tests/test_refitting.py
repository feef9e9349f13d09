"""Threads that use an estimator while another fits it again."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier

import boscage

ROWS = pd.DataFrame(np.random.default_rng(0).random((60, 3)), columns=["a", "b", "c"])
COMMON = {
    "predict": lambda model: model.predict(ROWS[:2]),
    "shap_values": lambda model: model.shap_values(ROWS[:2]),
    "expected_value_": lambda model: model.expected_value_,
}
SUPERVISED = COMMON | {
    "apply": lambda model: model.apply(ROWS[:2]),
    "reasons": lambda model: model.reasons(ROWS[:1]),
    "partial_dependence": lambda model: model.partial_dependence(ROWS[:2], "a").average,
}
CLASSES = SUPERVISED | {"predict_proba": lambda model: model.predict_proba(ROWS[:2])}
NUMBERS = SUPERVISED | {"quantiles": lambda model: model.predict_quantiles(ROWS[:2], 0.5)}
FOREST = {"members": lambda model: [tree.get_n_leaves() for tree in model.estimators_]}
CASES = [
    (boscage.RandomForestClassifier(3), CLASSES | FOREST),
    (boscage.ExtraTreesRegressor(3), NUMBERS | FOREST),
    (boscage.DecisionTreeClassifier(), CLASSES),
    (boscage.DecisionTreeRegressor(), NUMBERS),
    (
        boscage.IsolationForest(n_estimators=3, contamination=0.2),
        FOREST | {"decision_function": lambda model: model.decision_function(ROWS[:2])},
    ),
]


def two_tables(model):
    """They differ in their columns, and in their classes or their number of outputs."""
    if is_classifier(model):
        targets = np.where(ROWS.a > 0.5, "no", "yes"), (ROWS.b * 5).astype(int)
    else:
        targets = ROWS.a, ROWS[["b", "c"]]
    return [(ROWS, targets[0]), (ROWS[["b", "a"]], targets[1])]


@pytest.fixture
def eager_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize(("model", "calls"), CASES, ids=lambda case: type(case).__name__)
def test_each_answer_is_the_old_models_or_the_new_ones(model, calls, eager_threads):
    tables = two_tables(model.set_params(random_state=0))

    def answer(model, name):
        found = calls[name](model)
        return name, repr(found.tolist() if isinstance(found, np.ndarray) else found)

    right = {answer(clone(model).fit(*table), name) for table in tables for name in calls}
    model.fit(*tables[0])
    with ThreadPoolExecutor(8) as pool:
        asked = [pool.submit(answer, model, name) for _ in range(150) for name in calls]
        while not asked[-1].done():
            tables.reverse()
            model.fit(*tables[0])
    assert {question.result() for question in asked} <= right


def test_a_fit_that_fails_late_leaves_the_model_as_it_was():
    def broken(actual, predicted):
        raise ZeroDivisionError

    forest = boscage.RandomForestRegressor(30, random_state=0).fit(ROWS, ROWS.a)
    before = forest.predict(ROWS)
    with pytest.raises(ZeroDivisionError):
        forest.set_params(oob_score=broken).fit(ROWS, ROWS.b)
    assert np.array_equal(forest.predict(ROWS), before)
