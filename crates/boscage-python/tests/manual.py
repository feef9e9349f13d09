"""Runs a page of the manual from the top, as a reader would."""

import contextlib
import io
import re
import shlex
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page):
    """The language and the text of each fenced block."""
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def is_example(language, text):
    """Other commands install or measure, and Rust runs in `examples/src/lib.rs`."""
    return language == "python" or (language == "sh" and text.startswith("boscage "))


def follow(page, folder):
    """Runs the examples in an empty folder, and compares each with the output shown below it."""
    shutil.copytree(ROOT / "examples/data", folder / "examples/data")
    names, printed = {}, None
    with contextlib.chdir(folder):
        for language, text in blocks(page):
            if language == "text" and printed is not None:
                assert is_shown(text, printed), f"the page shows\n{text}\nbut it prints\n{printed}"
            elif not is_example(language, text):
                printed = None
            else:
                printed = run_python(text, names) if language == "python" else run_commands(text)


def is_shown(shown, printed):
    """Whether each line was printed, with anything in place of a `…`."""
    patterns = (".*".join(map(re.escape, line.split("…"))) for line in shown.splitlines())
    return all(re.search(f"^{pattern} *$", printed, re.MULTILINE) for pattern in patterns)


def run_commands(script):
    command = f'boscage() {{ {shlex.quote(sys.executable)} -m boscage "$@"; }}\n'
    done = subprocess.run(
        ["bash", "-e", "-c", command + script], capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def run_python(code, names):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        exec(code, names)  # noqa: S102
    assert not [str(one.message) for one in told if issubclass(one.category, UserWarning)]
    return printed.getvalue()
