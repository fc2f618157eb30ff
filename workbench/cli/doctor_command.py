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
    from workbench.report.health import health_lines
    from workbench.report.payloads.health import doctor_payload
    from workbench.report.printer import Printer, print_json
    from workbench.tasks.doctor import examine_suites
    from workbench.tasks.workspaces import require_workspace

    examined = examine_suites(require_workspace(), suite, promote=promote)
    if as_json:
        print_json(doctor_payload(examined, promoted=promote))
    else:
        for health in examined:
            Printer().lines(health_lines(health, promoted=promote))
