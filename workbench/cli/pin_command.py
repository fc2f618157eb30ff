import click

from workbench.cli import options


@click.command("pin")
@click.argument("run", shell_complete=options.runs)
@options.as_json
def command(run: str, as_json: bool) -> None:
    """Make a run the baseline for its suite and model."""
    from workbench.cli.output import warn_all
    from workbench.report.printer import Printer, print_json
    from workbench.tasks.open_run import open_run
    from workbench.tasks.pinning import pin_run
    from workbench.workspace.root import require_workspace

    workspace = require_workspace()
    pinned = open_run(workspace, run).run
    done, *warnings = pin_run(workspace, pinned)
    if as_json:
        print_json(
            {
                "run": pinned.id,
                "suite": pinned.manifest.suite,
                "model": pinned.manifest.model,
                "grading": pinned.grading_id,
            }
        )
    else:
        Printer().line(done)
    warn_all(warnings)
