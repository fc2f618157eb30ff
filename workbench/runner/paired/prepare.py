"""An agent's `prepare` command, which builds the baseline's worktree."""

import asyncio
import tempfile
from pathlib import Path

from workbench.blanking.keys import Keys
from workbench.errors import WorkbenchError
from workbench.system.processes import kill_group, start_group

_SECONDS = 3600
_SHOWN_LINES = 5
_SHOWN_CHARACTERS = 1000


async def prepare(command: str | list[str], folder: Path, place: str, keys: Keys) -> None:
    words = ["sh", "-c", command] if isinstance(command, str) else command
    # A file, not a pipe: a build daemon that stays behind would hold a pipe open.
    with tempfile.TemporaryFile() as output:
        try:
            process = await start_group(
                *words, cwd=folder, stdin=asyncio.subprocess.DEVNULL, stdout=output, stderr=output
            )
        except OSError as error:
            raise WorkbenchError(
                f"{place}: '{words[0]}' could not be started in {folder}: {error.strerror}. Mend the command."
            ) from None
        problem = None
        try:
            code = await asyncio.wait_for(process.wait(), _SECONDS)
            if code:
                problem = f"exited with code {code}"
        except TimeoutError:
            problem = f"took over {_SECONDS} s"
        finally:
            kill_group(process)
            await process.wait()
        if problem:
            output.seek(0)
            lines = keys.blank_report(output.read().decode(errors="replace")).strip().splitlines()
            last_words = " ".join(lines[-_SHOWN_LINES:])[-_SHOWN_CHARACTERS:] or "it printed nothing"
            raise WorkbenchError(
                f"{place} {problem} in {folder}, so no trial ran: {last_words}. "
                "Mend the command, or run it there to see all of its output."
            )
