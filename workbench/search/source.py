"""What every run that can be searched has in common."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from workbench.search.document import Document
from workbench.search.match import Match, is_match, match_in
from workbench.search.query import Query


@dataclass
class Tally:
    """One search's state, which each run adds to."""

    query: Query
    room: int
    """How many more matches are to be listed. The others are only counted."""
    on_trace: Callable[[], None] = lambda: None
    """Called for each trace that is read. It may raise, to end the search."""
    traces: int = 0
    """How many have matched."""
    indexed: int = 0
    """How many have been added to the index."""
    notes: list[str] = field(default_factory=list)

    def note(self, *notes: str) -> None:
        self.notes += [note for note in notes if note not in self.notes]

    def scan(self, run_id: str, documents: Iterable[Document | None]) -> Iterator[Match]:
        for document in documents:
            self.on_trace()
            if document is None or not is_match(document, self.query):
                continue
            self.traces += 1
            if self.room:
                self.room -= 1
                yield match_in(run_id, document, self.query)


class Source(Protocol):
    id: str
    name: str
    created: str

    def has_changed(self) -> bool:
        """Since it was last refreshed."""

    def refresh(self) -> None:
        """Called before each search."""

    def search(self, tally: Tally) -> Iterator[Match]:
        """In the order of its scenarios and trials. Raises WorkbenchError or OSError if it is damaged."""

    def finish_index(self, tally: Tally) -> None:
        """Index what the last search had to read."""


def no_traces_note(run_id: str) -> str:
    return f"{run_id} has no traces, which git ignores. Only its reasons, scenarios and marks were searched."
