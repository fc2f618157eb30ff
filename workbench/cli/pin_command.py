import click

from workbench.cli import options


@click.command("pin")
@click.argument("run", shell_complete=options.runs)
@options.as_json
def command(run: str, as_json: bool) -> None:
    """Make a run the baseline for its suite and model."""
    from workbench.report.payloads.workspace import pin_payload
    from workbench.report.printer import Printer, print_json, warn_all
    from workbench.tasks.open_run import open_run
    from workbench.tasks.pinning import pin_run
    from workbench.tasks.workspaces import require_workspace

    workspace = require_workspace()
    stored = open_run(workspace, run).run
    pinned = pin_run(workspace, stored)
    if as_json:
        print_json(pin_payload(stored))
    else:
        Printer().line(pinned.message)
    warn_all(pinned.warnings)
