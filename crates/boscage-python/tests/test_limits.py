"""Caps on memory, forks beside busy threads, and the signals of the command."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, fork and signals")

CAPPED = """
import resource, numpy as np, pytest, scipy.sparse, boscage
rows = np.random.default_rng(0).random((20_000, 4))
X, y = rows[:, 1:], rows[:, 0]
forest = boscage.ExtraTreesRegressor(40, n_jobs=2).fit(X[:2000], y[:2000])
many = np.tile(X, (100, 1))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 400 * 2**20,) * 2)
with pytest.raises(MemoryError, match=r"\\(about [0-9.]+ [MG]B\\).* n_estimators"):
    {call}
assert forest.apply(X).shape == (20_000, 40)
"""

FORKING = """
import os, signal, threading, numpy as np, boscage
rows = np.random.default_rng(0).random((200, 4))
fit = lambda n: boscage.RandomForestRegressor(8, n_jobs=n).fit(rows[:, 1:], rows[:, 0])
fit(2)
def keep_fitting(sizes):
    while not done.is_set():
        for n_jobs in sizes:
            fit(n_jobs)
done = threading.Event()
threads = [threading.Thread(target=keep_fitting, args=[sizes]) for sizes in [(2, 5, 7), (3, 4, 6)]]
for thread in threads:
    thread.start()
statuses = []
for _ in range(40):
    if os.fork() == 0:
        signal.alarm(60)
        fit(2)
        os._exit(0)
    statuses.append(os.wait()[1])
done.set()
assert not any(statuses), statuses
"""


def run(code):
    subprocess.run([sys.executable, "-c", code], check=True, timeout=600)


@pytest.mark.parametrize(
    "call",
    [
        "boscage.ExtraTreesRegressor(5000, n_jobs=2).fit(X, y)",
        "forest.apply(many)",
        "forest.decision_path(many[:300_000])",
    ],
)
def test_what_outgrows_a_cap_raises_memory_error_with_its_size(call):
    run(CAPPED.format(call=call))


def test_no_child_hangs_when_forked_beside_fits_of_other_sizes():
    run(FORKING)


@pytest.mark.parametrize("number", ["SIGHUP", "SIGINT"])
@pytest.mark.parametrize("action", [signal.SIG_DFL, signal.SIG_IGN])
def test_the_command_tidies_up_on_a_signal_unless_it_is_ignored(
    titanic_path, tmp_path, number, action
):
    number, command = getattr(signal, number), [sys.executable, "-m", "boscage"]
    train = ["train", titanic_path, "--target", "Survived", "--trees", "2", "--output", "model"]
    subprocess.run(command + train, cwd=tmp_path, check=True, capture_output=True)
    header, rows = Path(titanic_path).read_bytes().split(b"\n", 1)
    predict = [*command, "predict", "model", "-", "--output", "out"]
    earlier = signal.signal(number, action)
    with subprocess.Popen(predict, cwd=tmp_path, stdin=subprocess.PIPE) as child:
        signal.signal(number, earlier)
        child.stdin.write(header + b"\n" + rows * 40)
        while len(list(tmp_path.iterdir())) == 1:
            child.stdin.write(rows)
            time.sleep(0.005)
        child.stdin.flush()
        child.send_signal(number)
        if action == signal.SIG_DFL:
            child.wait(60)
    expected = (0, ["model", "out"]) if action == signal.SIG_IGN else (-number, ["model"])
    assert (child.returncode, sorted(path.name for path in tmp_path.iterdir())) == expected
