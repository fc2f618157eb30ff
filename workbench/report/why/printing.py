"""An explanation, a run's modes and a mark, printed as text."""

from rich.text import Text

from workbench.report import verdict
from workbench.report.printer import Printer
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, dotted
from workbench.report.why.page import why_rows
from workbench.report.why.summary import flips_line
from workbench.report.why.tables import NO_MODES, mode_grid, read_sentence
from workbench.tasks.explaining import Explanation
from workbench.tasks.marking import Marked, Modes


def print_explanation(explanation: Explanation) -> None:
    report = explanation.report
    out = Printer()
    out.lines([verdict.title(report), "", verdict.headline(report)])
    if report.flips:
        out.line(flips_line(report.flips))
    out.lines(f"• {problem}" for problem in verdict.problems(report))
    out.lines(verdict.alarm_line(alarm) for alarm in report.alarms)
    out.line()
    out.lines(row.text for row in why_rows(explanation, out.width))


def print_modes(modes: Modes) -> None:
    out = Printer()
    if not modes.counts:
        out.line(NO_MODES)
        return
    out.grid(mode_grid(modes))
    out.lines(["", Text(read_sentence(modes), MUTED)])


def print_mark(marked: Marked) -> None:
    parts = [safe(marked.run.id, MUTED), safe(marked.scenario, "bold")]
    note = marked.scenario_note
    if mark := marked.on_trace:
        note = mark.note
        parts.append(Text(f"trial {mark.trial}"))
        if mark.step:
            parts.append(Text(f"step {mark.step}"))
        parts.append(safe(mark.mode, ACCENT))
    if marked.cause:
        parts.append(Text(f"cause {marked.cause}"))
    verb = "Marked "
    if (mark and mark.is_taken_off) or not (mark or marked.cause or note):
        verb = "Took the mark off "
    Printer().line(Text.assemble(verb, dotted(*parts, safe(note))))
