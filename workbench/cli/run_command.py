from typing import TYPE_CHECKING, Any

import click

from workbench.cli import options as flags

if TYPE_CHECKING:
    from workbench.compare.gate import CompareOptions


@click.command("run")
@click.argument("suite", shell_complete=flags.suites)
@click.option(
    "--agent",
    required=True,
    multiple=True,
    callback=flags.only_once,
    shell_complete=flags.agents,
    help="An agent of workbench.toml.",
)
@click.option("--name", help="The run's name; the agent's by default.")
@click.option("--trials", type=flags.POSITIVE, help="Trials for each scenario.")
@flags.concurrency
@click.option("--only", multiple=True, metavar="ID", help="Only these scenarios; commas and * work.")
@click.option("--tag", "tags", multiple=True, help="Only scenarios with one of these tags.")
@click.option(
    "--failed-in", metavar="RUN", shell_complete=flags.runs, help="Only scenarios that failed there."
)
@flags.baseline
@click.option("--require-baseline", is_flag=True, help="Exit 2, before any call, if there is no baseline.")
@click.option("--stop-early", is_flag=True, help="Stop once it is a clear regression.")
@click.option(
    "--paired-with", metavar="REF", help="Run the agent of this git ref as the baseline, interleaved."
)
@flags.dask
@flags.comparing
@flags.as_json
def command(
    failed_in: str | None,
    baseline: str | None,
    require_baseline: bool,
    options: "CompareOptions",
    as_json: bool,
    **given: Any,
) -> int:
    """Run a suite, grade it, and compare it with the pin."""
    from workbench.cli.output import show_run, watched_run
    from workbench.report.payloads import no_baseline_payload
    from workbench.report.printer import print_json
    from workbench.report.text import print_no_baseline
    from workbench.runner.plan import RunRequest
    from workbench.tasks.open_run import open_run
    from workbench.tasks.running import NoBaseline, run_and_compare
    from workbench.workspace.root import require_workspace

    workspace = require_workspace()
    earlier = open_run(workspace, failed_in).run if failed_in else None
    request = RunRequest(failed_in=earlier, **given)
    try:
        with watched_run() as watcher:
            report = run_and_compare(workspace, request, baseline, options, watcher, require_baseline)
    except NoBaseline as missing:
        if as_json:
            print_json(no_baseline_payload(str(missing)))
        else:
            print_no_baseline(str(missing))
        return 2
    show_run(report, as_json)
    return report.exit_code
