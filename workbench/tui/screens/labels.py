"""The labels that were given: a list of them, and one with its trace. Both can correct a label."""

from collections.abc import Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from workbench.errors import counted
from workbench.records.label import Example, Label
from workbench.report.labels import label_grid
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED
from workbench.tasks.calibrating import JudgedExample
from workbench.tasks.labelling import Labeller, ListedLabel
from workbench.triage.align import align
from workbench.triage.steps import as_the_judge_sees
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import PromptDialog, confirm
from workbench.tui.views.labelling import change_detail, change_question, example_heading, verdict_lines
from workbench.tui.widgets.bars import TitleBar
from workbench.tui.widgets.key_bar import KeyBar
from workbench.tui.widgets.line_table import LineTable
from workbench.tui.widgets.panes import pane, set_title
from workbench.tui.widgets.text_view import TextView
from workbench.tui.widgets.trace_view import TraceView


class JudgesView(TraceView):
    """A trace with no more in it than the judge is sent."""

    BINDINGS = [
        Binding("enter", "fold", "Fold", show=False, tooltip="Fold or unfold the step under the cursor")
    ]

    def show_example(self, example: Example | None) -> None:
        """One exchange opens unfolded, on its answer. A conversation is read from its start."""
        messages = example.messages if example else []
        is_conversation = sum(message.role == "user" for message in messages) > 1
        pairs = align(None, as_the_judge_sees(messages) if example else None)
        self.show(pairs, paired=False, unfolded=not is_conversation, at=0 if is_conversation else None)


class _CorrectingPage(Page):
    """A page with the labels of one example in view."""

    KEY_GROUPS = {"Correct this label": ("change", "note")}
    BINDINGS = [
        Binding("p", "change(True)", "Pass", tooltip="Change it to a pass"),
        Binding("f", "change(False)", "Fail", tooltip="Change it to a fail"),
        Binding("x", "change(None)", "Take back", tooltip="Take it back"),
        Binding("n", "note", "Note", tooltip="Edit its note"),
    ]

    def __init__(self, labeller: Labeller) -> None:
        super().__init__()
        self._labeller = labeller

    def labels_in_view(self) -> Sequence[Label]:
        raise NotImplementedError

    def changed(self, labels: Sequence[Label]) -> None:
        raise NotImplementedError

    def action_change(self, passed: bool | None) -> None:
        labels = self.labels_in_view()
        if all(label.passed == passed for label in labels):
            self.say("That would change nothing.")
            return

        def change() -> None:
            with self.reporting_errors():
                self.changed(self._labeller.change(labels, passed))

        with self.reporting_errors():
            detail = change_detail(self._labeller.others_among(labels))
            confirm(self, change_question(labels, passed), detail, change)

    def action_note(self) -> None:
        labels = self.labels_in_view()
        if not labels:
            return
        label = self._labeller.own_or_first(labels)

        def written(note: str | None) -> None:
            if note is not None:
                with self.reporting_errors():
                    noted = self._labeller.set_note(label, note)
                    self.changed([noted if each is label else each for each in labels])

        self.app.push_screen(PromptDialog(f"The note on {label.author}'s label", label.note), written)


class LabelsScreen(_CorrectingPage):
    AUTO_FOCUS = "LineTable"
    CRUMB = "Labels"

    def __init__(self, labeller: Labeller, rubric: str | None) -> None:
        super().__init__(labeller)
        self._rubric = rubric if rubric in labeller.suite.rubrics else None

    def compose(self) -> ComposeResult:
        yield TitleBar()
        with Container(id="body"):
            yield pane(LineTable(), "Labels, newest first")
            yield pane(JudgesView(), "Trace")
        yield KeyBar()

    def on_screen_resume(self) -> None:
        self.changed(())

    def changed(self, labels: Sequence[Label]) -> None:
        with self.reporting_errors():
            listed = self._labeller.listed(self._rubric)
            title = Text.assemble(("Labels  ", "bold"), safe(self._labeller.suite.name, f"bold {ACCENT}"))
            if self._rubric:
                title += safe(f"  {self._rubric}")
            self.query_one(TitleBar).show(title, Text(counted(len(listed), "label"), MUTED))
            self.query_one(LineTable).show(label_grid(listed), hold_order=True)

    def labels_in_view(self) -> Sequence[Label]:
        listed: ListedLabel | None = self.query_one(LineTable).current
        return [listed.label] if listed else []

    def on_line_table_moved(self) -> None:
        labels = self.labels_in_view()
        trace = self.query_one(JudgesView)
        set_title(trace, example_heading(labels[0].example) if labels else "Trace")
        trace.show_example(labels[0].example if labels else None)

    def on_line_table_chosen(self) -> None:
        self.app.push_screen(LabelledScreen(self._labeller, self.labels_in_view()))


class LabelledScreen(_CorrectingPage):
    """One trace under its labels, and under the judge's verdict if that differs."""

    AUTO_FOCUS = "TraceView"

    def __init__(
        self, labeller: Labeller, labels: Sequence[Label], judged: JudgedExample | None = None
    ) -> None:
        super().__init__(labeller)
        self._labels = labels
        self._judged = judged

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield pane(TextView("verdicts"), "Rubric and verdicts")
        yield pane(JudgesView(), "Trace")
        yield KeyBar()

    def on_mount(self) -> None:
        example = self._labels[0].example
        self.query_one(TitleBar).show(safe(example_heading(example), f"bold {ACCENT}"))
        self.query_one(JudgesView).show_example(example)
        self.changed(self._labels)

    def labels_in_view(self) -> Sequence[Label]:
        return self._labels

    def changed(self, labels: Sequence[Label]) -> None:
        self._labels = labels
        self.query_one(TextView).show(verdict_lines(self._labeller.suite, labels, self._judged))
