"""Grading a stored run from the app: by which rubrics, with which judge, and at what cost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from textual.widget import Widget

from workbench.errors import WorkbenchError
from workbench.records.manifest import NATIVE
from workbench.records.run import Run
from workbench.report.regrade import plan_question, plan_text, regraded_text
from workbench.tasks.regrading import (
    Progress,
    Regraded,
    RegradePlan,
    RegradeRequest,
    carry_out,
    has_its_scenarios,
    needs_a_family,
    plan_regrades,
    stored_folder,
    usual_rubrics,
)
from workbench.tasks.suites import Suite, load_suite
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import confirm, pick
from workbench.tui.screens.forms import Form, NameForm, Ticks
from workbench.tui.screens.progress import with_progress
from workbench.tui.screens.suite_choice import current, with_judge, with_suite


class RubricsForm(Form[list[str]]):
    def __init__(self, suite: Suite, run: Run) -> None:
        super().__init__(f"Grade {run.name} by which rubrics?", "space ticks · enter goes on · esc cancels")
        self._rubrics = {name: rubric.text for name, rubric in suite.rubrics.items()}
        self._ticked = usual_rubrics(run, suite)

    def fields(self) -> Iterator[Widget]:
        yield Ticks("Rubric", self._rubrics, self._ticked)

    def action_save(self) -> None:
        with self.showing_problems():
            ticked = self.query_one(Ticks).ticked
            if not ticked:
                raise WorkbenchError("Tick at least one, with space.")
            self.dismiss(ticked)


def grade_run(page: Page, workspace: Workspace | None, run: Run, done: Callable[[], object]) -> None:
    """A run of the workbench's own is regraded by its suite. For an import, it asks by what."""

    def choose_criteria(workspace: Workspace, folder: Path) -> None:
        def go(rubrics: Sequence[str]) -> None:
            grade_runs(page, workspace, [run], RegradeRequest(suite=folder.name, rubrics=rubrics), done)

        suite = load_suite(folder)
        if not has_its_scenarios(run, suite):
            _choose_rubrics(page, suite, run, go)
            return
        choices = [("Criteria", "each scenario's own"), ("Rubrics", "the same ones for every trace")]
        steps = [lambda: go(()), lambda: _choose_rubrics(page, suite, run, go)]
        pick(page, f"{suite.name} has these scenarios. Grade by what?", choices, lambda index: steps[index]())

    with page.reporting_errors():
        stored_folder(run)
        if run.manifest.source == NATIVE:
            grade_runs(page, workspace, [run], RegradeRequest(), done)
        else:
            with_suite(
                page, workspace, run, lambda home, folder: with_judge(page, home, folder, choose_criteria)
            )


def grade_runs(
    page: Page,
    workspace: Workspace | None,
    runs: Sequence[Run],
    request: RegradeRequest,
    done: Callable[[], object],
) -> None:
    """No judge is called before the person has seen how often it would be."""

    def plan(request: RegradeRequest) -> None:
        with_progress(
            page,
            "Counting the judge calls",
            lambda progress: plan_regrades(current(workspace), runs, request, progress),
            lambda plans: _confirm(page, plans, done),
        )

    def plan_with(family: str | None) -> None:
        if family:
            plan(replace(request, family=family))

    with page.reporting_errors():
        if len(runs) == 1 and needs_a_family(current(workspace), runs[0], request):
            page.app.push_screen(_family_form(runs[0]), plan_with)
        else:
            plan(request)


def _choose_rubrics(page: Page, suite: Suite, run: Run, then: Callable[[Sequence[str]], object]) -> None:
    def ticked(rubrics: list[str] | None) -> None:
        if rubrics:
            then(rubrics)

    if not suite.rubrics:
        raise WorkbenchError(
            f"{suite.name} has no rubric to grade by yet. Press l to write one, or S for another suite."
        )
    if len(suite.rubrics) == 1:
        then(list(suite.rubrics))
    else:
        page.app.push_screen(RubricsForm(suite, run), ticked)


def _family_form(run: Run) -> NameForm[str]:
    def take(text: str) -> str:
        if not text:
            raise WorkbenchError("Name a model or a family.")
        return text

    about = (
        "A judge favours its own model family, and this run does not say which its agent is of. "
        "Give a model or a family, such as gpt-5 or claude. Any other word counts as a family of its own."
    )
    return NameForm(f"Which model wrote {run.name}?", about, "", take)


def _confirm(page: Page, plans: Sequence[RegradePlan], done: Callable[[], object]) -> None:
    async def work(progress: Progress) -> list[Regraded]:
        return [await carry_out(plan, progress) for plan in plans]

    def graded(results: list[Regraded]) -> None:
        page.say(" ".join(regraded_text(result) for result in results))
        done()

    def start() -> None:
        with_progress(page, f"Grading {' and '.join(plan.run.name for plan in plans)}", work, graded)

    confirm(page, plan_question(plans), "\n\n".join(plan_text(plan) for plan in plans), start)
