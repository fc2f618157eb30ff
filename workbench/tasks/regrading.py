"""Grading stored runs again, without calling the agent."""

from workbench.grading.regrade import Regraded, RegradeRequest, regrade
from workbench.records.run import Run
from workbench.system.loop import Progress, run_to_end
from workbench.workspace.root import Workspace

__all__ = ["RegradeRequest", "Regraded", "regrade_run"]


def regrade_run(workspace: Workspace, run: Run, request: RegradeRequest, progress: Progress) -> Regraded:
    """Adds a grading to the run, and moves its pin there. Ctrl-C while it grades leaves the run as it was."""
    return run_to_end(regrade(workspace, run, request, progress))
