"""What the Search screen says: the syntax, how far a search has come, and a match's passage."""

from rich.text import Text

from workbench.errors import counted
from workbench.report.safe import safe
from workbench.report.search import FOUND, count_line, highlighted, no_match_message, prompt_hint
from workbench.report.styles import ACCENT, MUTED, WARN, dotted
from workbench.report.traces import step_body
from workbench.tasks.live_search import Findings
from workbench.tasks.searching import Match, Query
from workbench.triage.steps import Step
from workbench.tui.views.wrap import Line, wrap

HINT = 'words  "a phrase"  tool:NAME  role:user  mode:NAME  tag:NAME  is:failed'
_SYNTAX = {
    "refund policy": "both words, anywhere in the trace, its reasons or notes",
    '"not allowed"': "the phrase, within one step",
    "tool:get_order": "the agent called it; tool:get_* for any that begins so",
    "role:user refund": "the user said it; also assistant, system, tool, call",
    'mode:"gave up"': "marked with that failure mode; mode:* for any",
    "tag:refunds": "the scenario has that tag",
    "is:failed": "also passed, errored and unscored",
}
_LINES_ABOVE_A_MATCH = 3


def syntax_lines() -> list[Text]:
    width = max(len(example) for example in _SYNTAX)
    lines = [
        Text.assemble((f"{example:<{width}}  ", ACCENT), meaning) for example, meaning in _SYNTAX.items()
    ]
    return [Text(), *lines, Text(), Text("A trace must meet every part. Case does not matter.", MUTED)]


def results_title(findings: Findings) -> Text:
    if findings.query.is_empty:
        return Text("What to type")
    if not findings.traces:
        return Text("Results")
    return count_line(findings.counts)


def status_text(findings: Findings) -> Text:
    parts = []
    if findings.indexed:
        parts.append(Text(f"indexing: {counted(findings.indexed, 'trace')}", WARN))
    elif not findings.is_whole:
        parts.append(Text("searching …", WARN))
    if findings.query.is_empty:
        if findings.is_whole:
            parts.append(Text(counted(findings.traces, "trace"), MUTED))
    elif len(findings.matches) < findings.traces:
        parts.append(Text(f"first {len(findings.matches):,} listed", MUTED))
    return dotted(*parts)


def when_empty(findings: Findings) -> str:
    if not findings.is_whole:
        return "Searching …"
    return no_match_message(findings.query, len(findings.counts))


def note_lines(findings: Findings) -> list[Text]:
    notes = findings.notes
    if len(notes) > 1:
        return [safe(f"1 of {len(notes)} notes: {notes[0]}", WARN)]
    if notes:
        return [safe(notes[0], WARN)]
    if hint := prompt_hint(findings.query, findings.matches):
        return [Text(hint, MUTED)]
    return []


def preview_lines(match: Match, query: Query, width: int, height: int) -> list[Line]:
    """From the top of the passage, or from a little above the first word if that would be out of view."""
    lines = wrap(highlighted(_body(match), query.terms), width)
    first = next((number for number, line in enumerate(lines) if _is_highlighted(line)), 0)
    if first < height - 1:
        return lines
    return [Text("…", MUTED), *lines[max(1, first - min(_LINES_ABOVE_A_MATCH, height // 3)) :]]


def _body(match: Match) -> Text:
    passage = match.passage
    if passage.source == "call":
        return step_body(Step("call", passage.name, passage.text.removeprefix(f"{passage.name} "), ""))
    if passage.source == "result":
        return step_body(Step("result", passage.name, passage.text, ""))
    return safe(passage.text, lines=True)


def _is_highlighted(line: Line) -> bool:
    return isinstance(line, Text) and any(span.style == FOUND for span in line.spans)
