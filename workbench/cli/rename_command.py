import click

from workbench.cli import options


@click.command("rename")
@click.argument("run", shell_complete=options.runs)
@click.argument("name")
@options.as_json
def command(run: str, name: str, as_json: bool) -> None:
    """Give a run another name. Its id stays."""
    from workbench.report.payloads.workspace import rename_payload
    from workbench.report.printer import Printer, print_json
    from workbench.tasks.housekeeping import rename
    from workbench.tasks.workspaces import require_workspace

    done = rename(require_workspace(), run, name)
    if as_json:
        print_json(rename_payload(done.run_id, name.strip()))
    else:
        Printer().line(done.message)
