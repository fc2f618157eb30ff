from typing import get_args

import click

from workbench.cli import options
from workbench.records.label import Cause


@click.command("mark")
@click.argument("run", shell_complete=options.runs)
@click.argument("scenario")
@click.option("--trial", type=click.IntRange(min=0), metavar="N", help="The first that failed by default.")
@click.option("--mode", metavar="NAME", help="The failure's name, in your own words.")
@click.option("--note", metavar="TEXT", help="On the trace, or with no mode or trial, on the scenario.")
@click.option("--step", type=options.POSITIVE, metavar="N", help="The step at which it went wrong.")
@click.option("--cause", type=click.Choice(get_args(Cause)), help="What is to blame for the scenario.")
@click.option("--remove", is_flag=True, help="Take off the mode, or with none, the cause and the note.")
@options.as_json
def command(
    run: str,
    scenario: str,
    trial: int | None,
    mode: str | None,
    note: str | None,
    step: int | None,
    cause: Cause | None,
    remove: bool,
    as_json: bool,
) -> None:
    """Name a trace's failure mode, or note its cause."""
    from workbench.report.payloads.explanation import mark_payload
    from workbench.report.printer import print_json
    from workbench.report.why.printing import print_mark
    from workbench.tasks.marking import MarkRequest, mark_run
    from workbench.tasks.open_run import open_run
    from workbench.tasks.workspaces import find_workspace

    if mode is None and note is None and cause is None and not remove:
        raise click.UsageError("Say what to mark, with --mode, --note or --cause.")
    if remove and (note is not None or cause):
        raise click.UsageError("--remove cannot go with --note or --cause.")
    workspace = find_workspace()
    request = MarkRequest(
        scenario=scenario, trial=trial, mode=mode, note=note, step=step, cause=cause, takes_off=remove
    )
    marked = mark_run(workspace, open_run(workspace, run), request)
    if as_json:
        print_json(mark_payload(marked))
    else:
        print_mark(marked)
