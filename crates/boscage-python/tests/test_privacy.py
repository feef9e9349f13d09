"""Names, ids and free text that occur once are kept nowhere."""

import pickle

import polars as pl
import pytest
from privacy import found_in, people, readable
from sklearn.base import clone

import boscage

MODELS = [
    boscage.RandomForestClassifier(20, oob_score=True, random_state=0),
    boscage.ExtraTreesRegressor(5, random_state=0),
    boscage.DecisionTreeClassifier(random_state=0),
    boscage.IsolationForest(n_estimators=5, random_state=0),
]
HOLDERS = {
    "pandas": lambda X: X,
    "category": lambda X: X.astype({"name": "category"}),
    "polars": pl.from_pandas,
    "dicts": lambda X: X.to_dict("records"),
}
pytestmark = pytest.mark.filterwarnings("ignore::boscage.Notice")


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_no_output_holds_text_that_occurs_once(model, holder, tmp_path):
    X, y, words = people()
    X = HOLDERS[holder](X)
    with pytest.warns(boscage.Notice, match="`name`"):
        model.fit(X, y).save(tmp_path / "model")
    outputs = {
        "file": (tmp_path / "model").read_bytes(),
        "pickle": pickle.dumps(model),
        "refitted": pickle.dumps(clone(boscage.load(tmp_path / "model")).fit(X, y)),
        "onnx": model.to_onnx(),
        "svg": model.draw(max_depth=30).svg,
        "dot": model.draw(max_depth=30).dot,
    }
    if hasattr(model, "report") and holder == "pandas":
        outputs["report"] = model.report(X, y).html
    assert [name for name, data in outputs.items() if found_in(data, words)] == []
    assert b"nothing to add" in readable(outputs["file"])


def test_a_column_that_is_declared_categorical_keeps_its_levels():
    X, y, words = people()
    forest = boscage.RandomForestClassifier(2, categorical_features=["account"]).fit(X, y)
    assert found_in(pickle.dumps(forest), words) == X["account"].tolist()


def test_titanic_scores_well_without_its_passengers_names(titanic):
    forest = boscage.RandomForestClassifier(oob_score=True, random_state=0).fit(*titanic)
    assert forest.oob_score_ >= 0.8
    for data in forest.to_onnx(), pickle.dumps(forest):
        assert found_in(data, titanic[0]["Name"]) == []
