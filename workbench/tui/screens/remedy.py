"""A refusal's remedy, behind one key."""

from collections.abc import Callable
from dataclasses import replace

from workbench.compare.reason import Fix
from workbench.records.run import Run
from workbench.tasks.background import BackgroundRun
from workbench.tasks.regrading import RegradeRequest
from workbench.tasks.remedies import fix_for
from workbench.tasks.run_report import RunReport
from workbench.tasks.workspaces import Workspace
from workbench.tui.launcher import follow
from workbench.tui.page import Page
from workbench.tui.screens.dialogs import confirm
from workbench.tui.screens.grading import grade_run, grade_runs
from workbench.tui.screens.suite_choice import current


def remedy_label(report: RunReport) -> str | None:
    """A few words, such as "regrade baseline". None where no key can mend the refusal."""
    fix = fix_for(report)
    if fix is None:
        return None
    if not fix.runs:
        return fix.action
    verb = "grade" if fix.runs[0].is_unscored else fix.action
    if len(fix.runs) > 1:
        return f"{verb} both"
    if report.baseline is None:
        return f"{verb} it"
    return f"{verb} {'candidate' if fix.runs[0] is report.run else 'baseline'}"


def apply_remedy(page: Page, report: RunReport, done: Callable[[], object]) -> None:
    """It asks first. `done` must work the report out anew, even if no run has changed."""
    fix = fix_for(report)
    workspace = report.chosen_runs.workspace
    if fix is None:
        page.say("There is nothing here that one key can mend.")
    elif fix.action == "regrade":
        _regrade(page, workspace, fix, done)
    elif fix.action == "resume":
        resume_run(page, workspace, fix.runs[0], done)
    else:
        _compare_partially(page, report, done)


def resume_run(page: Page, workspace: Workspace | None, run: Run, done: Callable[[], object]) -> None:
    def resume() -> None:
        with page.reporting_errors():
            follow(page, BackgroundRun.resume(current(workspace), run.id))
            page.say("Resuming its missing and errored trials.")
            done()

    detail = (
        f"{run.planned - run.counts.graded:,} of its {run.planned:,} trials have no score. "
        "This calls its agent and its judge for those that are missing or errored."
    )
    confirm(page, f"Resume {run.name}?", detail, resume)


def _regrade(page: Page, workspace: Workspace | None, fix: Fix, done: Callable[[], object]) -> None:
    if fix.runs[0].is_unscored and fix.suite is None:
        grade_run(page, workspace, fix.runs[0], done)
    else:
        request = RegradeRequest(judge=fix.judge, suite=fix.suite, rubrics=fix.rubrics)
        grade_runs(page, workspace, fix.runs, request, done)


def _compare_partially(page: Page, report: RunReport, done: Callable[[], object]) -> None:
    def allow() -> None:
        report.chosen_runs.options = replace(report.chosen_runs.options, allow_partial=True)
        done()

    lines = [reason.text for reason in report.reasons]
    lines += ["", "What is left out may hold a regression. Nothing is stored, and `compare` still refuses."]
    confirm(page, "Compare only what is graded in both runs?", "\n".join(lines), allow)
