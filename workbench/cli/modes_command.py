import click

from workbench.cli import options


@click.command("modes")
@click.argument("run", shell_complete=options.runs)
@options.baseline
@click.option(
    "--rename", nargs=2, metavar="OLD NEW", help="In every run of its suite. A name in use merges the two."
)
@options.as_json
def command(run: str, baseline: str | None, rename: tuple[str, str] | None, as_json: bool) -> None:
    """Count a run's failure modes, or rename one."""
    from workbench.report.payloads.explanation import modes_payload
    from workbench.report.printer import print_json
    from workbench.report.why.printing import print_modes
    from workbench.tasks.choosing import choose_runs
    from workbench.tasks.marking import ModeBook, modes_of
    from workbench.tasks.workspaces import find_workspace

    chosen_runs = choose_runs(find_workspace(), run, baseline)
    if rename:
        ModeBook(chosen_runs.workspace, chosen_runs.opened).rename(*rename)
    modes = modes_of(chosen_runs.report())
    if as_json:
        print_json(modes_payload(modes))
    else:
        print_modes(modes)
