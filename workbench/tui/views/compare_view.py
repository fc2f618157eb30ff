"""Everything that the Compare screen shows at one moment. It is made off the screen's thread."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from rich.text import Text

from workbench.compare.advice import SMALL_EFFECT
from workbench.compare.pairing import ScenarioPair
from workbench.errors import WorkbenchError, counted
from workbench.report import breakdown, verdict
from workbench.report.charts import meter, trail
from workbench.report.grid import Grid
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, GOOD, MUTED, WARN, counts_text, dotted, duration
from workbench.tasks.pace import Pace
from workbench.tasks.run_report import RunReport
from workbench.tasks.triaging import Marks
from workbench.triage.scenarios import ScenarioFilter, group_failures, select

TABS = ("Scenarios", "Failures", "Tags", "Criteria", "Speed", "Power", "Notes")
_MOST_ALARMS = 2


@dataclass
class CompareView:
    report: RunReport
    selection: ScenarioFilter
    tab: str
    pairs: list[ScenarioPair]
    status: Text
    summary: list[Text]
    under_chart: list[Text]
    progress: Text
    advice: list[Text]
    notes: int
    grid: Grid[Any] | None = None
    caption: list[Text] = field(default_factory=list)
    """Above the table, or in its place."""


def compare_view(
    report: RunReport, tab: str, selection: ScenarioFilter, marks: Marks, pace: Pace
) -> CompareView:
    pairs = select(report.pairing, selection)
    failing = [pair for pair in report.pairing.pairs if pair.needs_triage]
    triaged = sum(marks.cause(pair.id) is not None for pair in failing)
    view = CompareView(
        *(report, selection, tab, pairs),
        status=_status(report, pace),
        summary=list(_summary(report, pace)),
        notes=len(report.notes),
        under_chart=list(_under_chart(report)),
        advice=[safe(advice)] if report.comparison and (advice := report.comparison.advice) else [],
        progress=Text(f"{triaged:,} of {len(failing):,} triaged" if failing else "", MUTED),
    )
    report.pairing.worst_clusters  # noqa: B018 - cached here, so that the screen need not sort
    _fill_tab(view, marks)
    return view


def _fill_tab(view: CompareView, marks: Marks) -> None:
    report, comparison = view.report, view.report.comparison
    match view.tab:
        case "Scenarios":
            view.grid, view.caption = (
                breakdown.scenario_grid(report, view.pairs, marks.cause),
                _filters(view),
            )
        case "Failures":
            view.grid, view.caption = (
                breakdown.failure_grid(report, group_failures(view.pairs)),
                _filters(view),
            )
        case "Tags":
            view.grid = breakdown.tag_grid(report)
        case "Criteria":
            view.grid, view.caption = breakdown.criterion_grid(report), breakdown.reliability_lines(report)
        case "Speed":
            view.grid, view.caption = breakdown.speed_grid(report), [breakdown.spend_line(report)]
            view.caption += (
                [Text(comparison.speed.note, MUTED)]
                if comparison and comparison.speed and view.grid.items
                else []
            )
        case "Power":
            try:
                power = report.power(SMALL_EFFECT)
                view.grid, view.caption = breakdown.power_grid(power), [Text(" ".join(power.sentences))]
            except WorkbenchError as error:
                view.caption = [safe(str(error), MUTED)]
        case _:
            view.caption = list(_notes(report))


def _status(report: RunReport, pace: Pace) -> Text:
    landed, planned = report.counts.landed, report.run.planned
    if report.state == "live":
        left = "" if pace.seconds_left is None else f" · {duration(pace.seconds_left)} left"
        return Text.assemble(("● live ", f"bold {GOOD}"), f"{landed:,}/{planned:,}", (left, MUTED))
    if report.is_live:
        return Text("● baseline live", f"bold {GOOD}")
    return Text("" if report.state == "finished" else f"■ {report.state} {landed:,}/{planned:,}", WARN)


def _summary(report: RunReport, pace: Pace) -> Iterator[Text]:
    narrowing = trail(pace.half_widths, 10) if len(pace.half_widths) > 1 and report.is_live else ""
    yield Text.assemble(verdict.headline(report), "  ", narrowing)
    if report.comparison and report.comparison.estimate:
        yield verdict.figures(report.comparison)
    elif report.is_live:
        yield meter(report.counts.landed / max(1, report.run.planned), 40, ACCENT)


def _under_chart(report: RunReport) -> Iterator[Text]:
    yield counts_text(report.counts, report.run.planned)
    if (before := report.baseline) and before.counts.graded < before.planned:
        yield Text.assemble(("baseline: ", MUTED), counts_text(before.counts, before.planned))
    yield from map(verdict.alarm_line, report.alarms[:_MOST_ALARMS])
    if more := report.alarms[_MOST_ALARMS:]:
        yield Text(f"… and {counted(len(more), 'more alarm')}, at the top of the table", WARN)


def _filters(view: CompareView) -> list[Text]:
    selection = view.selection
    cluster = next(
        (c.name for c in view.report.pairing.clusters if selection.cluster and c.holds(selection.cluster)),
        None,
    )
    parts = {
        "": selection.state,
        "cluster ": cluster,
        "tag ": selection.tag,
        "failed ": selection.criterion,
        "/": selection.text,
    }
    shown = [safe(f"{name}{value}", ACCENT) for name, value in parts.items() if value]
    if shown:
        shown += [
            Text(f"{len(view.pairs):,} of {len(view.report.pairing.pairs):,}", MUTED),
            Text("esc clears", MUTED),
        ]
    if selection.order != ScenarioFilter().order:
        shown.append(Text(f"by {selection.order}", ACCENT))
    return [dotted(*shown)] if shown else []


def _notes(report: RunReport) -> Iterator[Text]:
    for role, run in (("baseline ", report.baseline), ("candidate", report.run)):
        if run:
            yield Text.assemble(f"{role} ", verdict.provenance(run.manifest))
    method = [verdict.method_line(report.comparison)] if report.comparison else []
    for note in filter(None, [*verdict.problems(report), *method, *report.notes]):
        yield Text.assemble(("• ", MUTED), safe(note))
