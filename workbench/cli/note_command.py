import click

from workbench.cli import options


@click.command("note")
@click.argument("run", shell_complete=options.runs)
@click.argument("text", required=False)
@options.as_json
def command(run: str, text: str | None, as_json: bool) -> None:
    """Write a note on a run, or print it. An empty TEXT takes it off."""
    from workbench.report.payloads.workspace import note_payload
    from workbench.report.printer import Printer, print_json
    from workbench.tasks.housekeeping import annotate, note_of
    from workbench.tasks.workspaces import require_workspace

    workspace = require_workspace()
    done = note_of(workspace, run) if text is None else annotate(workspace, run, text)
    if as_json:
        print_json(note_payload(done.run_id, note_of(workspace, done.run_id).message))
    else:
        Printer().line(done.message or f"{done.run_id} has no note.")
