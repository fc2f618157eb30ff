"""An agent's `prepare` command, which builds the baseline's worktree."""

import asyncio
import os
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.records.git_variables import without_repository_variables
from workbench.records.keys import Keys

_SECONDS = 3600
_SHOWN_LINES = 5
_SHOWN_CHARACTERS = 1000


async def prepare(command: str | list[str], folder: Path, place: str, keys: Keys) -> None:
    words = ["sh", "-c", command] if isinstance(command, str) else command
    # A file, not a pipe: a build daemon that stays behind would hold a pipe open.
    with tempfile.TemporaryFile() as output:
        try:
            process = await asyncio.create_subprocess_exec(
                *words,
                cwd=folder,
                env=without_repository_variables(os.environ),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise WorkbenchError(
                f"{place}: '{words[0]}' could not be started in {folder}: {error.strerror}. Mend the command."
            ) from None
        try:
            code = await asyncio.wait_for(process.wait(), _SECONDS)
            problem = f"exited with code {code}" if code else None
        except TimeoutError:
            problem = f"took over {_SECONDS} s"
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        if problem:
            output.seek(0)
            lines = keys.blank_report(output.read().decode(errors="replace")).strip().splitlines()
            last_words = " ".join(lines[-_SHOWN_LINES:])[-_SHOWN_CHARACTERS:] or "it printed nothing"
            raise WorkbenchError(
                f"{place} {problem} in {folder}, so no trial ran: {last_words}. "
                "Mend the command, or run it there to see all of its output."
            )
