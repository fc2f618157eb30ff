"""A suite's history as a table, with the moves of its pin and the breaks in it."""

from collections.abc import Iterator
from datetime import datetime
from shlex import quote
from typing import Any

from rich.text import Text

from workbench.errors import counted
from workbench.report.grid import Column, Grid, Heading, name_width
from workbench.report.runs import commit_label
from workbench.report.safe import safe
from workbench.report.standing import STANDING_WIDTH, reach_of, standing_bar, standing_text
from workbench.report.styles import ACCENT, BAD, GOOD, MUTED, WARN, dollars, number, points_interval, signed
from workbench.report.verdict import about_sentence, verdict_badge
from workbench.tasks.history import History, HistoryEntry

_BAR_WIDTH = 17
_SINCE_SIGNS = {"regression": ("▼", BAD), "improvement": ("▲", GOOD)}


def history_title(history: History) -> Text:
    title = Text.assemble(
        safe(history.suite, f"bold {ACCENT}"), f"  {counted(len(history.entries), 'run')}, oldest first"
    )
    if history.left_out:
        title.append(f", after {history.left_out:,} more", MUTED)
    simulated = sum(entry.run.is_simulated for entry in history.entries)
    if simulated:
        title.append(
            "  simulated" if simulated == len(history.entries) else f"  {simulated:,} simulated", WARN
        )
    return title


def history_grid(history: History, width: int) -> Grid[Any]:
    entries = history.entries
    reach = reach_of(entry.standing for entry in entries)
    columns = [
        Column(
            "Run", name_width([entry.run.manifest.name for entry in entries], most=13 if width < 100 else 18)
        ),
        Column("When", 12, from_width=104),
        Column("Git", 8),
        Column("Against its baseline", STANDING_WIDTH),
        Column("", _BAR_WIDTH, from_width=136),
        Column("Mean", 5, right=True, from_width=90),
        Column("First pin", 9, right=True),
        Column("Per trial", 9, right=True, from_width=116),
        Column("Note", 4, grow=1, from_width=150),
    ]

    def cells(entry: HistoryEntry) -> list[Text]:
        manifest = entry.run.manifest
        return [
            safe(manifest.name, "bold"),
            Text(_when(manifest.created), MUTED),
            safe(commit_label(manifest), MUTED),
            standing_text(entry.standing),
            standing_bar(entry.standing, reach, _BAR_WIDTH),
            Text(number(entry.run.summary.mean)),
            _since_first_pin(entry),
            Text("–" if entry.standing.cost is None else dollars(entry.standing.cost)),
            safe(entry.run.note, MUTED),
        ]

    def key(item: HistoryEntry | Heading) -> object:
        return item.run.id if isinstance(item, HistoryEntry) else id(item)

    return Grid(columns, list(_with_events(entries)), cells, key, empty="This suite has no runs yet.")


def summary_line(history: History) -> Text:
    entry = history.added_up
    if entry is None or entry.since_first_pin is None:
        return Text("Each run is set against the baseline that it had at the time.", MUTED)
    since = entry.since_first_pin
    estimate = since.estimate
    said = (
        f" {entry.run.manifest.name} against the first comparable pin, {since.pin.name}: "
        f"{signed(estimate.delta)} points {points_interval(estimate.low, estimate.high)}."
    )
    return Text.assemble(verdict_badge(since.verdict), safe(said))


def history_lines(history: History) -> Iterator[Text]:
    yield summary_line(history)
    entry = history.added_up
    if entry and entry.since_first_pin and entry.since_first_pin.verdict == "regression":
        pin = entry.since_first_pin.pin
        yield safe(f"See why: workbench explain {quote(entry.run.id)} --baseline {quote(pin.id)}")
    estimates = [entry.standing.estimate for entry in history.entries if entry.standing.estimate]
    if estimates:
        yield Text(
            f"{about_sentence(estimates)} Each verdict stands alone, with no correction for their number.",
            MUTED,
        )


def _with_events(entries: list[HistoryEntry]) -> Iterator[HistoryEntry | Heading]:
    """A move of the pin comes before the first run that was made after it."""
    moves = sorted((time, entry.run.manifest.name) for entry in entries for time in entry.pinned_at)
    for entry in entries:
        while moves and moves[0][0] < entry.run.manifest.created:
            yield _move(*moves.pop(0))
        if entry.changed:
            yield Heading(safe(f"╌╌ not comparable with the run before: {entry.changed}", WARN))
        yield entry
    for move in moves:
        yield _move(*move)


def _move(time: str, name: str) -> Heading:
    return Heading(Text.assemble(safe(f"  ★ {name} pinned", ACCENT), (f"  {_when(time)}", MUTED)))


def _since_first_pin(entry: HistoryEntry) -> Text:
    since = entry.since_first_pin
    if since is None:
        return Text()
    sign, style = _SINCE_SIGNS.get(since.verdict, ("◆", MUTED))
    return Text(f"{sign} {signed(since.estimate.delta):>5}", style)


def _when(time: str) -> str:
    return datetime.fromisoformat(time).astimezone().strftime("%b %d %H:%M")
