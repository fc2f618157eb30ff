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
    from workbench.report.payloads.grading import review_payload
    from workbench.report.printer import Printer, print_json, warn
    from workbench.report.progress import progress_bar
    from workbench.report.review import accepted_line, committed_line, cost_line, review_lines
    from workbench.tasks.reviewing import run_to_end, start_review
    from workbench.tasks.workspaces import require_workspace

    if dry_run and (accepted or committed):
        raise click.UsageError("--dry-run changes nothing, so it cannot go with --accept or --commit.")
    reviewer = start_review(require_workspace(), suite, runs)
    plan = run_to_end(reviewer.plan())
    if plan.edit.changes:
        warn(cost_line(plan), "")

    review = plan
    if plan.calls_needed and not dry_run and (yes or _agrees_to_calls()):
        with progress_bar() as bar:
            review = run_to_end(reviewer.ask_judge(plan, bar.set))
    if not as_json:
        Printer().lines(review_lines(review))

    stored = (accepted or committed) and review.is_finished
    sha = None
    if stored:
        warn(accepted_line(reviewer.accept(review)), "")
        if committed:
            sha = reviewer.commit(review)
            warn(committed_line(sha), "")
    elif review.is_finished:
        warn("No run has changed. Keep this with --accept, or with --commit.", "")
    if as_json:
        print_json(review_payload(review, plan, accepted=stored, commit=sha))


def _agrees_to_calls() -> bool:
    """With no terminal there is no one to ask."""
    return not options.has_terminal() or click.confirm("Go on?", err=True)
