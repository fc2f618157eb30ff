"""The form that turns a trace into a scenario."""

from collections.abc import Iterator
from pathlib import Path

from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input, Static, TextArea

from workbench.errors import clipped, counted
from workbench.records.run import Run
from workbench.records.suite import Scenario
from workbench.records.trace import Trace
from workbench.report.safe import clean, one_line, safe
from workbench.tasks.new_scenario import ScenarioDraft
from workbench.tasks.workspaces import Workspace
from workbench.triage.steps import Step
from workbench.tui.page import Page
from workbench.tui.screens.forms import Form, Ticks, field
from workbench.tui.screens.suite_choice import with_suite

_LONGEST_SHOWN = 20_000


class ScenarioForm(Form[Scenario]):
    BINDINGS = [Binding("ctrl+s", "save", show=False, priority=True)]

    def __init__(self, draft: ScenarioDraft) -> None:
        hint = "tab next field · space ticks · ctrl+s saves · esc cancels"
        super().__init__(f"A new scenario in {draft.path.parent.name}/{draft.path.name}", hint)
        self._draft = draft
        self._shown_input = clean(clipped(draft.cut.input, _LONGEST_SHOWN))

    def fields(self) -> Iterator[Widget]:
        draft = self._draft
        cut = draft.cut
        history = (
            f"{counted(len(cut.history), 'message')} before step {cut.input_step}" if cut.history else "none"
        )
        yield field("Id", Input(one_line(draft.id), compact=True, select_on_focus=False))
        yield field("History", Static(safe(history), classes="value"))
        # Editing text that is not shown as it is would change more than was typed.
        yield field("Input", TextArea(self._shown_input, read_only=self._shown_input != cut.input))
        if draft.offers:
            suggested = [name for name, offer in draft.offers.items() if offer.is_suggested]
            choices = {name: offer.about for name, offer in draft.offers.items()}
            yield field("Expected", Ticks("Criterion", choices, suggested))
        if draft.notes:
            yield Static(safe(" ".join(draft.notes), lines=True), classes="warning")

    def on_input_submitted(self) -> None:
        self.action_save()

    def action_save(self) -> None:
        box = self.query_one(TextArea)
        text = self._draft.cut.input if box.read_only else box.text
        ticked = [name for ticks in self.query(Ticks) for name in ticks.ticked]
        with self.showing_problems():
            self.dismiss(self._draft.save(self.query_one(Input).value, text, ticked))


def scenario_from_trace(page: Page, workspace: Workspace | None, run: Run, trace: Trace, step: Step) -> None:
    """Offers a scenario whose history ends before the step, and saves it among the suite's regressions."""

    def offer(workspace: Workspace, folder: Path) -> None:
        draft = ScenarioDraft(workspace, folder, run, trace, step)

        def saved(scenario: Scenario | None) -> None:
            if scenario is None:
                return
            said = f"Added {scenario.id} to {draft.path.relative_to(workspace.root)}."
            if not scenario.expected.written():
                said += " It has no criteria, so any answer passes it until you add some in Review."
            page.say(said)

        page.app.push_screen(ScenarioForm(draft), saved)

    with_suite(page, workspace, run, offer)
