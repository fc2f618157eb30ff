import click

from workbench.cli import options


@click.command("doctor")
@click.argument("suite", required=False, shell_complete=options.suites)
@click.option(
    "--promote", is_flag=True, help="Make the saturated scenarios guardrails, in the suite's files."
)
@options.as_json
def command(suite: str | None, promote: bool, as_json: bool) -> None:
    """Find faults of the suite itself, from its files and its runs."""
    from dataclasses import asdict

    from workbench.health.doctor import examine
    from workbench.report.health import health_lines
    from workbench.report.printer import Printer, print_json
    from workbench.system.loop import run_to_end
    from workbench.workspace.edit_suite import promote_to_guardrails
    from workbench.workspace.load_suite import load_suite
    from workbench.workspace.root import require_workspace

    workspace = require_workspace()
    folders = [workspace.suite_folder(name) for name in ([suite] if suite else workspace.suite_names())]
    examined = [run_to_end(examine(workspace, load_suite(folder))) for folder in folders]
    for health in examined if promote else ():
        promote_to_guardrails(health.suite.folder, health.saturated)
    if as_json:
        findings = [
            asdict(finding) | {"suite": health.suite.name}
            for health in examined
            for finding in health.findings
        ]
        print_json(
            {
                "findings": findings,
                "promoted": [name for health in examined if promote for name in health.saturated],
            }
        )
    else:
        Printer().lines(line for health in examined for line in health_lines(health, promote))
