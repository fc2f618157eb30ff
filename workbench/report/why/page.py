"""A whole explanation as rows, which `explain` prints and the Why tab draws."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rich.text import Text

from workbench.errors import counted, listed
from workbench.report.diffs import styled_diff
from workbench.report.grid import Grid, fit, header_text, row_text
from workbench.report.safe import clean, safe
from workbench.report.styles import ACCENT, MUTED, WARN
from workbench.report.why.summary import summary_of
from workbench.report.why.tables import action_grid, behaviour_grid, mode_grid, read_sentence
from workbench.tasks.explaining import Explanation
from workbench.triage.changes import Change, Changes
from workbench.triage.flips import Flips
from workbench.triage.natural_order import natural_key

_MOST_ACTIONS = 10
_FEW_ACTIONS = 3
_MOST_DIFF_LINES = 60


class Row(NamedTuple):
    text: Text
    about: object = None
    """The finding that it stands for, if that leads to traces."""
    is_heading: bool = False


class Flipped(NamedTuple):
    scenarios: list[str]


def why_rows(explanation: Explanation, width: int) -> Iterator[Row]:
    """A table's rows fit the width. The other rows are left for the caller to wrap."""
    for sentence in summary_of(explanation):
        yield Row(Text.assemble((" • ", ACCENT), sentence.text), sentence.about)
    for note in explanation.findings.notes:
        yield Row(Text.assemble((" • ", WARN), safe(note, WARN)))
    sections = [_actions(explanation, width), _behaviours(explanation, width)]
    if any(behaviour.flagged for behaviour in explanation.findings.behaviours):
        sections.reverse()
    for section in sections:
        yield from section
    modes = explanation.modes
    if modes.counts:
        yield from _heading("Failure modes", "")
        yield from _table(mode_grid(modes), width)
        yield _remark(read_sentence(modes))
    if explanation.changes:
        yield from _changes(explanation.changes)
    if explanation.report.flips:
        yield from _flips(explanation.report.flips, explanation.findings.partial_flips, width)


def _flips(flips: Flips, in_part: int, width: int) -> Iterator[Row]:
    yield from _heading("Flips", "any gain in a scenario's score is fixed, and any loss broke")
    for flip, names in flips.scenarios.items():
        if names and flip != "still_passing":
            names = sorted(names, key=natural_key)
            line = Text.assemble(
                f" {len(names):>4,} {flip.replace('_', ' '):<14}", safe(listed(names, 40), MUTED)
            )
            yield Row(_within(line, width), Flipped(names))
    if in_part:
        yield _remark(f"{in_part:,} of the flips are only partial. Luck alone gives some of those.")


def _actions(explanation: Explanation, width: int) -> Iterator[Row]:
    findings = explanation.findings
    if not findings.expecting:
        return
    yield from _heading("Expected actions", "scenarios with such a call; counted, not tested")
    telling = [count for count in findings.actions if count.goes_with_failing]
    recurring = [count for count in telling if count.baseline.trials + count.candidate.trials > 1]
    shown = telling
    if len(recurring) >= _FEW_ACTIONS:
        shown = recurring
    shown = shown[:_MOST_ACTIONS]
    if shown:
        yield from _table(action_grid(shown, is_paired=explanation.report.has_deltas), width)
    elif findings.actions:
        yield _remark("No missing, extra or wrong call goes with failing.")
    else:
        yield _remark("No trace that was read departs from the expected calls.")
    remarks = []
    if shown and explanation.report.has_deltas:
        remarks.append("The shares are of both runs' trials.")
    if others := len(findings.actions) - len(shown):
        remarks.append(f"Left out, as rare or as common in passes too: {counted(others, 'other kind')}.")
    if findings.expecting < findings.scenarios:
        remarks.append(
            f"Only {findings.expecting:,} of {findings.scenarios:,} scenarios say which calls they expect."
        )
    if remarks:
        yield _remark(" ".join(remarks))


def _behaviours(explanation: Explanation, width: int) -> Iterator[Row]:
    is_paired = explanation.report.has_deltas
    behaviours = explanation.findings.behaviours
    if not behaviours:
        return
    if not is_paired:
        yield from _heading("Behaviours", "share of trials")
        yield from _table(
            behaviour_grid([each for each in behaviours if each.candidate], is_paired=False, width=width),
            width,
        )
        return
    yield from _heading("Behaviours", "share of trials; corrected for how many were looked at")
    differing = [behaviour for behaviour in behaviours if behaviour.delta]
    if differing:
        yield from _table(behaviour_grid(differing, is_paired=True, width=width), width)
    if not all(behaviour.flagged for behaviour in differing):
        yield _remark("Within noise means that these runs cannot tell whether it differs.")
    if same := len(behaviours) - len(differing):
        yield _remark(f"The same in both runs: {counted(same, 'behaviour')}.")


def _changes(changes: Changes) -> Iterator[Row]:
    yield from _heading("What changed in the agent", "")
    for change in changes.found:
        yield from _change(change)
    if not changes.found:
        yield _remark("Nothing that both runs record.")
    if changes.unknown:
        yield _remark(f"Not recorded in both, and so not compared: {listed(changes.unknown, 10)}.")


def _change(change: Change) -> Iterator[Row]:
    line = Text.assemble(" ", safe(change.name, "bold"), "  ")
    if change.kind in ("settings", "code"):
        line.append("differ")
    elif change.kind == "tool":
        line.append(_what_became_of_a_tool(change), MUTED)
    elif change.kind != "prompt":
        line += Text.assemble(
            safe(change.baseline or "not set"), (" → ", MUTED), safe(change.candidate or "not set")
        )
    yield Row(line)
    lines = [clean(f"{each[:1]} {each[1:]}").expandtabs(4) for each in change.diff[:_MOST_DIFF_LINES]]
    for text in styled_diff(lines):
        yield Row(Text.assemble("   ", text))
    if rest := change.diff[_MOST_DIFF_LINES:]:
        yield _remark(f"  … {counted(len(rest), 'more line')}; `workbench explain --json` has all")


def _what_became_of_a_tool(change: Change) -> str:
    if change.baseline is None:
        return "a tool that only the candidate was offered"
    if change.candidate is None:
        return "a tool that only the baseline was offered"
    return "this tool's description"


def _heading(title: str, about: str) -> Iterator[Row]:
    yield Row(Text())
    yield Row(Text.assemble(" ", (title, f"bold {ACCENT}"), ("  " + about, MUTED)), is_heading=True)


def _remark(words: str) -> Row:
    return Row(safe(f" {words}", MUTED))


def _table(grid: Grid[Any], width: int) -> Iterator[Row]:
    widths = fit(grid.columns, width)
    yield Row(_within(header_text(grid.columns, widths, f"bold {MUTED}"), width), is_heading=True)
    for item in grid.items:
        yield Row(_within(row_text(grid.columns, widths, grid.cells(item)), width), item)


def _within(line: Text, width: int) -> Text:
    line.rstrip()
    line.truncate(width, overflow="ellipsis")
    return Text.assemble(line)
