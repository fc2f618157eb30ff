"""Searching as a person types: each query ends the one before, and reports as it goes."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from workbench.errors import WorkbenchError
from workbench.tasks.choosing import ChosenRuns, choose_runs
from workbench.tasks.open_run import OpenRun
from workbench.tasks.searching import Match, Query, RunCount, Search, Searcher
from workbench.triage.places import Place
from workbench.workspace.root import Workspace

__all__ = ["Findings", "LiveSearch"]

MOST_LISTED = 500
_SECONDS_BETWEEN_REPORTS = 0.15


@dataclass(frozen=True)
class Findings:
    """What a search had found at one moment."""

    query: Query
    matches: list[Match]
    counts: list[RunCount]
    run_names: dict[str, str]
    notes: list[str]
    is_whole: bool
    """Every run has been searched, so the counts are exact."""
    indexed: int
    """While the index is being built, how many traces have gone into it. Otherwise 0."""

    @property
    def traces(self) -> int:
        return sum(count.traces for count in self.counts)


class _Cancelled(Exception):
    pass


class LiveSearch:
    """Any thread may call it. One search runs at a time."""

    def __init__(self, workspace: Workspace | None, chosen_runs: ChosenRuns | None) -> None:
        self._workspace = workspace
        self._chosen_runs = chosen_runs
        self._opened: dict[str, ChosenRuns] = {}
        self._turn = threading.Lock()
        root = workspace.root if workspace else None
        self._chosen: list[OpenRun] = []
        if chosen_runs:
            self._chosen.append(chosen_runs.candidate)
            if chosen_runs.baseline and not chosen_runs.baseline.run.is_same_as(chosen_runs.candidate.run):
                self._chosen.append(chosen_runs.baseline)
        self._narrow = Searcher(root, self._chosen)
        self._wide = Searcher(root, self._chosen, with_all_stored=True)
        self.is_wide = chosen_runs is None
        """Whether it searches every stored run, and not only the chosen ones."""

    @property
    def can_change_width(self) -> bool:
        return self._workspace is not None and self._chosen_runs is not None

    @property
    def scope(self) -> str:
        """The runs that are searched, in words."""
        if not self.is_wide:
            return " and ".join(opened.run.name for opened in self._chosen)
        files = [opened.run.name for opened in self._chosen if opened.run.folder is None]
        return " and ".join([*files, "all stored runs"])

    @property
    def _searcher(self) -> Searcher:
        return self._wide if self.is_wide else self._narrow

    def search(
        self, query: Query, report: Callable[[Findings], object], is_cancelled: Callable[[], bool]
    ) -> None:
        """An empty query lists nothing, and gets the index ready."""
        with self._turn, suppress(_Cancelled):
            if not is_cancelled():
                search = self._searcher.search(query, 0 if query.is_empty else MOST_LISTED)
                _Reporter(search, report, is_cancelled).run()

    def has_changed(self) -> bool:
        with self._turn:
            return self._searcher.has_changed()

    def place_of(self, match: Match) -> Place:
        """For a mark, the step is the one that was marked."""
        place = Place(match.run, match.scenario, match.trial, match.passage.step)
        for opened in self._chosen:
            if self._narrow.id_of(opened) == match.run:
                return place._replace(run=opened.run.id, in_baseline=opened is not self._chosen[0])
        return place

    def runs_of(self, run_id: str) -> ChosenRuns:
        """The runs among which to read a match: the chosen ones, or else its run and that run's baseline."""
        if self._chosen_runs and any(opened.run.id == run_id for opened in self._chosen):
            chosen_runs = self._chosen_runs
        else:
            if run_id not in self._opened:
                self._opened[run_id] = choose_runs(self._workspace, run_id)
            chosen_runs = self._opened[run_id]
        # The search read the files, which may be ahead of what is open.
        chosen_runs.poll()
        for opened in chosen_runs.opened:
            with suppress(WorkbenchError):  # Damaged marks are the search's note, and no bar to reading.
                opened.marks.poll()
        return chosen_runs


class _Reporter:
    def __init__(
        self, search: Search, report: Callable[[Findings], object], is_cancelled: Callable[[], bool]
    ) -> None:
        self._search = search
        self._report = report
        self._is_cancelled = is_cancelled
        self._matches: list[Match] = []
        self._is_whole = False
        self._due = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    def run(self) -> None:
        self._search.watch(self._on_trace)
        for match in self._search.matches():
            self._matches.append(match)
        self._is_whole = True
        self._send(indexed=0)
        self._search.finish_index()
        self._send(indexed=0)

    def _on_trace(self) -> None:
        if self._is_cancelled():
            raise _Cancelled
        if time.monotonic() >= self._due:
            self._send(self._search.indexed)

    def _send(self, indexed: int) -> None:
        search = self._search
        self._report(
            Findings(
                search.query,
                list(self._matches),
                search.counts,
                search.run_names,
                search.notes,
                self._is_whole,
                indexed,
            )
        )
        self._due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
