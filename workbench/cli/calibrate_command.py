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
@options.as_json
def command(
    suite: str | None,
    rubric: str | None,
    judges: tuple[str, ...],
    repeats: int | None,
    min_kappa: float | None,
    table: Path | None,
    human: str | None,
    as_json: bool,
) -> int:
    """Measure the judge against the labels."""
    from workbench.calibration.calibrate import CalibrationRequest, calibrate, gate
    from workbench.calibration.label_tables import table_agreement
    from workbench.report import calibration as shown
    from workbench.report.payloads import agreement_payload, report_payload
    from workbench.report.printer import Printer, print_json, warn
    from workbench.report.progress import progress_bar
    from workbench.system.loop import run_to_end
    from workbench.workspace.load_suite import load_suite
    from workbench.workspace.root import require_workspace

    if bool(table) != bool(human) or (table and len(judges) != 1):
        raise click.UsageError("--table goes with one --human column and one --judge column.")
    if table and human:
        result = table_agreement(table, human, judges[0])
        code = gate([result.agreement], min_kappa)
        if as_json:
            print_json(
                (agreement_payload(result.agreement) or {}) | {"left_out": result.left_out, "exit_code": code}
            )
        else:
            Printer().lines(
                [
                    *shown.agreement_lines(result.agreement, 3),
                    f"{result.left_out:,} rows lack a verdict or a label.",
                ]
            )
    else:
        workspace = require_workspace()
        loaded = load_suite(workspace.suite_folder(suite))
        with progress_bar() as bar:
            reports = run_to_end(
                calibrate(workspace, loaded, CalibrationRequest(rubric, judges, repeats or 0), bar.set)
            )
        code = gate([report.for_gate for report in reports], min_kappa)
        if as_json:
            print_json({"reports": [report_payload(report) for report in reports], "exit_code": code})
        else:
            shown.print_reports(reports)
    if code:
        warn(
            f"Kappa is {'below' if code == 1 else 'unmeasured, so it may be below'} --min-kappa {min_kappa}."
        )
    return code
