"""Results as Markdown, with columns lined up so that it reads in a terminal too."""

from .results import LARGE, SMALL, TIMES, Cell, Results


def markdown(results: Results) -> str:
    versions = {
        f"{library} {cell.runs[0].version}"
        for result in results.sets.values()
        for library, cell in result.cells.items()
        if cell.runs
    }
    notes = [results.method(), f"Measured: {', '.join(sorted(versions)) or 'nothing'}."]
    if results.absent:
        notes.append(f"Absent: {', '.join(results.absent)}.")
    return "\n\n".join([_figures(results), *_leads(results), "\n".join(notes)])


def table(header: list[str], rows: list[list[str]], n_names: int = 1) -> str:
    """A table whose first `n_names` columns are aligned left, and the others right."""
    rows = [[text.replace("|", r"\|") for text in row] for row in [header, *rows]]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if at < n_names else ":") for at, width in enumerate(widths)]

    def line(row: list[str]) -> str:
        cells = [
            text.ljust(widths[at]) if at < n_names else text.rjust(widths[at])
            for at, text in enumerate(row)
        ]
        return f"| {' | '.join(cells)} |"

    return "\n".join(map(line, [rows[0], rule, *rows[1:]]))


def _figures(results: Results) -> str:
    header = [*(f"{name}, ms" for name in TIMES), "fit spread", "memory, MB", "model, MB", "score"]
    rows = []
    for name, result in results.sets.items():
        for library, cell in result.cells.items():
            figures = _cell(cell) if cell.runs else [cell.problem or ""] + [""] * (len(header) - 1)
            rows.append([name, library + (" (reused)" if cell.reused else ""), *figures])
    return table(["set", "library", *header], rows, n_names=2)


def _cell(cell: Cell) -> list[str]:
    spread = cell.mean(lambda run: max(run.fit) / min(run.fit) - 1 if run.fit[1:] else None)
    return [
        *(_number(cell.mean(figure), 1e3) for figure in TIMES.values()),
        "one run" if spread is None else f"{spread:.0%}",
        _number(cell.mean(lambda run: run.memory_bytes), 1e-6),
        _number(cell.mean(lambda run: run.model_bytes), 1e-6),
        f"{cell.score:.2f}",
    ]


def _number(value: float | None, scale: float) -> str:
    if value is None:
        return ""
    return f"{value * scale:,.0f}" if value * scale >= 100 else f"{value * scale:.3g}"


def _leads(results: Results) -> list[str]:
    """Our lead on each set and in each group; nothing where there is no lead to show."""
    rows = []
    for group in (LARGE, SMALL):
        means = [results.mean_lead(group, figure) for figure in TIMES.values()]
        if not any(means):
            continue
        members = {name: result for name, result in results.sets.items() if result.group == group}
        for name, result in members.items():
            leads = [result.lead(figure) for figure in TIMES.values()]
            rows.append([name, *(f"{lead[0]:.2f}x {lead[1]}" if lead else "" for lead in leads)])
        texts = [f"**{m[0]:.2f}x** ({m[1]} of {len(members)} sets)" if m else "" for m in means]
        rows.append([f"**geometric mean: {group}**", *texts])
    if not rows:
        return []
    title = "Boscage's speed as a multiple of the fastest peer that is at most a point below it:"
    return [title, table(["set", *TIMES], rows, n_names=1 + len(TIMES))]
