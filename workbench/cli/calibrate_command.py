from pathlib import Path

import click

from workbench.cli import options


@click.command("calibrate")
@click.argument("suite", required=False, shell_complete=options.suites)
@click.option("--rubric", help="Only this rubric.")
@click.option(
    "--judge",
    "judges",
    multiple=True,
    help="A judge's model; repeat it to set judges side by side. With --table, a column.",
)
@click.option(
    "--repeats",
    type=click.IntRange(min=2),
    help="Grade the same traces this often, to measure the judge's noise.",
)
@click.option(
    "--min-kappa", type=click.FloatRange(-1, 1), help="Exit 1 below this kappa, and 2 if it is unmeasured."
)
@click.option(
    "--table",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="Take verdicts and labels from this file.",
)
@click.option("--human", metavar="COLUMN", help="With --table: the column of labels.")
@click.option("--held-out", is_flag=True, help="List the disagreements on held-out labels too.")
@options.as_json
def command(
    suite: str | None,
    rubric: str | None,
    judges: tuple[str, ...],
    repeats: int | None,
    min_kappa: float | None,
    table: Path | None,
    human: str | None,
    held_out: bool,
    as_json: bool,
) -> int:
    """Measure the judge against the labels."""
    from workbench.report.calibration import changes_warnings, gate_warning, print_reports, table_lines
    from workbench.report.payloads.grading import suite_calibration_payload, table_calibration_payload
    from workbench.report.printer import Printer, print_json, warn
    from workbench.report.progress import progress_bar
    from workbench.tasks.calibrating import CalibrationRequest, calibrate_suite, calibrate_table
    from workbench.tasks.workspaces import require_workspace

    if bool(table) != bool(human) or (table and len(judges) != 1):
        raise click.UsageError("--table goes with one --human column and one --judge column.")
    if table and human:
        of_table = calibrate_table(table, human, judges[0], min_kappa)
        exit_code = of_table.exit_code
        if as_json:
            print_json(table_calibration_payload(of_table))
        else:
            Printer().lines(table_lines(of_table))
    else:
        workspace = require_workspace()
        request = CalibrationRequest(rubric=rubric, judges=judges, repeats=repeats or 0)
        with progress_bar() as bar:
            of_suite = calibrate_suite(workspace, suite, request, min_kappa, bar.set)
        exit_code = of_suite.exit_code
        if as_json:
            print_json(suite_calibration_payload(of_suite))
        else:
            print_reports(of_suite, with_held_out=held_out)
        for warning in changes_warnings(of_suite, min_kappa):
            warn(warning)
    if exit_code:
        warn(gate_warning(exit_code, min_kappa))
    return exit_code
