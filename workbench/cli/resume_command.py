from typing import TYPE_CHECKING

import click

from workbench.cli import options as flags

if TYPE_CHECKING:
    from workbench.tasks.running import CompareOptions


@click.command("resume")
@click.argument("run", shell_complete=flags.runs)
@flags.concurrency
@flags.max_cost
@flags.dask
@flags.comparing
@flags.as_json
def command(
    run: str,
    concurrency: int | None,
    max_cost: float | None,
    dask: str | None,
    options: "CompareOptions",
    as_json: bool,
) -> int:
    """Redo a run's missing and errored trials only."""
    from workbench.cli.output import show_run, watched_run
    from workbench.tasks.running import resume_and_compare
    from workbench.tasks.workspaces import require_workspace

    with watched_run() as watcher:
        report = resume_and_compare(
            require_workspace(),
            run,
            concurrency=concurrency,
            dask=dask,
            max_cost=max_cost,
            options=options,
            watcher=watcher,
        )
    show_run(report, as_json=as_json)
    return report.exit_code
