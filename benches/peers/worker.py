"""Measures one library on one split, in a process that does nothing else."""

import contextlib
import importlib
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

from .job import Job, Measurement
from .libraries import MODULES, ranger
from .timing import measure


def run(library: str, job: Job, limit: float) -> Measurement | str:
    """The measurement, or why there is none."""
    (job.folder / "job").write_bytes(pickle.dumps(job))
    command = [sys.executable, "-m", __name__, library, str(job.folder)]
    # Idle BLAS threads would take processor time from the forest.
    threads = {"RAYON_NUM_THREADS": str(job.threads), "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        command,
        env=os.environ | threads,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            process.terminate()
            return f"over {limit:.0f} s"
    if process.returncode != 0:
        print(output, file=sys.stderr)
        return f"failed with status {process.returncode}"
    measurement: Measurement = pickle.loads((job.folder / "measurement").read_bytes())
    return measurement


def _work(library: str, folder: Path) -> None:
    job = pickle.loads((folder / "job").read_bytes())
    if library in MODULES:
        adapter = importlib.import_module(f".libraries.{library}", __package__).Adapter
        measurement = measure(adapter, job)
    else:
        # Leaving by an exception makes `subprocess` end R too.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        measurement = ranger.measure(job)
    (folder / "measurement").write_bytes(pickle.dumps(measurement))


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        _work(sys.argv[1], Path(sys.argv[2]))
