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
_TALL_SCREEN = 40


class TraceView(LineView):
    """Draws a `TraceLayout`, with a cursor on one of its lines."""

    BINDINGS = [
        *MOVES,
        Binding(
            "enter", "fold", "Unfold", show=False, tooltip="Unfold or fold the step under the cursor (⏎)"
        ),
        Binding("z", "fold_all", "Unfold all", show=False, tooltip="Unfold or fold every step"),
        Binding(
            "right_square_bracket", "turn(1)", "Next turn", show=False, tooltip="Go to the user's next turn"
        ),
        Binding(
            "left_square_bracket", "turn(-1)", "Turn before", show=False, tooltip="Go to the turn before"
        ),
    ]

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.lines = TraceLayout([], width=1, paired=False)
        self.cursor = 0
        self._pairs: Sequence[StepPair] = []
        self._paired = False
        self._unfolded: set[int] = set()
        self._opened: set[int] = set()
        self._words: Sequence[str] = ()
        self._opening_step: int | None = None
        self._opens_on_a_match = False
        self._laid_out_for = 0

    @property
    def step(self) -> int:
        """The index of the pair under the cursor."""
        if self._opening_step is not None:
            return self._opening_step
        return max(0, self.lines.step_at(self.cursor))

    @property
    def current(self) -> StepPair | None:
        if not self._pairs:
            return None
        return self._pairs[self.step]

    def show(
        self,
        pairs: Sequence[StepPair],
        *,
        paired: bool,
        unfolded: bool = False,
        at: int | None = None,
        words: Sequence[str] = (),
    ) -> None:
        """It opens on the pair `at`, or else on the answer. With `words`, that pair opens at the first."""
        self._pairs = pairs
        self._paired = paired
        self._laid_out_for = 0
        self._unfolded = set()
        self._opened = set()
        if unfolded:
            self._unfolded = {step for step, pair in enumerate(pairs) if _is_short(pair)}
        self._opening_step = max(0, len(pairs) - 1) if at is None else at
        self._opens_on_a_match = bool(words and pairs)
        if words:
            self._words = [word.casefold() for word in words]
        self.on_resize()

    def on_resize(self) -> None:
        if not self.size.width or self._laid_out_for == self.line_width:
            return
        step = self.step
        self._opening_step = None
        self._laid_out_for = self.line_width
        room = 1 + (self.screen.size.height >= _TALL_SCREEN)
        beside_pointer = self.line_width - 1
        self.lines = TraceLayout(self._pairs, width=beside_pointer, paired=self._paired, room=room)
        self._refold(step)
        if self._opens_on_a_match:
            self._opens_on_a_match = False
            self._unfold(step)
            self._move_to(max(self.lines.lines_with(step, word)[0] for word in self._words))
        self.call_after_refresh(self._bring_up)

    def go_to(self, step: int) -> None:
        if stretch := self.lines.hidden_in(step):
            self._opened.add(stretch.start)
        self._refold(step)
        self._bring_up()

    def find(self, needle: str) -> bool:
        """Go to the next match after the cursor, unfolding its step. After the last comes the first."""
        needle = needle.casefold()
        self._words = [needle] if needle else []
        self.repaint_changes()
        if not needle:
            return False
        steps = [step for step, pair in enumerate(self._pairs) if _mentions(pair, needle)]
        here = self.step
        from_here = [step for step in steps if step >= here]
        for step in from_here + steps[:1]:
            cursor_was_hidden = self.lines.hidden_in(step) is not None
            self._unfold(step)
            matches = self.lines.lines_with(step, needle)
            ahead = [line for line in matches if line > self.cursor or step != here or cursor_was_hidden]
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
        lines = pages * max(1, self.size.height - 1)
        self.scroll_to_line(self.top + lines)
        self.action_move(lines)

    def action_turn(self, direction: int) -> None:
        end = len(self._pairs) if direction > 0 else -1
        for step in range(self.step + direction, end, direction):
            if self._pairs[step].steps[0].is_said_by("user"):
                self.go_to(step)
                return

    def action_fold(self) -> None:
        if not self._pairs:
            return
        step = self.step
        if stretch := self.lines.hidden_in(step):
            self._opened.add(stretch.start)
        else:
            self._unfolded ^= {step}
        self._refold(step)

    def action_fold_all(self) -> None:
        if not self._pairs:
            return
        step = self.step
        if self._unfolded:
            self._unfolded = set()
        else:
            self._unfolded = set(range(len(self._pairs)))
        self._opened = set(self._unfolded)
        self._refold(step)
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
        text = Text.assemble((pointer, f"bold {ACCENT}"), as_styled(self.lines[line]))
        if self._words:
            text.highlight_words(self._words, f"reverse {WARN}", case_sensitive=False)
        return text

    def _unfold(self, step: int) -> None:
        if stretch := self.lines.hidden_in(step):
            self._opened.add(stretch.start)
        self._unfolded.add(step)
        self.lines.unfold(self._unfolded, self._opened)
        self.repaint_changes(len(self.lines))

    def _refold(self, step: int) -> None:
        self.lines.unfold(self._unfolded, self._opened)
        self.repaint_changes(len(self.lines))
        self._move_to(self.lines.line_of(step))

    def _move_to(self, line: int) -> None:
        self.cursor = max(0, min(line, len(self.lines) - 1))
        self.reveal(self.cursor, max(1, self.size.height))
        self.repaint_changes()

    def _bring_up(self) -> None:
        """Leave what led up to it in view."""
        self.scroll_to_line(self.cursor - self.size.height * 2 // 5)


def _is_short(pair: StepPair) -> bool:
    return pair.candidate is not None and len(pair.candidate.text) < _OPENS_UNFOLDED_UNDER


def _mentions(pair: StepPair, needle: str) -> bool:
    return any(needle in f"{step.title} {step.text}".casefold() for step in pair.steps)
