"""Two aligned traces as lines: side by side, or interleaved when the screen is narrow."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, zip_longest

from rich.text import Text

from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, WARN
from workbench.report.traces import mark_differences, step_body, step_title
from workbench.triage.align import Step, StepPair
from workbench.tui.views.wrap import Line, as_styled, beside, column_width, wrap

SIDE_BY_SIDE_FROM = 110
_FOLDED_LINES = {"message": 12, "call": 6, "result": 2, "reasoning": 2}
_ONE_LINE_FROM_STEPS = 150
_GUTTER = 5
_ABSENT = Text("(no such step)", f"italic {MUTED}")
_FIRST_DIFFERENCE = Text("▼ first differing tool call", f"bold {ACCENT}")

_Row = tuple[Line, Line]
"""The two columns; or, when narrow, the gutter and the text."""


class TraceLayout:
    def __init__(self, pairs: Sequence[StepPair], width: int, paired: bool, room: int = 1) -> None:
        """`room` multiplies the lines that a folded step keeps."""
        self._room = room
        self.pairs, self._width, self._paired = pairs, width, paired
        self._wide = paired and width >= SIDE_BY_SIDE_FROM
        self._is_long = len(pairs) > _ONE_LINE_FROM_STEPS
        self._rows: dict[tuple[int, bool], list[_Row]] = {}
        self.unfold(set())

    def unfold(self, unfolded: set[int]) -> None:
        self._unfolded = unfolded
        # In a long trace a folded step is one line, so nothing is laid out until it is in view.
        heights = (
            1 if self._is_long and at not in unfolded else len(self._rows_of(at))
            for at in range(len(self.pairs))
        )
        self._starts = [0, *accumulate(heights)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, line: int) -> Line:
        step = self.step_at(line)
        left, right = self._rows_of(step)[line - self._starts[step]]
        return beside(left, right, self._width) if self._wide else Text.assemble(left, right)

    def step_at(self, line: int) -> int:
        return min(len(self.pairs) - 1, bisect_right(self._starts, line) - 1)

    def line_of(self, step: int) -> int:
        return self._starts[step]

    def lines_with(self, step: int, needle: str) -> list[int]:
        """A match that wrapping has split is reported at the step's first line."""
        found = [
            at
            for at, row in enumerate(self._rows_of(step))
            if any(needle in str(cell).casefold() for cell in row)
        ]
        return [self._starts[step] + at for at in found or [0]]

    def _rows_of(self, index: int) -> list[_Row]:
        key = index, index in self._unfolded
        if key not in self._rows:
            self._rows[key] = self._lay_out(self.pairs[index], key[1])
        return self._rows[key]

    def _lay_out(self, pair: StepPair, unfolded: bool) -> list[_Row]:
        width = column_width(self._width) if self._wide else self._width - _GUTTER * self._paired
        if self._is_long and not unfolded:
            return [self._summary_row(pair)]
        before, after = (self._text(step, width, unfolded) for step in (pair.baseline, pair.candidate))
        if before and after and pair.differs:
            mark_differences(before, after)
        old, new = (
            self._fold(pair.baseline, before, width, unfolded),
            self._fold(pair.candidate, after, width, unfolded),
        )
        rows: list[_Row] = [
            (_FIRST_DIFFERENCE, _FIRST_DIFFERENCE if self._wide else "")
        ] * pair.first_differing_call
        if self._wide:
            return rows + list(zip_longest(old or [_ABSENT], new or [_ABSENT], fillvalue=""))
        sides = [("base", old), ("cand", new)] if pair.differs else [("both", new)]
        for name, lines in sides:
            rows += [(self._gutter(name if at == 0 else ""), line) for at, line in enumerate(lines)]
        return rows

    def _gutter(self, name: str) -> Line:
        return (
            Text(name.ljust(_GUTTER), f"bold {ACCENT}" if name == "cand" else MUTED) if self._paired else ""
        )

    def _summary_row(self, pair: StepPair) -> _Row:
        mark = Text("▼ " * pair.first_differing_call, ACCENT)
        old, new = (
            Text.assemble(mark, step_title(s), " ", safe(s.text[:300], MUTED)) if s else ""
            for s in (pair.baseline, pair.candidate)
        )
        return (
            (old, new)
            if self._wide
            else (self._gutter("both" if not pair.differs else "cand" if new else "base"), new or old)
        )

    def _text(self, step: Step | None, width: int, unfolded: bool) -> Text | None:
        if step is None:
            return None
        most = None if unfolded else (self._folded_lines(step) + 1) * width + 200
        return Text.assemble(step_title(step), " ", step_body(step, most))

    def _fold(self, step: Step | None, text: Text | None, width: int, unfolded: bool) -> list[Line]:
        if step is None or text is None:
            return []
        lines, most = wrap(text, width), self._folded_lines(step)
        if unfolded or len(lines) <= most:
            return lines
        more = Text(f" … ⏎ {len(step.text):,} chars", f"italic {WARN}")
        last = as_styled(lines[most - 1]).copy()
        last.truncate(max(1, width - more.cell_len))
        return [*lines[: most - 1], Text.assemble(last, more)]

    def _folded_lines(self, step: Step) -> int:
        return (
            1 if (step.kind, step.title) == ("message", "system") else _FOLDED_LINES[step.kind] * self._room
        )
