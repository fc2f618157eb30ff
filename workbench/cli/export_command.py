from pathlib import Path
from typing import TYPE_CHECKING

import click

from workbench.cli import options

if TYPE_CHECKING:
    from workbench.exchange.imported import ImportOptions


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
    from workbench.cli.output import table_form, write_table
    from workbench.exchange.export import export_runs
    from workbench.report.markdown import triage_markdown
    from workbench.tasks.open_run import open_runs
    from workbench.tasks.run_report import choose_runs
    from workbench.tasks.triaging import Marks
    from workbench.workspace.root import find_workspace

    workspace, form = find_workspace(), table_form(output, form)
    references = [name for name in (baseline, run) if name]
    if form == "triage":
        report = choose_runs(workspace, run, baseline, imports).read()
        text = triage_markdown(report, Marks(report.run))
    else:
        runs = [source.run for name in references for source in open_runs(workspace, name, imports)]
        text = export_runs(runs, form)
    files = [Path(spelling) for name in references for spelling in (name, name.rpartition("#")[0])]
    write_table(text, form, output, [file for file in files if file.is_file()])
