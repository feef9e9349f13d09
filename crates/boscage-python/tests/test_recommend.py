"""`boscage.recommend` on each kind of frame."""

import doctest
import pickle

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from boscage import Notice, metrics, recommend
from boscage.recommend import Recommender


@pytest.fixture
def ratings():
    """Users of two tribes, who mostly have their own tribe's items, and rate those higher."""
    rng = np.random.default_rng(0)
    user, item = np.divmod(np.arange(100 * 60), 60)
    is_own = user % 2 == item % 2
    kept = rng.random(len(user)) < np.where(is_own, 0.5, 0.1)
    films = [f"{number:04}" for number in item[kept]]
    return {"user": user[kept] + 2**60, "item": films, "stars": np.where(is_own, 5, 1)[kept]}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_lists_come_in_the_same_kind_of_frame_with_the_same_ids(ratings, frame):
    lists = Recommender(n_estimators=5).fit(frame(ratings)).top(k=3)
    assert isinstance(lists, type(frame(ratings)))
    lists = nw.from_native(lists).to_dict(as_series=False)
    assert lists["user"] == np.unique(ratings["user"]).repeat(3).tolist()
    assert lists["rank"] == [1, 2, 3] * 100
    assert set(lists["item"]) <= set(ratings["item"])
    seen = set(zip(ratings["user"].tolist(), ratings["item"], strict=True))
    assert seen.isdisjoint(zip(lists["user"], lists["item"], strict=True))


def test_evaluate_equals_fitting_and_scoring_by_hand(ratings):
    ratings, recommender = pd.DataFrame(ratings), Recommender(rating="stars", n_estimators=5)
    table, is_held = recommender.evaluate(ratings, k=5), recommender.held_out(ratings)
    test = ratings[is_held]
    recommender.fit(ratings[~is_held])
    error = metrics.root_mean_squared_error(test["stars"], recommender.predict(test))
    assert table["forest"]["rmse"] == pytest.approx(error)
    assert error < 0.5 * table["biases"]["rmse"]
    lists, keys = recommender.top(test, k=5), ["user", "item"]
    report = metrics.score(test[keys], lists, "ndcg@5", on=keys, predicted_column="rank")
    assert table["forest"]["ndcg@5"] == pytest.approx(report["ndcg@5"])


def test_a_saved_or_pickled_recommender_answers_alike(ratings, tmp_path):
    ratings = pd.DataFrame(ratings)
    fitted = Recommender(rating="stars", n_estimators=5).fit(ratings)
    fitted.save(tmp_path / "model")
    for loaded in (recommend.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(loaded.predict(ratings), fitted.predict(ratings))
        with pytest.warns(Notice, match="1 new user"):
            pd.testing.assert_frame_equal(loaded.top([2**60 + 1, 7]), fitted.top([2**60 + 1, 7]))


def test_mistakes_are_named(ratings):
    ratings = pd.DataFrame(ratings)
    with pytest.raises(ValueError, match="not fitted"):
        Recommender().top()
    with pytest.raises(ValueError, match="no column `film`"):
        Recommender(item="film").fit(ratings)
    with pytest.raises(ValueError, match="split by time needs a column of times"):
        Recommender(split="time").fit(ratings)
    with pytest.raises(ValueError, match="items: .* each id once"):
        Recommender().fit(ratings, items=ratings[["item"]])
    with pytest.warns(UserWarning, match="pair has a later one: 1"):
        Recommender().held_out(pd.concat([ratings, ratings[:1]]))


def test_a_split_by_time_holds_out_the_repeat_and_not_the_first_purchase():
    rows = [(user, 0, 0) for user in range(200)] + [(user, 0, 2000) for user in range(100)]
    rows += [(at % 200, 1 + at * 7 % 499, 1 + at) for at in range(1000)]
    bought = pd.DataFrame(rows, columns=["user", "item", "time"])
    recommender = Recommender(time="time", n_estimators=5)
    with pytest.warns(Notice) as notices:
        is_held, table = recommender.held_out(bought), recommender.evaluate(bought, k=1)
    assert any("100 held-out rows" in str(notice.message) for notice in notices)
    assert is_held.tolist() == (bought["time"] > 840).tolist()
    assert table["popularity"]["ndcg@1"] < 0.02


def test_the_example_runs():
    assert doctest.testmod(recommend).failed == 0


def test_a_known_users_items_as_the_history_of_a_new_one_give_like_scores(ratings):
    ratings, user, item = pd.DataFrame(ratings), "user", "item"
    recommender = Recommender(user, item).fit(ratings)
    own = ratings[ratings[user] == ratings[user][0]]
    stock = ratings[item].unique()[::2].tolist()
    known = recommender.top(own, 50, candidates=stock).set_index(item).prediction
    fresh = recommender.top(k=50, history=own.assign(**{user: 10**6}), candidates=stock)
    assert set(fresh[item]) == set(stock) - set(own[item])
    assert (fresh.set_index(item).prediction - known).abs().max() < 0.03
    nearest = recommender.similar(stock[:2], 3)
    assert nearest[item].tolist() == np.repeat(stock[:2], 3).tolist()
    assert set(nearest.similar) <= set(ratings[item])


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_an_empty_list_has_the_types_of_a_full_one(library):
    seen = pd.DataFrame({"user": ["ann", "bob", "bob"], "item": ["Up", "Up", "Heat"]})
    recommender = Recommender().fit(seen)
    full, empty = (recommender.top(candidates=[item], library=library) for item in ("Heat", "Up"))
    assert (len(full), len(empty)) == (1, 0)
    assert empty.schema == full.schema


def test_a_history_is_read_as_any_table_is():
    seen = pd.DataFrame({"user": ["ann", "bob"], "item": ["Up", "Heat"], "time": [1, 2]})
    recommender, click = Recommender(time="time").fit(seen), {"user": "cy", "item": "Up"}
    for history in click, [click | {"time": 3}], pd.DataFrame([click]):
        assert recommender.top(history=history)["item"].tolist() == ["Heat"]
    with pytest.raises(ValueError, match="`time` has `soon`"):
        recommender.top(history=pd.DataFrame([click | {"Time": "soon"}]))
