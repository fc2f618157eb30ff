"""What every kind of agent provides: an agent that answers, and an account of its code."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from workbench.providers.registry import Providers
from workbench.records.config import AgentConfig
from workbench.records.suite import Scenario
from workbench.trial.conversation import Conversation
from workbench.trial.tools import Tools
from workbench.usercode.function import UserFunctions, entry_file
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


class Agent(Protocol):
    """The thing under test. One serves all the trials of an arm, several at a time."""

    async def respond(self, conversation: Conversation, tools: Tools) -> None:
        """Add the answer to the user's last turn. Raises AgentFault, TimeoutError or ProviderError."""


class ScopedAgent(ABC):
    """An agent that holds something, such as a process, for all the turns of one trial."""

    @abstractmethod
    def open(self, conversation: Conversation) -> AbstractAsyncContextManager[Agent]:
        """Gives what answers in that trial. Leaving completes the conversation, however the turns ended."""


def scope_of(agent: Agent | ScopedAgent, conversation: Conversation) -> AbstractAsyncContextManager[Agent]:
    if isinstance(agent, ScopedAgent):
        return agent.open(conversation)
    return nullcontext(agent)


@dataclass(frozen=True, kw_only=True)
class AgentContext:
    """What an agent is made from. The run closes the providers and the functions."""

    name: str
    config: AgentConfig
    workspace: Workspace
    suite: Suite
    scenarios: Sequence[Scenario]
    providers: Providers
    functions: UserFunctions


@dataclass(frozen=True)
class FunctionFile:
    """The file of a `file.py:function`, and the folder that the function runs in."""

    file: Path
    folder: Path

    @classmethod
    def of(cls, entry: str, folder: Path) -> "FunctionFile":
        return cls(entry_file(entry, folder), folder)


@dataclass(frozen=True, kw_only=True)
class AgentCode:
    """Where an agent's code is. `resume` watches it for changes, and --paired-with for borrowed files."""

    own_function: FunctionFile | None = None
    """The Python function that is the agent."""
    provider_function: FunctionFile | None = None
    """The Python function that stands for its model's provider."""
    command: list[str] | None = None
    """The program that is started for it in the workspace's root, with the arguments."""
    files: tuple[Path, ...] = ()
    """Other files whose content decides what it answers."""
    url: str | None = None
    """Where it is served, when none of its code runs from the workspace."""


@dataclass(frozen=True, kw_only=True)
class AgentKind:
    """All that the runner knows of a kind. No field has a default, so a new kind must answer each."""

    make: Callable[[AgentContext], Awaitable[Agent]]
    """Raises WorkbenchError, before any trial, for an agent that could not run one."""
    code: Callable[[AgentConfig, Workspace, Suite], AgentCode]
    uses_suite_tools: bool
    """The workbench runs its tool loop, so the suite's tools and `max_steps` are part of the agent."""
