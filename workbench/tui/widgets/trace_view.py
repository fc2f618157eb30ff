"""One trace, or two aligned, with folding and search."""

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.binding import Binding

from workbench.report.styles import ACCENT, WARN
from workbench.triage.align import StepPair
from workbench.tui.views.trace_layout import TraceLayout
from workbench.tui.views.wrap import as_styled
from workbench.tui.widgets.line_table import MOVES
from workbench.tui.widgets.line_view import LineView


class TraceView(LineView):
    BINDINGS = [
        *MOVES,
        Binding("enter", "fold", "Unfold", tooltip="Unfold or fold the step under the cursor"),
        Binding("z", "fold_all", "Unfold all", show=False, tooltip="Unfold or fold every step"),
    ]

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.lines = TraceLayout([], 1, False)
        self.cursor = 0
        self._pairs: Sequence[StepPair] = []
        self._paired = False
        self._unfolded: set[int] = set()
        self._needle = ""
        self._opening_step: int | None = None
        self._laid_out_for = 0

    @property
    def current(self) -> StepPair | None:
        return self.lines.pairs[self.lines.step_at(self.cursor)] if len(self.lines) else None

    def show(self, pairs: Sequence[StepPair], paired: bool, unfolded: bool = False) -> None:
        """Opens on the first differing tool call, or else on the answer."""
        self._pairs, self._paired, self._laid_out_for = pairs, paired, 0
        self._unfolded = {
            at for at, p in enumerate(pairs) if unfolded and p.candidate and len(p.candidate.text) < 4000
        }
        self._opening_step = next(
            (at for at, pair in enumerate(pairs) if pair.first_differing_call), len(pairs) - 1
        )
        self.on_resize()

    def on_resize(self) -> None:
        if not self.size.width or self._laid_out_for == self.line_width:
            return
        step = self.lines.step_at(self.cursor) if self._opening_step is None else self._opening_step
        self._laid_out_for, self._opening_step = self.line_width, None
        self.lines = TraceLayout(
            self._pairs, self.line_width - 1, self._paired, 1 + self.screen.size.height // 36 * 2
        )
        self._refold(max(0, step))
        self.call_after_refresh(self._bring_up)

    def go_to_first_difference(self) -> bool:
        step = next((at for at, pair in enumerate(self._pairs) if pair.first_differing_call), None)
        if step is not None:
            self._move_to(self.lines.line_of(step))
            self._bring_up()
        return step is not None

    def find(self, needle: str) -> bool:
        """Go to the next match after the cursor, unfolding its step."""
        self._needle = needle = needle.casefold()
        self.repaint_changes()
        steps = [
            at
            for at, pair in enumerate(self._pairs)
            if needle
            and any(s and needle in f"{s.title} {s.text}".casefold() for s in (pair.baseline, pair.candidate))
        ]
        here = self.lines.step_at(self.cursor)
        for step in [*(at for at in steps if at >= here), *steps[:1]]:
            self._unfolded.add(step)
            self.lines.unfold(self._unfolded)
            self.repaint_changes(len(self.lines))
            matches = self.lines.lines_with(step, needle)
            later = [line for line in matches if line > self.cursor or step != here]
            if later or steps == [step]:
                self._move_to((later or matches)[0])
                self.call_after_refresh(self._bring_up)
                return True
        return False

    def action_move(self, lines: int) -> None:
        self._move_to(self.cursor + lines)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 1))

    def action_fold(self) -> None:
        if self._pairs:
            self._unfolded ^= {self.lines.step_at(self.cursor)}
            self._refold(self.lines.step_at(self.cursor))

    def action_fold_all(self) -> None:
        if self._pairs:
            self._unfolded = set() if self._unfolded else set(range(len(self._pairs)))
            self._refold(self.lines.step_at(self.cursor))
            self.call_after_refresh(self._bring_up)

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self._move_to(self.top + offset.y)
            self.action_fold()

    def text_at(self, y: int) -> Text:
        at = self.top + y
        if at >= len(self.lines):
            return Text()
        text = Text.assemble(("▸" if at == self.cursor else " ", ACCENT), as_styled(self.lines[at]))
        if self._needle:
            text.highlight_words([self._needle], f"reverse {WARN}", case_sensitive=False)
        return text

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
