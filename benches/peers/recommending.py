"""The recommender's accuracy beside Surprise on identical splits, and its cost on generated data.

python -m peers.recommending RATINGS ITEMS   # the first three columns: user, item, rating
python -m peers.recommending RATINGS ITEMS live   # by time, which is the fourth, and for new users
python -m peers.recommending N_INTERACTIONS
"""

import resource
import sys
import time
import timeit
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from boscage.metrics import root_mean_squared_error as rmse
from boscage.metrics import score
from boscage.recommend import Recommender

N_SPLITS = 3
N_ITEMS = 100_000


def surprise_errors(train: pd.DataFrame, test: pd.DataFrame, seed: int) -> dict[str, float]:
    import surprise

    models = {
        "SVD": surprise.SVD(random_state=seed),
        "SVD, tuned": surprise.SVD(n_epochs=50, lr_all=0.01, reg_all=0.1, random_state=seed),
        "BaselineOnly, tuned": surprise.BaselineOnly({"reg_u": 3, "reg_i": 3}, verbose=False),
        "KNNBaseline": surprise.KNNBaseline(
            sim_options={"name": "pearson_baseline", "user_based": False}, verbose=False
        ),
    }
    reader = surprise.Reader(rating_scale=(train.iloc[:, 2].min(), train.iloc[:, 2].max()))
    rows = surprise.Dataset.load_from_df(train, reader).build_full_trainset()
    asked = list(test.itertuples(index=False))
    return {
        f"rmse: Surprise {name}": rmse(
            test.iloc[:, 2], [p.est for p in model.fit(rows).test(asked)]
        )
        for name, model in models.items()
    }


def accuracy(ratings_file: str, items_file: str) -> None:
    ratings = pd.read_csv(ratings_file).iloc[:, :3]
    items, (user, item, rating) = pd.read_csv(items_file), ratings.columns
    splits = []
    for seed in range(N_SPLITS):
        recommender = Recommender(user, item, rating, random_state=seed)
        table = recommender.evaluate(ratings, items=items)
        is_held = recommender.held_out(ratings)
        scores = {
            f"{m}: {name}": row.get(m) for m in ("ndcg@10", "rmse") for name, row in table.items()
        }
        splits.append(scores | surprise_errors(ratings[~is_held], ratings[is_held], seed))
    results = pd.DataFrame(splits).T.dropna().astype(float)
    print(results.assign(mean=results.mean(axis=1)).round(4).to_string())


def live(ratings_file: str, items_file: str) -> None:
    ratings, items = pd.read_csv(ratings_file).iloc[:, :4], pd.read_csv(items_file)
    user, item, rating, when = ratings.columns
    ratings = ratings.sort_values(when, kind="stable")
    cuts = {}
    for share in (0.8, 0.9, 1.0):
        table = Recommender(user, item, rating, when).evaluate(
            ratings[: int(share * len(ratings))], items=items
        )
        cuts[share] = {name: row.get("ndcg@10") for name, row in table.items()}
    results = pd.DataFrame(cuts).dropna().astype(float)
    print(results.assign(mean=results.mean(axis=1)).round(4).to_string())

    # A tenth of the users are left out of training, and then passed as history.
    is_held = Recommender(user, item, rating).held_out(ratings)
    train, is_left_out = ratings[~is_held], ratings[user] % 10 == 0
    history, test = ratings[is_left_out & ~is_held], ratings[is_left_out & is_held]
    for name, rows, fresh in [
        ("trained on", train, None),
        ("left out", train[train[user] % 10 > 0], history),
    ]:
        lists = Recommender(user, item, rating).fit(rows, items=items).top(test, history=fresh)
        actual = test[[user, item]].assign(relevant=1)
        print(
            name, score(actual, lists.drop(columns="rank"), "ndcg@10", on=[user, item])["ndcg@10"]
        )


def generated(n_rows: int) -> pd.DataFrame:
    """Distinct pairs, 50 a user on average. A few users and items have a large share of them."""
    rng, n_users, n_drawn = np.random.default_rng(0), n_rows // 50, n_rows * 13 // 10
    users = (n_users * rng.random(n_drawn) ** 2).astype(np.int64)
    items = (N_ITEMS * rng.random(n_drawn) ** 3).astype(np.int64)
    items = np.where(rng.random(n_drawn) < 0.5, items // 20 * 20 + users % 20, items)
    users, items = np.divmod(rng.permutation(np.unique(users * N_ITEMS + items))[:n_rows], N_ITEMS)
    liking = (users % 20 == items % 20) + np.sin(users) + np.cos(items) + rng.normal(size=n_rows)
    return pd.DataFrame({"user": users, "item": items, "rating": (3 + liking).round().clip(1, 5)})


def cost(n_rows: int) -> None:
    def timed(step: str, work: Any) -> Any:
        cpu, wall = time.process_time(), time.perf_counter()
        result = work()
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        print(f"{step}: {cpu:.1f} s of CPU, {wall:.1f} s", flush=True)
        return result

    ratings = generated(n_rows).assign(time=np.arange(n_rows))
    print(ratings.nunique().to_dict(), "most items a user:", ratings["user"].value_counts().max())
    recommender = timed("fit", lambda: Recommender(rating="rating", time="time").fit(ratings))
    assert len(timed("top 10", recommender.top)) == 10 * ratings["user"].nunique()
    clicks = [ratings[at : at + 20].assign(user=-1) for at in range(0, 4000, 20)]
    each = [timeit.timeit(partial(recommender.top, history=own), number=1) for own in clicks]
    print(f"one top 10 from 20 fresh interactions: {1000 * np.median(each):.2f} ms")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [ratings_file, items_file, "live"]:
            live(ratings_file, items_file)
        case [ratings_file, items_file]:
            accuracy(ratings_file, items_file)
        case [n_rows]:
            cost(int(n_rows))
