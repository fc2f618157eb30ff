"""The one rule that says which suite of the workspace a run belongs to."""

from workbench.records.run import Run
from workbench.store.home import chosen_suite
from workbench.workspace.root import Workspace


def own_suite(workspace: Workspace, run: Run) -> str | None:
    """An import can be given any suite, and regraded with any. What its file calls its suite comes last."""
    known = workspace.suite_names()
    for name in (chosen_suite(run), run.grading.suite, run.manifest.suite):
        if name in known:
            return name
    return None
