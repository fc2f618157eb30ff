"""Fixtures: built once, kept in the cache, and identified by their content."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.text import read_text, slug, write_whole
from workbench.records.fingerprint import fingerprint
from workbench.records.manifest import FixtureState
from workbench.records.suite import Scenario
from workbench.usercode.deadline import Deadline
from workbench.usercode.function import FunctionFailed, UserFunctions, entry_file, entry_function
from workbench.workspace.digests import byte_digest, content_digest, line_end_digests
from workbench.workspace.imports import find_imports, source_digest
from workbench.workspace.reach import reachable_source
from workbench.workspace.root import SUITE_FILE
from workbench.workspace.suite import Suite

_BUILD_SECONDS = 3600
_DIGESTS_FILE = ".digests"
"""Beside a built fixture: the digest of its bytes, and then that of its content."""


@dataclass(frozen=True)
class ReadyFixture:
    """A fixture that has been built or found."""

    path: Path | None
    """None for one that is only a seed."""
    state: FixtureState


Fixtures = dict[str, ReadyFixture]


def fixture_paths(fixtures: Fixtures, scenario: Scenario) -> dict[str, str | None]:
    paths = {}
    for name in scenario.fixtures:
        path = fixtures[name].path
        paths[name] = str(path) if path else None
    return paths


def tool_fixtures(suite: Suite) -> set[str]:
    """Those that a tool reads in any scenario."""
    return {tool.sql for tool in suite.settings.tools.values() if isinstance(tool.sql, str)}


async def prepare_fixtures(
    suite: Suite, scenarios: Iterable[Scenario], cache: Path, functions: UserFunctions
) -> Fixtures:
    names = {name for scenario in scenarios for name in scenario.fixtures}
    names |= tool_fixtures(suite)
    ready = {}
    for name in sorted(names):
        ready[name] = await _prepare(suite, name, cache, functions)
    return ready


async def _prepare(suite: Suite, name: str, cache: Path, functions: UserFunctions) -> ReadyFixture:
    fixture = suite.settings.fixtures[name]
    if fixture.build:
        path = _cached_path(suite, name, fixture.build, cache)
        content = _content_if_intact(path)
        if content is None:
            await _build(suite, name, fixture.build, path, functions)
            content = _record_digests(path)
    elif fixture.path:
        path = suite.resolve(fixture.path)
        if not path.exists():
            raise WorkbenchError(f"{fixture_place(suite, name)}: {path} does not exist. Mend the path.")
        content = byte_digest(path)
    elif fixture.setup:
        return ReadyFixture(path=None, state=FixtureState(fixture.seed, _functions_digest(suite, name)))
    else:
        return ReadyFixture(path=None, state=FixtureState(seed=fixture.seed))
    other_line_ends = sorted(line_end_digests(path) - {content})
    state = FixtureState(seed=fixture.seed, content=content, other_line_ends=other_line_ends)
    return ReadyFixture(path, state)


def _functions_digest(suite: Suite, name: str) -> str:
    """The code that makes and reads a fixture is all that is known of its content."""
    code = []
    for step in ("setup", "snapshot", "teardown"):
        entry = getattr(suite.settings.fixtures[name], step)
        if entry is None:
            continue
        file = entry_file(entry, suite.entry_folder(entry))
        if not file.is_file():
            raise WorkbenchError(
                f"{fixture_place(suite, name)}.{step}: {file} does not exist. Mend the path."
            )
        # Tools and checks often share the file, and an edit to them changes no data.
        source = reachable_source(file.read_bytes(), entry_function(entry))
        imports = find_imports(file, suite.entry_folder(entry), suite.root, source=source)
        code.append((step, entry, source_digest(source), imports.digest()))
    return fingerprint(code)


def fixture_states(tools_from: Suite | None, fixtures: Fixtures) -> dict[str, FixtureState]:
    """A tool's canned results are data that the agent sees, so they count as a fixture."""
    states = {name: fixture.state for name, fixture in fixtures.items()}
    if tools_from is None:
        return states
    for name, tool in tools_from.settings.tools.items():
        if tool.results:
            results = [each.model_dump() for each in tool.results]
            states[f"tool {name}"] = FixtureState(content=fingerprint(results))
    return states


def changed_fixtures(
    tools_from: Suite | None, fixtures: Fixtures, recorded: Mapping[str, FixtureState]
) -> list[str]:
    """Those that are not as they were when the run began."""
    states = fixture_states(tools_from, fixtures)
    return [name for name, state in recorded.items() if name in states and not states[name].began_like(state)]


def write_ahead_log(database: Path) -> Path:
    """Where SQLite may keep changes that the database's own file does not yet show."""
    return database.with_name(f"{database.name}-wal")


def _cached_path(suite: Suite, name: str, entry: str, cache: Path) -> Path:
    """It changes with the seed and with the builder's file, so that a change to either builds afresh."""
    builder = read_text(entry_file(entry, suite.entry_folder(entry)))
    key = fingerprint(suite.name, name, entry, suite.settings.fixtures[name].seed, builder)
    return cache / "fixtures" / key / slug(name)


def _content_if_intact(path: Path) -> str | None:
    """A built fixture's content digest. An agent may have written to it, so its bytes are checked."""
    digests_file = path.parent / _DIGESTS_FILE
    if not digests_file.exists() or not path.exists():
        return None
    log = write_ahead_log(path)
    if log.exists() and log.stat().st_size:
        return None
    digests = digests_file.read_text().split()
    if digests[0] != byte_digest(path):
        return None
    return digests[1]


def _record_digests(path: Path) -> str:
    """Returns the content digest."""
    content = content_digest(path)
    write_whole(path.parent / _DIGESTS_FILE, f"{byte_digest(path)} {content}")
    return content


async def _build(suite: Suite, name: str, entry: str, path: Path, functions: UserFunctions) -> None:
    """The builder writes a draft, so that no half-built fixture is ever at `path`."""
    builder = functions.get(entry, suite.entry_folder(entry))
    draft = path.parent / f".staging-{os.getpid()}" / path.name
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        await builder.call(Deadline(_BUILD_SECONDS), str(draft), suite.settings.fixtures[name].seed)
        if not draft.exists():
            raise _build_failed(suite, name, "it wrote nothing at the path that it was given")
        if path.is_dir():
            shutil.rmtree(path)
        write_ahead_log(path).unlink(missing_ok=True)
        draft.replace(path)
    except FunctionFailed as error:
        raise _build_failed(suite, name, str(error)) from None
    except TimeoutError:
        raise _build_failed(suite, name, "it timed out") from None
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)


def _build_failed(suite: Suite, name: str, why: str) -> WorkbenchError:
    entry = suite.settings.fixtures[name].build
    return WorkbenchError(
        f"{fixture_place(suite, name)}: {entry} failed: {why}. It is called as function(path, seed)."
    )


def fixture_place(suite: Suite, name: str) -> str:
    return f"{suite.folder / SUITE_FILE}, fixtures.{name}"
