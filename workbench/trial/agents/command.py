"""An agent that is a program: the request on standard input, the reply on standard output."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO

from workbench.errors import WorkbenchError
from workbench.providers.base import ProviderError
from workbench.records.config import AgentConfig
from workbench.system.processes import kill_group, start_group
from workbench.trial.agents.base import Agent, AgentCode, AgentContext
from workbench.trial.conversation import AgentFault, Conversation
from workbench.trial.tools import Tools
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

_REPLY_BYTES = 64 * 1024 * 1024
_ERROR_BYTES = 2000
_ERROR_LINES = 3
_SCRIPT_SUFFIXES = (".py", ".js", ".ts", ".sh")


async def make(context: AgentContext) -> Agent:
    word, *arguments = context.config.command or []
    folder = context.workspace.root
    place = f"workbench.toml, agents.{context.name}"
    program = which_program(word, folder)
    if program is None:
        raise WorkbenchError(f"{place}: '{word}' is no program that can be run. Write it as a list of words.")
    if arguments and arguments[0].endswith(_SCRIPT_SUFFIXES):
        script = folder / arguments[0]
        if not script.exists():
            raise WorkbenchError(f"{place}: {script} does not exist. Mend the path.")
    return CommandAgent([program, *arguments], folder)


def code(config: AgentConfig, workspace: Workspace, suite: Suite) -> AgentCode:
    scripts = [workspace.root / word for word in config.command or () if word.endswith(".py")]
    return AgentCode(command=config.command, files=tuple(scripts))


def which_program(program: str, folder: Path) -> str | None:
    """A path is taken from the folder. A bare name is looked for on the PATH, then beside this Python."""
    if "/" in program:
        program = str(folder / program)
    search = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    return shutil.which(program, path=search)


class CommandAgent:
    def __init__(self, command: list[str], folder: Path) -> None:
        self._command = command
        self._folder = folder

    async def respond(self, conversation: Conversation, tools: Tools) -> None:
        # Files, not pipes: a child that the agent leaves running would hold a pipe open for ever.
        with (
            tempfile.TemporaryFile() as request,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            request.write(json.dumps(conversation.request()).encode() + b"\n")
            request.seek(0)
            try:
                process = await start_group(
                    *self._command,
                    cwd=self._folder,
                    env=os.environ | conversation.variables,
                    stdin=request,
                    stdout=output,
                    stderr=errors,
                )
            except OSError as error:
                raise ProviderError(f"{self._command[0]} could not be started: {error.strerror}") from None
            try:
                async with conversation.deadline.enforced():
                    exit_code = await process.wait()
            finally:
                kill_group(process)
                await process.wait()
            if exit_code:
                raise _failure(exit_code, errors)
            conversation.take_text(_read_reply(output))


def _failure(exit_code: int, errors: IO[bytes]) -> Exception:
    ending = f"it exited with code {exit_code}: {_last_words(errors) or 'nothing on standard error'}"
    if exit_code == os.EX_TEMPFAIL:
        return ProviderError(f"the agent reported an outage; {ending}")
    return AgentFault(ending)


def _last_words(errors: IO[bytes]) -> str:
    size = errors.seek(0, os.SEEK_END)
    errors.seek(max(0, size - _ERROR_BYTES))
    tail = errors.read().decode(errors="replace")
    if size > _ERROR_BYTES:
        tail = "…" + tail
    return " ".join(tail.strip().split("\n")[-_ERROR_LINES:])


def _read_reply(output: IO[bytes]) -> str:
    if output.seek(0, os.SEEK_END) > _REPLY_BYTES:
        raise AgentFault(f"its reply is over {_REPLY_BYTES >> 20} MB")
    output.seek(0)
    return output.read().decode("utf-8-sig", errors="replace")
