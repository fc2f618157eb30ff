"""The user's side of a conversation."""

from collections.abc import Callable, Sequence
from typing import Protocol

from workbench.providers.registry import Providers
from workbench.records.suite import Scenario
from workbench.records.trace import Message
from workbench.trial.conversation import Conversation
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


class User(Protocol):
    """Speaks to the agent in one trial."""

    async def next_turn(self, conversation: Conversation) -> Message | None:
        """None ends the trial. Raises ProviderError, which errors it."""


class ScriptedUser:
    """Says the scenario's `input` turn by turn, whatever the agent answers."""

    def __init__(self, scenario: Scenario) -> None:
        self._turns = iter(scenario.input)

    async def next_turn(self, conversation: Conversation) -> Message | None:
        text = next(self._turns, None)
        if text is None:
            return None
        return Message("user", text)


async def open_users(
    workspace: Workspace, suite: Suite, scenarios: Sequence[Scenario], providers: Providers
) -> Callable[[Scenario], User]:
    """Gives each trial its user. Raises WorkbenchError, before any trial, for one that cannot work."""
    return ScriptedUser
