"""The user's side of a conversation."""

import time
from collections.abc import Callable, Sequence
from typing import Protocol

from workbench.blanking.keys import Keys
from workbench.errors import WorkbenchError
from workbench.providers.registry import Providers
from workbench.records.config import UserConfig
from workbench.records.suite import Scenario
from workbench.records.trace import Message, Trace
from workbench.records.trial import Call, known_sum
from workbench.trial.conversation import Conversation
from workbench.trial.user_history import seen_of_history
from workbench.trial.user_model import UserModel, open_user_model
from workbench.trial.user_prompt import Situation
from workbench.workspace.folders import CONFIG_FILE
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


class SimulatedUser:
    """Says the scenario's `input`, and then what a model says in pursuit of the scenario's goal."""

    def __init__(self, model: UserModel, suite: Suite, scenario: Scenario) -> None:
        self._model = model
        self._script = ScriptedUser(scenario)
        self._goal = scenario.user_goal or ""
        self._context = suite.context(scenario)
        self._max_turns = suite.max_turns(scenario) or model.config.max_turns
        self._turns = 0
        # Kept apart from the trace, to which an agent may add messages of its own in the user's role.
        self._seen = seen_of_history(scenario)

    async def next_turn(self, conversation: Conversation) -> Message | None:
        if self._turns:
            so_far = Trace(conversation.scenario, conversation.trial, conversation.messages)
            self._seen.append(Message("assistant", so_far.answer))
        turn = await self._script.next_turn(conversation)
        if turn is None and self._turns >= self._max_turns:
            conversation.reached_max_turns = True
        elif turn is None:
            turn = await self._ask_model(conversation)
        if turn is not None:
            self._turns += 1
            self._seen.append(Message("user", turn.content))
        return turn

    async def _ask_model(self, conversation: Conversation) -> Message | None:
        situation = Situation(
            goal=self._goal, context=self._context, seen=self._seen, has_spoken=self._turns > 0
        )
        calls: list[Call] = []
        started = time.monotonic()
        try:
            text = await self._model.next_message(situation, calls)
        finally:
            conversation.deadline.excuse(time.monotonic() - started)
            for call in calls:
                tokens = [conversation.user_tokens, call.input_tokens, call.output_tokens]
                conversation.user_tokens = known_sum(tokens)
            conversation.user_cost = known_sum([conversation.user_cost, self._model.cost(calls)])
        if text is None:
            return None
        return Message("user", text)


async def open_users(
    workspace: Workspace, suite: Suite, scenarios: Sequence[Scenario], providers: Providers, keys: Keys
) -> Callable[[Scenario], User]:
    """Gives each trial its user. Raises WorkbenchError, before any trial, for one that cannot work."""
    if not any(scenario.user_goal for scenario in scenarios):
        return ScriptedUser
    model = await open_user_model(workspace, required_user(workspace, suite, scenarios), providers, keys)

    def user_for(scenario: Scenario) -> User:
        if scenario.user_goal:
            return SimulatedUser(model, suite, scenario)
        return ScriptedUser(scenario)

    return user_for


def required_user(workspace: Workspace, suite: Suite, scenarios: Sequence[Scenario]) -> UserConfig:
    """For scenarios of which at least one has a goal."""
    if workspace.config.user is None:
        first = next(scenario for scenario in scenarios if scenario.user_goal)
        raise WorkbenchError(
            f"{suite.places[first.id]}: the scenario '{first.id}' has a user_goal, and {CONFIG_FILE} has no "
            '[user] to pursue it. Add [user] there, with provider = "…" and model = "…".'
        )
    return workspace.config.user
