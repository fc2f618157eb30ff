"""Having a rubric, once it is trusted, counted on every trace."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from workbench.errors import WorkbenchError, counted
from workbench.records.run import Run
from workbench.tasks.rubrics import Reach, grade_every_scenario, reach_of, request_with
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import confirm, pick
from workbench.tui.screens.grading import grade_runs
from workbench.tui.screens.review import ReviewScreen
from workbench.tui.views.new_rubric import listed_message, what_grading_changes


def grade_with(
    page: Page,
    workspace: Workspace,
    folder: Path,
    rubric: str,
    in_view: Sequence[Run],
    done: Callable[[], object],
) -> None:
    """An import is regraded with it. The suite's scenarios list it, and Review then regrades their runs."""

    def list_it() -> None:
        with page.reporting_errors():
            page.say(listed_message(grade_every_scenario(folder, rubric)))
            page.app.push_screen(ReviewScreen(workspace, folder, in_view=in_view))

    def offer(reach: Reach) -> None:
        choices = []
        steps: list[Callable[[], object]] = []
        for run in reach.imports:
            choices.append((run.name, "grade each of its traces"))
            request = request_with(run, reach.suite, rubric)
            steps.append(partial(grade_runs, page, workspace, [run], request, done))
        if reach.lacking:
            choices.append(("Every scenario", f"add it to {counted(len(reach.lacking), 'scenario')}"))
            question = f"Grade every scenario with {rubric}?"
            steps.append(partial(confirm, page, question, what_grading_changes(reach.suite, rubric), list_it))
        with page.reporting_errors():
            if not steps:
                raise WorkbenchError(_why_nothing(reach))
            if len(steps) == 1:
                steps[0]()
            else:
                pick(page, f"Grade what with {rubric}?", choices, lambda index: steps[index]())

    page.in_background(lambda: reach_of(workspace, folder, rubric, in_view), offer)


def _why_nothing(reach: Reach) -> str:
    if reach.suite.scenarios:
        return "Every scenario lists it already. Review (R) regrades the stored runs."
    return f"{reach.suite.name} has no scenario and no stored import. `workbench import` stores a file."
