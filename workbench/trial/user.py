"""The user's side of a conversation."""

from typing import Protocol

from workbench.records.suite import Scenario
from workbench.records.trace import Message
from workbench.trial.conversation import Conversation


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
