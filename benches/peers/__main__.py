"""Boscage beside other random forests. Prints Markdown; see benches/README.md for the method."""

import argparse
import os
import sys
from collections.abc import Collection
from pathlib import Path

from . import accuracy, breadth, datasets, interfaces, libraries, plot, report, scaling, speed
from .results import Results

DEFAULT_OUTPUT = Path(__file__).parents[2] / "target" / "bench.json"


def main() -> int:
    options = _parser().parse_args()
    try:
        if options.breadth:
            print(breadth.run(_choose(options.sets, breadth.CASES, "feature"), options.threads))
            return 0
        if options.scaling:
            print(scaling.run(options.threads))
            return 0
        if options.interfaces:
            print(interfaces.run(options.interfaces, options.threads))
            return 0
        return _check_accuracy(options) if options.accuracy else _compare_speed(options)
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="data sets with an index.json (default: generated)")
    add("--huge", action="store_true", help="add generated sets of 1,000,000 x 28 and 200 x 50,000")
    add("--sets", type=_names, metavar="A,B", help="only these sets")
    add(
        "--libraries", type=_names, metavar="A,B", help=f"only these of {','.join(libraries.NAMES)}"
    )
    add("--threads", type=_count, default=os.cpu_count(), help="(default: every core)")
    add("--seeds", type=_count, help="splits of each set (default: 1, or 5 with --accuracy)")
    add("--repeats", type=_count, default=5, help="the most timed calls of a kind (default: 5)")
    add("--limit", type=_count, default=30, help="seconds a cell, per 100,000 rows (default: 30)")
    add("--output", type=Path, default=DEFAULT_OUTPUT, help="(default: target/bench.json)")
    add("--plot", type=Path, metavar="FILE", help="also draw the times, as .svg or .png")
    add("--python", help="an interpreter that has the libraries; nothing is installed")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--reuse", type=Path, metavar="JSON", help="take the peers' figures from a saved run")
    add("--show", type=Path, metavar="JSON", help="print a saved run, and measure nothing")
    add("--breadth", action="store_true", help="time one feature at a time; --sets picks them")
    add("--scaling", action="store_true", help="time more threads, and ten times the data")
    add("--interfaces", metavar="COMMAND", help="time Rust, Python and this build of the command")
    add(
        "--accuracy",
        nargs="?",
        const="both",
        choices=["both", "sklearn", "breiman"],
        help="check scores against scikit-learn's, and the folder's breiman/table2.csv",
    )
    return parser


def _compare_speed(options: argparse.Namespace) -> int:
    if options.show:
        results = Results.load(options.show)
    else:
        plan = speed.Plan(
            _choose(options.libraries, libraries.NAMES, "library"),
            options.threads,
            options.seeds or 1,
            options.repeats,
            options.limit,
        )
        earlier = Results.load(options.reuse) if options.reuse else None
        if earlier and options.reuse.resolve() == options.output.resolve():
            raise ValueError(f"this run would overwrite {options.reuse}: name another --output")
        results = speed.run(_catalogue(options), plan, earlier, options.output)
        print(f"Saved as {options.output}", file=sys.stderr)
    print(report.markdown(results))
    if options.plot:
        plot.draw(results, options.plot)
    ours = (result.cells.get(libraries.OURS) for result in results.sets.values())
    return int(any(cell and cell.problem for cell in ours))


def _check_accuracy(options: argparse.Namespace) -> int:
    if not libraries.is_installed(libraries.OURS):
        raise ValueError("boscage is absent from this Python environment")
    if options.seeds == 1:
        raise ValueError("a standard error needs --seeds 2 or more")
    table2 = (options.folder or Path()) / "breiman" / "table2.csv"
    verdicts = []
    if options.accuracy != "breiman":
        seeds = options.seeds or 5
        verdicts.append(accuracy.against_scikit_learn(_catalogue(options), seeds, options.threads))
    if options.accuracy == "breiman" or (options.accuracy == "both" and table2.exists()):
        verdicts.append(accuracy.against_breiman(table2, options.threads))
    print("\n\n".join(verdict.text for verdict in verdicts))
    return int(not all(verdict.passed for verdict in verdicts))


def _catalogue(options: argparse.Namespace) -> datasets.Catalogue:
    catalogue = datasets.from_folder(options.folder) if options.folder else datasets.GENERATED
    if options.huge:
        catalogue = catalogue | datasets.HUGE
    return {name: catalogue[name] for name in _choose(options.sets, catalogue, "set")}


def _choose(wanted: list[str] | None, known: Collection[str], kind: str) -> list[str]:
    for name in wanted or []:
        if name not in known:
            raise ValueError(f"there is no {kind} {name!r}; choose from {', '.join(known)}")
    return wanted or list(known)


def _names(text: str) -> list[str]:
    return text.split(",")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())
