"""Which runs a review regrades."""

from collections.abc import Sequence

from workbench.calibration.scope import pinned_and_newest
from workbench.records.run import Run
from workbench.store.reader import load_run
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


def runs_to_review(workspace: Workspace, suite: Suite, in_view: Sequence[Run]) -> list[Run]:
    """The pinned runs and the newest, with those that the person came from: a candidate and its baseline.

    Left out, those two would no longer compare once the edit is accepted. The verdict that a review shows
    is of its last run against its first, so they take those places.
    """
    usual = pinned_and_newest(workspace, suite)
    # Read again, since an earlier review may have regraded them.
    stored = [load_run(run.folder) for run in in_view if run.folder]
    seen = [run for run in stored if run.grading.suite == suite.name and run.state != "live"]
    others = [run for run in usual if not any(run.is_same_as(each) for each in seen)]
    if len(seen) == 1 and len(others) < len(usual):
        return usual
    return [*seen[1:], *others, *seen[:1]]
