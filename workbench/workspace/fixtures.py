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
from workbench.usercode.function import FunctionFailed, UserFunctions, entry_file
from workbench.workspace.digests import byte_digest, content_digest, line_end_digests
from workbench.workspace.root import SUITE_FILE
from workbench.workspace.suite import Suite

_BUILD_SECONDS = 3600


@dataclass(frozen=True)
class ReadyFixture:
    path: Path | None
    state: FixtureState


Fixtures = dict[str, ReadyFixture]


def fixture_paths(fixtures: Fixtures, scenario: Scenario) -> dict[str, str | None]:
    return {name: str(path) if (path := fixtures[name].path) else None for name in scenario.fixtures}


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
        fixture = suite.settings.fixtures[name]
        path, content = None, None
        if fixture.build:
            path, content = await _built(suite, name, fixture.build, fixture.seed, cache, functions)
        elif fixture.path:
            if not (path := suite.resolve(fixture.path)).exists():
                raise WorkbenchError(f"{_place(suite, name)}: {path} does not exist. Mend the path.")
            content = byte_digest(path)
        other_line_ends = sorted(line_end_digests(path) - {content}) if path else []
        ready[name] = ReadyFixture(path, FixtureState(fixture.seed, content, other_line_ends))
    return ready


def fixture_states(tools_from: Suite | None, fixtures: Fixtures) -> dict[str, FixtureState]:
    """A tool's canned results are data that the agent sees, so they count as a fixture."""
    states = {name: fixture.state for name, fixture in fixtures.items()}
    tools = tools_from.settings.tools if tools_from else {}
    for name, tool in tools.items():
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


async def _built(
    suite: Suite, name: str, entry: str, seed: int | None, cache: Path, functions: UserFunctions
) -> tuple[Path, str]:
    folder = suite.entry_folder(entry)
    key = fingerprint(suite.name, name, entry, seed, read_text(entry_file(entry, folder)))
    path = cache / "fixtures" / key / slug(name)
    stamp = path.parent / ".digests"
    # An agent may have written to it, so the bytes are checked before each use.
    log = write_ahead_log(path)
    if stamp.exists() and path.exists() and not (log.exists() and log.stat().st_size):
        digests = stamp.read_text().split()
        if digests[0] == byte_digest(path):
            return path, digests[1]
    draft = path.parent / f".staging-{os.getpid()}" / path.name
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        await functions.get(entry, folder).call(Deadline(_BUILD_SECONDS), str(draft), seed)
        if not draft.exists():
            raise FunctionFailed("it wrote nothing at the path that it was given")
        if path.is_dir():
            shutil.rmtree(path)
        log.unlink(missing_ok=True)
        draft.replace(path)
    except (FunctionFailed, TimeoutError) as error:
        raise WorkbenchError(
            f"{_place(suite, name)}: {entry} failed: {str(error) or 'it timed out'}. "
            f"It is called as function(path, seed)."
        ) from None
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)
    content = content_digest(path)
    write_whole(stamp, f"{byte_digest(path)} {content}")
    return path, content


def _place(suite: Suite, name: str) -> str:
    return f"{suite.folder / SUITE_FILE}, fixtures.{name}"
