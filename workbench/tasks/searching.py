"""Searching the traces of stored runs and of files."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError, explain
from workbench.search.index import Index
from workbench.search.match import Match
from workbench.search.memory_source import MemorySource
from workbench.search.query import Query, parse_query
from workbench.search.source import Source, Tally
from workbench.search.stored_source import StoredSource
from workbench.store import layout
from workbench.tasks.open_run import ImportOptions, OpenRun, folder_named, open_runs, refuse_import_flags
from workbench.workspace.folders import RUNS_FOLDER, find_root, no_workspace

__all__ = [
    "ImportOptions",
    "Match",
    "Query",
    "RunCount",
    "Search",
    "Searcher",
    "parse_query",
    "required_query",
    "searcher_here",
]


@dataclass(frozen=True)
class RunCount:
    id: str
    name: str
    traces: int


class Searcher:
    """Searches some runs, or all of a workspace's. It remembers what it has read, and serves one thread."""

    def __init__(
        self, root: Path | None, chosen: Sequence[Path | OpenRun], *, with_all_stored: bool = False
    ) -> None:
        """`chosen` has stored runs' folders, and runs that are open."""
        self._runs = root / RUNS_FOLDER if root else None
        self._index = Index(root) if root else None
        self._chosen = chosen
        self._with_all_stored = with_all_stored
        self._sources: dict[Path | OpenRun, Source] = {}
        self._searched: list[Path | OpenRun] = []

    def search(self, query: Query, limit: int) -> "Search":
        """`limit` is how many matches to list. All are counted."""
        tally = Tally(query, limit)
        stored = self._stored()
        if self._index:
            self._index.keep_only({folder.name for folder in stored})
        self._searched = self._wanted(stored)
        sources = []
        for run in self._searched:
            with _noting_damage(run.name if isinstance(run, Path) else run.run.id, tally):
                # One that cannot be read is forgotten, so that it does not count as changed for ever.
                source = self._sources.pop(run, None) or self._open(run)
                source.refresh()
                self._sources[run] = source
                sources.append(source)
        if self._with_all_stored:
            sources.sort(key=lambda source: (source.created, source.id), reverse=True)
        return Search(sources, tally, self._index)

    def has_changed(self) -> bool:
        """Whether the last search might now find something else."""
        if self._wanted(self._stored()) != self._searched:
            return True
        return any(_has_changed(self._sources[run]) for run in self._searched if run in self._sources)

    def id_of(self, opened: OpenRun) -> str:
        """What its matches give as their run: its id, or its file where two files have one name."""
        run = opened.run
        namesakes = [each for each in self._chosen if isinstance(each, OpenRun) and each.run.id == run.id]
        if run.file is None or len(namesakes) < 2:
            return run.id
        path, position = run.file
        if run.label:
            return f"{path}#{position + 1}"
        return str(path)

    def _stored(self) -> list[Path]:
        return sorted(layout.run_folders(self._runs)) if self._runs else []

    def _wanted(self, stored: list[Path]) -> list[Path | OpenRun]:
        if not self._with_all_stored:
            return list(self._chosen)
        chosen_folders = {run if isinstance(run, Path) else run.run.folder for run in self._chosen}
        return [*self._chosen, *(folder for folder in stored if folder not in chosen_folders)]

    def _open(self, run: Path | OpenRun) -> Source:
        if isinstance(run, Path):
            return StoredSource(run, self._index if run.parent == self._runs else None)
        folder = run.run.folder
        if folder and run.run.grading_id == layout.current_grading_id(folder):
            return self._open(folder)
        return MemorySource(self.id_of(run), run.run, run.marks)


class Search:
    """One search under way. Its figures grow as `matches` is read, and are exact once that has ended."""

    def __init__(self, sources: list[Source], tally: Tally, index: Index | None) -> None:
        self.query = tally.query
        self._sources = sources
        self._tally = tally
        self._index = index
        self._counts: dict[Source, int] = {}
        self._under_way: Source | None = None
        self.run_names = _distinct_names(sources)
        """By id, the shortest that tells each run from the others."""

    @property
    def traces(self) -> int:
        return self._tally.traces

    @property
    def indexed(self) -> int:
        return self._tally.indexed

    @property
    def notes(self) -> list[str]:
        if self._index and self._index.problem:
            return [*self._tally.notes, self._index.problem]
        return list(self._tally.notes)

    @property
    def counts(self) -> list[RunCount]:
        """Of each run that has been reached."""
        counts = dict(self._counts)
        if self._under_way:
            counts[self._under_way] = self.traces - sum(counts.values())
        return [RunCount(source.id, self.run_names[source.id], traces) for source, traces in counts.items()]

    def watch(self, on_trace: Callable[[], None]) -> None:
        """It is called for each trace that is read. It may raise, to end the search."""
        self._tally.on_trace = on_trace

    def matches(self) -> Iterator[Match]:
        """One for each trace, up to the limit, as soon as it is found."""
        for source in self._sources:
            self._under_way = source
            before = self.traces
            with _noting_damage(source.id, self._tally):
                yield from source.search(self._tally)
            self._under_way = None
            self._counts[source] = self.traces - before

    def finish_index(self) -> None:
        """What was read for want of an index is indexed now, so that the next search is quick."""
        for source in self._counts:
            with _noting_damage(source.id, self._tally):
                source.finish_index(self._tally)


def required_query(typed: str) -> Query:
    query = parse_query(typed)
    if query.is_empty:
        raise WorkbenchError(
            "The query is empty. Give a word, a phrase in quotes, or a filter such as is:failed."
        )
    return query


def searcher_here(references: Sequence[str], imports: ImportOptions) -> Searcher:
    """For the runs and files that are named, or with none, the workspace that holds the current folder."""
    root = find_root()
    if root is None and not references:
        raise WorkbenchError(f"{no_workspace()} To search a file, pass --run FILE.")
    chosen: dict[object, Path | OpenRun] = {}
    for reference in references:
        if folder := folder_named(root / RUNS_FOLDER if root else None, reference):
            chosen[folder] = folder
        else:
            chosen.update((opened.run.origin, opened) for opened in _open_file(reference, imports))
    if all(isinstance(run, Path) for run in chosen.values()):
        refuse_import_flags(references[0] if references else "each run that is searched", imports)
    return Searcher(root, list(chosen.values()), with_all_stored=not references)


def _open_file(reference: str, imports: ImportOptions) -> list[OpenRun]:
    # Imported here, since stored runs are searched without the configuration.
    from workbench.workspace.root import find_workspace

    return open_runs(find_workspace(), reference, imports)


@contextmanager
def _noting_damage(run_id: str, tally: Tally) -> Iterator[None]:
    try:
        yield
    except (WorkbenchError, OSError) as error:
        tally.note(f"{run_id} could not be searched: {explain(error)}")


def _has_changed(source: Source) -> bool:
    """Becoming unreadable is a change."""
    try:
        return source.has_changed()
    except (WorkbenchError, OSError):
        return True


def _distinct_names(sources: list[Source]) -> dict[str, str]:
    namesakes = Counter(source.name for source in sources)
    return {source.id: source.name if namesakes[source.name] == 1 else source.id for source in sources}
