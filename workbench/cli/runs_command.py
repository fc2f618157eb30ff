import click

from workbench.cli import options


@click.command("runs")
@click.option(
    "--leaderboard", "ranked", is_flag=True, help="Rank by mean, within groups that are comparable."
)
@options.as_json
def command(ranked: bool, as_json: bool) -> None:
    """List the stored runs."""
    from workbench.report.payloads.listing import runs_payload
    from workbench.report.printer import Printer, print_json, warn_all
    from workbench.report.runs import NO_RUNS, are_all_simulated, run_grid
    from workbench.tasks.listing import RunLister
    from workbench.tasks.workspaces import require_workspace

    lister = RunLister(require_workspace())
    runs = lister.list_runs()
    groups = [runs.entries]
    if ranked:
        groups = lister.leaderboard(runs)
    warn_all(runs.problems)
    if as_json:
        print_json(runs_payload(runs, leaderboard=groups if ranked else None))
        return
    out = Printer()
    for group in groups:
        out.grid(run_grid(group, with_ids=out.width >= 120))
        if are_all_simulated(group):
            out.line("All of these are simulated.")
    out.line()
    if runs.entries:
        out.line("Means alone cannot say which run is better; `workbench compare` and `history` can.")
    else:
        out.line(NO_RUNS)
