"""Grading stored runs again, without calling the agent."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.errors import WorkbenchError
from workbench.grading.grade_again import has_its_scenarios, usual_rubrics
from workbench.grading.judge_choice import choose_judge
from workbench.grading.regrade import (
    Regraded,
    RegradePlan,
    RegradeRequest,
    carry_out,
    needs_a_family,
    plan_regrade,
    regrade,
)
from workbench.records.run import Run
from workbench.store.layout import stored_folder
from workbench.system.loop import Progress, run_to_end
from workbench.workspace.root import Workspace

__all__ = [
    "Progress",
    "RegradePlan",
    "RegradeRequest",
    "Regraded",
    "carry_out",
    "has_its_scenarios",
    "needs_a_family",
    "plan_regrades",
    "regrade_run",
    "stored_folder",
    "usual_rubrics",
]


def regrade_run(workspace: Workspace, run: Run, request: RegradeRequest, progress: Progress) -> Regraded:
    """Adds a grading to the run, and moves its pin there. Ctrl-C while it grades leaves the run as it was."""
    return run_to_end(regrade(workspace, run, request, progress))


async def plan_regrades(
    workspace: Workspace, runs: Sequence[Run], request: RegradeRequest, progress: Progress
) -> list[RegradePlan]:
    """Several runs are regraded together so that they can be compared, and so they get one judge."""
    if len(runs) > 1 and request.judge is None:
        config = workspace.config.for_suite(runs[0].grading.suite or "")
        choice = choose_judge(config, [family for run in runs for family in run.manifest.families])
        if choice.judge is None:
            raise WorkbenchError(f"No judge may grade both runs: {choice.why_none}.")
        request = replace(request, judge=choice.judge.model)
    return [await plan_regrade(workspace, run, request, progress) for run in runs]
