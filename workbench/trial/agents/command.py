"""An agent that is a program: the request on standard input, the reply on standard output."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.providers.base import ProviderError
from workbench.system.processes import kill_group, start_group
from workbench.trial.conversation import AgentFault, Conversation

_REPLY_BYTES = 64 * 1024 * 1024
_ERROR_BYTES = 2000


def which_program(program: str, folder: Path) -> str | None:
    """A path is taken from the folder. A bare name is looked for on the PATH, then beside this Python."""
    search = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    return shutil.which(str(folder / program) if "/" in program else program, path=search)


class CommandAgent:
    def __init__(self, name: str, command: list[str], folder: Path) -> None:
        program = which_program(command[0], folder)
        if program is None:
            raise WorkbenchError(
                f"workbench.toml, agents.{name}: '{command[0]}' is no program that can be run. "
                f"Write it as a list of words."
            )
        if (
            command[1:]
            and command[1].endswith((".py", ".js", ".ts", ".sh"))
            and not (folder / command[1]).exists()
        ):
            raise WorkbenchError(
                f"workbench.toml, agents.{name}: {folder / command[1]} does not exist. Mend the path."
            )
        self._command = [program, *command[1:]]
        self._folder = folder

    async def respond(self, conversation: Conversation) -> None:
        # Files, not pipes: a child that the agent leaves running would hold a pipe open for ever.
        with (
            tempfile.TemporaryFile() as request,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            request.write(json.dumps(conversation.request()).encode() + b"\n")
            request.seek(0)
            try:
                process = await start_group(
                    *self._command, cwd=self._folder, stdin=request, stdout=out, stderr=err
                )
            except OSError as error:
                raise ProviderError(f"{self._command[0]} could not be started: {error.strerror}") from None
            try:
                async with conversation.deadline.enforced():
                    code = await process.wait()
            finally:
                kill_group(process)
                await process.wait()
            if code:
                skipped = err.seek(max(0, err.seek(0, os.SEEK_END) - _ERROR_BYTES))
                tail = ("…" if skipped else "") + err.read().decode(errors="replace")
                last_words = " ".join(tail.strip().split("\n")[-3:])
                ending = f"it exited with code {code}: {last_words or 'nothing on standard error'}"
                if code == os.EX_TEMPFAIL:
                    raise ProviderError(f"the agent reported an outage; {ending}")
                raise AgentFault(ending)
            if out.seek(0, os.SEEK_END) > _REPLY_BYTES:
                raise AgentFault(f"its reply is over {_REPLY_BYTES >> 20} MB")
            out.seek(0)
            conversation.take_text(out.read().decode("utf-8-sig", errors="replace"))
