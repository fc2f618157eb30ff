from typing import TYPE_CHECKING, Any

import click

from workbench.cli import options as flags

if TYPE_CHECKING:
    from workbench.tasks.running import CompareOptions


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
    from workbench.report.payloads.comparison import no_baseline_payload
    from workbench.report.printer import print_json
    from workbench.report.text import print_no_baseline
    from workbench.tasks import exit_codes
    from workbench.tasks.running import NoBaseline, RunRequest, run_and_compare
    from workbench.tasks.workspaces import require_workspace

    workspace = require_workspace()
    request = RunRequest(**given)
    try:
        with watched_run() as watcher:
            report = run_and_compare(
                workspace,
                request,
                baseline,
                options,
                watcher,
                failed_in=failed_in,
                require_baseline=require_baseline,
            )
    except NoBaseline as missing:
        if as_json:
            print_json(no_baseline_payload(str(missing)))
        else:
            print_no_baseline(str(missing))
        return exit_codes.CANNOT_COMPARE
    show_run(report, as_json=as_json)
    return report.exit_code
