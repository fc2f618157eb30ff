"""Two aligned traces as lines: side by side, or interleaved when the screen is narrow."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from rich.text import Text

from workbench.report.diffs import diff_heading
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, WARN
from workbench.report.traces import step_body, step_title, underline_differences
from workbench.triage.align import StepPair
from workbench.triage.steps import Step
from workbench.tui.views.diff_layout import lay_out_diff
from workbench.tui.views.wrap import Line, as_styled, beside, column_width, wrap

SIDE_BY_SIDE_FROM = 110
_FOLDED_LINES = {
    "message": 12,
    "call": 6,
    "result": 2,
    "reasoning": 2,
    "fixture": 12,
    "change": 10,
}
_ONE_LINE_FROM_STEPS = 150
_GUTTER = 5
_SUMMARY_CHARACTERS = 300
_ABSENT = Text("(no such step)", f"italic {MUTED}")
_FIRST_DIFFERENCE = Text("▼ first differing tool call", f"bold {ACCENT}")


class _Row(NamedTuple):
    """The two columns; or, when narrow, the gutter and the text."""

    left: Line
    right: Line


class TraceLayout:
    """The lines of aligned steps at one width. A step is laid out once, when it is first needed."""

    def __init__(self, pairs: Sequence[StepPair], width: int, *, paired: bool, room: int = 1) -> None:
        """`room` multiplies the lines that a folded step keeps."""
        self.pairs = pairs
        self._width = width
        self._paired = paired
        self._room = room
        self._wide = paired and width >= SIDE_BY_SIDE_FROM
        self._is_long = len(pairs) > _ONE_LINE_FROM_STEPS
        if self._wide:
            self._text_width = column_width(width)
        elif paired:
            self._text_width = width - _GUTTER
        else:
            self._text_width = width
        self._rows: dict[tuple[int, bool], list[_Row]] = {}
        self.unfold(set())

    def unfold(self, unfolded: set[int]) -> None:
        self._unfolded = unfolded
        line = 0
        self._starts = [line]
        for step in range(len(self.pairs)):
            # In a long trace a folded step is one line, so nothing is laid out until it is in view.
            if self._is_long and step not in unfolded:
                line += 1
            else:
                line += len(self._rows_of(step))
            self._starts.append(line)

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, line: int) -> Line:
        step = self.step_at(line)
        row = self._rows_of(step)[line - self._starts[step]]
        if self._wide:
            return beside(row.left, as_styled(row.right), self._width)
        return Text.assemble(row.left, as_styled(row.right))

    def step_at(self, line: int) -> int:
        return min(len(self.pairs) - 1, bisect_right(self._starts, line) - 1)

    def line_of(self, step: int) -> int:
        return self._starts[step]

    def lines_with(self, step: int, needle: str) -> list[int]:
        """A match that wrapping has spread over more than two lines is reported at the step's first."""
        first_line = self._starts[step]
        rows = self._rows_of(step)
        left = _lines_with(needle, [str(row.left) for row in rows])
        right = _lines_with(needle, [str(row.right) for row in rows])
        return [first_line + line for line in sorted(left | right)] or [first_line]

    def _rows_of(self, step: int) -> list[_Row]:
        unfolded = step in self._unfolded
        if (step, unfolded) not in self._rows:
            self._rows[step, unfolded] = self._lay_out(self.pairs[step], unfolded=unfolded)
        return self._rows[step, unfolded]

    def _lay_out(self, pair: StepPair, *, unfolded: bool) -> list[_Row]:
        if self._is_long and not unfolded:
            return [self._summary_row(pair)]
        before = self._text(pair.baseline, unfolded=unfolded)
        after = self._text(pair.candidate, unfolded=unfolded)
        if before and after and pair.differs and pair.steps[0].kind != "fixture":
            underline_differences(before, after)
        old = self._lines(pair.baseline, before, unfolded=unfolded)
        new = self._lines(pair.candidate, after, unfolded=unfolded)
        if self._wide:
            return _side_by_side(pair, old, new)
        return self._interleaved(pair, old, new)

    def _interleaved(self, pair: StepPair, old: list[Line], new: list[Line]) -> list[_Row]:
        rows = []
        if pair.first_differing_call:
            rows.append(_Row(_FIRST_DIFFERENCE, ""))
        if pair.differs:
            rows += self._with_gutter("base", old)
            rows += self._with_gutter("cand", new)
        else:
            rows += self._with_gutter("both", new)
        return rows

    def _with_gutter(self, name: str, lines: list[Line]) -> list[_Row]:
        """The name stands beside the first line only."""
        if not lines:
            return []
        blank = self._gutter("")
        return [_Row(self._gutter(name), lines[0])] + [_Row(blank, line) for line in lines[1:]]

    def _gutter(self, name: str) -> Line:
        if not self._paired:
            return ""
        if name == "cand":
            return Text(name.ljust(_GUTTER), f"bold {ACCENT}")
        return Text(name.ljust(_GUTTER), MUTED)

    def _summary_row(self, pair: StepPair) -> _Row:
        sign = "▼ " if pair.first_differing_call else ""
        old = _summary(pair.baseline, sign)
        new = _summary(pair.candidate, sign)
        if self._wide:
            return _Row(old, new)
        if not pair.differs:
            return _Row(self._gutter("both"), new)
        if new:
            return _Row(self._gutter("cand"), new)
        return _Row(self._gutter("base"), old)

    def _text(self, step: Step | None, *, unfolded: bool) -> Text | None:
        if step is None or step.kind in ("change", "note"):
            return None
        most = None
        if not unfolded:
            # More than the kept lines can hold, so that wrapping shows whether there is more.
            most = (self._folded_lines(step) + 1) * self._text_width + 200
        return Text.assemble(step_title(step), " ", step_body(step, most))

    def _lines(self, step: Step | None, text: Text | None, *, unfolded: bool) -> list[Line]:
        if step and step.kind == "change":
            return lay_out_diff(step, self._text_width, most=None if unfolded else self._folded_lines(step))
        if step and step.kind == "note" and self._wide:
            return [Text(f"({step.text})", f"italic {MUTED}")]
        if step is None or text is None:
            return []
        lines = wrap(text, self._text_width)
        most = self._folded_lines(step)
        if unfolded or len(lines) <= most:
            return lines
        more = Text(f" … ⏎ {len(step.text):,} chars", f"italic {WARN}")
        last = as_styled(lines[most - 1]).copy()
        last.truncate(max(1, self._text_width - more.cell_len))
        return [*lines[: most - 1], Text.assemble(last, more)]

    def _folded_lines(self, step: Step) -> int:
        if step.kind == "message" and step.title == "system":
            return 1
        return _FOLDED_LINES[step.kind] * self._room


def _lines_with(needle: str, column: list[str]) -> set[int]:
    found = {at for at, line in enumerate(column) if needle in line.casefold()}
    # Wrapping drops spaces at a break and may set the next line in, so those are left out of both.
    unspaced = needle.replace(" ", "")
    lines = [line.casefold().replace(" ", "") for line in column]
    for at, (line, below) in enumerate(pairwise(lines)):
        if unspaced in line + below and unspaced not in line and unspaced not in below:
            found.add(at)
    return found


def _side_by_side(pair: StepPair, old: list[Line], new: list[Line]) -> list[_Row]:
    rows = []
    if pair.first_differing_call:
        rows.append(_Row(_FIRST_DIFFERENCE, _FIRST_DIFFERENCE))
    for left, right in zip_longest(old or [_ABSENT], new or [_ABSENT], fillvalue=""):
        rows.append(_Row(left, right))
    return rows


def _summary(step: Step | None, sign: str) -> Line:
    if step is None or step.kind == "note":
        return ""
    if step.kind == "change":
        return diff_heading(step)
    return Text.assemble((sign, ACCENT), step_title(step), " ", safe(step.text[:_SUMMARY_CHARACTERS], MUTED))
