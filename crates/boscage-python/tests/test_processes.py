"""Signals, forks, threads and imports."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

from boscage import RandomForestRegressor

unix = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def run(code):
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


@unix
def test_ctrl_c_stops_a_fit():
    """The fit would take hours, and the thread that interrupts it needs the GIL."""
    rows = np.random.default_rng(0).random((20_000, 6))
    forest = RandomForestRegressor(1_000_000, max_depth=6)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        forest.fit(rows[:, :5], rows[:, 5])
    signal.signal(signal.SIGINT, earlier)
    assert not hasattr(forest, "estimators_")


@unix
def test_a_forked_child_fits_again():
    run("""
import os, signal, numpy as np, boscage
i = np.arange(300)
X, y = np.column_stack([i % 17, i % 23, i % 29]), np.sin(i)
fit = lambda: boscage.RandomForestRegressor(50, random_state=7, n_jobs=2).fit(X, y).predict(X)
before = fit()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(not np.array_equal(fit(), before))
assert os.wait()[1] == 0
""")


def test_importing_the_package_imports_no_other():
    run("import sys, boscage; assert not {'pandas', 'sklearn', 'numpy'} & set(sys.modules)")


@pytest.mark.parametrize("verbose", [0, 1])
def test_only_verbose_shows_progress(waves, capfd, verbose):
    RandomForestRegressor(12, verbose=verbose).fit(*waves)
    out, err = capfd.readouterr()
    assert out == "" and (err.endswith("#] 12/12\n") if verbose else err == "")
