"""What a person types, as the words to find and the filters to pass. None of it is ever a pattern."""

import re
from dataclasses import dataclass
from typing import get_args

from workbench.errors import WorkbenchError, suggest
from workbench.files.text import encode
from workbench.records.trial import Outcome
from workbench.search.text import fold

OUTCOME = "is"
ROLE = "role"
TOOL = "tool"
MODE = "mode"
TAG = "tag"
ROLES = {
    "user": ("user",),
    "assistant": ("assistant", "reasoning", "call"),
    "agent": ("assistant", "reasoning", "call"),
    "system": ("system",),
    "tool": ("result",),
    "call": ("call",),
    "reasoning": ("reasoning",),
}
"""For each value of `role:`, the sources of the passages that it stands for."""
_EXAMPLES = {OUTCOME: "failed", ROLE: "user", TOOL: "get_order", MODE: '"gave up"', TAG: "refunds"}
_PART = re.compile(
    rf'(?:(?P<kind>{"|".join(_EXAMPLES)}):(?!//))?(?:"(?P<quoted>[^"]*)(?P<closing>"?)|(?P<bare>\S*))',
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Filter:
    """A trace passes if it has a name of this kind that is one of `names`."""

    kind: str
    names: tuple[str, ...]
    """Folded. One that ends in * stands for every name that begins so."""

    def accepts(self, name: str) -> bool:
        return any(_is_named(name, wanted) for wanted in self.names)


def _is_named(name: str, wanted: str) -> bool:
    if wanted.endswith("*"):
        return name.startswith(wanted[:-1])
    return name == wanted


@dataclass(frozen=True)
class Query:
    """A trace matches if it passes every filter and holds every term."""

    words: tuple[str, ...]
    """The words and phrases as they were typed."""
    terms: tuple[str, ...]
    """The same, folded."""
    filters: tuple[Filter, ...]
    sources: tuple[str, ...]
    """Where `role:` says to look for the terms. Empty for anywhere."""

    @property
    def is_empty(self) -> bool:
        return not self.terms and not self.filters

    def names(self, kind: str, name: str) -> bool:
        """Whether a filter of this kind asks for this folded name."""
        return any(each.kind == kind and each.accepts(name) for each in self.filters)

    def has(self, kind: str) -> bool:
        return any(each.kind == kind for each in self.filters)

    def looks_in(self, source: str, tool: str) -> bool:
        """Whether the terms count in a passage of this source. `tool` is folded, and empty for no tool."""
        if not self.sources:
            return True
        if source not in self.sources:
            return False
        return not tool or not self.has(TOOL) or self.names(TOOL, tool)


def parse_query(typed: str) -> Query:
    words = []
    values: dict[str, list[str]] = {kind: [] for kind in _EXAMPLES}
    for part in _PART.finditer(" ".join(encode(typed).decode().split())):
        if part["closing"] == "":
            raise WorkbenchError(f'The quote in {part[0]} is not closed. End the phrase with ".')
        value = part["quoted"] or part["bare"] or ""
        if part["kind"]:
            kind = part["kind"].lower()
            values[kind].append(_checked(kind, fold(value)))
        elif fold(value):
            words.append(value.strip())
    sources = tuple(source for role in values[ROLE] for source in ROLES[role])
    filters = [Filter(kind, (name,)) for kind in (TOOL, MODE, TAG) for name in values[kind]]
    # A trace has one outcome and a step one role, so several of these can only mean any of them.
    if values[OUTCOME]:
        filters.append(Filter(OUTCOME, tuple(values[OUTCOME])))
    if sources:
        filters.append(Filter(ROLE, sources))
    terms = tuple(dict.fromkeys(fold(word) for word in words))
    return Query(tuple(words), terms, tuple(filters), sources)


def _checked(kind: str, value: str) -> str:
    if not value:
        raise WorkbenchError(f"{kind}: needs a name right after it, as in {kind}:{_EXAMPLES[kind]}.")
    known = {OUTCOME: get_args(Outcome), ROLE: tuple(ROLES)}.get(kind)
    if known and value not in known:
        raise WorkbenchError(f"{kind}:{value} is not known. {suggest(value, known)}")
    return value
