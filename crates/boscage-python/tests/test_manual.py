"""The commands and the Python in the manual run. Its Rust runs in `examples/src/lib.rs`."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
# Spark's examples run with the other tests that need Java.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/spark.md"})]


def examples(language, start=""):
    """Each page's blocks of one language that have a line beginning with `start`."""
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        if kept := [block for block in blocks if re.search(f"^{start}", block, re.MULTILINE)]:
            yield pytest.param("".join(kept), id=page.name)


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples/data", tmp_path / "examples/data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("script", list(examples("sh", start="boscage ")))
def test_the_commands_of_a_page_succeed_in_order(script):
    for program in ["bash", *re.findall(r"\| (dot) ", script)]:
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")
    command = f'boscage() {{ {shlex.quote(sys.executable)} -m boscage "$@"; }}\n'
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command + script], capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("code", list(examples("python")))
def test_the_python_of_a_page_runs_without_an_error_or_a_warning(code, recwarn):
    exec(code, {})  # noqa: S102
    told = [warning.message for warning in recwarn if issubclass(warning.category, UserWarning)]
    # The passengers have names and tickets, which a model tells of.
    told = [w for w in told if getattr(w, "topic", "") not in ("unused_column", "column_kind")]
    # Plots have no window to open here.
    assert not [message for message in told if "non-interactive" not in str(message)]
