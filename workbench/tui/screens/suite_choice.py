"""Asking which suite is to hold the rubrics, labels and scenarios of a run that has none."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.records.manifest import NATIVE
from workbench.records.run import Run
from workbench.tasks.suites import (
    choose_suite,
    could_borrow_a_judge,
    describe_suite,
    lend_judge,
    name_for_new_suite,
    new_suite_for,
    own_suite_folder,
)
from workbench.tasks.workspaces import Workspace, load_workspace
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import pick
from workbench.tui.screens.forms import NameForm

_Then = Callable[[Workspace, Path], object]


def current(workspace: Workspace | None) -> Workspace:
    """Read afresh, since workbench.toml may be edited while the app is open."""
    if workspace is None:
        raise WorkbenchError(
            "This needs a workspace. Make one with `workbench init`, and import the file there."
        )
    return load_workspace(workspace.root)


def with_suite(page: Page, workspace: Workspace | None, run: Run, then: _Then) -> None:
    """Calls `then` with the folder of the run's suite. For a run that has none it asks, and only once."""
    with page.reporting_errors():
        workspace = current(workspace)
        if folder := own_suite_folder(workspace, run):
            then(workspace, folder)
        else:
            _ask(page, workspace, run, then)


def change_suite(page: Page, workspace: Workspace | None, run: Run) -> None:
    def tell(workspace: Workspace, folder: Path) -> None:
        page.say(f"{folder.name} now holds the rubrics, labels and new scenarios of {run.name}.")

    with page.reporting_errors():
        workspace = current(workspace)
        if run.manifest.source == NATIVE and run.manifest.suite in workspace.suite_names():
            raise WorkbenchError(
                f"{run.name} is a run of {run.manifest.suite}. Only an import can change suite."
            )
        _ask(page, workspace, run, tell)


def with_any_suite(page: Page, workspace: Workspace, then: _Then) -> None:
    """For when no run is in view."""
    names = workspace.suite_names()
    if len(names) < 2:
        then(workspace, workspace.suite_folder(None))
        return
    choices = [(name, describe_suite(workspace, name)) for name in names]
    pick(page, "Which suite?", choices, lambda index: then(workspace, workspace.suites / names[index]))


def with_judge(page: Page, workspace: Workspace, folder: Path, then: _Then) -> None:
    """Where every judge is kept for other suites, offers to let one of them grade this suite too."""
    if not could_borrow_a_judge(workspace, folder.name):
        then(workspace, folder)
        return
    judges = workspace.config.judges

    def chosen(index: int) -> None:
        if index < len(judges):
            lend_judge(workspace, index, folder.name)
        then(current(workspace), folder)

    choices = [(judge.model, f"now grades {', '.join(judge.suites)}") for judge in judges]
    choices.append(("None for now", "leaves workbench.toml as it is"))
    pick(page, f"Which judge of workbench.toml may also grade {folder.name}?", choices, chosen)


def _ask(page: Page, workspace: Workspace, run: Run, then: _Then) -> None:
    names = workspace.suite_names()

    def chosen(index: int) -> None:
        if index == 0:
            _create(page, workspace, run, then)
            return
        choose_suite(run, names[index - 1])
        then(workspace, workspace.suites / names[index - 1])

    choices = [("A new suite", "starts empty")]
    choices += [(name, describe_suite(workspace, name)) for name in names]
    pick(page, f"Which suite is to hold the rubrics and labels of {run.name}?", choices, chosen)


def _create(page: Page, workspace: Workspace, run: Run, then: _Then) -> None:
    def created(folder: Path | None) -> None:
        if folder:
            with page.reporting_errors():
                with_judge(page, workspace, folder, then)

    form = NameForm(
        "Name the new suite",
        "It is a folder in suites/, with no scenarios yet.",
        name_for_new_suite(workspace, run),
        take=partial(new_suite_for, workspace, run),
    )
    page.app.push_screen(form, created)
