import click

from workbench.cli import options


@click.command("unpin")
@click.argument("run", shell_complete=options.runs)
@options.as_json
def command(run: str, as_json: bool) -> None:
    """Stop using a run as a baseline, present or past."""
    from workbench.report.payloads.workspace import unpin_payload
    from workbench.report.printer import Printer, print_json
    from workbench.tasks.housekeeping import unpin
    from workbench.tasks.workspaces import require_workspace

    done = unpin(require_workspace(), run)
    if as_json:
        print_json(unpin_payload(done.run_id))
    else:
        Printer().line(done.message)
