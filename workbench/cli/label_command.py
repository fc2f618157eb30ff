from pathlib import Path
from typing import Any

import click

from workbench.cli import options


@click.command("label")
@click.argument("suite", required=False, shell_complete=options.suites)
@click.option("--rubric", help="Only this rubric.")
@click.option("--author", help="Whose labels these are; git's user.name by default.")
@click.option(
    "--run", "runs", multiple=True, metavar="RUN", shell_complete=options.runs, help="Sample these runs only."
)
@click.option(
    "--reconfirm", "mode", flag_value="reconfirm", help="Ask again for labels given under an older wording."
)
@click.option(
    "--second-opinion", "mode", flag_value="second-opinion", help="Label what others have labelled."
)
@click.option(
    "--import",
    "source",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="Add the labels of a CSV or JSONL file.",
)
@click.option(
    "--export",
    "target",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the labels as CSV or JSONL.",
)
@options.columns
@options.as_json
def command(
    suite: str | None,
    rubric: str | None,
    author: str | None,
    runs: tuple[str, ...],
    mode: Any,
    source: Path | None,
    target: Path | None,
    columns: dict[str, str],
    as_json: bool,
) -> None:
    """Label traces by hand, blind to the judge's verdict."""
    from workbench.calibration.label_tables import export_labels, import_labels
    from workbench.calibration.queue import LabelQueue, default_author
    from workbench.cli.output import table_form, write_table
    from workbench.report.printer import Printer, print_json
    from workbench.tasks.open_run import open_run
    from workbench.tasks.own_files import check_output
    from workbench.workspace.load_suite import load_suite
    from workbench.workspace.root import require_workspace

    workspace = require_workspace()
    loaded = load_suite(workspace.suite_folder(suite))
    author = author or default_author(workspace)
    if source and target:
        check_output(target, [source])  # Before the import, so that a refusal changes nothing.
    if source:
        added, left = import_labels(loaded, source, author, rubric, columns)
        if as_json:
            print_json({"added": added, "left_out": left})
        else:
            Printer().line(f"Added {added:,} labels; {left:,} rows had none, or were there already.")
    if target:
        write_table(export_labels(loaded, table_form(target)), table_form(target), target)
    if not (source or target):
        from workbench.tui.app import WorkbenchApp

        queue = LabelQueue(
            workspace,
            loaded,
            author,
            rubric,
            mode or "new",
            [open_run(workspace, run).run for run in runs],
        )
        options.require_terminal("--import and --export")
        WorkbenchApp.labelling(workspace, queue).launch()
