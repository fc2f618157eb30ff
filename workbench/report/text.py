"""A reading, and one scenario of it, printed in full."""

from collections.abc import Iterator
from shlex import quote

from rich.text import Text

from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.report import breakdown, verdict
from workbench.report.charts import distribution_chart
from workbench.report.printer import Printer
from workbench.report.safe import safe
from workbench.report.styles import MUTED, WARN, counts_text
from workbench.report.traces import criterion_lines, outcome_line, step_body, step_title
from workbench.tasks.run_report import RunReport
from workbench.triage.align import steps_of
from workbench.triage.scenarios import ScenarioFilter, select

_WORST_SCENARIOS = 10
_MOST_ROWS = 15
_STEP_CHARACTERS = 4000


def print_report(report: RunReport, every_scenario: bool = False) -> None:
    out, comparison = Printer(), report.comparison
    out.lines([verdict.title(report), "", verdict.headline(report)])
    if comparison and comparison.estimate:
        out.lines(
            [
                verdict.figures(comparison),
                "",
                *distribution_chart(comparison.estimate, min(out.width, 64), 5),
                "",
            ]
        )
        out.lines(filter(None, [verdict.method_line(comparison), comparison.advice]))
    out.lines(f"• {problem}" for problem in verdict.problems(report))
    out.lines(map(verdict.alarm_line, report.alarms))
    out.line()
    for role, run in (
        ("baseline ", report.baseline),
        ("candidate" if report.baseline else "run      ", report.run),
    ):
        if run:
            out.line(Text.assemble(f"{role}  ", verdict.provenance(run.manifest)))
            out.line(Text.assemble(" " * 11, counts_text(run.counts, run.planned)))
    pairs = select(report.pairing, ScenarioFilter())
    if not every_scenario:
        pairs = [pair for pair in pairs if pair.delta or pair.needs_triage]
    more = (
        f"All of them: workbench show {quote(report.run.id)}"
        if report.run.folder
        else "`workbench show` lists all."
    )
    out.grid(breakdown.scenario_grid(report, pairs), None if every_scenario else _WORST_SCENARIOS, more)
    out.grid(breakdown.tag_grid(report), _MOST_ROWS, "--json has all.")
    out.grid(breakdown.criterion_grid(report), _MOST_ROWS, "--json has all.")
    out.grid(speed := breakdown.speed_grid(report))
    out.line()
    if speed.items and comparison and comparison.speed:
        out.line(Text(comparison.speed.note, MUTED))
    out.lines([*breakdown.reliability_lines(report), breakdown.spend_line(report)])
    out.lines(Text.assemble(("Note: ", WARN), safe(note)) for note in report.notes)


def print_no_baseline(reason: str) -> None:
    refused = verdict.badge(*verdict.VERDICTS["refused"])
    Printer().lines([refused + Text("  There is no baseline, so nothing was run."), safe(f"• {reason}")])


def print_scenario(report: RunReport, scenario: str) -> None:
    out = Printer()
    out.lines([verdict.title(report), safe(scenario, "bold")])
    if report.baseline is None:
        out.line(safe(report.chosen_runs.note, MUTED))
    for role, run in (
        ("candidate" if report.baseline else "run", report.run),
        ("baseline", report.baseline),
    ):
        for number, grade in run.results[scenario].grades.items() if run and scenario in run.results else ():
            assert run
            out.lines(
                [
                    "",
                    Text.assemble(
                        (f"── {role} ", MUTED),
                        safe(run.name, "bold"),
                        f" trial {number}  ",
                        outcome_line(grade),
                    ),
                ]
            )
            out.lines([*criterion_lines(grade), "", *_trace_lines(run, scenario, number)])


def _trace_lines(run: Run, scenario: str, number: int) -> Iterator[Text]:
    try:
        steps = steps_of(run.trace(scenario, number))
    except WorkbenchError as error:
        yield safe(str(error), WARN)
        return
    for step in steps:
        hidden = len(step.text) - _STEP_CHARACTERS
        rest = (f" … {hidden:,} more characters; --json has all", MUTED) if hidden > 0 else ""
        yield Text.assemble(step_title(step), "  ", step_body(step, _STEP_CHARACTERS), rest)
