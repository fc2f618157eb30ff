"""Running and resuming, each ending in a comparison."""

from workbench.compare.comparison import CompareOptions
from workbench.compare.tags import check_targets
from workbench.errors import WorkbenchError
from workbench.flows.reading import Reading, match
from workbench.flows.sources import Source, open_source
from workbench.runner.execute import Watcher
from workbench.runner.loop import run_to_end
from workbench.runner.plan import RunRequest
from workbench.runner.start import resume_run, start_run
from workbench.store.layout import stored_folder
from workbench.store.pins import find_pin, open_pin, read_pins
from workbench.suite.load import load_suite
from workbench.suite.workspace import Workspace


def run_and_compare(
    workspace: Workspace,
    request: RunRequest,
    baseline: str | None = None,
    options: CompareOptions | None = None,
    watcher: Watcher | None = None,
) -> Reading:
    if baseline and request.paired_with:
        raise WorkbenchError(
            "--paired-with runs its own baseline, so it cannot go with --baseline. Keep one."
        )
    suite = load_suite(workspace.suite_folder(request.suite))
    check_targets(
        options.targets if options else (),
        (tag for each in suite.scenarios.values() for tag in each.all_tags),
    )
    given, note = open_source(workspace, baseline) if baseline else None, ""
    pin = None
    if given is None and not request.paired_with:
        model = workspace.agent(request.agent).model or request.agent
        pin, note = find_pin(read_pins(workspace.runs), suite.name, model)
        given = Source(open_pin(workspace.runs, pin)) if pin else None
    run = run_to_end(start_run(workspace, suite, request, given.run if given else None, watcher or Watcher()))
    matchup = match(workspace, Source(run), given, options)
    if pin:
        matchup.note, matchup.pinned = note, True
    return matchup.read()


def resume_and_compare(
    workspace: Workspace,
    reference: str,
    concurrency: int | None = None,
    dask: str | None = None,
    options: CompareOptions | None = None,
    watcher: Watcher | None = None,
) -> Reading:
    folder = stored_folder(open_source(workspace, reference).run)
    run = run_to_end(resume_run(workspace, folder, watcher or Watcher(), concurrency, dask))
    matchup = match(workspace, Source(run), None, options)
    own = run.manifest.baseline
    if own and not (matchup.baseline and matchup.baseline.run.id == own) and (workspace.runs / own).is_dir():
        matchup = match(workspace, Source(run), open_source(workspace, own), options)
    return matchup.read()
