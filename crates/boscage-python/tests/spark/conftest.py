"""Real Spark, on this machine alone. The tests share a session, as starting one takes seconds.

With BOSCAGE_TEST_CONNECT set, they reach it through Spark Connect.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import boscage


def why_spark_cannot_run():
    if not importlib.util.find_spec("pyspark"):
        return "PySpark is not installed"
    home = os.environ.get("JAVA_HOME")
    if not (java := shutil.which("java", path=Path(home, "bin") if home else None)):
        return "there is no Java in JAVA_HOME or on PATH"
    said = subprocess.run([java, "--version"], capture_output=True, text=True, check=False).stdout
    version = re.match(r"\w+ (\d+)", said)
    return None if version and int(version[1]) >= 17 else f"{java} is older than Java 17"


class Unrunnable(pytest.Module):
    """Stands for a file of tests, which cannot even be imported without PySpark."""

    def collect(self):
        message = f"Spark's tests cannot run: {PROBLEM}"
        pytest.fail(message, pytrace=False) if os.environ.get("CI") else pytest.skip(message)


PROBLEM = why_spark_cannot_run()


def pytest_pycollect_makemodule(module_path, parent):
    return Unrunnable.from_parent(parent, path=module_path) if PROBLEM else None


@pytest.fixture(scope="session")
def start_spark(tmp_path_factory):
    """Gives the session on a master, and stops any on another."""
    from pyspark.sql import SparkSession

    folder, running = tmp_path_factory.mktemp("spark"), {}
    # Quick compilation alone, and one collector thread, halve the cost of so short a life.
    java_options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.driver.extraJavaOptions": java_options,
        "spark.executor.extraJavaOptions": java_options,
        "spark.executorEnv.PYTHONPATH": str(Path(boscage.__file__).resolve().parents[1]),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
    }

    def start(master):
        if master not in running:
            while running:
                running.popitem()[1].stop()
            builder = SparkSession.builder.config(map=settings)
            is_remote = os.environ.get("BOSCAGE_TEST_CONNECT")
            running[master] = (builder.remote if is_remote else builder.master)(
                master
            ).getOrCreate()
        return running[master]

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        yield start
        for session in running.values():
            session.stop()


@pytest.fixture
def spark(start_spark):
    return start_spark("local[2]")


@pytest.fixture
def frame(spark):
    """Makes a DataFrame of a pandas frame or a dict of columns."""
    if not spark.version.startswith("3."):
        return lambda columns: spark.createDataFrame(pa.table(columns))
    from pyspark.sql.pandas.types import from_arrow_schema

    def from_rows(columns):
        table, zone = pa.table(columns), spark.conf.get("spark.sql.session.timeZone")
        for at, field in enumerate(table.schema):
            if pa.types.is_timestamp(field.type) and not field.type.tz:
                table = table.set_column(at, field.name, pc.assume_timezone(table[at], zone))
        rows = list(zip(*table.to_pydict().values(), strict=True))
        return spark.createDataFrame(rows, from_arrow_schema(table.schema))

    return from_rows


@pytest.fixture
def small_batches(spark):
    """Makes each partition several batches."""
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 100)
    yield
    spark.conf.unset("spark.sql.execution.arrow.maxRecordsPerBatch")
