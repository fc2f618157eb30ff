"""Whether a trial matches a query, and which of its passages to show."""

from collections.abc import Iterable
from dataclasses import dataclass

from workbench.search.document import Document, Passage
from workbench.search.query import MODE, OUTCOME, TOOL, Filter, Query
from workbench.search.text import around, fold, on_one_line, spans_of

_BEFORE_IN_EXCERPT = 40
_AFTER_IN_EXCERPT = 160
_AROUND_IN_PASSAGE = 4000
_LEAST_TELLING = ("reason", "scenario", "system")
"""From the most telling of them. Every trial of a scenario has the last two, whatever its agent did."""


@dataclass(frozen=True, slots=True)
class Match:
    """One matching trace, with the passage that best shows why."""

    run: str
    """The run's id."""
    scenario: str
    trial: int
    outcome: str | None
    passage: Passage
    """A very long one is cut down to the part around the match."""
    excerpt: str

    @property
    def step(self) -> int | None:
        return self.passage.step if self.passage.is_step else None


def _passes(filters: Iterable[Filter], names: list[tuple[str, str]]) -> bool:
    return all(any(kind == each.kind and each.accepts(name) for kind, name in names) for each in filters)


def is_match(document: Document, query: Query) -> bool:
    """The rule that an index must agree with."""
    if not _passes(query.filters, document.names):
        return False
    text = "\n".join(fold(passage.text) for passage in _looked_in(document, query))
    return all(term in text for term in query.terms)


def match_in(run_id: str, document: Document, query: Query) -> Match:
    """For a document that matches."""
    passage = _best_passage(document, query)
    spans = spans_of(query.terms, passage.text, most=1) or [(0, 0)]
    excerpt = on_one_line(around(passage.text, spans[0], _BEFORE_IN_EXCERPT, _AFTER_IN_EXCERPT))
    shown = passage._replace(text=around(passage.text, spans[0], _AROUND_IN_PASSAGE, _AROUND_IN_PASSAGE))
    return Match(run_id, document.scenario, document.trial, document.outcome, shown, excerpt)


def _looked_in(document: Document, query: Query) -> list[Passage]:
    if not query.sources:
        return document.passages
    return [passage for passage in document.passages if query.looks_in(passage.source, passage.tool)]


def _best_passage(document: Document, query: Query) -> Passage:
    """Of equals, the first."""
    passages = _looked_in(document, query) or document.passages or [Passage("scenario", "")]
    if query.terms:
        return max(passages, key=lambda passage: _rank_by_terms(passage, query))
    return max(passages, key=lambda passage: _rank_by_filters(passage, query, document.outcome))


def _rank_by_terms(passage: Passage, query: Query) -> tuple[int, ...]:
    text = fold(passage.text)
    held = [term for term in query.terms if term in text]
    if not held:
        return (0,)
    standing = 0
    if passage.source in _LEAST_TELLING:
        standing = -1 - _LEAST_TELLING.index(passage.source)
    tool = passage.tool
    is_the_call = passage.source == "call" and any(term in tool for term in held)
    return (1, standing, len(held), query.names(TOOL, tool), is_the_call, passage.is_step)


def _rank_by_filters(passage: Passage, query: Query, outcome: str | None) -> tuple[bool, ...]:
    """What a filter names, or why the trial did not pass, or else how the conversation opens."""
    return (
        passage.source == "mode" and query.names(MODE, fold(passage.name)),
        bool(passage.tool) and query.names(TOOL, passage.tool),
        passage.source == "reason" and query.has(OUTCOME) and outcome != "passed",
        passage.source != "system",
    )
