"""Sentences, tags and lists as words."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from privacy import found_in, readable
from sklearn.feature_extraction.text import CountVectorizer

import boscage

pytestmark = pytest.mark.filterwarnings("ignore::boscage.Notice")
MODELS = [
    boscage.RandomForestClassifier(30, random_state=0),
    boscage.ExtraTreesClassifier(30, random_state=0),
    boscage.HistGradientBoostingClassifier(max_iter=30, random_state=0),
]


@pytest.fixture
def reviews():
    X = pd.read_csv(Path(__file__).parents[3] / "examples/data/reviews.csv")
    return X, X.pop("returned")


def remarks(n_rows, seed):
    """Only `refund` and `age` matter. Each remark ends in a word of its own."""
    rng = np.random.default_rng(seed)
    common = [a + b + c for a in "bcdfghjk" for b in "aeiou" for c in "lmnprst"]
    has, age = rng.random(n_rows) < 0.3, rng.random(n_rows)
    own = ["".join(rng.choice(list("qvwxz"), 14)) for _ in range(n_rows)]
    texts = [
        " ".join(["The", *rng.choice(common, 7), *["REFUND,"] * int(flag), last])
        for flag, last in zip(has, own, strict=True)
    ]
    X = pd.DataFrame(
        {"remark": texts, "age": age, "town": rng.choice(["Bath", "Ely", None], n_rows)}
    )
    return X, has | (age > 0.8), own


@pytest.mark.parametrize("model", MODELS)
def test_words_are_learned_beside_other_columns_and_named_in_reasons(model):
    (X, y, own), (new, actual, _) = remarks(1500, 0), remarks(300, 1)
    model.fit(X, y)
    assert model.score(new, actual) > 0.97
    rows = [model.predict_proba(row)[0] for row in new[:40].to_dict("records")]
    np.testing.assert_allclose(rows, model.predict_proba(new)[:40])
    assert model.feature_importances_.shape == (3,)
    assert model.shap_values(new[:5]).shape[:2] == (5, 3)
    young = new[new["age"] < 0.7][:20]
    for text, found in zip(young["remark"], model.reasons(young), strict=True):
        assert f"remark {'has' if 'REFUND' in text else 'lacks'} refund" in str(found)
    outputs = [pickle.dumps(model), model.report(X, y).html, model.draw(max_depth=9).svg]
    assert not any(found_in(data, own) for data in outputs)
    with pytest.raises(ValueError, match="--ignore 'remark'"):
        model.to_onnx()
    with pytest.raises(ValueError, match="`remark` is text"):
        model.partial_dependence(new, "remark")


def test_an_exact_tree_on_words_is_that_of_their_indicators():
    X, _, _ = remarks(400, 0)
    X["remark"] = X["remark"].str.lower()
    words = CountVectorizer(binary=True, min_df=3).fit_transform(X["remark"]).toarray()
    y = words @ np.random.default_rng(0).standard_normal(words.shape[1]) + 3 * X["age"]
    dense = np.column_stack([X["age"], words])
    tree = boscage.DecisionTreeRegressor(min_samples_leaf=8, random_state=0)
    expected = tree.fit(dense, y).predict(dense)
    np.testing.assert_allclose(tree.fit(X[["remark", "age"]], y).predict(X), expected)


def test_tags_mean_the_same_as_text_lists_and_files(reviews, tmp_path):
    X, y = reviews[0][["tags", "price"]], reviews[0]["tags"].str.contains("sale")
    lists = X.assign(tags=X["tags"].str.split("|"))
    model = boscage.RandomForestClassifier(10, random_state=0).fit(lists, y)
    assert model.predict({"tags": ["sale", "unheard of"], "price": 20}).tolist() == [True]
    assert model.predict({"tags": [], "price": 20}).tolist() == [False]
    expected = model.predict_proba(lists)
    assert (model.predict_proba(pl.from_pandas(lists)) == expected).all()
    assert (model.predict(X) == y).all()
    model.save(tmp_path / "model")
    lists.to_csv(tmp_path / "lists.csv", index=False)
    lists.to_parquet(tmp_path / "lists.parquet")
    for name in "lists.csv", "lists.parquet":
        command = f"-m boscage predict model {name} --proba -o out.csv".split()
        subprocess.run([sys.executable, *command], cwd=tmp_path, check=True)
        np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv").iloc[:, 1:], expected)


@pytest.mark.parametrize("spell", [str, str.upper, str.lower])
@pytest.mark.parametrize("column", ["Name", "who"])
def test_titanic_s_surnames_are_words_only_on_request(titanic, spell, column):
    X, y = titanic[0].drop(columns="Name"), titanic[1]
    X[column] = titanic[0]["Name"].map(spell)
    surnames = titanic[0]["Name"].str.split(",").str[0].str.lower()
    surnames = {name for name in surnames if len(name) > 5}

    def kept(model):
        outputs = [pickle.dumps(model.fit(X, y)), model.report(X, y).html, model.draw().svg]
        words = set(re.findall(rb"[a-z]+", b" ".join(map(readable, outputs)).lower()))
        return {name for name in surnames if name.encode() in words}

    assert not kept(boscage.RandomForestClassifier(10))
    asked = kept(boscage.RandomForestClassifier(10, text_features=[column]))
    assert "andersson" in asked
    assert "braund" not in asked


def test_a_declared_category_is_not_cut_into_words(reviews):
    model = boscage.RandomForestClassifier(3, categorical_features=["review", "tags"]).fit(*reviews)
    assert model.to_onnx()


@pytest.mark.parametrize("model", MODELS)
def test_only_the_set_of_tags_counts(reviews, model):
    X, y = reviews
    expected, tags = model.fit(X, y).predict_proba(X), X["tags"].str.split("|")
    for spelled in tags, tags.str[::-1].str.join(" | "):
        assert (model.predict_proba(X.assign(tags=spelled)) == expected).all()


def test_a_sentence_that_occurs_twice_is_not_kept(reviews):
    X, y = reviews
    X.loc[:1, "review"] = "Mr Twiceman is unwell"
    assert not found_in(pickle.dumps(MODELS[0].fit(X, y)), ["Twiceman", "twiceman"])


def test_names_with_particles_are_not_prose():
    rng = np.random.default_rng(0)
    first, last = (["Q" + "".join(rng.choice(list("vwxz"), 3)) for _ in range(300)] for _ in "ab")
    X = pd.DataFrame({"client": [f"{a} van der {b}" for a, b in zip(first, last, strict=True)]})
    assert boscage.RandomForestClassifier(3).fit(X, rng.integers(2, size=300)).to_onnx()


def test_text_without_known_words_has_drifted(reviews):
    X, y = reviews
    model = MODELS[0].fit(X[:400], y[:400])
    assert not model.drift(X[400:])
    (found,) = model.drift(X[400:].assign(review="Sehr gut"))
    assert "`review` has no known word in 100%" in found["message"]
