"""Adding a rubric to a suite, and having every scenario graded by it."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from workbench.errors import WorkbenchError
from workbench.files.text import read_text
from workbench.records.written import as_list
from workbench.workspace.edit_suite import write_edited
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import SUITE_FILE
from workbench.workspace.suite import Suite

_NAME = re.compile(r"\w[\w-]*")


def add_rubric(folder: Path, name: str, text: str, *, on_every_scenario: bool = False) -> Suite:
    """Returns the suite as it then is."""
    suite = load_suite(folder)
    if not _NAME.fullmatch(name):
        raise WorkbenchError("Name the rubric with letters, digits and hyphens, as in no-early-refund.")
    if name in suite.rubrics:
        raise WorkbenchError(
            f"{suite.rubric_files[name]} has a rubric '{name}' already. Choose another name."
        )
    if not text.strip():
        raise WorkbenchError("The rubric has no text. Write what must hold of a trace that passes.")
    texts = _with_listings(suite, name) if on_every_scenario else {}
    main = folder / SUITE_FILE
    texts[main] = _with_rubric(texts.get(main) or read_text(main), name, text.strip())
    return write_edited(suite, texts)


def list_in_every_scenario(folder: Path, rubric: str) -> Suite:
    """Returns the suite as it then is. `lacking` tells which rows of its tables could not take the rubric."""
    suite = load_suite(folder)
    return write_edited(suite, _with_listings(suite, rubric))


def lacking(suite: Suite, rubric: str) -> list[str]:
    """The scenarios that the rubric does not grade."""
    return [name for name, scenario in suite.scenarios.items() if rubric not in scenario.expected.rubrics]


def _with_rubric(toml: str, name: str, text: str) -> str:
    rubric = {"text": tomlkit.string(text, multiline="\n" in text)}
    document: Any = tomlkit.parse(toml)
    if isinstance(document.get("rubrics"), InlineTable):
        document["rubrics"][name] = rubric
        return tomlkit.dumps(document)
    # At the end, where its header can take in none of the keys that were there.
    return f"{toml.rstrip()}\n\n{tomlkit.dumps({'rubrics': {name: rubric}})}".lstrip()


def _with_listings(suite: Suite, rubric: str) -> dict[Path, str]:
    """The new text of each file in which a scenario or a table is to list the rubric."""
    entries: defaultdict[Path, list[tuple[str, int]]] = defaultdict(list)
    for name in lacking(suite, rubric):
        place = suite.places[name]
        if place.index is not None:
            entries[place.path].append(("scenarios", place.index))
    for index in range(len(suite.settings.tables)):
        entries[suite.folder / SUITE_FILE].append(("tables", index))
    texts = {}
    for path, places in entries.items():
        document: Any = tomlkit.parse(read_text(path))
        for array, index in places:
            _list_in(document[array][index], rubric)
        texts[path] = tomlkit.dumps(document)
    return texts


def _list_in(entry: Any, rubric: str) -> None:
    """`entry` is a scenario or a table. What a table reads from a column is left as it is."""
    if "expected" not in entry:
        entry["expected"] = tomlkit.inline_table()
    expected = entry["expected"]
    listed = expected.get("rubrics", [])
    if "column" in expected or isinstance(listed, dict) or rubric in as_list(listed):
        return
    if listed and isinstance(listed, list):
        listed.append(rubric)
    else:
        expected["rubrics"] = [*as_list(listed), rubric]
