"""The side-by-side run: every library in turn, on the same split of each set."""

import platform
import re
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from . import worker
from .datasets import Catalogue, Dataset, impute
from .job import Job
from .libraries import OURS, is_installed
from .results import Cell, Results, SetResult


@dataclass(frozen=True)
class Plan:
    libraries: list[str]
    threads: int
    seeds: int
    repeats: int
    limit: float
    """Seconds for one library on one split of up to 100,000 rows. More rows get more time."""


def run(catalogue: Catalogue, plan: Plan, earlier: Results | None, output: Path) -> Results:
    """Measures each cell that `earlier` has no peer's figures for, and saves after every set."""
    if earlier and (earlier.threads, earlier.seeds) != (plan.threads, plan.seeds):
        raise ValueError(
            f"the results to reuse need --threads {earlier.threads} --seeds {earlier.seeds}"
        )
    absent = [library for library in plan.libraries if not is_installed(library)]
    results = Results(_processor(), plan.threads, plan.seeds, absent)
    for name, load in catalogue.items():
        dataset = load()
        result = results.sets[name] = SetResult(*dataset.features.shape)
        known = earlier.sets[name].cells if earlier and name in earlier.sets else {}
        for library in plan.libraries:
            if library != OURS and library in known:
                result.cells[library] = replace(known[library], reused=True)
            elif library not in absent:
                result.cells[library] = Cell()
        _measure_set(name, dataset, result, plan)
        results.save(output)
    return results


def _measure_set(name: str, dataset: Dataset, result: SetResult, plan: Plan) -> None:
    matrix = dataset.matrix()
    limit = plan.limit * max(1, result.n_rows / 100_000)
    for seed in range(plan.seeds):
        train, test = dataset.split(seed)
        x = impute(matrix, train)
        with tempfile.TemporaryDirectory() as folder:
            job = Job(Path(folder), dataset.is_classification, plan.threads, seed, plan.repeats)
            for part, rows in (("train", train), ("test", test)):
                np.save(job.folder / f"x_{part}", x[rows])
                np.save(job.folder / f"y_{part}", dataset.target[rows])
            for library, cell in result.cells.items():
                if cell.reused or cell.problem:
                    continue
                outcome = worker.run(library, job, limit)
                if isinstance(outcome, str):
                    cell.runs, cell.problem = [], outcome
                    note = outcome
                else:
                    cell.runs.append(outcome)
                    note = f"fit {min(outcome.fit):.4f} s, score {outcome.score:.2f}"
                print(f"{name}, seed {seed}, {library}: {note}", file=sys.stderr)


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    return names[0] if names else platform.machine()
