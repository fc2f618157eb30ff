"""The rows of the Runs screen: a heading for each suite, and each run with its verdict."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from rich.text import Text

from workbench.errors import counted
from workbench.records.manifest import NATIVE
from workbench.report.charts import trend
from workbench.report.grid import Column, Grid, Heading, name_width
from workbench.report.runs import STATES, commit_label, trial_warnings
from workbench.report.safe import safe
from workbench.report.standing import STANDING_WIDTH, reach_of, standing_bar, standing_text
from workbench.report.styles import ACCENT, MUTED, OUTCOMES, WARN, age, counts_text, dollars, dotted, number
from workbench.report.verdict import provenance, scope_words
from workbench.tasks.run_order import RankedRun, SuiteGroup

_BAR_WIDTH = 17
_TREND_WIDTH = 12
_STATUS_FROM = 100
_KEY_HINTS = {"live": "x stops it", "stopped": "r resumes it", "interrupted": "r resumes it"}


def runs_grid(
    groups: Sequence[SuiteGroup], marked: str | None, selected: Collection[str], width: int
) -> Grid[Any]:
    """`marked` is the id of the run that was chosen as everyone's baseline."""
    runs = [run for group in groups for run in group.runs]
    manifests = [run.entry.run.manifest for run in runs]
    reach = reach_of(run.standing for run in runs)
    said_simulated = {group.suite for group in groups if _is_all_simulated(group)}
    is_narrow = width < _STATUS_FROM
    columns = [
        Column("  Run", 2 + name_width([each.name for each in manifests], most=15 if is_narrow else 20)),
        Column("Verdict, Δ and 95% CI", STANDING_WIDTH, grow=1 if is_narrow else 0),
        Column("", _BAR_WIDTH, from_width=150),
        Column("Mean", 5, right=True),
        Column("Per trial", 9, right=True),
        Column("Age", 6, right=True, from_width=90),
        Column(
            "Model", name_width([each.model or "" for each in manifests], least=5, most=18), from_width=130
        ),
        Column("Git", 8, from_width=115),
        Column("Status and note", 4, grow=1, from_width=_STATUS_FROM - 4),
    ]

    def cells(run: RankedRun) -> list[Text]:
        listed = run.entry.run
        style = MUTED if run.standing and run.standing.refusal else ""
        says_simulated = listed.is_simulated and run.entry.suite_name not in said_simulated
        status = dotted(*_status(run, says_simulated=says_simulated))
        verdict = _verdict(run, is_marked=listed.id == marked)
        if is_narrow and says_simulated:
            verdict = Text.assemble(("sim ", WARN), verdict)
        return [
            Text.assemble(_sign(run, marked, selected), safe(listed.manifest.name, style or "bold")),
            verdict,
            standing_bar(run.standing, reach, _BAR_WIDTH),
            Text(number(listed.summary.mean), style),
            Text("–" if run.cost is None else dollars(run.cost), style),
            Text(age(listed.manifest.created), MUTED),
            safe(listed.manifest.model or "–", MUTED),
            safe(commit_label(listed.manifest), MUTED),
            status,
        ]

    def key(item: RankedRun | Heading) -> object:
        return item.entry.run.id if isinstance(item, RankedRun) else None

    items: list[RankedRun | Heading] = []
    for group in groups:
        items += [_heading(group), *group.runs]
    return Grid(columns, items, cells, key)


def detail_lines(run: RankedRun) -> list[Text]:
    """The most needed first, since a short terminal shows only two."""
    listed = run.entry.run
    lines = [_detail(run)]
    if listed.note:
        lines.append(safe(listed.note, "italic"))
    return [*lines, dotted(Text(age(listed.manifest.created), MUTED), provenance(listed.manifest))]


def _is_all_simulated(group: SuiteGroup) -> bool:
    return all(run.entry.run.is_simulated for run in group.runs)


def _heading(group: SuiteGroup) -> Heading:
    parts = [safe(group.suite or "no suite", f"bold {ACCENT}"), Text(counted(len(group.runs), "run"), MUTED)]
    if _is_all_simulated(group):
        parts.append(Text("simulated", WARN))
    baselines = {run.entry.baseline.id: run.entry.baseline for run in group.runs if run.entry.baseline}
    if len(baselines) == 1:
        [baseline] = baselines.values()
        parts.append(safe(f"vs {baseline.manifest.name}", MUTED))
    if len(group.trend) > 1:
        ends = f" {number(group.trend[0])} → {number(group.trend[-1])}"
        parts.append(Text.assemble(("means ", MUTED), trend(group.trend, _TREND_WIDTH), (ends, MUTED)))
    return Heading(dotted(*parts))


def _sign(run: RankedRun, marked: str | None, selected: Collection[str]) -> Text:
    run_id = run.entry.run.id
    if run_id in selected:
        return Text("✓ ", f"bold {ACCENT}")
    if run_id == marked:
        return Text("◆ ", ACCENT)
    return Text("★ " if run.entry.pinned else "  ", ACCENT)


def _verdict(run: RankedRun, *, is_marked: bool) -> Text:
    entry = run.entry
    listed = entry.run
    standing = run.standing
    if listed.state == "live":
        progress = Text(
            f"● live {listed.summary.counts.landed:,}/{listed.summary.planned:,}", STATES["live"][1]
        )
        is_settled = standing is not None and standing.outcome in ("alarm", "refused")
        return dotted(progress, standing_text(standing) if standing and is_settled else None)
    if standing and (entry.baseline or standing.outcome != "no-baseline"):
        return standing_text(standing)
    if entry.baseline:
        return Text("…", MUTED)
    if is_marked:
        return Text("◆ baseline", f"bold {ACCENT}")
    if entry.pinned:
        return Text("★ pinned", ACCENT)
    if listed.summary.counts.unscored:
        return Text(f"{OUTCOMES['unscored'][0]} unscored", MUTED)
    return dotted(Text("no baseline", MUTED), Text(*STATES[listed.state]) if listed.state in STATES else None)


def _status(run: RankedRun, *, says_simulated: bool) -> Iterator[Text]:
    listed = run.entry.run
    if says_simulated:
        yield Text("simulated", WARN)
    if listed.state in STATES and listed.state != "live":
        yield Text(*STATES[listed.state])
    yield from trial_warnings(run.entry)
    rounds = listed.manifest.rounds
    if rounds and rounds.saved:
        yield Text(f"{rounds.run} of {rounds.planned} rounds", MUTED)
    yield safe(listed.note, "italic")


def _detail(run: RankedRun) -> Text:
    entry = run.entry
    listed = entry.run
    standing = run.standing
    counts = counts_text(listed.summary.counts, listed.summary.planned)
    if standing and standing.problem:
        return safe(standing.problem, WARN)
    if listed.state in _KEY_HINTS and listed.manifest.source == NATIVE:
        return dotted(Text(_KEY_HINTS[listed.state], ACCENT), counts)
    if listed.summary.counts.unscored:
        return dotted(counts, Text("enter reads them · G grades them", ACCENT))
    if entry.baseline is None or standing is None:
        return counts
    name = entry.baseline.manifest.name
    if standing.refusal:
        return safe(f"Cannot be compared with {name}: {standing.refusal}. Enter gives the remedy.", WARN)
    if estimate := standing.estimate:
        return dotted(
            counts, safe(f"vs {name}, for {scope_words(estimate.scope)} ({estimate.method})", MUTED)
        )
    return counts
