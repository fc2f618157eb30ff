from typing import TYPE_CHECKING

import click

from workbench.cli import options as flags

if TYPE_CHECKING:
    from workbench.tasks.choosing import CompareOptions, ImportOptions


@click.command("compare")
@click.argument("run", shell_complete=flags.runs)
@flags.baseline
@flags.comparing
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "junit"]),
    default="text",
    help="How to print it.",
)
@flags.importing
@flags.as_json
def command(
    run: str,
    baseline: str | None,
    options: "CompareOptions",
    form: str,
    imports: "ImportOptions",
    as_json: bool,
) -> int:
    """Better, worse, or can't tell: the verdict against a baseline."""
    from workbench.report.junit import comparison_junit
    from workbench.report.markdown import comparison_markdown
    from workbench.report.payloads.comparison import comparison_payload
    from workbench.report.printer import print_json, warn_all, write_out
    from workbench.report.text import print_report
    from workbench.tasks.choosing import report_for_verdict
    from workbench.tasks.workspaces import find_workspace

    if as_json and form != "text":
        raise click.UsageError(f"--json cannot go with --format {form}.")
    report = report_for_verdict(find_workspace(), run, baseline, imports, options)
    if as_json:
        print_json(comparison_payload(report))
        warn_all(report.notes)
    elif form == "markdown":
        write_out(comparison_markdown(report))
    elif form == "junit":
        write_out(comparison_junit(report))
    else:
        print_report(report)
    return report.comparison_exit_code
