"""Edits to a person's suite files that keep the comments and never overwrite a change made meanwhile."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import tomli_w
import tomlkit

from workbench.errors import WorkbenchError
from workbench.files.documents import parse_toml, validate
from workbench.files.text import read_text, write_whole
from workbench.records.suite import Expected, Scenario
from workbench.workspace.load_suite import load_suite
from workbench.workspace.suite import Suite

VARIANTS_FILE = "regressions.toml"


@dataclass(frozen=True)
class FileEdit:
    path: Path
    before: bytes
    after: bytes

    def undo(self) -> None:
        if self.path.read_bytes() != self.after:
            raise WorkbenchError(
                f"{self.path} was changed elsewhere since this edit, so it is left as it is."
            )
        write_whole(self.path, self.before)


def set_rubric_text(folder: Path, name: str, seen: str, text: str) -> FileEdit:
    """`seen` is the text that the person started from."""
    suite = load_suite(folder)
    if name not in suite.rubrics or suite.rubrics[name].text != seen:
        raise _changed_meanwhile(f"The rubric '{name}'", suite.rubric_files.get(name, folder))

    def change(document: Any) -> None:
        document["rubrics"][name]["text"] = tomlkit.string(text, multiline="\n" in text)

    return _edit(suite, suite.rubric_files[name], change)


def criteria_text(scenario: Scenario) -> str:
    return criteria_toml(scenario.expected.model_dump(by_alias=True, exclude_defaults=True))


def criteria_toml(expected: Mapping[str, Any], prefix: str = "") -> str:
    """One line a criterion, which is easy to delete and to diff. Values, being long, get a table each."""

    def lines(table: Mapping[str, Any]) -> str:
        return "".join(
            f"{key} = {_inline(value).as_string()}\n" for key, value in table.items() if key != "values"
        )

    return lines(expected) + "".join(
        f"\n[[{prefix}values]]\n{lines(value)}" for value in expected.get("values", ())
    )


def set_criteria(folder: Path, scenario_id: str, seen: str, text: str) -> FileEdit:
    """`seen` and `text` are in the form that `criteria_text` gives."""
    suite = load_suite(folder)
    path, index = _toml_place(suite, scenario_id)
    if criteria_text(suite.scenarios[scenario_id]) != seen:
        raise _changed_meanwhile(f"The scenario '{scenario_id}'", path)
    old, new = parse_toml(seen, path), parse_toml(text, "Your edit")
    validate(Expected, new, "Your edit", text)

    def change(document: Any) -> None:
        expected = document["scenarios"][index].setdefault("expected", {})
        for key in old.keys() - new.keys():
            del expected[key]
        for key, value in new.items():
            if old.get(key) != value:
                expected[key] = _inline(value)

    return _edit(suite, path, change)


def promote_to_guardrails(folder: Path, scenario_ids: Iterable[str]) -> None:
    suite = load_suite(folder)
    places = [_toml_place(suite, scenario_id) for scenario_id in scenario_ids]
    for path in dict(places):

        def change(document: Any, path: Path = path) -> None:
            for index in (index for place, index in places if place == path):
                document["scenarios"][index]["guardrail"] = True

        _edit(suite, path, change)


def add_variant(folder: Path, scenario_id: str, turns: list[str]) -> Scenario:
    """Append a reworded copy as a regression scenario, in the same cluster as its original."""
    suite = load_suite(folder)
    original = suite.scenario(scenario_id)
    written: dict[str, Any] = original.model_dump(by_alias=True, exclude_defaults=True) | {
        "id": next(name for n in count(2) if (name := f"{original.id}-v{n}") not in suite.scenarios),
        "input": turns[0] if len(turns) == 1 else turns,
        "tags": list(dict.fromkeys([*original.tags, "regression"])),
    }
    if not original.links:
        written["variant_group"] = original.id
    variant = validate(Scenario, written, "The variant")
    if not original.links:
        path, index = _toml_place(suite, scenario_id)
        _edit(suite, path, lambda document: document["scenarios"][index].update(variant_group=original.id))
    path = folder / VARIANTS_FILE
    existing = read_text(path) if path.exists() else "# Scenarios added from triage.\n"
    criteria = criteria_toml(written.pop("expected", {}), "scenarios.expected.")
    write_whole(
        path, f"{existing}\n[[scenarios]]\n{tomli_w.dumps(written)}\n[scenarios.expected]\n{criteria}"
    )
    return variant


def _toml_place(suite: Suite, scenario_id: str) -> tuple[Path, int]:
    place = suite.places[suite.scenario(scenario_id).id]
    if place.index is None:
        raise WorkbenchError(f"The scenario '{scenario_id}' is a row of a table. Edit it there: {place}.")
    return place.path, place.index


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return tomlkit.item(value)


def _edit(suite: Suite, path: Path, change: Callable[[Any], None]) -> FileEdit:
    before = path.read_bytes()
    document = tomlkit.parse(read_text(path))
    change(document)
    text = tomlkit.dumps(document)
    load_suite(suite.folder, lambda file: text if file == path else read_text(file))
    write_whole(path, text.replace("\n", "\r\n") if b"\r\n" in before else text)
    return FileEdit(path, before, path.read_bytes())


def _changed_meanwhile(what: str, path: Path) -> WorkbenchError:
    return WorkbenchError(
        f"{what} was changed in {path} while you were editing it, so nothing was written. "
        "Copy your text, close the editor and open it again."
    )
