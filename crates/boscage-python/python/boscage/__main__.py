"""The `boscage` command."""

import sys

from ._boscage import run_command


def main() -> int:
    """Runs the command with the process's arguments, and returns its exit status."""
    return run_command(["boscage", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
