"""Real Spark, on this machine alone. The tests share a session, as starting one takes seconds.

On PySpark 4, those marked `connect` run a second time through Spark Connect. With
BOSCAGE_TEST_CONNECT set, all but those marked `classic` run only that way.
"""

import importlib.metadata
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest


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


def pytest_configure(config):
    config.addinivalue_line("markers", "connect: also run through Spark Connect")
    config.addinivalue_line("markers", "classic: calls the JVM, which Spark Connect cannot")


def pytest_generate_tests(metafunc):
    if "api" not in metafunc.fixturenames:
        return
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if os.environ.get("BOSCAGE_TEST_CONNECT") and "classic" not in marks:
        apis = ["connect"]
    elif "connect" in marks and not importlib.metadata.version("pyspark").startswith("3."):
        apis = ["classic", "connect"]
    else:
        apis = ["classic"]
    metafunc.parametrize("api", apis)


def pytest_collection_modifyitems(items):
    """Connect's tests go first: one server does for all, and the client has no JVM to lean on."""

    def uses_connect(item):
        return hasattr(item, "callspec") and item.callspec.params.get("api") == "connect"

    items.sort(key=uses_connect, reverse=True)


@pytest.fixture(scope="session")
def sessions(tmp_path_factory):
    from spark_sessions import Sessions

    with pytest.MonkeyPatch.context() as patch:
        # The JVM keeps this folder for relative paths, such as the manual's.
        patch.chdir(Path(__file__).parents[4])
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with closing(Sessions(tmp_path_factory.mktemp("spark"))) as sessions:
            yield sessions


@pytest.fixture
def start_spark(sessions, api):
    """Gives the session on a master, with any more settings."""
    return partial(sessions.get, api)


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
