"""Starting and stopping Spark, classic or behind a Connect server, on 127.0.0.1 alone."""

import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pyspark.find_spark_home import _find_spark_home
from pyspark.sql import SparkSession

import boscage

HOST = "127.0.0.1"
PACKAGES = str(Path(boscage.__file__).resolve().parents[1])
# Quick compilation alone, and one collector thread, halve the cost of so short a life.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": HOST,
    "spark.driver.bindAddress": HOST,
    "spark.driver.extraJavaOptions": JAVA_OPTIONS,
    "spark.executor.extraJavaOptions": JAVA_OPTIONS,
    "spark.executorEnv.PYTHONPATH": PACKAGES,
    # The JVM would otherwise keep the first session's value for the later ones.
    "spark.task.cpus": "1",
    "spark.sql.session.timeZone": "Asia/Tokyo",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.adaptive.coalescePartitions.enabled": "false",
}


class Sessions:
    """Keeps one session running, until another kind is asked for."""

    def __init__(self, folder):
        self._folder, self._running, self._kind = folder, ExitStack(), None

    def get(self, api, master, more=None):
        if (api, master, more) != self._kind:
            self.close()
            own = {"spark.master": master, "spark.sql.warehouse.dir": str(self._folder / "tables")}
            settings, builder = SETTINGS | own | (more or {}), SparkSession.builder
            if api == "connect":
                server = connect_server(settings, self._folder / "server.log")
                os.environ["SPARK_REMOTE"] = self._running.enter_context(server)
                # PySpark sets the second, and with either takes every session for a remote one.
                for name in ("SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED"):
                    self._running.callback(os.environ.pop, name, None)
            else:
                builder = builder.config(map=settings)
            self._session, self._kind = builder.getOrCreate(), (api, master, more)
            self._running.callback(self._session.stop)
        return self._session

    def close(self):
        self._kind = None
        self._running.close()


@contextmanager
def connect_server(settings, log):
    """The URL of a server in a process of its own, on a free port."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    binding = {"spark.connect.grpc.binding.address": HOST, "spark.connect.grpc.binding.port": port}
    command = [
        Path(_find_spark_home(), "bin", "spark-submit"),
        *(f"--conf={name}={value}" for name, value in (settings | binding).items()),
        "--class=org.apache.spark.sql.connect.service.SparkConnectServer",
        "spark-internal",
    ]
    # Its workers ignore `spark.executorEnv`, and start in another folder.
    environment = os.environ | {"PYTHONPATH": PACKAGES}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + 300
            while not is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield f"sc://{HOST}:{port}"
        finally:
            server.terminate()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0
