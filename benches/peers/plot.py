"""Results as a picture: each library's time on each set."""

from pathlib import Path

from matplotlib.figure import Figure

from .libraries import NAMES, OURS
from .results import TIMES, Cell, Results

PANELS = {"fit": "Fit", "predict": "Batch prediction", "one row": "One row"}


def draw(results: Results, path: Path) -> None:
    """Writes the format that the path's suffix names."""
    by_size = sorted(results.sets.items(), key=lambda item: item[1].n_rows * item[1].n_features)
    figure = Figure(figsize=(12, 1.8 + 0.25 * len(by_size)), layout="constrained")
    panels = figure.subplots(ncols=len(PANELS), sharey=True)
    for axes, (time, title) in zip(panels, PANELS.items(), strict=True):
        for at, library in enumerate(NAMES):
            seconds = [result.cells.get(library, Cell()).mean(TIMES[time]) for _, result in by_size]
            if any(seconds):
                style = "kD" if library == OURS else f"C{at - 1}" + "osv^Px"[at - 1]
                axes.plot(seconds, range(len(by_size)), style, markersize=5, label=library)
        axes.set(title=title, xscale="log", xlabel="seconds (less is better)")
        axes.grid(alpha=0.3)
    labels = [f"{name} ({result.n_rows:,} × {result.n_features:,})" for name, result in by_size]
    panels[0].set_yticks(range(len(by_size)), labels, parse_math=False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=7)
    figure.suptitle(results.method(), fontsize="medium")
    figure.savefig(path)
