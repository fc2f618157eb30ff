"""Markdown for a pull request, and for triage notes."""

import re
from collections.abc import Iterator
from typing import TypeVar

from rich.text import Text

from workbench.report import breakdown, verdict
from workbench.report.grid import Grid
from workbench.report.safe import one_line
from workbench.report.styles import counts_text
from workbench.tasks.run_report import RunReport
from workbench.tasks.triaging import Marks
from workbench.triage.scenarios import ScenarioFilter, select

Item = TypeVar("Item")
_MOST_ROWS = 15


def escape(text: str | Text) -> str:
    """No link, image, HTML, mention or table cell can come of it."""
    plain = re.sub(r"[\\`*_\[\]|~$]|(?<=:)/(?=/)|(?<=www)\.", r"\\\g<0>", one_line(str(text)).strip())
    # GitHub finds mentions after it has read the escapes, so only an invisible joiner stops them.
    return (
        re.sub(r"[@#](?=\w)", "\\g<0>\u2060", plain)
        .replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
    )


def comparison_markdown(report: RunReport) -> str:
    return "\n\n".join(_comparison_blocks(report)) + "\n"


def triage_markdown(report: RunReport, marks: Marks) -> str:
    failing = [
        pair
        for pair in select(report.pairing, ScenarioFilter())
        if pair.needs_triage or marks.cause(pair.id) or marks.note(pair.id)
    ]
    blocks = [f"## Triage: {escape(verdict.title(report))}", escape(verdict.headline(report))]
    blocks.append(f"{sum(marks.cause(pair.id) is not None for pair in failing)} of {len(failing)} triaged.")
    rows = [
        [pair.id, marks.cause(pair.id) or "", marks.note(pair.id), pair.reason]
        for pair in sorted(failing, key=lambda p: marks.cause(p.id) or "~")
    ]
    return "\n\n".join([*blocks, _table(["Scenario", "Cause", "Note", "First failing reason"], rows)]) + "\n"


def _comparison_blocks(report: RunReport) -> Iterator[str]:
    comparison = report.comparison
    yield f"## {escape(verdict.headline(report))}"
    yield f"**Runs:** {escape(verdict.title(report))}"
    for alarm in report.alarms:
        yield (
            f"> **Guardrail alarm:** {escape(alarm.scenario)} scored {alarm.score:.0f}. "
            f"{escape(alarm.reason)}"
        )
    if problems := verdict.problems(report):
        yield "\n".join(f"- {escape(problem)}" for problem in problems)
    if comparison and comparison.estimate:
        yield (
            f"{escape(verdict.figures(comparison))}. "
            f"{verdict.method_line(comparison)} {escape(comparison.advice or '')}"
        ).strip()
    arms = [(role, run) for role, run in (("baseline", report.baseline), ("candidate", report.run)) if run]
    yield _table(
        ["", "Run", "Trials"],
        [
            [role, str(verdict.provenance(run.manifest)), str(counts_text(run.counts, run.planned))]
            for role, run in arms
        ],
    )
    if comparison and comparison.estimate:
        changed = [pair for pair in select(report.pairing, ScenarioFilter()) if pair.delta]
        yield from _section("Scenarios that changed, worst first", breakdown.scenario_grid(report, changed))
        yield from _section("Tags", breakdown.tag_grid(report))
        yield from _section("Criteria", breakdown.criterion_grid(report))
        yield from map(escape, breakdown.reliability_lines(report))
        if (speed := breakdown.speed_grid(report)).items and comparison.speed:
            yield from _section("Speed", speed)
            yield escape(comparison.speed.note)
    if report.notes:
        yield "### Notes\n\n" + "\n".join(f"- {escape(note)}" for note in report.notes)


def _section(title: str, grid: Grid[Item]) -> Iterator[str]:
    if grid.items:
        titled = [at for at, column in enumerate(grid.columns) if column.title]
        rows = [[str(cells[at]) for at in titled] for cells in map(grid.cells, grid.items[:_MOST_ROWS])]
        yield f"### {title}"
        yield _table([grid.columns[at].title for at in titled], rows)
        if len(grid.items) > _MOST_ROWS:
            yield f"… and {len(grid.items) - _MOST_ROWS:,} more."


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *([escape(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
