"""Finding the suite that a run belongs to."""

from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

__all__ = ["RunSuite", "Suite", "evident_suite_folder", "suite_name_of", "suite_of"]


@dataclass(frozen=True)
class RunSuite:
    """A run's suite as its files now stand, and the workspace that holds it."""

    workspace: Workspace
    suite: Suite


def suite_name_of(run: Run) -> str | None:
    """The suite that graded it comes first, since an imported run can be regraded with any."""
    return run.grading.suite or run.manifest.suite


def suite_of(workspace: Workspace | None, run: Run) -> RunSuite:
    name = suite_name_of(run)
    if workspace is None or name not in workspace.suite_names():
        raise WorkbenchError("This needs the run's suite, and it is not in this workspace.")
    return RunSuite(workspace, load_suite(workspace.suite_folder(name)))


def evident_suite_folder(workspace: Workspace, name: str | None) -> Path | None:
    """That of the name, or else the workspace's only one. None when a person must choose among several."""
    names = workspace.suite_names()
    if name in names:
        return workspace.suite_folder(name)
    if len(names) < 2:
        return workspace.suite_folder(None)
    return None
