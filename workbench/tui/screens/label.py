"""Label: one rubric, one trace, one key. The judge's verdict and the run stay hidden until the answer."""

from textual.app import ComposeResult
from textual.binding import Binding

from workbench.tasks.labelling import LabelQueue, QueueMode, switch_mode
from workbench.tasks.workspaces import Workspace
from workbench.triage.align import align
from workbench.triage.steps import as_the_judge_sees
from workbench.tui.page import Page
from workbench.tui.screens.calibration import CalibrationScreen
from workbench.tui.screens.dialogs import PromptDialog
from workbench.tui.views.labelling import feedback_lines, queue_counts, queue_title, rubric_lines
from workbench.tui.widgets.bars import TitleBar, footer
from workbench.tui.widgets.text_view import TextView
from workbench.tui.widgets.trace_view import TraceView


class _LabelledTrace(TraceView):
    BINDINGS = [
        Binding("enter", "fold", "Fold", show=False, tooltip="Fold or unfold the step under the cursor")
    ]


class LabelScreen(Page):
    AUTO_FOCUS = "TraceView"
    BINDINGS = [
        Binding("p", "answer(True)", "Pass", tooltip="The rubric holds"),
        Binding("f", "answer(False)", "Fail", tooltip="The rubric does not hold"),
        Binding("s", "skip", "Skip", tooltip="Leave this one unlabelled"),
        Binding("n", "note", "Note", tooltip="Write a note, to be saved with this label"),
        Binding("u", "undo", "Undo", tooltip="Take back the last label"),
        Binding("d", "disagreements", "Disagreements", tooltip="See where the judge and the labels differ"),
        Binding(
            "r",
            "queue('reconfirm')",
            "Reconfirm",
            show=False,
            tooltip="Label again those given under an older wording",
        ),
        Binding(
            "o",
            "queue('second-opinion')",
            "Second opinion",
            show=False,
            tooltip="Label what others have labelled",
        ),
    ]

    def __init__(self, workspace: Workspace, queue: LabelQueue) -> None:
        super().__init__()
        self._workspace = workspace
        self.queue = queue
        self._note = ""

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield TextView("rubric")
        yield _LabelledTrace()
        yield TextView("feedback", "rule-above")
        yield footer()

    def on_mount(self) -> None:
        self._show()

    def _show(self, note: str = "") -> None:
        self._note = note
        example = self.queue.current
        self.query_one(TitleBar).show(queue_title(self.queue), queue_counts(self.queue))
        self.query_one("#rubric", TextView).show(rubric_lines(self.queue, note))
        self.query_one("#feedback", TextView).show(feedback_lines(self.queue))
        trace = as_the_judge_sees(example.messages) if example else None
        self.query_one(TraceView).show(align(None, trace), paired=False, unfolded=True)

    def action_answer(self, passed: bool) -> None:
        with self.reporting_errors():
            self.queue.answer(passed, self._note)
            self._show()

    def action_skip(self) -> None:
        with self.reporting_errors():
            self.queue.skip()
            self._show()

    def action_undo(self) -> None:
        with self.reporting_errors():
            if undone := self.queue.undo():
                self._show(undone.note)
            else:
                self.say("There is nothing to undo.")

    def action_note(self) -> None:
        def written(note: str | None) -> None:
            if note is not None:
                self._show(note)

        self.app.push_screen(PromptDialog("Note; it is saved when you press p or f", self._note), written)

    def action_queue(self, mode: QueueMode) -> None:
        def opened(queue: LabelQueue) -> None:
            self.queue = queue
            self._show()

        old = self.queue
        self.in_background(lambda: switch_mode(self._workspace, old, mode), opened)

    def action_disagreements(self) -> None:
        self.app.push_screen(CalibrationScreen(self._workspace, self.queue.suite.folder))
