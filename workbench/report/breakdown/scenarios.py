"""The table of scenarios, and that of their failures by criterion."""

from collections.abc import Callable, Sequence

from rich.text import Text

from workbench.compare.pairing import ScenarioPair
from workbench.report.grid import Column, Grid, name_width
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, BAD, MUTED, WARN, delta_text, number, trial_signs
from workbench.tasks.run_report import RunReport
from workbench.triage.failures import FailureGroup
from workbench.triage.scenarios import has_regressed

_GUARDRAIL_SIGN = "! "
_MEASURED_NAMES = 500


def scenario_grid(
    report: RunReport, pairs: Sequence[ScenarioPair], cause_of: Callable[[str], str | None]
) -> Grid[ScenarioPair]:
    columns = [Column("Scenario", _name_column_width(report))]
    if report.has_deltas:
        columns += [Column("Base", 6, right=True), Column("Cand", 6), Column("Δ", 4, right=True)]
    else:
        columns += [Column("Trials", 6), Column("Mean", 4, right=True)]
    columns += [Column("Tags", 22, from_width=140), Column("First failing reason", 10, grow=1)]

    def cells(pair: ScenarioPair) -> list[Text]:
        row = [Text.assemble((_sign(pair), WARN), safe(pair.id))]
        if report.has_deltas:
            row += [trial_signs(pair.baseline), trial_signs(pair.candidate), delta_text(pair.delta, 0)]
        else:
            row += [trial_signs(pair.candidate), Text(number(pair.mean, 0))]
        row += [safe(", ".join(pair.tags), MUTED), _reason(report, pair, cause_of(pair.id))]
        return row

    empty = "No scenario matches. Escape clears the filter."
    return Grid(columns, pairs, cells, key=lambda pair: pair.id, empty=empty)


def failure_grid(report: RunReport, groups: Sequence[FailureGroup]) -> Grid[FailureGroup]:
    columns = [
        Column("Failed criterion", name_width([group.criterion for group in groups], least=16)),
        Column("Trials", 6, right=True),
    ]
    if report.has_deltas:
        columns.append(Column("Base", 4, right=True))
    columns += [Column("Scenarios", 9, right=True), Column("For example", 10, grow=1)]

    def cells(group: FailureGroup) -> list[Text]:
        row = [safe(group.criterion), Text(f"{group.trials:,}", BAD)]
        if report.has_deltas:
            row.append(Text(f"{group.baseline_trials:,}", MUTED))
        row += [Text(f"{len(group.scenarios):,}"), safe(group.example)]
        return row

    return Grid(columns, groups, cells, key=lambda group: group.criterion, empty="No trial has failed.")


def _name_column_width(report: RunReport) -> int:
    """Measured on the whole run, so that a filter does not move the columns."""
    names = [_sign(pair) + pair.id for pair in report.pairing.pairs[:_MEASURED_NAMES]]
    return name_width(names, most=26)


def _sign(pair: ScenarioPair) -> str:
    if pair.guardrail:
        return _GUARDRAIL_SIGN
    return ""


def _reason(report: RunReport, pair: ScenarioPair, cause: str | None) -> Text:
    cell = Text()
    if cause:
        cell.append(f"[{cause}] ", ACCENT)
    if report.has_deltas and not has_regressed(pair):
        return cell.append(safe(pair.reason, MUTED))
    return cell.append(safe(pair.reason))
