from typing import TYPE_CHECKING

import click

from workbench.cli import options as flags

if TYPE_CHECKING:
    from workbench.tasks.choosing import CompareOptions, ImportOptions


@click.command("explain")
@click.argument("run", shell_complete=flags.runs)
@flags.baseline
@flags.comparing
@flags.importing
@flags.as_json
def command(
    run: str, baseline: str | None, options: "CompareOptions", imports: "ImportOptions", as_json: bool
) -> int:
    """Why a run differs from its baseline, and what is only noise."""
    from workbench.report.payloads.explanation import explanation_payload
    from workbench.report.printer import print_json, warn_all
    from workbench.report.why.printing import print_explanation
    from workbench.tasks.choosing import report_for_verdict
    from workbench.tasks.explaining import explain_to_end
    from workbench.tasks.workspaces import find_workspace

    explanation = explain_to_end(report_for_verdict(find_workspace(), run, baseline, imports, options))
    if as_json:
        print_json(explanation_payload(explanation))
        warn_all(explanation.findings.notes)
    else:
        print_explanation(explanation)
    return explanation.exit_code
