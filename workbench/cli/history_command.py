import click

from workbench.cli import options


@click.command("history")
@click.argument("suite", required=False, shell_complete=options.suites)
@click.option("--last", type=options.POSITIVE, metavar="N", help="Only the newest N runs.")
@options.as_json
def command(suite: str | None, last: int | None, as_json: bool) -> None:
    """A suite's verdicts over time, and what its losses add up to."""
    from workbench.report.history import history_grid, history_lines, history_title
    from workbench.report.payloads.history import history_payload
    from workbench.report.printer import Printer, print_json, warn_all
    from workbench.report.progress import progress_bar
    from workbench.tasks.history import history_to_end
    from workbench.tasks.workspaces import require_workspace

    with progress_bar() as bar:
        history = history_to_end(require_workspace(), suite, last, bar.set)
    warn_all(history.problems)
    if as_json:
        print_json(history_payload(history))
        return
    out = Printer()
    out.line(history_title(history))
    out.grid(history_grid(history, out.width))
    out.lines(["", *history_lines(history)])
