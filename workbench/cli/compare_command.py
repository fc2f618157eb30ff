from pathlib import Path
from typing import TYPE_CHECKING

import click

from workbench.cli import options as flags

if TYPE_CHECKING:
    from workbench.tasks.choosing import CompareOptions, ImportOptions


@click.command("compare")
@click.argument("run", shell_complete=flags.runs)
@click.argument("more", nargs=-1, shell_complete=flags.runs)
@flags.baseline
@flags.comparing
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "junit", "html"]),
    default="text",
    help="How to print it.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the Markdown, JUnit or HTML to a file.",
)
@flags.importing
@flags.as_json
def command(
    run: str,
    more: tuple[str, ...],
    output: Path | None,
    baseline: str | None,
    options: "CompareOptions",
    form: str,
    imports: "ImportOptions",
    as_json: bool,
) -> int:
    """Better, worse, or can't tell: the verdict against a baseline.

    With several runs, each is a candidate, and the verdicts are corrected for their number.
    """
    from workbench.cli.output import show_comparisons, write_table
    from workbench.report.documents import comparison_document
    from workbench.tasks.candidates import Candidates, choose_candidates
    from workbench.tasks.exporting import exported_files
    from workbench.tasks.workspaces import find_workspace

    if as_json and form != "text":
        raise click.UsageError(f"--json cannot go with --format {form}.")
    if output and form == "text":
        raise click.UsageError("--output needs --format html, markdown or junit.")
    references = [run, *more]
    candidates = Candidates(choose_candidates(find_workspace(), references, baseline, imports, options))
    if form == "text":
        show_comparisons(candidates, as_json=as_json)
    else:
        inputs = [file for reference in references for file in exported_files(reference, baseline)]
        write_table(comparison_document(candidates, form), form, output, inputs)
    return candidates.comparison_exit_code
