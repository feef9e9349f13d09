"""One adapter for each library. Each is imported only in the process that measures it."""

import importlib.util
import shutil
import subprocess

OURS = "boscage"

MODULES = {
    OURS: "boscage",
    "intelex": "sklearnex",
    "fastforest": "fastforest",
    "pyfru": "pyfru",
    "sklearn": "sklearn",
    "ydf": "ydf",
}
"""The module that each Python library needs, by the name of its adapter."""

NAMES = [*MODULES, "ranger"]


def is_installed(name: str) -> bool:
    if name in MODULES:
        return importlib.util.find_spec(MODULES[name]) is not None
    if not shutil.which("Rscript"):
        return False
    find_ranger = ["Rscript", "-e", 'find.package("ranger")']
    return subprocess.run(find_ranger, capture_output=True, check=False).returncode == 0
