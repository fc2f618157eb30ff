"""One step as lines of one width: its number and role in a gutter, then its text."""

from rich.text import Text

from workbench.records.trace import SIDE_CALL
from workbench.report.diffs import diff_heading
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, BAD, MUTED, WARN
from workbench.report.traces import step_body, step_title
from workbench.triage.steps import Step
from workbench.tui.views.diff_layout import lay_out_diff
from workbench.tui.views.wrap import Line, as_styled, first_lines, wrap

_ROLE_WIDTH = 7
_NUMBER_WIDTH = 3
_ROLES = {
    "user": ("user", f"bold {ACCENT}"),
    "assistant": ("agent", "bold magenta"),
    "system": ("system", MUTED),
    "context": ("context", MUTED),
}
_KINDS = {"call": ("call", WARN), "result": ("result", MUTED), "reasoning": ("thinks", MUTED)}
_FOLDED_LINES = {"message": 4, "call": 2, "result": 1, "reasoning": 1, "fixture": 12, "change": 10}
_ANSWER_ROOM = 3
_SUMMARY_CHARACTERS = 300


def gutter(step: Step) -> Text:
    """Empty for the steps of an end state, which have no number."""
    if not step.number:
        return Text()
    role, style = _KINDS.get(step.kind) or _ROLES.get(step.title) or ("other", MUTED)
    if step.title == SIDE_CALL:
        role = "side"
    return Text.assemble((f"{step.number:>{_NUMBER_WIDTH}} ", MUTED), (role.ljust(_ROLE_WIDTH), style), " ")


class StepLayout:
    """Lays steps out at one width. `room` multiplies the lines that a folded message keeps."""

    def __init__(self, width: int, room: int) -> None:
        self._width = width
        self._room = room

    def text(self, step: Step | None, *, unfolded: bool, is_answer: bool) -> Text | None:
        if step is None or step.kind in ("change", "note"):
            return None
        if unfolded:
            return Text.assemble(_lead(step), step_body(step))
        # More than the kept lines can hold, so that wrapping shows whether there is more.
        body = step_body(step, (self._folded_lines(step, is_answer) + 1) * self._width + 200)
        if step.kind in ("call", "result"):
            body.plain = body.plain.replace("\n", " ")
        return Text.assemble(_lead(step), body)

    def lines(self, step: Step | None, text: Text | None, *, unfolded: bool, is_answer: bool) -> list[Line]:
        if step is None or step.kind == "note":
            return []
        most = None if unfolded else self._folded_lines(step, is_answer)
        if step.kind == "change":
            return lay_out_diff(step, self._width, most)
        if text is None:
            return []
        label = gutter(step)
        width = self._width - label.cell_len
        lines = wrap(text, width)
        if most is not None:
            lines = _folded(lines, most, width)
        if step.remark:
            style = f"bold {BAD if step.is_at_fault else ACCENT}"
            lines += wrap(safe(f"⚑ {step.remark}", style), width)
        return _beside(label, lines)

    def summary(self, step: Step | None) -> Line:
        """One line, which is quick to make."""
        if step is None or step.kind == "note":
            return ""
        if step.kind == "change":
            return diff_heading(step)
        sign = Text("⚑ ", f"bold {BAD if step.is_at_fault else ACCENT}") if step.remark else ""
        return Text.assemble(gutter(step), sign, _lead(step), safe(step.text[:_SUMMARY_CHARACTERS], MUTED))

    def _folded_lines(self, step: Step, is_answer: bool) -> int:
        if step.is_said_by("system"):
            return 1
        lines = _FOLDED_LINES[step.kind]
        if step.kind != "result":
            lines *= self._room
        if is_answer or step.remark:
            lines *= _ANSWER_ROOM
        return lines


def _lead(step: Step) -> Text:
    """What the gutter has no room to say."""
    lead = Text()
    if step.is_earlier:
        lead.append("earlier turn · ", f"italic {MUTED}")
    if step.kind == "fixture":
        lead += step_title(step) + " "
    elif step.kind == "call":
        lead += safe(f"{step.title} ", f"bold {WARN}")
    elif step.title == SIDE_CALL and step.kind == "reasoning":
        lead.append("(not to the user) ", f"italic {MUTED}")
    elif step.kind == "message" and step.title not in _ROLES:
        lead += safe(f"{step.title}: ", "bold")
    return lead


def _folded(lines: list[Line], most: int, width: int) -> list[Line]:
    kept = [line for line in lines if str(line).strip()] or lines[:1]
    return first_lines(kept, most, width, Text(" … ⏎", f"bold {MUTED}"))


def _beside(label: Text, lines: list[Line]) -> list[Line]:
    if not label:
        return lines
    blank = " " * label.cell_len
    beside: list[Line] = [Text.assemble(label, as_styled(lines[0]))]
    for line in lines[1:]:
        if isinstance(line, str):
            beside.append(blank + line)
        else:
            beside.append(Text.assemble(blank, line))
    return beside
