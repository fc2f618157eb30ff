"""Running and resuming, each ending in a comparison."""

from workbench.compare.baseline import BaselineChoice, Baselines
from workbench.compare.gate import CompareOptions
from workbench.compare.tags import check_targets
from workbench.errors import WorkbenchError
from workbench.runner.execute import Watcher
from workbench.runner.plan import RunRequest
from workbench.runner.start import resume_run, start_run
from workbench.store.layout import stored_folder
from workbench.system.loop import run_to_end
from workbench.tasks.open_run import OpenRun, open_run
from workbench.tasks.run_report import RunReport, match, match_chosen, open_chosen
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace


class NoBaseline(WorkbenchError):
    """A baseline was required, and there is none. Nothing has run."""


def run_and_compare(
    workspace: Workspace,
    request: RunRequest,
    baseline: str | None = None,
    options: CompareOptions | None = None,
    watcher: Watcher | None = None,
    require_baseline: bool = False,
) -> RunReport:
    if baseline and request.paired_with:
        raise WorkbenchError(
            "--paired-with runs its own baseline, so it cannot go with --baseline. Keep one."
        )
    suite = load_suite(workspace.suite_folder(request.suite))
    check_targets(
        options.targets if options else (),
        (tag for each in suite.scenarios.values() for tag in each.all_tags),
    )
    watcher = watcher or Watcher()
    if request.paired_with:
        run = run_to_end(start_run(workspace, suite, request, None, watcher))
        return match(workspace, OpenRun(run), None, options).read()
    if baseline:
        choice = BaselineChoice()
        opened: OpenRun | None = open_run(workspace, baseline)
    else:
        model = workspace.agent(request.agent).model or request.agent
        choice = Baselines(workspace.runs).of_suite(suite.name, model)
        opened = open_chosen(choice)
    if opened is None and require_baseline:
        remedy = " Pin a run with `workbench pin RUN`, or pass --baseline." if choice.wants_a_pin else ""
        raise NoBaseline(choice.note + remedy)
    if choice.is_fault:
        raise WorkbenchError(choice.note)
    run = run_to_end(start_run(workspace, suite, request, opened.run if opened else None, watcher))
    return match_chosen(workspace, OpenRun(run), choice, opened, options).read()


def resume_and_compare(
    workspace: Workspace,
    reference: str,
    concurrency: int | None = None,
    dask: str | None = None,
    options: CompareOptions | None = None,
    watcher: Watcher | None = None,
) -> RunReport:
    folder = stored_folder(open_run(workspace, reference).run)
    run = run_to_end(resume_run(workspace, folder, watcher or Watcher(), concurrency, dask))
    choice = Baselines(workspace.runs).of_resumed_run(run.manifest, folder)
    return match_chosen(workspace, OpenRun(run), choice, open_chosen(choice), options).read()
