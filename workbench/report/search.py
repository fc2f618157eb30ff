"""A search's matches and counts, for the command and the screen."""

import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from rich.text import Text

from workbench.errors import counted, listed
from workbench.report.grid import Column, Grid, name_width
from workbench.report.printer import Printer, warn
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, MUTED, OUTCOMES, WARN
from workbench.search.document import Passage
from workbench.search.query import MODE, TAG, TOOL
from workbench.search.text import around, spans_of
from workbench.tasks.searching import Match, Query, RunCount, Search

FOUND = f"bold reverse {WARN}"
_SOURCE_STYLES = {"user": ACCENT, "assistant": "magenta", "call": WARN}
_SOURCE_SIGNS = {"call": "→ ", "result": "← "}
_WIDE = 110
_SHORT_SOURCE = 10
_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_UPDATES = 0.2


def highlighted(text: Text, words: Iterable[str]) -> Text:
    for start, end in spans_of(words, text.plain):
        text.stylize(FOUND, start, end)
    return text


def source_text(passage: Passage, words: Iterable[str] = ()) -> Text:
    style = _SOURCE_STYLES.get(passage.source, MUTED)
    if passage.source in _SOURCE_SIGNS:
        return highlighted(safe(_SOURCE_SIGNS[passage.source] + passage.name, style), words)
    return safe(passage.source, style)


def outcome_sign(match: Match) -> Text:
    return Text(*OUTCOMES.get(match.outcome or "", ("·", MUTED)))


def count_line(counts: Sequence[RunCount], most_runs: int = 5) -> Text:
    """Such as "9 traces: 6 in finetuned, 3 in gpt-4.1". Of two runs both are named, since none is news."""
    line = Text(counted(sum(count.traces for count in counts), "trace"), "bold")
    named = [count for count in counts if count.traces or len(counts) == 2]
    if len(named) == 1:
        return Text.assemble(line, safe(f" in {named[0].name}"))
    return Text.assemble(
        line, safe(": " + listed((f"{count.traces:,} in {count.name}" for count in named), most_runs))
    )


def no_match_message(query: Query, runs: int) -> str:
    if not runs:
        return "There is no run to search."
    message = f"No trace matches in {counted(runs, 'run')}."
    for kind in (TOOL, MODE, TAG):
        if query.has(kind):
            return f"{message} {kind}: takes a whole name, or its beginning with a * after it."
    return message


def prompt_hint(query: Query, matches: Sequence[Match]) -> str:
    """Every trace of a run has the same system prompt, so a word of it inflates the count."""
    in_prompt = sum(match.passage.source == "system" for match in matches)
    if query.sources or not query.terms or not in_prompt:
        return ""
    return f"{in_prompt:,} listed for the system prompt alone; role:agent or role:user leaves it out."


def match_grid(
    matches: Sequence[Match], run_names: Mapping[str, str], query: Query, width: int
) -> Grid[Match]:
    """A narrow screen has the source in the excerpt's column, so that the word stays in view."""
    is_wide = width >= _WIDE
    longest_name = max(12, width // 7)
    names = [run_names[match.run] for match in matches]
    sources = [source_text(match.passage).plain for match in matches]
    columns = [
        Column(
            "Run",
            name_width(names, least=3, most=longest_name + 5),
            from_width=0 if len(run_names) > 1 else _WIDE,
        ),
        Column("Scenario", name_width([match.scenario for match in matches], most=longest_name)),
        Column("Trial", 5, right=True),
        Column("Step", 4, right=True),
        Column(
            "In", name_width(sources, least=4, most=longest_name + 10), from_width=0 if is_wide else _WIDE
        ),
        Column("Match", 10, grow=1),
    ]

    def cells(match: Match) -> list[Text]:
        if is_wide:
            excerpt = _excerpt_cell(match, query, before=width // 8)
        else:
            excerpt = Text.assemble(_short_source(match, query), " ", _excerpt_cell(match, query, before=4))
        return [
            safe(run_names[match.run]),
            safe(match.scenario),
            Text.assemble(f"{match.trial} ", outcome_sign(match)),
            Text(str(match.passage.step or "–"), MUTED),
            source_text(match.passage, query.terms),
            excerpt,
        ]

    return Grid(columns, matches, cells, key=lambda match: (match.run, match.scenario, match.trial))


def _short_source(match: Match, query: Query) -> Text:
    """A tool's name is cut short, unless it is what matched."""
    source = source_text(match.passage, query.terms)
    if query.terms and not source.spans:
        source.truncate(_SHORT_SOURCE, overflow="ellipsis")
    return source


def _excerpt_cell(match: Match, query: Query, before: int) -> Text:
    excerpt = _beside_source(match)
    if spans := spans_of(query.terms, excerpt, most=1):
        excerpt = around(excerpt, spans[0], before, len(excerpt))
    return highlighted(safe(excerpt), query.terms)


def _beside_source(match: Match) -> str:
    """The excerpt, without the name of a call, which stands before it."""
    if match.passage.source == "call":
        return match.excerpt.removeprefix(f"{match.passage.name} ")
    return match.excerpt


def place_line(match: Match, run_name: str, query: Query) -> Text:
    line = Text.assemble(outcome_sign(match), " ", safe(run_name), " ", safe(match.scenario, "bold"))
    line.append(f" trial {match.trial}", MUTED)
    if match.passage.step is not None:
        line.append(f" step {match.passage.step}", MUTED)
    return Text.assemble(line, " ", source_text(match.passage, query.terms))


class IndexProgress:
    """Says on standard error why a first search goes on for long. On a terminal it counts."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._due = time.monotonic() + _QUIET_SECONDS
        self._is_shown = False
        search.watch(self._update)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def clear(self) -> None:
        if self._is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_shown = False

    def _update(self) -> None:
        if not self._search.indexed or time.monotonic() < self._due:
            return
        if sys.stderr.isatty():
            said = f"Indexing for the next search: {counted(self._search.indexed, 'trace')} · Ctrl-C stops"
            print(f"\r{said}", end="", file=sys.stderr, flush=True)
            self._is_shown = True
            self._due = time.monotonic() + _SECONDS_BETWEEN_UPDATES
        else:
            warn("Indexing, so that the next search is quick.", "")
            self._due = float("inf")


def print_search(search: Search, progress: IndexProgress) -> None:
    """Each match as soon as it is found, on a line of its own, and then the counts."""
    printer = Printer()
    shown = []
    for match in search.matches():
        progress.clear()
        excerpt = highlighted(safe(_beside_source(match)), search.query.terms)
        printer.unwrapped(
            Text.assemble(place_line(match, search.run_names[match.run], search.query), ": ", excerpt)
        )
        shown.append(match)
    progress.clear()
    if not search.traces:
        printer.line(no_match_message(search.query, len(search.counts)))
        return
    if shown:
        printer.line()
    printer.line(count_line(search.counts))
    if 0 < len(shown) < search.traces:
        printer.line(Text(f"The first {len(shown):,} are listed. --limit lists more.", MUTED))
    if hint := prompt_hint(search.query, shown):
        printer.line(Text(hint, MUTED))
