"""Label: one rubric, one trace, one key. The judge's verdict and the run stay hidden until the answer."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical

from workbench.records.label import Example
from workbench.tasks.labelling import Labeller, LabelQueue, QueueMode, switch_mode, switch_rubric
from workbench.tasks.rubrics import NewRubric, RubricDraft, set_rubric_text
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.calibration import CalibrationScreen
from workbench.tui.screens.dialogs import EditDialog, PromptDialog, pick
from workbench.tui.screens.labels import JudgesView, LabelsScreen
from workbench.tui.screens.new_rubric import RubricDialog
from workbench.tui.views import labelling as view
from workbench.tui.views.new_rubric import saved_message
from workbench.tui.widgets.bars import Lines, TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.panes import pane, set_title
from workbench.tui.widgets.text_view import TextView

_POLL_SECONDS = 1


class LabelScreen(Page):
    AUTO_FOCUS = "TraceView"
    CRUMB = "Label"
    KEY_GROUPS = {
        "This trace": ("answer", "note", "skip", "undo", "find", "find_again"),
        "What to label": ("choose_rubric", "queue"),
        "Rubrics": ("new_rubric", "edit_rubric"),
        "Labels so far": ("labels", "calibrate"),
    }
    BINDINGS = [
        Binding("p", "answer(True)", "Pass", tooltip="The rubric holds"),
        Binding("f", "answer(False)", "Fail", tooltip="The rubric does not hold"),
        Binding("n", "note", "Note", tooltip="Write a note, to be saved with this label"),
        Binding("s", "skip", "Skip", tooltip="Leave this one unlabelled"),
        Binding("u", "undo", "Undo", tooltip="Take back the last label"),
        Binding("slash", "find", "Find", show=False, tooltip="Find text in this trace"),
        Binding("full_stop", "find_again", "Next match", show=False, tooltip="Go to the next match"),
        Binding("c", "choose_rubric", "Rubric", show=False, tooltip="Choose which rubric to label"),
        Binding("N", "new_rubric", "New rubric", show=False, tooltip="Write a new rubric, and label it"),
        Binding("e", "edit_rubric", "Reword", show=False, tooltip="Reword the rubric in view"),
        Binding("L", "labels", "Labels", tooltip="List the labels, to read or correct any"),
        Binding(
            "d,C", "calibrate", "Calibrate", tooltip="See how far the judge agrees, and where it differs"
        ),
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
        self._sought = ""
        self._in_view: Example | None = None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield Lines("progress-line")
        with Container(id="body"):
            with Vertical(id="main"):
                yield pane(TextView("rubric"), "Rubric")
                yield pane(JudgesView(), "Trace")
            with Vertical(id="side"):
                yield pane(TextView("progress"), "Labels · c chooses · N adds")
                yield pane(TextView("reveal"), "Previous trace")
        yield KeyBar()

    def on_mount(self) -> None:
        self._show()
        self.set_interval(_POLL_SECONDS, self._follow_files)

    def on_screen_resume(self) -> None:
        self._follow_files()

    def _follow_files(self) -> None:
        if self.is_active and self.queue.refresh():
            self._show(self._note if self.queue.current is self._in_view else "")

    def _show(self, note: str = "") -> None:
        self._note = note
        queue = self.queue
        self.query_one(TitleBar).show(view.queue_title(queue), view.queue_counts(queue))
        self.query_one("#progress-line", Lines).show([view.progress_line(queue)])
        self.query_one("#progress", TextView).show(view.progress_lines(queue), restart=False)
        rubric = self.query_one("#rubric", TextView)
        set_title(rubric, view.rubric_title(queue))
        rubric.show(view.rubric_lines(queue, note))
        reveal = self.query_one("#reveal", TextView)
        set_title(reveal, view.reveal_title(queue))
        reveal.show(view.reveal_lines(queue))
        trace = self.query_one(JudgesView)
        set_title(trace, view.trace_title(queue))
        if queue.current is not self._in_view:  # Else the reader would lose their place.
            self._in_view = queue.current
            trace.show_example(queue.current)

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
            undone = self.queue.undo()
            if undone is None:
                self.say("There is nothing to undo. L lists the earlier labels.")
                return
            self._show(undone.note)

    def action_note(self) -> None:
        def written(note: str | None) -> None:
            if note is not None:
                self._show(note)

        self.app.push_screen(PromptDialog("Note; it is saved when you press p or f", self._note), written)

    def action_find(self) -> None:
        def typed(words: str | None) -> None:
            if words:
                self._sought = words
                self.action_find_again()

        self.app.push_screen(
            PromptDialog("Find; . finds the next, also in later traces", self._sought), typed
        )

    def action_find_again(self) -> None:
        if self._sought and not self.query_one(JudgesView).find(self._sought):
            self.say(f"“{self._sought}” is not in this trace.")

    def action_queue(self, mode: QueueMode) -> None:
        self._open(lambda: switch_mode(self._workspace, self.queue, mode))

    def action_choose_rubric(self) -> None:
        rows = self.queue.progress
        rubrics = [None, *(row.rubric for row in rows)]
        choices = [("All", "drawn in turn"), *((row.rubric, view.progress_words(row)) for row in rows)]

        def chosen(index: int) -> None:
            self._open(lambda: switch_rubric(self._workspace, self.queue, rubrics[index]))

        pick(self, "Label which rubric?", choices, chosen)

    def action_new_rubric(self) -> None:
        def saved(rubric: NewRubric | None) -> None:
            if rubric:
                self.say(saved_message(rubric))
                self._open(lambda: switch_rubric(self._workspace, self.queue, rubric.name, "new"))

        self.app.push_screen(RubricDialog(RubricDraft(self.queue.suite, self.queue.author)), saved)

    def action_edit_rubric(self) -> None:
        if self.queue.current is None:
            self.say("No rubric is in view. c chooses one, and N adds one.")
            return
        suite = self.queue.suite
        name = self.queue.current.rubric
        seen = suite.rubrics[name].text
        about = "Labels under the old wording are asked again with r. Review shows what flips in graded runs."
        with self.reporting_errors():
            dialog = EditDialog(
                name, seen, lambda text: set_rubric_text(suite.folder, name, seen, text), about
            )
            self.app.push_screen(dialog)

    def _open(self, make: Callable[[], LabelQueue]) -> None:
        def opened(queue: LabelQueue) -> None:
            self.queue = queue
            self._show()

        self.in_background(make, opened)

    def action_labels(self) -> None:
        with self.reporting_errors():
            labeller = Labeller(self._workspace, self.queue.suite.folder, self.queue.author)
            self.app.push_screen(LabelsScreen(labeller, self.queue.rubric))

    def action_calibrate(self) -> None:
        queue = self.queue
        screen = CalibrationScreen(
            self._workspace, queue.suite.folder, [*queue.runs, *queue.in_view], queue.rubric, queue.author
        )
        self.app.push_screen(screen)
