"""An agent that is a program: the request on standard input, or the turn as an argument, and the reply on
standard output."""

import errno
import json
import os
import tempfile
from asyncio.subprocess import Process
from collections.abc import Mapping
from typing import IO, Any

from workbench.providers.base import ProviderError
from workbench.records.config import AgentConfig
from workbench.records.suite import Scenario
from workbench.system.processes import kill_group, start_group
from workbench.trial.agents.base import Agent, AgentCode, AgentContext
from workbench.trial.conversation import AgentFault, Conversation
from workbench.trial.tools import Tools
from workbench.workspace.command_line import CommandLine
from workbench.workspace.folders import CONFIG_FILE
from workbench.workspace.placeholders import the_fixture
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

INPUT_PLACEHOLDER = "{input}"
NO_OUTPUT = "[no output]"
_REPLY_BYTES = 64 * 1024 * 1024
_ERROR_BYTES = 2000
_ERROR_LINES = 3


async def make(context: AgentContext) -> Agent:
    """The executor has checked its command, as it does every command of an arm."""
    suite = context.suite
    line = command_line(context.name, context.config, context.workspace, suite)
    fixtures = {}
    if line.needs_fixture:
        fixtures = {each.id: the_fixture(suite, each, line.place) for each in context.scenarios}
    may_be_silent = {each.id for each in context.scenarios if _is_graded_on_state(suite, each)}
    return CommandAgent(line, fixtures, may_be_silent)


def code(config: AgentConfig, workspace: Workspace, suite: Suite) -> AgentCode:
    paths = command_line("", config, workspace, suite).paths()
    return AgentCode(command=config.command, files=tuple(path for path in paths if path.suffix == ".py"))


def command_line(name: str, config: AgentConfig, workspace: Workspace, suite: Suite) -> CommandLine:
    return CommandLine(
        written=tuple(config.command or ()),
        cwd=config.cwd or "",
        workspace=workspace.root,
        suite=workspace.suites / suite.name,  # For a paired baseline, the suite given is the candidate's.
        place=f"{CONFIG_FILE}, agents.{name}",
    )


def what_it_misses(config: AgentConfig, suite: Suite) -> list[str]:
    """What the trace will show as given to the agent, though a command that takes `{input}` never gets it."""
    if config.kind != "command" or INPUT_PLACEHOLDER not in (config.command or ()):
        return []
    missed = []
    prompt_file = config.system_prompt_file
    if config.system_prompt or (prompt_file and prompt_file not in " ".join(config.command or ())):
        missed.append("the system prompt")
    scenarios = suite.scenarios.values()
    if any(suite.context(scenario) for scenario in scenarios):
        missed.append("the persona or the date")
    if any(scenario.history or scenario.user_goal or len(scenario.input) > 1 for scenario in scenarios):
        missed.append("earlier turns")
    return missed


def _is_graded_on_state(suite: Suite, scenario: Scenario) -> bool:
    """Where only its words are graded, silence would pass every check for what it must not say."""
    expected = scenario.expected
    reads_state = expected.end_state or expected.queries or expected.command or expected.python
    return bool(reads_state and suite.own_fixtures(scenario))


class CommandAgent:
    def __init__(self, line: CommandLine, fixtures: Mapping[str, str], may_be_silent: set[str]) -> None:
        """`fixtures` has the name that `{fixture}` stands for in each scenario."""
        self._line = line
        self._fixtures = fixtures
        self._may_be_silent = may_be_silent

    async def respond(self, conversation: Conversation, tools: Tools) -> None:
        # Files, not pipes: a child that the agent leaves running would hold a pipe open for ever.
        with (
            tempfile.TemporaryFile() as request,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            # A program that takes its prompt as an argument often adds standard input to that prompt.
            if INPUT_PLACEHOLDER not in self._line.written:
                request.write(json.dumps(conversation.request()).encode() + b"\n")
                request.seek(0)
            process = await self._start(conversation, stdin=request, stdout=output, stderr=errors)
            try:
                async with conversation.deadline.enforced():
                    exit_code = await process.wait()
            finally:
                kill_group(process)
                await process.wait()
            if exit_code:
                raise _failure(exit_code, errors)
            reply = _read_reply(output)
        if not reply.strip() and conversation.scenario in self._may_be_silent:
            reply = NO_OUTPUT
        conversation.take_text(reply)

    async def _start(self, conversation: Conversation, **streams: IO[bytes]) -> Process:
        fixture = self._fixture(conversation)
        words = self._line.to_run(fixture)
        for at, written in enumerate(self._line.written):
            if written == INPUT_PLACEHOLDER:
                words[at] = conversation.messages[-1].content
        folder = self._line.folder(fixture)
        try:
            return await start_group(*words, cwd=folder, env=os.environ | conversation.variables, **streams)
        except ValueError:
            raise _no_argument("holds a NUL, or a character that cannot be encoded") from None
        except OSError as error:
            if error.errno == errno.E2BIG and INPUT_PLACEHOLDER in self._line.written:
                raise _no_argument("is too long") from None
            raise ProviderError(f"{words[0]} could not be started in {folder}: {error.strerror}") from None

    def _fixture(self, conversation: Conversation) -> Any:
        name = self._fixtures.get(conversation.scenario)
        if name is None:
            return None
        if conversation.fixtures[name] is None:
            raise ProviderError(f"the setup of the fixture {name} returned nothing to stand for {{fixture}}")
        return conversation.fixtures[name]


def _no_argument(why: str) -> ProviderError:
    return ProviderError(
        f"the user's turn cannot be an argument, since it {why}. "
        f"Remove {INPUT_PLACEHOLDER}, and have the agent read the request from standard input"
    )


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
