import sys

import click

from workbench.cli import options
from workbench.errors import WorkbenchError


@click.command("rm")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...", shell_complete=options.runs)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@options.as_json
def command(runs: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Remove runs for good. Never a pinned or a live one."""
    from workbench.report.payloads.workspace import removal_payload
    from workbench.report.printer import Printer, print_json, warn
    from workbench.tasks.housekeeping import plan_removal, remove
    from workbench.tasks.workspaces import require_workspace

    workspace = require_workspace()
    removal = plan_removal(workspace, runs)
    if not yes:
        warn("\n".join(removal.consequences), "")
        if not sys.stdin.isatty():
            raise WorkbenchError("Nothing was removed, since there is no terminal to ask on. Pass --yes.")
        if not click.confirm(removal.question, err=True):
            raise WorkbenchError("Nothing was removed.")
    message = remove(workspace, removal)
    if as_json:
        print_json(removal_payload(removal.ids))
    else:
        Printer().line(message)
