"""Training in Spark, on `local[2]`: beside MLlib's forest, alone, and on shards of the rows.

python -m peers.spark mllib [N_ROWS]    # 200,000 by default
python -m peers.spark alone N_ROWS
python -m peers.spark shards FOLDER NAME...   # sets of the folder's index.json
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyspark.ml import classification
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import DataFrame, SparkSession

from boscage.spark import Evaluator, RandomForestClassifier, RandomForestRegressor

from .datasets import Dataset, Rows, from_folder, generate

N_FEATURES, N_TEST_ROWS = 28, 50_000
SETTINGS: dict[str, Any] = {"numTrees": 20, "maxDepth": 20, "seed": 0}
SHARDS = (1, 2, 4, 16, 64)


def session() -> SparkSession:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings: dict[str, Any] = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "8g",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def stored(spark: SparkSession, data: Dataset, rows: Rows, path: Path) -> DataFrame:
    """Some rows, as read from a Parquet file with a row group for each core."""
    table = data.features.assign(label=data.target.astype(float)).iloc[rows]
    table.to_parquet(path, index=False, row_group_size=len(rows) // 2 + 1)
    return spark.read.parquet(str(path))


def speed(spark: SparkSession, folder: Path, n_rows: int, with_mllib: bool) -> None:
    """Each forest gets the same cached vectors, after a small fit that loads its code."""
    data = generate(n_rows + N_TEST_ROWS, N_FEATURES, n_classes=2)
    order, _ = data.split(seed=0, test_share=0)
    assembler = VectorAssembler(inputCols=list(data.features), outputCol="features")
    train, test = (
        assembler.transform(stored(spark, data, rows, folder / name)).select("features", "label")
        for name, rows in [("train", order[:n_rows]), ("test", order[n_rows:])]
    )
    assert train.cache().count() == n_rows

    def measure(name: str, forest: Any, n_fits: int) -> tuple[float, float]:
        forest.fit(train.sample(2000 / n_rows, 0), {forest.maxDepth: 5})
        seconds = []
        for _ in range(n_fits):
            start = time.perf_counter()
            model = forest.fit(train)
            seconds.append(time.perf_counter() - start)
        evaluator = MulticlassClassificationEvaluator(metricName="accuracy")
        accuracy = evaluator.evaluate(model.transform(test))
        times = ", ".join(f"{one:.2f}" for one in seconds)
        print(
            f"{name}: {times} s; accuracy {accuracy:.4f}; {model.totalNumNodes} nodes", flush=True
        )
        return seconds[0], accuracy

    ours = measure("boscage", RandomForestClassifier(**SETTINGS), 3 if with_mllib else 1)
    assert ours[1] > 0.85, "the forest did not learn"
    if with_mllib:
        theirs = measure("MLlib", classification.RandomForestClassifier(**SETTINGS), 1)
        ratio, gain = theirs[0] / ours[0], ours[1] - theirs[1]
        print(f"first fits: {ratio:.1f} times as fast; accuracy {gain:+.4f}")


def shards(spark: SparkSession, folder: Path, data_folder: Path, names: list[str]) -> None:
    """The test score of a default forest by its number of shards: accuracy, or else R²."""
    catalogue = from_folder(data_folder)
    print("set", "rows", *SHARDS, sep="\t")
    for name in names:
        data = catalogue[name]()
        train, test = (
            stored(spark, data, rows, folder / f"{name}{len(rows)}") for rows in data.split(seed=0)
        )
        forest = RandomForestClassifier() if data.is_classification else RandomForestRegressor()
        evaluator = Evaluator(metricName="accuracy" if data.is_classification else "r2")
        models = (forest.setNumShares(n_shards).fit(train) for n_shards in SHARDS)
        scores = [f"{evaluator.evaluate(model.transform(test)):.3f}" for model in models]
        print(name, train.count(), *scores, sep="\t", flush=True)


def main(job: str = "mllib", *args: str) -> None:
    if job not in ("mllib", "alone", "shards"):
        sys.exit(__doc__)
    with session() as spark, TemporaryDirectory() as folder:
        if job == "shards":
            shards(spark, Path(folder), Path(args[0]), list(args[1:]))
        else:
            speed(spark, Path(folder), int(args[0]) if args else 200_000, job == "mllib")


if __name__ == "__main__":
    main(*sys.argv[1:])
