"""Fixtures: built once, kept in the cache, and identified by their content."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.sqlite import open_read_only
from workbench.files.text import read_text, slug, write_whole
from workbench.records.fingerprint import fingerprint
from workbench.records.manifest import FixtureState
from workbench.records.suite import Scenario
from workbench.suite.model import Suite
from workbench.suite.workspace import SUITE_FILE
from workbench.usercode.deadline import Deadline
from workbench.usercode.function import FunctionFailed, UserFunctions, entry_file

_BUILD_SECONDS = 3600


@dataclass(frozen=True)
class ReadyFixture:
    path: Path | None
    state: FixtureState


Fixtures = dict[str, ReadyFixture]


def fixture_paths(fixtures: Fixtures, scenario: Scenario) -> dict[str, str | None]:
    return {name: str(path) if (path := fixtures[name].path) else None for name in scenario.fixtures}


async def prepare_fixtures(
    suite: Suite, scenarios: Iterable[Scenario], cache: Path, functions: UserFunctions
) -> Fixtures:
    names = {name for scenario in scenarios for name in scenario.fixtures}
    names |= {tool.sql for tool in suite.settings.tools.values() if isinstance(tool.sql, str)}
    ready = {}
    for name in sorted(names):
        fixture = suite.settings.fixtures[name]
        path, content = None, None
        if fixture.build:
            path, content = await _built(suite, name, fixture.build, fixture.seed, cache, functions)
        elif fixture.path:
            if not (path := suite.resolve(fixture.path)).exists():
                raise WorkbenchError(f"{_place(suite, name)}: {path} does not exist. Mend the path.")
            content = _byte_digest(path)
        ready[name] = ReadyFixture(path, FixtureState(fixture.seed, content))
    return ready


def fixture_states(suite: Suite, fixtures: Fixtures) -> dict[str, FixtureState]:
    """A tool's canned results are data that the agent sees, so they count as a fixture."""
    canned = {
        f"tool {name}": FixtureState(content=fingerprint([each.model_dump() for each in tool.results]))
        for name, tool in suite.settings.tools.items()
        if tool.results
    }
    return {name: fixture.state for name, fixture in fixtures.items()} | canned


def changed_fixtures(suite: Suite, fixtures: Fixtures, recorded: Mapping[str, FixtureState]) -> list[str]:
    states = fixture_states(suite, fixtures)
    return [name for name, state in recorded.items() if states.get(name, state) != state]


async def _built(
    suite: Suite, name: str, entry: str, seed: int | None, cache: Path, functions: UserFunctions
) -> tuple[Path, str]:
    folder = suite.entry_folder(entry)
    key = fingerprint(suite.name, name, entry, seed, read_text(entry_file(entry, folder)))
    path = cache / "fixtures" / key / slug(name)
    stamp = path.parent / ".digests"
    # An agent may have written to it, so the bytes are checked before each use.
    if stamp.exists() and path.exists() and (digests := stamp.read_text().split())[0] == _byte_digest(path):
        return path, digests[1]
    draft = path.parent / f".staging-{os.getpid()}" / path.name
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        await functions.get(entry, folder).call(Deadline(_BUILD_SECONDS), str(draft), seed)
        if not draft.exists():
            raise FunctionFailed("it wrote nothing at the path that it was given")
        if path.is_dir():
            shutil.rmtree(path)
        draft.replace(path)
    except (FunctionFailed, TimeoutError) as error:
        raise WorkbenchError(
            f"{_place(suite, name)}: {entry} failed: {str(error) or 'it timed out'}. "
            f"It is called as function(path, seed)."
        ) from None
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)
    content = _content_digest(path)
    write_whole(stamp, f"{_byte_digest(path)} {content}")
    return path, content


def _content_digest(path: Path) -> str:
    """A database's bytes differ between SQLite versions, and a pin must hold across machines."""
    if path.is_file():
        with path.open("rb") as file:
            is_database = file.read(16) == b"SQLite format 3\0"
        if is_database:
            return _database_digest(path)
    return _byte_digest(path)


def _database_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with closing(open_read_only(path)) as database:
        objects = "SELECT name, type, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%' ORDER BY name"
        for name, kind, sql in database.execute(objects).fetchall():
            digest.update(repr(sql).encode())
            if kind == "table":
                for row in database.execute('SELECT * FROM "{}"'.format(name.replace('"', '""'))):
                    digest.update(repr(row).encode())
    return digest.hexdigest()[:16]


def _byte_digest(path: Path) -> str:
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
        return fingerprint([(file.relative_to(path).as_posix(), _byte_digest(file)) for file in files])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _place(suite: Suite, name: str) -> str:
    return f"{suite.folder / SUITE_FILE}, fixtures.{name}"
