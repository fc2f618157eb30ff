"""`{fixture}`, `{suite}` and `{workspace}` in the words of a command. Any other braces are plain text."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError, listed
from workbench.records.suite import Scenario
from workbench.records.trace import as_text
from workbench.workspace.suite import Suite

_PLACEHOLDER = re.compile(r"\{(fixture|suite|workspace)\}")
_OWN_PATH = re.compile(r"""\{(?:suite|workspace)\}/[^\s'":;,|&<>()]*""")
_STARTS_A_PATH = re.compile(r"(?<!\$)\{(\w+)\}/")
FIXTURE_PLACEHOLDER = "{fixture}"


def names_the_fixture(words: Iterable[str]) -> bool:
    return any(FIXTURE_PLACEHOLDER in word for word in words)


def own_paths(word: str) -> list[str]:
    """The paths in a word that start from `{suite}` or `{workspace}`."""
    return _OWN_PATH.findall(word)


def misspelt_placeholder(word: str) -> tuple[str, str] | None:
    """What was written and what was meant, where a path starts with nearly a placeholder."""
    for name in _STARTS_A_PATH.findall(word):
        meant = get_close_matches(name.lower(), ["fixture", "suite", "workspace"], n=1, cutoff=0.75)
        if meant and meant[0] != name:
            return f"{{{name}}}", f"{{{meant[0]}}}"
    return None


def the_fixture(suite: Suite, scenario: Scenario, place: str) -> str:
    """The one that `{fixture}` stands for: the trial's own, or else the scenario's only one."""
    names = suite.own_fixtures(scenario) or scenario.fixtures
    if len(names) != 1:
        raise WorkbenchError(
            f"{place} needs one fixture, and the scenario '{scenario.id}' ({suite.places[scenario.id]}) has "
            f"{listed(names) or 'none'}. Give it exactly one writable fixture."
        )
    return names[0]


def fill(word: str, *, suite: Path, workspace: Path, fixture: Any = None) -> str:
    """Without a `fixture`, that placeholder stays. What is filled in is never read for placeholders."""
    values: Mapping[str, str] = {
        "suite": str(suite),
        "workspace": str(workspace),
        "fixture": FIXTURE_PLACEHOLDER if fixture is None else as_text(fixture),
    }
    return _PLACEHOLDER.sub(lambda found: values[found[1]], word)
