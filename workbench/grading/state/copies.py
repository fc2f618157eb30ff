"""A private copy of a trial's end state, for one check to read or to run in."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from workbench.files.text import slug
from workbench.records.state import EndState
from workbench.state.mismatches import damage
from workbench.state.rebuild import rebuild
from workbench.state.scratch import scratch_folder
from workbench.system.loop import in_thread
from workbench.workspace.fixtures import Fixtures

Copy = dict[str, Path]
"""By fixture, its rebuilt file or folder. State that is no file has a file with its snapshot."""


@asynccontextmanager
async def copy_of(end_state: EndState, fixtures: Fixtures) -> AsyncIterator[Copy]:
    """Raises StateGone."""
    copy: Copy = {}
    async with AsyncExitStack() as stack:
        for name, change in end_state.items():
            original = fixtures[name].path
            if original:
                copy[name] = await stack.enter_async_context(in_thread(rebuild(original, change)))
                continue
            folder = await stack.enter_async_context(in_thread(scratch_folder()))
            copy[name] = folder / f"{slug(name)}.json"
            copy[name].write_text(change.snapshot_json or "null")
        yield copy


def damage_in(end_state: EndState) -> str | None:
    """Says so if the agent deleted a fixture, or ruined a database."""
    for change in end_state.values():
        if found := damage(change):
            return found
    return None
