"""One trace, or two aligned, with folding and search."""

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.binding import Binding

from workbench.report.styles import ACCENT, WARN
from workbench.triage.align import StepPair
from workbench.tui.views.trace_layout import TraceLayout
from workbench.tui.views.wrap import as_styled
from workbench.tui.widgets.line_view import MOVES, LineView

_OPENS_UNFOLDED_UNDER = 4000
"""In characters. A longer step starts folded, even when the others do not."""
_TALL_SCREEN = 36


class TraceView(LineView):
    """Draws a `TraceLayout`, with a cursor on one of its lines."""

    BINDINGS = [
        *MOVES,
        Binding("enter", "fold", "Unfold", tooltip="Unfold or fold the step under the cursor"),
        Binding("z", "fold_all", "Unfold all", show=False, tooltip="Unfold or fold every step"),
    ]

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.lines = TraceLayout([], width=1, paired=False)
        self.cursor = 0
        self._pairs: Sequence[StepPair] = []
        self._paired = False
        self._unfolded: set[int] = set()
        self._needle = ""
        self._opening_step: int | None = None
        self._laid_out_for = 0

    @property
    def current(self) -> StepPair | None:
        if not len(self.lines):
            return None
        return self.lines.pairs[self.lines.step_at(self.cursor)]

    def show(
        self, pairs: Sequence[StepPair], *, paired: bool, unfolded: bool = False, from_top: bool = False
    ) -> None:
        """Unless `from_top`, it opens on the first differing tool call, or else on the answer."""
        self._pairs = pairs
        self._paired = paired
        self._laid_out_for = 0
        self._unfolded = set()
        if unfolded:
            self._unfolded = {step for step, pair in enumerate(pairs) if _is_short(pair)}
        self._opening_step = self._first_difference()
        if from_top:
            self._opening_step = 0
        elif self._opening_step is None:
            self._opening_step = len(pairs) - 1
        self.on_resize()

    def on_resize(self) -> None:
        if not self.size.width or self._laid_out_for == self.line_width:
            return
        step = self._opening_step
        if step is None:
            step = self.lines.step_at(self.cursor)
        self._opening_step = None
        self._laid_out_for = self.line_width
        room = 1 + 2 * (self.screen.size.height // _TALL_SCREEN)
        beside_pointer = self.line_width - 1
        self.lines = TraceLayout(self._pairs, width=beside_pointer, paired=self._paired, room=room)
        self._refold(max(0, step))
        self.call_after_refresh(self._bring_up)

    def go_to_first_difference(self) -> bool:
        step = self._first_difference()
        if step is None:
            return False
        self._move_to(self.lines.line_of(step))
        self._bring_up()
        return True

    def find(self, needle: str) -> bool:
        """Go to the next match after the cursor, unfolding its step. After the last comes the first."""
        needle = needle.casefold()
        self._needle = needle
        self.repaint_changes()
        if not needle:
            return False
        steps = [step for step, pair in enumerate(self._pairs) if _mentions(pair, needle)]
        here = self.lines.step_at(self.cursor)
        from_here = [step for step in steps if step >= here]
        for step in from_here + steps[:1]:
            self._unfolded.add(step)
            self.lines.unfold(self._unfolded)
            self.repaint_changes(len(self.lines))
            matches = self.lines.lines_with(step, needle)
            ahead = [line for line in matches if line > self.cursor or step != here]
            if not ahead and len(steps) == 1:
                ahead = matches
            if ahead:
                self._move_to(ahead[0])
                self.call_after_refresh(self._bring_up)
                return True
        return False

    def action_move(self, lines: int) -> None:
        self._move_to(self.cursor + lines)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 1))

    def action_fold(self) -> None:
        if self._pairs:
            step = self.lines.step_at(self.cursor)
            self._unfolded ^= {step}
            self._refold(step)

    def action_fold_all(self) -> None:
        if self._pairs:
            if self._unfolded:
                self._unfolded = set()
            else:
                self._unfolded = set(range(len(self._pairs)))
            self._refold(self.lines.step_at(self.cursor))
            self.call_after_refresh(self._bring_up)

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self._move_to(self.top + offset.y)
            self.action_fold()

    def text_at(self, y: int) -> Text:
        line = self.top + y
        if line >= len(self.lines):
            return Text()
        pointer = "▸" if line == self.cursor else " "
        text = Text.assemble((pointer, ACCENT), as_styled(self.lines[line]))
        if self._needle:
            text.highlight_words([self._needle], f"reverse {WARN}", case_sensitive=False)
        return text

    def _first_difference(self) -> int | None:
        for step, pair in enumerate(self._pairs):
            if pair.first_differing_call:
                return step
        return None

    def _refold(self, step: int) -> None:
        self.lines.unfold(self._unfolded)
        self.repaint_changes(len(self.lines))
        self._move_to(self.lines.line_of(step))

    def _move_to(self, line: int) -> None:
        self.cursor = max(0, min(line, len(self.lines) - 1))
        self.reveal(self.cursor, max(1, self.size.height))
        self.repaint_changes()

    def _bring_up(self) -> None:
        """Leave a little of what came before in view."""
        self.scroll_to_line(self.cursor - self.size.height // 4)


def _is_short(pair: StepPair) -> bool:
    return pair.candidate is not None and len(pair.candidate.text) < _OPENS_UNFOLDED_UNDER


def _mentions(pair: StepPair, needle: str) -> bool:
    return any(needle in f"{step.title} {step.text}".casefold() for step in pair.steps)
