"""A scenario's `history`: whether it can be taken up, and what the user saw of it."""

from collections.abc import Sequence

from workbench.errors import WorkbenchError
from workbench.records.chat import from_chat
from workbench.records.suite import Scenario
from workbench.records.trace import Message
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

_ROLES = ("system", "user", "assistant", "tool")


def check_histories(workspace: Workspace, agent: str, suite: Suite, scenarios: Sequence[Scenario]) -> None:
    """Raises WorkbenchError for a history that would make every trial of its scenario an error."""
    config = workspace.agent(agent)
    # Any other agent reads the messages itself, and may need no ids.
    goes_to_a_host = config.kind == "model" and not workspace.config.providers[config.provider or ""].entry
    for scenario in scenarios:
        history = [from_chat(message) for message in scenario.history]
        problem = _unknown_role(history)
        if problem is None and goes_to_a_host:
            problem = _unpaired_call(history)
        if problem:
            raise WorkbenchError(
                f"{suite.places[scenario.id]}: in the history of '{scenario.id}', {problem}."
            )


def _unknown_role(history: list[Message]) -> str | None:
    for number, message in enumerate(history, 1):
        if message.role not in _ROLES:
            return f"message {number} has the role '{message.role}'. Use one of {', '.join(_ROLES)}"
    return None


def _unpaired_call(history: list[Message]) -> str | None:
    """Model APIs want each call's result straight after it."""
    waiting: dict[str, str] = {}
    for number, message in enumerate(history, 1):
        if message.role == "tool":
            if waiting.pop(message.tool_call_id or "", None) is None:
                return f"message {number} answers no tool call. Set its tool_call_id to the id of its call"
            continue
        if waiting:
            break
        for call in message.tool_calls:
            if not call.id or call.id in waiting:
                return f"the call to {call.name} in message {number} needs an id of its own. Give it one"
            waiting[call.id] = call.name
    if not waiting:
        return None
    call_id, name = waiting.popitem()
    result = f'{{ role = "tool", tool_call_id = "{call_id}", content = "…" }}'
    return f"the call to {name} has no result. Put {result} straight after it"


def seen_of_history(scenario: Scenario) -> list[Message]:
    """The user's turns, and the answer to each."""
    seen: list[Message] = []
    for message in map(from_chat, scenario.history):
        if message.role == "user":
            seen.append(message)
        elif message.role == "assistant" and message.content.strip() and not message.tool_calls:
            if seen and seen[-1].role == "assistant":
                seen.pop()  # As in a trial, a turn's answer is its last text.
            seen.append(message)
    return seen
