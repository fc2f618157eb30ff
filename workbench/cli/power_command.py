from typing import TYPE_CHECKING

import click

from workbench.cli import options as flags

if TYPE_CHECKING:
    from workbench.compare.gate import CompareOptions
    from workbench.exchange.imported import ImportOptions


@click.command("power")
@click.argument("run", shell_complete=flags.runs)
@flags.baseline
@click.option(
    "--effect",
    type=click.FloatRange(0, 100, min_open=True),
    default=3.0,
    metavar="POINTS",
    help="The change to detect; 3 by default.",
)
@flags.comparing
@flags.importing
@flags.as_json
def command(
    run: str,
    baseline: str | None,
    effect: float,
    options: "CompareOptions",
    imports: "ImportOptions",
    as_json: bool,
) -> int:
    """What the suite can detect, and what would detect less."""
    from workbench.report import breakdown, verdict
    from workbench.report.payloads import comparison_payload, power_payload
    from workbench.report.printer import Printer, print_json
    from workbench.report.text import print_report
    from workbench.tasks.run_report import choose_runs
    from workbench.workspace.root import find_workspace

    report = choose_runs(find_workspace(), run, baseline, imports, options).needing_its_pin().read()
    if baseline and not report.has_deltas:
        print_json(comparison_payload(report)) if as_json else print_report(report)
        return 2
    power = report.power(effect)
    if as_json:
        print_json(power_payload(power))
    else:
        out = Printer()
        out.lines([verdict.title(report), "", *power.sentences])
        out.grid(breakdown.power_grid(power))
        out.lines(["", "All figures are approximate, for 80% power at the 5% level."])
    return 0
