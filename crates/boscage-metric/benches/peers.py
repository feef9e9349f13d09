"""Times `boscage.metrics` beside its peers on ten million rows, from polars frames to the values.

python crates/boscage-metric/benches/peers.py [text | unique | trec | labels]
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pytrec_eval
import sklearn.metrics

from boscage import metrics

N_ROWS = 10_000_000
ODD = np.uint64(0x9E3779B97F4A7C15)
KEYS = ["user", "item"]
K = 10


def noise(numbers: Any) -> Any:
    mixed = numbers.astype(np.uint64) * ODD
    return ((mixed ^ (mixed >> np.uint64(32))) * ODD >> np.uint64(11)) / 2.0**53


def table(n_items: int, seed: int, values: Any) -> pl.DataFrame:
    pairs = np.flatnonzero(np.arange(N_ROWS) % 100 < n_items)
    pairs = pairs[np.argsort(noise(pairs + seed * N_ROWS))]
    items = pairs * 7919 % 50_021
    return pl.DataFrame({"user": pairs // 100, "item": items, "value": values[pairs]})


def polars_rmse(actual: pl.DataFrame, predicted: pl.DataFrame, on: list[str] = KEYS) -> list[float]:
    error = pl.col("value") - pl.col("value_right")
    joined = actual.lazy().join(predicted.lazy(), on=on)
    return list(joined.select((error**2).mean().sqrt()).collect().row(0))


def polars_ranking(actual: pl.DataFrame, predicted: pl.DataFrame) -> list[float]:
    def top(frame: pl.DataFrame) -> pl.LazyFrame:
        rank = pl.col("value").rank("ordinal", descending=True).over("user")
        return frame.lazy().with_columns(rank=rank).filter(pl.col("rank") <= K)

    rank = pl.col("rank")
    discount = (rank + 1).log(2)
    ideal = top(actual).group_by("user").agg(ideal=(pl.col("value") / discount).sum())
    relevant = actual.lazy().group_by("user").agg(relevant=pl.len())
    hits = (
        top(predicted)
        .join(actual.lazy(), on=KEYS)
        .with_columns(nth=rank.rank("ordinal").over("user"))
        .group_by("user")
        .agg(
            hits=pl.len(),
            precisions=(pl.col("nth") / rank).sum(),
            dcg=(pl.col("value_right") / discount).sum(),
        )
    )
    users = relevant.join(ideal, on="user").join(hits, on="user", how="left").fill_null(0)
    means = users.select(
        precision=(pl.col("hits") / K).mean(),
        recall=(pl.col("hits") / pl.col("relevant")).mean(),
        map=(pl.col("precisions") / pl.col("relevant")).mean(),
        ndcg=(pl.col("dcg") / pl.col("ideal")).mean(),
    )
    return list(means.collect().row(0))


def trec_ranking(actual: pl.DataFrame, predicted: pl.DataFrame) -> list[float]:
    def nested(frame: pl.DataFrame) -> dict[str, dict[str, float]]:
        users = frame.cast(dict.fromkeys(KEYS, pl.String)).group_by("user").agg("item", "value")
        return {user: dict(zip(items, values, strict=True)) for user, items, values in users.rows()}

    names = [f"P_{K}", f"recall_{K}", f"map_cut_{K}", f"ndcg_cut_{K}"]
    evaluator = pytrec_eval.RelevanceEvaluator(nested(actual.cast({"value": pl.Int64})), names)
    users = evaluator.evaluate(nested(predicted)).values()
    return [float(np.mean([user[name] for user in users])) for name in names]


def scoring(
    names: list[str], intervals: bool = True, on: list[str] = KEYS
) -> Callable[..., list[float]]:
    return lambda *frames: list(metrics.score(*frames, names, on=on, intervals=intervals).values())


def race(job: str, ours: Any, peer: str, theirs: Any, *inputs: Any, n_runs: int = 3) -> None:
    """Prints the best time of each, after checking that their values agree."""

    def timed(function: Any) -> tuple[float, Any]:
        start = time.perf_counter()
        values = function(*inputs)
        return time.perf_counter() - start, values

    (our_time, values), (their_time, expected) = (
        min(timed(function) for _ in range(n_runs)) for function in (ours, theirs)
    )
    # trec_eval holds scores in single precision, which ties a few of these.
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-6 if "trec" in peer else 1e-9)
    ratio = their_time / our_time
    print(f"{job}: {our_time:.3f} s; {peer}: {their_time:.3f} s; {ratio:.2f}x", flush=True)


def main() -> None:
    ratings = np.floor(noise(np.arange(N_ROWS)) * 5) + 1
    predictions = ratings + 6 * noise(np.arange(N_ROWS) + N_ROWS) - 3
    if "labels" in sys.argv:
        good, scores = (ratings >= 4).astype(int), (predictions + 2) / 10
        frame = pl.DataFrame({"good": good, "score": scores, "class": (scores > 0.55).astype(int)})
        for name, column in [("f1_score", "class"), ("roc_auc_score", "score")]:
            ours, theirs = getattr(metrics, name), getattr(sklearn.metrics, name)
            race(name, ours, "scikit-learn", theirs, frame["good"], frame[column], n_runs=2)
        return
    predicted = table(100, 2, predictions)
    every, tenth = table(100, 3, ratings), table(10, 3, ratings)
    if "unique" in sys.argv:
        key = pl.format("order-{}-{}", "user", "item").alias("id")
        frames = [frame.select(key, "value") for frame in (every, predicted)]
        ours, theirs = (
            scoring(["rmse"], intervals=False, on=["id"]),
            partial(polars_rmse, on=["id"]),
        )
        race("join on one text id a row", ours, "polars", theirs, *frames)
        return
    if "text" in sys.argv:
        as_text = pl.format("u{}", "user").alias("user"), pl.format("i{}", "item").alias("item")
        predicted, every, tenth = (f.with_columns(as_text) for f in (predicted, every, tenth))
    ranking = scoring([f"{name}@{K}" for name in ("precision", "recall", "map", "ndcg")])
    if "trec" in sys.argv:
        race("ranking", ranking, "pytrec_eval", trec_ranking, tenth, predicted, n_runs=1)
        return
    race("join", scoring(["rmse"], intervals=False), "polars", polars_rmse, every, predicted)
    race("join with an interval", scoring(["rmse"]), "polars", polars_rmse, every, predicted)
    race("ranking", ranking, "polars", polars_ranking, tenth, predicted)


if __name__ == "__main__":
    main()
