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
from workbench.store.marks import Marks
from workbench.tasks.pace import Pace
from workbench.tasks.run_report import Reading
from workbench.triage.scenarios import Selection, group_failures, select

TABS = ("Scenarios", "Failures", "Tags", "Criteria", "Speed", "Power", "Notes")
_MOST_ALARMS = 2


@dataclass
class CompareView:
    reading: Reading
    selection: Selection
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


def compare_view(reading: Reading, tab: str, selection: Selection, marks: Marks, pace: Pace) -> CompareView:
    pairs = select(reading.pairing, selection)
    failing = [pair for pair in reading.pairing.pairs if pair.needs_triage]
    triaged = sum(marks.cause(pair.id) is not None for pair in failing)
    view = CompareView(
        *(reading, selection, tab, pairs),
        status=_status(reading, pace),
        summary=list(_summary(reading, pace)),
        notes=len(reading.notes),
        under_chart=list(_under_chart(reading)),
        advice=[safe(advice)] if reading.comparison and (advice := reading.comparison.advice) else [],
        progress=Text(f"{triaged:,} of {len(failing):,} triaged" if failing else "", MUTED),
    )
    reading.pairing.worst_clusters  # noqa: B018 - cached here, so that the screen need not sort
    _fill_tab(view, marks)
    return view


def _fill_tab(view: CompareView, marks: Marks) -> None:
    reading, comparison = view.reading, view.reading.comparison
    match view.tab:
        case "Scenarios":
            view.grid, view.caption = (
                breakdown.scenario_grid(reading, view.pairs, marks.cause),
                _filters(view),
            )
        case "Failures":
            view.grid, view.caption = (
                breakdown.failure_grid(reading, group_failures(view.pairs)),
                _filters(view),
            )
        case "Tags":
            view.grid = breakdown.tag_grid(reading)
        case "Criteria":
            view.grid, view.caption = breakdown.criterion_grid(reading), breakdown.reliability_lines(reading)
        case "Speed":
            view.grid, view.caption = breakdown.speed_grid(reading), [breakdown.spend_line(reading)]
            view.caption += (
                [Text(comparison.speed.note, MUTED)]
                if comparison and comparison.speed and view.grid.items
                else []
            )
        case "Power":
            try:
                power = reading.power(SMALL_EFFECT)
                view.grid, view.caption = breakdown.power_grid(power), [Text(" ".join(power.sentences))]
            except WorkbenchError as error:
                view.caption = [safe(str(error), MUTED)]
        case _:
            view.caption = list(_notes(reading))


def _status(reading: Reading, pace: Pace) -> Text:
    landed, planned = reading.counts.landed, reading.run.planned
    if reading.state == "live":
        left = "" if pace.seconds_left is None else f" · {duration(pace.seconds_left)} left"
        return Text.assemble(("● live ", f"bold {GOOD}"), f"{landed:,}/{planned:,}", (left, MUTED))
    if reading.is_live:
        return Text("● baseline live", f"bold {GOOD}")
    return Text("" if reading.state == "finished" else f"■ {reading.state} {landed:,}/{planned:,}", WARN)


def _summary(reading: Reading, pace: Pace) -> Iterator[Text]:
    narrowing = trail(pace.half_widths, 10) if len(pace.half_widths) > 1 and reading.is_live else ""
    yield Text.assemble(verdict.headline(reading), "  ", narrowing)
    if reading.comparison and reading.comparison.estimate:
        yield verdict.figures(reading.comparison)
    elif reading.is_live:
        yield meter(reading.counts.landed / max(1, reading.run.planned), 40, ACCENT)


def _under_chart(reading: Reading) -> Iterator[Text]:
    yield counts_text(reading.counts, reading.run.planned)
    if (before := reading.baseline) and before.counts.graded < before.planned:
        yield Text.assemble(("baseline: ", MUTED), counts_text(before.counts, before.planned))
    yield from map(verdict.alarm_line, reading.alarms[:_MOST_ALARMS])
    if more := reading.alarms[_MOST_ALARMS:]:
        yield Text(f"… and {counted(len(more), 'more alarm')}, at the top of the table", WARN)


def _filters(view: CompareView) -> list[Text]:
    selection = view.selection
    cluster = next(
        (c.name for c in view.reading.pairing.clusters if selection.cluster and c.holds(selection.cluster)),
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
            Text(f"{len(view.pairs):,} of {len(view.reading.pairing.pairs):,}", MUTED),
            Text("esc clears", MUTED),
        ]
    if selection.order != Selection().order:
        shown.append(Text(f"by {selection.order}", ACCENT))
    return [dotted(*shown)] if shown else []


def _notes(reading: Reading) -> Iterator[Text]:
    for role, run in (("baseline ", reading.baseline), ("candidate", reading.run)):
        if run:
            yield Text.assemble(f"{role} ", verdict.provenance(run.manifest))
    method = [verdict.method_line(reading.comparison)] if reading.comparison else []
    for note in filter(None, [*verdict.problems(reading), *method, *reading.notes]):
        yield Text.assemble(("• ", MUTED), safe(note))
