import click

from workbench.cli import options


@click.command("regrade")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, shell_complete=options.runs)
@click.option("--judge", metavar="MODEL", help="A judge of workbench.toml; the run's own by default.")
@click.option(
    "--suite", shell_complete=options.suites, help="For an imported run: the suite to grade it with."
)
@click.option("--rubric", "rubrics", multiple=True, help="For an imported run: only these rubrics.")
@click.option("--family", help="For a run that does not record it: its agent's model or model family.")
@click.option("--fresh", is_flag=True, help="Ask the judge again, even where nothing changed.")
@options.as_json
def command(
    runs: tuple[str, ...],
    judge: str | None,
    suite: str | None,
    rubrics: tuple[str, ...],
    family: str | None,
    fresh: bool,
    as_json: bool,
) -> None:
    """Grade stored traces again, without calling the agent."""
    from workbench.report.payloads.grading import regraded_runs_payload
    from workbench.report.printer import Printer, print_json, warn_all
    from workbench.report.progress import progress_bar
    from workbench.report.runs import regrade_lines
    from workbench.tasks.open_run import open_run
    from workbench.tasks.regrading import RegradeRequest, regrade_run
    from workbench.tasks.workspaces import require_workspace

    workspace = require_workspace()
    request = RegradeRequest(judge=judge, suite=suite, rubrics=rubrics, fresh=fresh, family=family)
    # A wrong name must stop the command before any run changes.
    opened = [open_run(workspace, name).run for name in runs]
    results = []
    for run in opened:
        with progress_bar() as bar:
            result = regrade_run(workspace, run, request, bar.set)
        results.append(result)
        if not as_json:
            Printer().lines(regrade_lines(result))
        warn_all(result.after.grading.notes)
    if as_json:
        print_json(regraded_runs_payload(results))
