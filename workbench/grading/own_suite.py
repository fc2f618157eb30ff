"""The one rule that says which suite of the workspace a run belongs to."""

from workbench.records.run import Run
from workbench.store.home import chosen_suite
from workbench.workspace.root import Workspace


def own_suite(workspace: Workspace, run: Run) -> str | None:
    """The suite that graded it comes first, since an imported run can be regraded with any."""
    known = workspace.suite_names()
    if run.grading.suite in known:
        return run.grading.suite
    for name in (chosen_suite(run), run.manifest.suite):
        if name in known:
            return name
    return None
