"""Times the peers on the rows of ten_million.rs, whose output is read from standard input.

cargo bench -p boscage-metric | POLARS_MAX_THREADS=2 python crates/boscage-metric/benches/peers.py
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
import pytrec_eval
from sklearn.metrics import f1_score, roc_auc_score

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


def polars_rmse(actual: pl.DataFrame, predicted: pl.DataFrame) -> list[float]:
    error = pl.col("value") - pl.col("value_right")
    joined = actual.lazy().join(predicted.lazy(), on=KEYS)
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


def main() -> None:
    ours = {name: [float(x) for x in rest] for name, *rest in map(str.split, sys.stdin)}
    ratings = np.floor(noise(np.arange(N_ROWS)) * 5) + 1
    predictions = ratings + 6 * noise(np.arange(N_ROWS) + N_ROWS) - 3
    predicted = table(100, 2, predictions)
    every, tenth = table(100, 3, ratings), table(10, 3, ratings)
    good, scores = (ratings >= 4).astype(int), (predictions + 2) / 10
    classes = (scores > 0.55).astype(int)
    jobs: list[tuple[str, str, int, Callable[[], list[float]]]] = [
        ("join", "polars", 3, lambda: polars_rmse(every, predicted)),
        ("ranking", "polars", 3, lambda: polars_ranking(tenth, predicted)),
        ("f1", "scikit-learn", 3, lambda: [f1_score(good, classes)]),
        ("roc_auc", "scikit-learn", 2, lambda: [roc_auc_score(good, scores)]),
        ("ranking", "pytrec_eval", 1, lambda: trec_ranking(tenth, predicted)),
    ]
    for name, peer, n_runs, job in jobs:
        times = []
        for _ in range(n_runs):
            start = time.perf_counter()
            values = job()
            times.append(time.perf_counter() - start)
        seconds, *expected = ours[name]
        # trec_eval holds scores in single precision, which ties a few of these.
        tolerance = 1e-6 if peer == "pytrec_eval" else 1e-9
        np.testing.assert_allclose(values, expected, rtol=0, atol=tolerance)
        best = min(times)
        print(f"{name}: {seconds} s; {peer}: {best:.3f} s; {best / seconds:.1f}x", flush=True)


if __name__ == "__main__":
    main()
