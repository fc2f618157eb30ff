"""Two aligned traces as lines: side by side, or interleaved when the screen is narrow."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

from rich.text import Text

from workbench.errors import listed
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED
from workbench.report.traces import underline_differences
from workbench.triage.align import StepPair
from workbench.triage.steps import Step
from workbench.tui.views.step_layout import StepLayout
from workbench.tui.views.wrap import Line, as_styled, beside, column_width

SIDE_BY_SIDE_FROM = 110
_ONE_LINE_FROM_STEPS = 150
_FOLDED_FROM_STEPS = 2
_ARM_WIDTH = 5


class _Row(NamedTuple):
    """The two columns; or, when narrow, the arm and the text."""

    left: Line
    right: Line
    spans_both: bool = False


_SPACE = _Row("", "")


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
            width = column_width(width)
        elif paired:
            width -= _ARM_WIDTH
        self._steps = StepLayout(width, room)
        self._rows: dict[tuple[int, bool], list[_Row]] = {}
        self._identical = _identical_stretches(pairs) if paired else {}
        self.unfold(set(), set())

    def unfold(self, unfolded: set[int], opened: set[int]) -> None:
        """`opened` has the first step of each stretch of identical steps that is to show."""
        self._unfolded = unfolded
        self._opened = opened
        line = 0
        self._starts = [line]
        for step in range(len(self.pairs)):
            # In a long trace a folded step is one line, so nothing is laid out until it is in view.
            if self._is_long and step not in unfolded and self.hidden_in(step) is None:
                line += 1
            else:
                line += len(self._rows_of(step))
            self._starts.append(line)

    def hidden_in(self, step: int) -> range | None:
        """The folded stretch of identical steps that holds it."""
        stretch = self._identical.get(step)
        if stretch is None or stretch.start in self._opened:
            return None
        return stretch

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, line: int) -> Line:
        step = self.step_at(line)
        row = self._rows_of(step)[line - self._starts[step]]
        if self._wide and not row.spans_both:
            return beside(row.left, as_styled(row.right), self._width)
        return Text.assemble(row.left, as_styled(row.right))

    def step_at(self, line: int) -> int:
        return min(len(self.pairs) - 1, bisect_right(self._starts, line) - 1)

    def line_of(self, step: int) -> int:
        """Its first line of text, after any space above it."""
        if stretch := self.hidden_in(step):
            return self._starts[stretch.start]
        if self.pairs and self._rows_of(step)[:1] == [_SPACE]:
            return self._starts[step] + 1
        return self._starts[step]

    def lines_with(self, step: int, needle: str) -> list[int]:
        """A match that wrapping has spread over more than two lines is reported at the step's first."""
        first_line = self._starts[step]
        rows = self._rows_of(step)
        left = _lines_with(needle, [str(row.left) for row in rows])
        right = _lines_with(needle, [str(row.right) for row in rows])
        return [first_line + line for line in sorted(left | right)] or [self.line_of(step)]

    def _rows_of(self, step: int) -> list[_Row]:
        if stretch := self.hidden_in(step):
            return [self._stretch_row(stretch)] if step == stretch.start else []
        unfolded = step in self._unfolded
        if (step, unfolded) not in self._rows:
            self._rows[step, unfolded] = self._lay_out(step, unfolded=unfolded)
        return self._rows[step, unfolded]

    def _lay_out(self, step: int, *, unfolded: bool) -> list[_Row]:
        pair = self.pairs[step]
        if self._is_long and not unfolded:
            return [self._summary_row(pair)]
        is_answer = step >= len(self.pairs) - 2 and pair.steps[0].is_said_by("assistant")
        before = self._steps.text(pair.baseline, unfolded=unfolded, is_answer=is_answer)
        after = self._steps.text(pair.candidate, unfolded=unfolded, is_answer=is_answer)
        if before and after and pair.differs and pair.steps[0].kind != "fixture":
            underline_differences(before, after, is_prose=pair.steps[0].kind == "message")
        old = self._steps.lines(pair.baseline, before, unfolded=unfolded, is_answer=is_answer)
        new = self._steps.lines(pair.candidate, after, unfolded=unfolded, is_answer=is_answer)
        rows = [_SPACE] if self._has_space_above(step) else []
        if self._wide:
            sides = zip_longest(old or _absent(pair.baseline), new or _absent(pair.candidate), fillvalue="")
            return rows + [_Row(left, right) for left, right in sides]
        if pair.differs or any(each.remark for each in pair.steps):
            return rows + self._of_arm("base", old) + self._of_arm("cand", new)
        return rows + self._of_arm("both", new)

    def _has_space_above(self, step: int) -> bool:
        """Before each of the user's turns, and where there is room, before the agent's too."""
        first = self.pairs[step].steps[0]
        if step == 0:
            return False
        return first.is_said_by("user") or (self._room > 1 and first.is_said_by("assistant"))

    def _of_arm(self, name: str, lines: list[Line]) -> list[_Row]:
        """The name stands beside the first line only."""
        if not lines:
            return []
        blank = self._arm("")
        return [_Row(self._arm(name), lines[0])] + [_Row(blank, line) for line in lines[1:]]

    def _arm(self, name: str) -> Line:
        if not self._paired:
            return ""
        return Text(name.ljust(_ARM_WIDTH), f"bold {ACCENT}" if name == "cand" else MUTED)

    def _stretch_row(self, stretch: range) -> _Row:
        steps = [self.pairs[step].steps[0] for step in stretch]
        named = dict.fromkeys(_short_name(step) for step in steps if step.kind != "result")
        said = safe(f"  ⋯ {len(steps):,} identical steps: {listed(named, 4)} ⏎", f"italic {MUTED}")
        return _Row("", said, spans_both=True)

    def _summary_row(self, pair: StepPair) -> _Row:
        old = self._steps.summary(pair.baseline)
        new = self._steps.summary(pair.candidate)
        if self._wide:
            return _Row(old, new)
        if not pair.differs:
            return _Row(self._arm("both"), new)
        if new:
            return _Row(self._arm("cand"), new)
        return _Row(self._arm("base"), old)


def _short_name(step: Step) -> str:
    return "agent" if step.is_said_by("assistant") else step.title


def _identical_stretches(pairs: Sequence[StepPair]) -> dict[int, range]:
    """By each of their steps. The user's turns and the last step stay in view, to read the rest by."""

    def may_fold(step: int) -> bool:
        pair = pairs[step]
        first = pair.steps[0]
        is_remarked = any(each.remark for each in pair.steps)
        return bool(first.number) and not (pair.differs or is_remarked or first.is_said_by("user"))

    stretches = {}
    for folds, group in groupby(range(len(pairs) - 1), may_fold):
        steps = list(group)
        if folds and len(steps) >= _FOLDED_FROM_STEPS:
            stretches.update(dict.fromkeys(steps, range(steps[0], steps[-1] + 1)))
    return stretches


def _absent(step: Step | None) -> list[Line]:
    """A side of an end state says why it has no such change. A side of a trace is left blank."""
    if step and step.kind == "note":
        return [Text(f"({step.text})", f"italic {MUTED}")]
    return []


def _lines_with(needle: str, column: list[str]) -> set[int]:
    found = {at for at, line in enumerate(column) if needle in line.casefold()}
    # Wrapping drops spaces at a break and may set the next line in, so those are left out of both.
    unspaced = needle.replace(" ", "")
    lines = [line.casefold().replace(" ", "") for line in column]
    for at, (line, below) in enumerate(pairwise(lines)):
        if unspaced in line + below and unspaced not in line and unspaced not in below:
            found.add(at)
    return found
