"""Running and resuming, each ending in a comparison."""

from dataclasses import replace

from workbench.compare.baseline import BaselineChoice, Baselines
from workbench.compare.gate import CompareOptions
from workbench.compare.tags import check_targets
from workbench.errors import WorkbenchError
from workbench.runner.execute import Watcher, resume_command
from workbench.runner.plan import RunRequest
from workbench.runner.resume import resume_run
from workbench.runner.start import start_run
from workbench.store.layout import stored_folder
from workbench.system.loop import run_to_end
from workbench.tasks.choosing import open_baseline, with_baseline_choice, with_own_baseline
from workbench.tasks.open_run import OpenRun, open_run
from workbench.tasks.run_report import RunReport
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace

__all__ = [
    "CompareOptions",
    "NoBaseline",
    "RunRequest",
    "Watcher",
    "resume_and_compare",
    "resume_command",
    "run_and_compare",
]


class NoBaseline(WorkbenchError):
    """A baseline was required, and there is none. Nothing has run."""


def run_and_compare(
    workspace: Workspace,
    request: RunRequest,
    baseline: str | None = None,
    options: CompareOptions | None = None,
    watcher: Watcher | None = None,
    *,
    failed_in: str | None = None,
    require_baseline: bool = False,
) -> RunReport:
    """`failed_in` names a run, and keeps only the scenarios that failed there."""
    options = options or CompareOptions()
    watcher = watcher or Watcher()
    if failed_in:
        request = replace(request, failed_in=open_run(workspace, failed_in).run)
    if baseline and request.paired_with:
        raise WorkbenchError(
            "--paired-with runs its own baseline, so it cannot go with --baseline. Keep one."
        )
    suite = load_suite(workspace.suite_folder(request.suite))
    tags = (tag for scenario in suite.scenarios.values() for tag in scenario.all_tags)
    check_targets(options.targets, tags)
    if request.paired_with:
        run = run_to_end(start_run(workspace, suite, request, None, watcher))
        return with_own_baseline(workspace, OpenRun(run), options).report()

    if baseline:
        choice = BaselineChoice()
        opened: OpenRun | None = open_run(workspace, baseline)
    else:
        model = workspace.agent(request.agent).model or request.agent
        choice = Baselines(workspace.runs).of_suite(suite.name, model)
        opened = open_baseline(choice)
    if opened is None and require_baseline:
        raise _no_baseline(choice)
    if choice.is_fault:
        raise WorkbenchError(choice.note)
    baseline_run = opened.run if opened else None
    run = run_to_end(start_run(workspace, suite, request, baseline_run, watcher))
    return with_baseline_choice(workspace, OpenRun(run), choice, opened, options).report()


def _no_baseline(choice: BaselineChoice) -> NoBaseline:
    if choice.wants_a_pin:
        return NoBaseline(f"{choice.note} Pin a run with `workbench pin RUN`, or pass --baseline.")
    return NoBaseline(choice.note)


def resume_and_compare(
    workspace: Workspace,
    reference: str,
    *,
    concurrency: int | None = None,
    dask: str | None = None,
    options: CompareOptions | None = None,
    watcher: Watcher | None = None,
) -> RunReport:
    folder = stored_folder(open_run(workspace, reference).run)
    run = run_to_end(resume_run(workspace, folder, watcher or Watcher(), concurrency, dask))
    choice = Baselines(workspace.runs).of_resumed_run(run.manifest, folder)
    return with_baseline_choice(workspace, OpenRun(run), choice, open_baseline(choice), options).report()
