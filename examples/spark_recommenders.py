"""Which of two recommenders is better, when their predictions are too many for one machine?

Run it with `spark-submit examples/spark_recommenders.py ACTUAL FIRST SECOND`. Each is a CSV file,
or a folder of them, with the columns `user`, `item` and `rating`. With no arguments it reads the
made-up ratings in `data/recommenders`.
"""

import sys
from pathlib import Path

from pyspark.sql import SparkSession

from boscage.metrics import Report
from boscage.spark import compare

FOLDER = Path(__file__).resolve().parent / "data" / "recommenders"
MADE_UP = [f"file:{FOLDER / name}.csv" for name in ("actual", "first", "second")]


def compare_files(spark: SparkSession, *paths: str) -> Report:
    reader = spark.read.schema("user string, item string, rating double")
    actual, first, second = (reader.csv(path, header=True, enforceSchema=False) for path in paths)
    return compare(
        actual,
        {"first": first, "second": second},
        ["rmse", "mae", "f1", "roc_auc", "precision@2", "ndcg@3"],
        on=["user", "item"],
        # Four stars and up count as good, and as relevant in a list.
        threshold=4,
    )


if __name__ == "__main__":
    if len(sys.argv) not in (1, 4):
        sys.exit("expected three paths: ACTUAL FIRST SECOND")
    with SparkSession.builder.getOrCreate() as session:
        print(compare_files(session, *(sys.argv[1:] or MADE_UP)))
