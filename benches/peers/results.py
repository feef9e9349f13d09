"""The results of a run, their JSON form, and how boscage compares in them."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean, geometric_mean

from .job import Measurement
from .libraries import OURS

Figure = Callable[[Measurement], float | None]

TIMES: dict[str, Figure] = {
    "fit": lambda run: min(run.fit),
    "predict": lambda run: min(run.predict),
    "first predict": lambda run: run.predict[0],
    "one row": lambda run: run.one_row,
}

LARGE, SMALL = "10,000 rows or 500 features and more", "the rest"


@dataclass
class Cell:
    """One library on one set: a measurement for each seed, or the reason that there is none."""

    runs: list[Measurement] = field(default_factory=list)
    problem: str | None = None
    reused: bool = False

    def mean(self, figure: Figure) -> float | None:
        values = [value for run in self.runs if (value := figure(run)) is not None]
        return fmean(values) if values else None

    @property
    def score(self) -> float:
        return fmean(run.score for run in self.runs)


@dataclass
class SetResult:
    n_rows: int
    n_features: int
    cells: dict[str, Cell] = field(default_factory=dict)

    @property
    def group(self) -> str:
        return LARGE if self.n_rows >= 10_000 or self.n_features >= 500 else SMALL

    def lead(self, figure: Figure) -> tuple[float, str] | None:
        """Our speed as a multiple of the fastest peer's, and that peer.

        A peer that scores over a point below us does not count.
        """
        ours = self.cells.get(OURS, Cell())
        our_seconds = ours.mean(figure)
        if our_seconds is None:
            return None
        ratios = [
            (seconds / our_seconds, name)
            for name, cell in self.cells.items()
            if name != OURS
            and (seconds := cell.mean(figure)) is not None
            and cell.score >= ours.score - 1
        ]
        return min(ratios, default=None)


@dataclass
class Results:
    processor: str
    threads: int
    seeds: int
    absent: list[str] = field(default_factory=list)
    sets: dict[str, SetResult] = field(default_factory=dict)

    def mean_lead(self, group: str, figure: Figure) -> tuple[float, int] | None:
        """The geometric mean of our lead over a group of sets, and how many sets have a lead."""
        leads = [result.lead(figure) for result in self.sets.values() if result.group == group]
        ratios = [lead[0] for lead in leads if lead]
        return (geometric_mean(ratios), len(ratios)) if ratios else None

    def method(self) -> str:
        """The conditions of the run, to stand beside its figures."""
        text = f"{self.processor}; threads: {self.threads}; seeds: {self.seeds}."
        if any(cell.reused for result in self.sets.values() for cell in result.cells.values()):
            text += " NOT SIDE BY SIDE: some peers' figures are from an earlier run."
        return text

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Results":
        saved = json.loads(path.read_text(encoding="utf-8"))
        for result in saved["sets"].values():
            for name, cell in result["cells"].items():
                cell["runs"] = [Measurement(**run) for run in cell["runs"]]
                result["cells"][name] = Cell(**cell)
        saved["sets"] = {name: SetResult(**result) for name, result in saved["sets"].items()}
        return cls(**saved)
