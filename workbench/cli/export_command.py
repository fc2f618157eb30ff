from pathlib import Path
from typing import TYPE_CHECKING

import click

from workbench.cli import options

if TYPE_CHECKING:
    from workbench.tasks.open_run import ImportOptions


@click.command("export")
@click.argument("run", shell_complete=options.runs)
@click.option(
    "--baseline",
    metavar="RUN",
    shell_complete=options.runs,
    help="Export the comparison: this run, then RUN.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["csv", "jsonl", "triage"]),
    help="triage is the marks, as Markdown.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write a file, not standard output.",
)
@options.importing
def command(
    run: str, baseline: str | None, form: str | None, output: Path | None, imports: "ImportOptions"
) -> None:
    """Write a run or a comparison as a table that imports back."""
    from workbench.cli.output import write_table
    from workbench.report.triage_export import triage_markdown
    from workbench.tasks.choosing import choose_runs
    from workbench.tasks.exporting import exported_files, score_table, table_form
    from workbench.tasks.workspaces import find_workspace

    workspace = find_workspace()
    form = table_form(output, form)
    if form == "triage":
        report = choose_runs(workspace, run, baseline, imports).report()
        text = triage_markdown(report)
    else:
        text = score_table(workspace, run, baseline, imports, form)
    write_table(text, form, output, exported_files(run, baseline))
