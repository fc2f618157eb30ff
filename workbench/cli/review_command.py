import click

from workbench.cli import options


@click.command("review")
@click.argument("suite", required=False, shell_complete=options.suites)
@click.option(
    "--run",
    "runs",
    multiple=True,
    metavar="RUN",
    shell_complete=options.runs,
    help="These runs, not the pinned and the newest.",
)
@click.option("--dry-run", is_flag=True, help="Show the diff, the calls and the cost, and stop.")
@click.option("--yes", is_flag=True, help="Do not ask before calling the judge.")
@click.option("--accept", "accepted", is_flag=True, help="Store the new grades, and move the pin to them.")
@click.option(
    "--commit", "committed", is_flag=True, help="Accept, and commit the files concerned with the evidence."
)
@options.as_json
def command(
    suite: str | None,
    runs: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    accepted: bool,
    committed: bool,
    as_json: bool,
) -> None:
    """See what an edit to the grading flips, before committing it."""
    from workbench.report.payloads import review_payload
    from workbench.report.printer import Printer, print_json, warn
    from workbench.report.progress import progress_bar
    from workbench.report.review import cost_line, review_lines
    from workbench.review.accept import accept, commit
    from workbench.review.effects import review
    from workbench.system.loop import run_to_end
    from workbench.tasks.open_run import open_run
    from workbench.workspace.load_suite import load_suite
    from workbench.workspace.root import require_workspace

    if dry_run and (accepted or committed):
        raise click.UsageError("--dry-run changes nothing, so it cannot go with --accept or --commit.")
    workspace = require_workspace()
    loaded, chosen = (
        load_suite(workspace.suite_folder(suite)),
        [open_run(workspace, run).run for run in runs],
    )
    result = plan = run_to_end(review(workspace, loaded, chosen, may_call=False))
    if plan.edit.changes:
        warn(cost_line(plan), "")
    if (
        plan.calls_needed
        and not dry_run
        and (yes or not options.has_terminal() or click.confirm("Go on?", err=True))
    ):
        with progress_bar() as bar:
            result = run_to_end(review(workspace, loaded, chosen, progress=bar.set))
    if not as_json:
        Printer().lines(review_lines(result))
    stored = (accepted or committed) and result.is_finished
    if stored:
        warn(accept(workspace, result), "")
    sha = commit(workspace, result) if stored and committed else None
    if sha or (result.is_finished and not stored):
        warn(
            f"Committed as {sha}."
            if sha
            else "No run has changed. Keep this with --accept, or with --commit.",
            "",
        )
    if as_json:
        outcome = {
            "calls": plan.calls_needed,
            "cost": plan.cost,
            "finished": not result.calls_needed,
            "accepted": stored,
            "commit": sha,
        }
        print_json(review_payload(result) | outcome)
