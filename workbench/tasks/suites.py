"""Finding the suite that a run belongs to, or giving it one."""

from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError, counted, explain
from workbench.files.text import slug
from workbench.grading.own_suite import own_suite
from workbench.records.run import Run
from workbench.store.home import choose_suite
from workbench.workspace.load_suite import load_suite
from workbench.workspace.new_suite import could_borrow_a_judge, create_suite, lend_judge
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

__all__ = [
    "RunSuite",
    "Suite",
    "choose_suite",
    "could_borrow_a_judge",
    "describe_suite",
    "lend_judge",
    "load_suite",
    "name_for_new_suite",
    "new_suite_for",
    "own_suite_folder",
    "suite_name_of",
    "suite_of",
]


@dataclass(frozen=True)
class RunSuite:
    """A run's suite as its files now stand, and the workspace that holds it."""

    workspace: Workspace
    suite: Suite


def suite_name_of(run: Run) -> str | None:
    """As the run records it, whether or not the workspace has that suite."""
    return run.grading.suite or run.manifest.suite


def own_suite_folder(workspace: Workspace, run: Run) -> Path | None:
    """None when a person must choose. Even a workspace's only suite may have nothing to do with the run."""
    if name := own_suite(workspace, run):
        return workspace.suites / name
    return None


def suite_of(workspace: Workspace | None, run: Run) -> RunSuite:
    if workspace is None or (folder := own_suite_folder(workspace, run)) is None:
        raise WorkbenchError("This needs the run's suite, and it is not in this workspace.")
    return RunSuite(workspace, load_suite(folder))


def describe_suite(workspace: Workspace, name: str) -> str:
    try:
        suite = load_suite(workspace.suites / name)
    except (WorkbenchError, OSError) as error:
        return explain(error)
    return f"{counted(len(suite.scenarios), 'scenario')}, {counted(len(suite.rubrics), 'rubric')}"


def name_for_new_suite(workspace: Workspace, run: Run) -> str:
    name = slug(run.name)
    while name == run.manifest.suite or (workspace.suites / name).exists():
        name += "-traces"
    return name


def new_suite_for(workspace: Workspace, run: Run, name: str) -> Path:
    if name == run.manifest.suite and name not in workspace.suite_names():
        raise WorkbenchError(
            f"{run.name} calls its own suite '{name}', so runs of the new one would be compared with it. "
            "Give the new suite another name."
        )
    folder = create_suite(workspace, name)
    choose_suite(run, name)
    return folder
