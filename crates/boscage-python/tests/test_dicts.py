"""Rows as a web service passes them."""

from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import boscage

COLUMNS = ["Pclass", "Sex", "Age", "Fare", "Embarked"]


@pytest.fixture(params=[COLUMNS, ["Pclass", "Age", "Fare"]], ids=["mixed", "numbers"])
def fitted(request, titanic):
    X, y = titanic[0][request.param], titanic[1]
    return boscage.RandomForestClassifier(30, oob_score=True, random_state=0).fit(X, y), X[:20]


@pytest.mark.parametrize(
    "method", ["predict", "predict_proba", "predict_set", "apply", "shap_values"]
)
def test_dicts_are_read_as_the_frame_of_them(fitted, method):
    call, X = getattr(fitted[0], method), fitted[1]
    rows = X.to_dict("records")
    assert_array_equal(call(rows), call(X))
    assert_array_equal(call(X.to_dict("list")), call(X))
    assert_array_equal(call([MappingProxyType(row) for row in rows]), call(X))
    assert_array_equal(np.concatenate(list(map(call, rows))), call(X))


def test_keys_may_have_any_order_or_case_and_others_beside_them(fitted):
    model, X = fitted
    for at, row in enumerate(X.to_dict("records")):
        other = {"tags": ["a"], 7: {}} | {key.lower(): row[key] for key in reversed(row)}
        assert_array_equal(model.predict_proba(other), model.predict_proba(X[at : at + 1]))


@pytest.mark.parametrize("age", [None, np.nan, pd.NA, "", "NA"], ids=repr)
def test_each_spelling_of_missing_is_missing(fitted, age):
    model, X = fitted[0], fitted[1].assign(Age=np.nan)
    rows = [row | {"Age": age} for row in X.to_dict("records")]
    assert_array_equal(model.predict_proba(rows), model.predict_proba(X))


def test_a_key_that_some_rows_lack_is_missing_and_one_that_all_lack_is_refused(fitted):
    model, X = fitted
    rows = [row.dropna().to_dict() for _, row in X.iterrows()]
    assert_array_equal(model.predict_proba(rows), model.predict_proba(X))
    with pytest.raises(ValueError, match="`Age`"):
        model.predict(next(row for row in rows if "Age" not in row))


def test_numbers_may_be_text_as_in_a_form(fitted):
    model, X = fitted
    rows = [{key: str(value) for key, value in row.items()} for row in X.to_dict("records")]
    assert_array_equal(model.predict_proba(rows), model.predict_proba(X))


@pytest.mark.parametrize(
    ("age", "error", "message"),
    [
        ("old", ValueError, "old.*`Age`"),
        ([1], ValueError, "`Age`.* not a number"),
        (1j, TypeError, "`Age`"),
    ],
)
def test_a_wrong_value_is_named(fitted, age, error, message):
    model, X = fitted
    with pytest.raises(error, match=message):
        model.predict(X.iloc[0].to_dict() | {"Age": age})


def test_what_is_no_table_of_dicts_is_refused(fitted):
    model, X = fitted
    with pytest.raises(TypeError, match="row 1 is a list"):
        model.predict([X.iloc[0].to_dict(), [1, 2]])
    with pytest.raises(ValueError, match="0 sample"):
        model.predict({})
    with pytest.raises(ValueError, match="`Fare`"):
        model.predict(X.to_dict("list") | {"Fare": [1]})
    with pytest.raises(ValueError, match="without feature names"):
        boscage.DecisionTreeRegressor().fit([[1], [2]], [1, 2]).predict({"x": 1})
